"""pyctcdecode's interface, against sums over all paths. pyctcdecode_peer.py asks the real one."""

import copy
import gzip
import itertools
import json
import math
import multiprocessing
import sys
import types

import docstrings
import numpy as np
import pytest
from ctckit import NgramModel
from ctckit.compat import pyctcdecode as compat
from ctckit.compat.pyctcdecode import Alphabet, BeamSearchDecoderCTC, LanguageModel
from ctckit.compat.pyctcdecode import build_ctcdecoder as build
from inputs import KENLM
from spoken import LETTERS, peaks

LABELS = ["", " ", "a", "b"]
WIDE = {"beam_width": 5000, "beam_prune_logp": -math.inf, "token_min_logp": -math.inf}

# Letter case, punctuation and Han all belong to a word here.
ARPA = r"""
\data\
ngram 1=9
ngram 2=3

\1-grams:
-99 <s> -0.5
-1 </s>
-2.5 <unk>
-1.5 a -0.25
-2 a, -0.75
-1.25 a你 0
-1.75 你你 -0.5
-0.5 aa
-3 , 0

\2-grams:
-0.125 <s> a
-0.75 a a,
-0.25 a你 </s>

\end\
"""


@pytest.fixture
def arpa(tmp_path):
    (tmp_path / "words.arpa").write_text(ARPA, "utf-8")
    return tmp_path / "words.arpa"


def noise(frames, classes, seed=0):
    return 2 * np.random.default_rng(seed).standard_normal((frames, classes))


def scores_by_text(logits, labels):
    probabilities = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    found = {}
    for path in itertools.product(range(len(labels)), repeat=len(logits)):
        written = "".join(labels[label] for label, _ in itertools.groupby(path))
        text = " ".join(written.replace("▁", " ").split())
        found[text] = found.get(text, 0) + probabilities[range(len(path)), path].prod()
    return {text: math.log(probability) for text, probability in found.items()}


@pytest.mark.parametrize("bounded", [True, False])
@pytest.mark.parametrize(
    "labels",
    [
        ["a", " ", "", "A", ","],
        ["", " ", "a", "你", "⁇"],
        ["▁a", "a", "▁", "▁⁇▁", ""],
        ["", "a", "你", "<b>", "#0"],
    ],
    ids=["punctuation", "han", "pieces", "no delimiter"],
)
def test_each_text_comes_once_with_the_sum_of_its_paths(arpa, labels, bounded):
    model, logits = NgramModel(arpa), noise(5, 5)
    decoder = build(labels, arpa, None, 0.7, 0.4, -3.0, bounded)
    beams = decoder.decode_beams(logits, **WIDE, hotwords=["a, aa", "你你"], hotword_weight=2.5)
    wanted = scores_by_text(logits, labels)
    assert sorted(beam[0] for beam in beams) == sorted(wanted)
    assert [beam[4] for beam in beams] == sorted((beam[4] for beam in beams), reverse=True)
    for text, _, frames, acoustic, total in beams:
        words = text.split()
        unknown = sum(word not in model or word == "aa" for word in words)  # It has no back-off.
        log10 = model.score(words, bounded, bounded) - 3 * unknown
        bonuses = 0.4 * len(words) + 2.5 * sum(word in ("a,", "aa", "你你") for word in words)
        assert [word for word, _ in frames] == words
        assert acoustic == pytest.approx(wanted[text], abs=1e-5)
        assert total == pytest.approx(acoustic + 0.7 * math.log(10) * log10 + bonuses, abs=1e-5)


def test_a_beam_is_a_plain_tuple_with_the_frames_of_its_words():
    decoder, logits = build(LETTERS), peaks("_HH_I_||_YOU|_")
    (beam,) = decoder.decode_beams(logits)
    assert beam[:3] == ("HI YOU", None, [("HI", (1, 5)), ("YOU", (9, 12))])
    assert type(beam) is tuple
    assert beam[3] == beam[4] == pytest.approx(0, abs=0.01)
    assert decoder.decode_beams(logits[:0]) == [("", None, [], 0, 0)]


def test_unknown_words_do_not_run_together_though_that_would_score_better(arpa):
    decoder, logits = build(LETTERS, arpa), peaks("NIGHTINGALES|KINGFISHERS")
    logits[12, 0] = 8
    assert decoder.decode(logits, **WIDE | {"beam_width": 1000}) == "NIGHTINGALESKINGFISHERS"
    assert decoder.decode(logits) == "NIGHTINGALES KINGFISHERS"


def test_unknown_words_stay_apart_when_their_end_costs_more_than_the_offset(arpa):
    decoder = build(LETTERS, arpa, alpha=1.0, unk_score_offset=-4.0)
    logits = peaks("NIGHTINGALES|KINGFISHERS")
    logits[12, 0] = 8
    assert decoder.decode(logits, beam_width=1) == "NIGHTINGALES KINGFISHERS"


def test_a_long_hotword_that_the_model_lacks_stays_in_the_beam(arpa):
    decoder, logits = build(LETTERS, arpa), peaks("A" + "_" * 11)
    logits[range(1, 12), [LETTERS.index(letter) for letter in "BCDEFGHIJKL"]] = 11.75
    assert decoder.decode(logits) == "A"
    assert decoder.decode(logits, hotwords=["ABCDEFGHIJKL"], hotword_weight=20) == "ABCDEFGHIJKL"


def test_beams_far_below_the_best_are_left_out(arpa):
    beams = build(LABELS, arpa).decode_beams(noise(12, 4), beam_prune_logp=-6)
    assert 1 < len(beams) < 100
    assert beams[-1][4] >= beams[0][4] - 6


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_probabilities_are_told_from_logits_item_by_item(arpa, dtype):
    decoder, logits = build(LABELS, arpa), noise(9, 4)
    probabilities = (np.exp(logits) / np.exp(logits).sum(1, keepdims=True)).astype(dtype)
    items = [logits, probabilities, logits[:0], logits[:2], np.eye(4, dtype=int)[[2, 1, 3]]]
    batch = decoder.decode_beams_batch(None, items)
    assert batch == [[(it[0], *it[2:]) for it in decoder.decode_beams(item)] for item in items]
    assert batch[1][0][3] == pytest.approx(batch[0][0][3], abs=0.01)
    assert decoder.decode_batch(object(), iter(items)) == [beams[0][0] for beams in batch]
    assert (batch[4][0][0], decoder.decode_batch(None, [])) == ("a b", [])


def test_a_hotword_that_cannot_be_spelled_is_skipped_and_none_outlasts_its_call():
    decoder, logits = build(LETTERS), peaks("COT")
    logits[1, LETTERS.index("A")] = 11
    assert decoder.decode(logits, hotwords=["COVID-19", "", " ", "COVID-19 CAT"]) == "CAT"
    assert decoder.decode(logits, hotwords=["COVID-19", "C-AT"]) == decoder.decode(logits) == "COT"
    assert decoder.decode(logits, hotwords={"CAT"}, hotword_weight=0.5) == "COT"


def test_weights_are_read_at_each_call_and_a_copy_has_its_own(arpa):
    decoder, logits = build(LABELS, arpa), noise(9, 4)
    before, copied = decoder.decode_beams(logits), copy.deepcopy(decoder)
    decoder.reset_params(alpha=0.9, lm_score_boundary=False)
    decoder.model_container[decoder._model_key].beta = 3
    with pytest.raises(ValueError, match="unk_score_offset is -1, and must be a float"):
        decoder.reset_params(alpha=0.1, unk_score_offset=-1)
    wanted = build(LABELS, arpa, alpha=0.9, beta=3, lm_score_boundary=False).decode_beams(logits)
    assert decoder.decode_beams(logits) == wanted != before == copied.decode_beams(logits)
    decoder.cleanup()
    with pytest.raises(ValueError, match="cleanup"):
        decoder.decode(logits)
    assert copied.decode_beams(logits) == before


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", ["spawn", pytest.param("fork", marks=pytest.mark.posix("fork"))])
def test_a_pickle_names_the_model_and_a_forked_worker_does_not_read_it_again(arpa, start):
    decoder, items = build(LABELS, arpa, alpha=0.9), [noise(9, 4, seed) for seed in range(3)]
    wanted = [decoder.decode_beams(item) for item in items]
    if start == "fork":
        arpa.unlink()
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.map(decoder.decode_beams, items) == wanted


@pytest.mark.parametrize(
    ("source", "name", "saved"),
    [
        ("model.arpa", "m.arpa", "m.arpa"),
        ("model.arpa", "m.arpa.gz", "m.arpa"),
        ("model.arpa", ".m.lm", "m.lm.arpa"),
        ("trie.bin", "m.klm.gz", "m.klm.bin"),
    ],
)
def test_a_folder_holds_the_model_as_pyctcdecode_reads_it(tmp_path, source, name, saved):
    content, folder = (KENLM / source).read_bytes(), tmp_path / "saved"
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    decoder = build([*LABELS, "é"], tmp_path / name, ["bé", "a", "none such"], np.float32(0.25), 2)
    decoder.save_to_dir(folder)
    assert sorted(it.name for it in folder.iterdir()) == ["alphabet.json", "language_model"]
    files = {it.name: it.read_bytes() for it in (folder / "language_model").iterdir()}
    weights = {"alpha": 0.25, "beta": 2, "unk_score_offset": -10, "score_boundary": True}
    assert json.loads(files.pop("attrs.json")) == weights
    assert files == {saved: content, "unigrams.txt": "a\nbé\n".encode()}
    with pytest.raises(FileExistsError, match="language_model exists"):
        decoder.save_to_dir(folder)
    wanted, unigrams = decoder.decode_beams(noise(9, 5)), folder / "language_model" / "unigrams.txt"
    for text, encoding in ("\ufeffa\r\nbé\r\n\r\n", None), ("a\nbé", "latin-1"):
        unigrams.write_bytes(text.encode(encoding or "utf-8"))
        loaded = BeamSearchDecoderCTC.load_from_dir(folder, encoding)
        assert loaded.decode_beams(noise(9, 5)) == wanted
    with pytest.raises(ValueError, match=r"unigrams\.txt is not utf-8 text"):
        BeamSearchDecoderCTC.load_from_dir(folder)


def test_a_failed_save_writes_nothing_and_half_a_folder_is_refused(arpa, tmp_path):
    decoder, folder = build(LABELS, arpa), tmp_path / "saved"
    arpa.write_text("something else")
    with pytest.raises(ValueError, match="has changed"):
        decoder.save_to_dir(folder)
    assert not list(folder.iterdir())
    with pytest.raises(ValueError, match=r"lacks alphabet\.json"):
        BeamSearchDecoderCTC.load_from_dir(folder)
    build(LABELS).save_to_dir(folder)
    assert BeamSearchDecoderCTC.load_from_dir(folder).decode(np.eye(4)) == "ab"
    (folder / "alphabet.json").write_text('{"labels": [1], "is_bpe": false}')
    with pytest.raises(ValueError, match=r"alphabet\.json: an alphabet must have"):
        BeamSearchDecoderCTC.load_from_dir(folder)
    (folder / "vocab.json").touch()
    with pytest.raises(ValueError, match="lacks language_model"):
        BeamSearchDecoderCTC.load_from_dir(folder)


def test_a_model_that_does_not_fit_is_taken_and_logged(arpa, caplog):
    assert build(["", " ", "x"], arpa).decode(np.eye(3)) == "x"
    assert "no word that lm knows" in caplog.text


class InPython(LanguageModel):
    def score(self, prev_state, word, is_last_word=False):
        return 0, prev_state


def test_what_is_wrong_or_not_offered_is_named(arpa):
    decoder, logits = build(LABELS, arpa), noise(3, 4)
    alphabet, model = decoder._alphabet, LanguageModel(arpa)
    for error, words, call in [
        (ValueError, "'a' is given 2 times", lambda: build(["a", "a"])),
        (ValueError, "holds a space", lambda: build(["▁a", " "])),
        (ValueError, "no blank", lambda: BeamSearchDecoderCTC(Alphabet(["a"], False))),
        (ValueError, "needs its words", lambda: build(LABELS, KENLM / "no_words.bin")),
        (TypeError, "list of words", lambda: build(LABELS, arpa, "unigrams.txt")),
        (ValueError, r"\(3, 3\), and must be \[T,4\]", lambda: decoder.decode(logits[:, 1:])),
        (ValueError, "item 1", lambda: decoder.decode_batch(None, [np.eye(4), logits * np.nan])),
        (ValueError, "beam_prune_logp", lambda: decoder.decode(logits, beam_prune_logp=10)),
        (TypeError, "must be a list", lambda: decoder.decode(logits, hotwords="ab")),
        (NotImplementedError, "InPython", lambda: BeamSearchDecoderCTC(alphabet, InPython(arpa))),
        (AttributeError, "does not offer score_partial_token", lambda: model.score_partial_token),
    ]:
        with pytest.raises(error, match=words):
            call()
    with pytest.raises(ImportError, match="MultiLanguageModel is not offered"):
        from ctckit.compat.pyctcdecode.language_model import MultiLanguageModel  # noqa: F401
    assert list(docstrings.missing(compat)) == []


@pytest.fixture
def modules(monkeypatch):
    """Neither package can be imported, and what a test installs is taken out again."""
    for name in "", ".alphabet", ".constants", ".decoder", ".language_model":
        monkeypatch.setitem(sys.modules, f"pyctcdecode{name}", None)
    monkeypatch.setitem(sys.modules, "kenlm", None)
    return sys.modules


def test_install_supplies_both_packages(modules, arpa):
    compat.install()
    compat.install()
    import kenlm
    import pyctcdecode.constants
    from pyctcdecode.decoder import build_ctcdecoder

    assert build_ctcdecoder is build
    assert pyctcdecode.constants.DEFAULT_BEAM_WIDTH == 100
    assert pyctcdecode.LanguageModel(kenlm.Model(str(arpa))).order == 2
    with pytest.raises(AttributeError, match="pip install kenlm"):
        kenlm.State()


def test_install_leaves_a_real_kenlm_and_refuses_after_the_real_pyctcdecode(
    modules, tmp_path, monkeypatch
):
    real = modules["pyctcdecode"] = types.ModuleType("pyctcdecode")
    with pytest.raises(RuntimeError, match="already imported"):
        compat.install()
    assert (modules["pyctcdecode"], modules["kenlm"]) == (real, None)
    del modules["pyctcdecode"], modules["kenlm"]
    (tmp_path / "kenlm.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    compat.install()
    assert modules["kenlm"].__file__ == str(tmp_path / "kenlm.py")
