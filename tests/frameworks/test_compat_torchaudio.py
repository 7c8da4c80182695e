"""`ctckit.compat.torchaudio`: the decoder against torchaudio's, and the aligner against every path.

This torchaudio has no aligner. `tests/aligner` compares with one that has.
"""

import itertools
import math
import pickle

import numpy as np
import pytest
import torch
from ctckit.compat import torchaudio as ours
from inputs import DATA, clips, needs_data, vectors
from torchaudio import functional as their_functional
from torchaudio.models import decoder as theirs

TOKENS = ["-", "|", "a", "b", "'", "<s>"]
LEXICONS = {
    "letters": "a a |\nab a b |\nbb b b |\n'a ' a |\nb' b ' |\nba b a |\n",
    "sounds": "a a |\nab b |\nbb b |\n'a a b |\n'a ' |\nb' <s> |\n",
    None: None,
}
ARPA = r"""\data\
ngram 1=10
ngram 2=6

\1-grams:
-8.0	<unk>	0
-99	<s>	-0.3
-1.1	</s>	0
-0.9	a	-0.2
-1.2	b	-0.3
-0.7	|	-0.1
-1.0	ab	-0.5
-1.37	bb	-0.1
-1.3	'a	-0.2
-1.5	b'	-0.4

\2-grams:
-0.4	<s> ab
-0.1	bb a
-0.2	bb </s>
-0.3	a 'a
-0.3	| b
-0.5	a |

\end\
"""
WIDE = {"beam_size": 20_000, "beam_threshold": 1000}


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        if text is not None:
            (tmp_path / name).write_bytes(text.encode())
            return str(tmp_path / name)

    return write


def emissions_of(seed, *shape):
    return torch.from_numpy(np.random.default_rng(seed).normal(0, 2.5, shape).astype(np.float32))


def as_lists(found):
    return [(it.tokens.tolist(), it.words, it.score, it.timesteps.tolist()) for it in found]


def assert_same(found, expected, paths=True):
    assert [it.score for it in found] == pytest.approx([it.score for it in expected], abs=1e-4)
    assert [it.words for it in found] == [it.words for it in expected]
    for a, b in zip(found, expected, strict=True):
        assert (a.tokens.dtype, a.timesteps.dtype) == (b.tokens.dtype, b.timesteps.dtype)
        if paths:
            assert a.tokens.tolist() == b.tokens.tolist()
            assert a.timesteps.tolist() == b.timesteps.tolist()


@pytest.mark.parametrize("weights", [{}, {"lm_weight": 0.7, "word_score": 1.5, "sil_score": -0.6}])
@pytest.mark.parametrize("log_add", [False, True])
@pytest.mark.parametrize(
    ("lexicon", "lm"),
    [("letters", ARPA), ("letters", None), ("sounds", ARPA), (None, ARPA), (None, None)],
    ids=["letters", "letters without lm", "sounds", "tokens", "tokens without lm"],
)
def test_wide_beams_agree(write, lexicon, lm, log_add, weights):
    files = write("lexicon.txt", LEXICONS[lexicon]), TOKENS, write("lm.arpa", lm)
    # Words that share a spelling share a place in our beam.
    settings = {"nbest": 1 if lexicon == "sounds" else 3, "log_add": log_add, **weights, **WIDE}
    emissions = emissions_of(0, 8, 8 if lexicon else 5, len(TOKENS))
    lengths = torch.tensor([emissions.shape[1]] * 6 + [3, 1])
    found = ours.ctc_decoder(*files, **settings)(emissions, lengths)
    # Left to itself, torchaudio shows a model over tokens the classes under each other's names.
    names = None if lexicon else write("names.txt", "\n".join(TOKENS))
    expected = theirs.ctc_decoder(*files, names, **settings)(emissions, lengths)
    for a, b in zip(found, expected, strict=True):
        assert_same(a, b, paths=not log_add)


def spoken(path, tokens):
    """Each letter of the path is a frame on which that token is likely."""
    sure = 8 * torch.eye(len(tokens))[[tokens.index(it) for it in path]]
    return (sure + emissions_of(1, *sure.shape) / 5)[None]


@pytest.mark.parametrize(
    ("lexicon", "path", "settings"),
    [
        ("ab a b\nba b a\nb b\n", "|aab-|-b-a-b", {}),
        ("ab a b\nba b a\nb b\n", "aab--b-a-b", {"sil_token": "-"}),
        ("- -\n| |\na a\nb b\n", "-a-b-|-a", {}),
        (LEXICONS["letters"], "ab|b-|a|", {"unk_score": -0.5, "lm_weight": 0.1}),
    ],
    ids=["pieces", "silence is the blank", "tokens as words", "unknown words"],
)
def test_other_lexicons(write, lexicon, path, settings):
    files = write("lexicon.txt", lexicon), TOKENS, write("lm.arpa", ARPA)
    emissions = spoken(path, TOKENS)
    (found,) = ours.ctc_decoder(*files, **settings)(emissions)
    assert len(found[0].words) == 3
    assert_same(found, theirs.ctc_decoder(*files, **settings)(emissions)[0])


def test_lm_dict_names_the_classes(write):
    files = None, TOKENS, write("lm.arpa", ARPA), write("dict.txt", "-\n|\nab\nbb\na\nb\n")
    emissions = emissions_of(2, 1, 5, len(TOKENS))
    found, expected = (it.ctc_decoder(*files, **WIDE)(emissions)[0] for it in (ours, theirs))
    assert_same(found, expected)


def test_files_as_users_save_them(write):
    emissions = emissions_of(3, 2, 20, len(TOKENS))
    clean = ours.ctc_decoder(write("clean.txt", LEXICONS["letters"]), TOKENS)
    lexicon = "\ufeff" + LEXICONS["letters"].replace(" b ", "\tB ").replace("\n", " \r\n") + "\r\n"
    tokens = "\ufeff-\r\n|\r\na\r\nb B\r\n'\r\n<s>\r\n\r\n"
    saved = ours.ctc_decoder(write("saved.txt", lexicon), write("tokens.txt", tokens))
    assert list(map(as_lists, saved(emissions))) == list(map(as_lists, clean(emissions)))
    assert saved.idxs_to_tokens(torch.tensor([3, 1])) == ["b", "|"]


@pytest.mark.parametrize("lexicon", ["letters", None])
def test_steps_give_what_one_call_does(write, lexicon):
    files = write("lexicon.txt", LEXICONS[lexicon]), TOKENS, write("lm.arpa", ARPA)
    decoder = ours.ctc_decoder(*files, nbest=4)
    assert decoder.get_final_hypothesis() == []
    for emissions in emissions_of(4, 2, 30, len(TOKENS)):
        decoder.decode_begin()
        for piece in emissions.split([7, 0, 1, 22]):
            decoder.decode_step(piece)
            assert 1 < len(decoder.get_final_hypothesis()) <= 4
        decoder.decode_end()
        assert as_lists(decoder.get_final_hypothesis()) == as_lists(decoder(emissions[None])[0])
    with pytest.raises(RuntimeError, match="decode_begin"):
        decoder.decode_step(emissions)


def test_no_frames(write):
    files = write("lexicon.txt", LEXICONS["letters"]), TOKENS, write("lm.arpa", ARPA)
    emissions, lengths = torch.zeros(1, 2, len(TOKENS)), torch.tensor([0])
    assert_same(*(it.ctc_decoder(*files)(emissions, lengths)[0] for it in (ours, theirs)))


def test_errors_name_the_cause(write):
    for arguments, message in [
        ({"lexicon": write("a.txt", "a a |\nx x |\n")}, "line 2 has 'x'"),
        ({"lexicon": write("b.txt", "a a |\nab\n")}, "line 2 has no tokens"),
        ({"lexicon": write("c.txt", "\n")}, "has no words"),
        ({"tokens": ["-", "|", "|"]}, "twice"),
        ({"blank_token": "<pad>"}, "blank_token"),
        ({"sil_score": math.inf}, "silence_score"),
        ({"nbest": 0}, "nbest"),
    ]:
        with pytest.raises(ValueError, match=message):
            ours.ctc_decoder(**{"lexicon": None, "tokens": TOKENS} | arguments)
    with pytest.raises(NotImplementedError, match="CTCDecoderLM"):
        ours.ctc_decoder(None, TOKENS, theirs.CTCDecoderLM())
    with pytest.raises(ImportError, match=r"CTCDecoderLM.*ARPA"):
        from ctckit.compat.torchaudio import CTCDecoderLM  # noqa: F401
    with pytest.warns(UserWarning, match="knows none"):
        ours.ctc_decoder(write("d.txt", "AB a b |\n"), TOKENS, write("lm.arpa", ARPA))
    decoder = ours.ctc_decoder(None, TOKENS)
    with pytest.raises(RuntimeError, match="shape"):
        decoder(torch.zeros(3, 6))
    with pytest.raises(ValueError, match="5 classes"):
        decoder(torch.zeros(1, 3, 5))
    with pytest.raises(ValueError, match="NaN"):
        decoder(torch.full((1, 3, 6), math.nan))
    with pytest.raises(TypeError, match="pickled"):
        pickle.dumps(decoder)


def speech():
    """wav2vec2's logits for a sentence, with its tokens and its words."""
    tokens, scores, texts = clips()
    names = ["-", *map(str.lower, tokens[1:])]
    return torch.from_numpy(scores[1])[None], names, texts[1].lower().strip(".").split()


@needs_data
def test_decoding_speech_as_the_tutorial_does(write):
    """A search with a lexicon and a model, whole and in steps, its times, and each setting."""
    emission, tokens, words = speech()
    lm = str(DATA / "lm/mfa_test_3gram.arpa")
    known = (DATA / "lm/flashlight_words.lst").read_text().splitlines()[:3000]
    lines = {*known, *(f"{word} {' '.join(word)} |" for word in words)}
    usable = sorted(line for line in lines if set(line.split()[1:]) <= set(tokens))
    files = write("lexicon.txt", "\n".join(usable)), write("tokens.txt", "\n".join(tokens)), lm
    tuned = {"nbest": 3, "beam_size": 1500, "lm_weight": 3.23, "word_score": -0.26}
    decoder = ours.ctc_decoder(*files, **tuned)
    (found,) = decoder(emission)
    assert_same(found, theirs.ctc_decoder(*files, **tuned)(emission)[0])
    assert found[0].words == words
    assert "".join(decoder.idxs_to_tokens(found[0].tokens)).replace("|", " ").split() == words
    decoder.decode_begin()
    for frame in range(emission.size(1)):
        decoder.decode_step(emission[0, frame : frame + 1, :])
    decoder.decode_end()
    assert as_lists(decoder.get_final_hypothesis()) == as_lists(found)
    for change in (
        {"beam_size": 5},
        {"beam_size_token": 5},
        {"beam_threshold": 25},
        {"lm_weight": 0},
    ):
        assert ours.ctc_decoder(*files, **tuned | change)(emission)[0][0].words == words


@needs_data
def test_aligning_speech_as_the_tutorial_does():
    """Frames, tokens and words, and then a class that stands for the words that the text lacks."""
    logits, tokens, words = speech()

    def word_spans(emission, words):
        labels = [[*tokens, "*"].index(letter) for letter in "|".join(words)]
        targets = torch.tensor([labels], dtype=torch.int32)
        paths, scores = ours.forced_align(emission, targets, blank=0)
        spans = ours.merge_tokens(paths[0], scores[0].exp())
        assert [span.token for span in spans] == labels
        assert sum(it.score * len(it) for it in spans) / sum(map(len, spans)) > 0.8
        groups = [list(group) for _, group in itertools.groupby(spans, lambda it: it.token == 4)]
        return [(group[0].start, group[-1].end) for group in groups[::2]]

    emission = logits.log_softmax(2)
    starred = torch.cat((emission, torch.zeros(1, emission.size(1), 1)), 2)
    assert word_spans(starred, ["*", *words[-2:]])[1:] == word_spans(emission, words)[-2:]


def test_a_path_has_a_blank_that_its_targets_type_cannot_hold():
    log_probs = 9 * torch.eye(257)[None, [256, 97, 256, 0]]
    paths, _ = ours.forced_align(log_probs, torch.tensor([[97, 0]], dtype=torch.uint8), blank=256)
    assert paths.tolist() == [[256, 97, 256, 0]]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_a_batch_gets_each_items_best_path(dtype):
    log_probs = emissions_of(5, 4, 6, 3).to(dtype).requires_grad_()
    targets = torch.tensor([[0, 0, 2], [2, 0, -2], [2, 1, 1], [9, 9, 9]], dtype=torch.int32)
    frames, counts = torch.tensor([6, 4, 5, 2]), torch.tensor([3, 2, 1, 0])
    paths, scores = ours.forced_align(log_probs, targets, frames, counts, blank=1)
    assert (paths.dtype, scores.dtype, scores.requires_grad) == (torch.int32, dtype, False)
    for item, (length, count) in enumerate(zip(frames.tolist(), counts.tolist(), strict=True)):
        values = log_probs[item].detach().double().numpy()
        best = max(
            (
                path
                for path in itertools.product(range(3), repeat=length)
                if [it for it, _ in itertools.groupby(path) if it != 1]
                == targets[item, :count].tolist()
            ),
            key=lambda path: values[range(length), path].sum(),
        )
        assert paths[item].tolist() == [*best, *[1] * (6 - length)]
        assert scores[item].tolist() == [*values[range(length), best], *[0] * (6 - length)]


@needs_data
def test_torchaudios_vectors():
    known = vectors("torchaudio_forced_align")
    log_probs = torch.tensor([known["probs"]]).log()
    for case in known["cases"]:
        paths, scores = ours.forced_align(log_probs, torch.tensor([case["targets"]]), blank=5)
        assert paths.tolist() == [case["path"]]
        assert scores[0].tolist() == pytest.approx(case["scores"], 1e-6)


def test_the_aligners_errors():
    log_probs = torch.zeros(1, 3, 4)
    for targets in [0], [4], [-2]:
        with pytest.raises(ValueError, match="targets"):
            ours.forced_align(log_probs, torch.tensor([targets]))
    with pytest.raises(RuntimeError, match="too long"):
        ours.forced_align(log_probs, torch.tensor([[1, 1, 2]]))
    with pytest.raises(RuntimeError, match="shapes"):
        ours.forced_align(log_probs[0], torch.tensor([1]))
    with pytest.raises(ValueError, match="shapes"):
        ours.merge_tokens(torch.zeros(3), torch.zeros(4))


@pytest.mark.parametrize("frames", [0, 1, 200])
def test_merge_tokens_agrees(frames):
    path, scores = emissions_of(6, frames, 3).argmax(1), emissions_of(7, frames)
    found, expected = (it.merge_tokens(path, scores, blank=2) for it in (ours, their_functional))
    for a, b in zip(found, expected, strict=True):
        assert (a.token, a.start, a.end, len(a)) == (b.token, b.start, b.end, len(b))
        assert a.score == pytest.approx(b.score, abs=1e-6)
