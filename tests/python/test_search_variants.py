"""The options `best_path` and `silence`, and literal decoders, against every path."""

import itertools
import math
from collections import defaultdict

import ctckit
import numpy as np
import pytest
from ctckit import _core
from ctckit._ops.search import BeamStream, _search, search_options
from ctckit.compat._literal import LiteralDecoder

TOKENS, BLANK, SILENCE = ["a", "|", "-", "'"], 2, 1
ARPA = r"""\data\
ngram 1=7
ngram 2=4

\1-grams:
-9 <unk> 0
-99 <s> -0.3
-1.1 </s>
-0.9 a -0.2
-1.0 A -0.6
-1.3 'a -0.1
-0.8 | -0.4

\2-grams:
-0.2 <s> a
-0.05 A 'a
-0.1 A </s>
-0.3 | a

\end\
"""
LEXICONS = {
    "delimited": [("a", (0, 1)), ("'a", (3, 0, 1)), ("aa", (0, 0, 1))],
    "homophones": [("a", (0, 1)), ("A", (0, 1)), ("'a", (3, 1))],
    "pieces": [("a", (0,)), ("A", (0, 3)), ("'a", (3, 0)), ("|", (1,))],
}


@pytest.fixture(scope="module")
def lm(tmp_path_factory):
    path = tmp_path_factory.mktemp("lm") / "lm.arpa"
    path.write_text(ARPA)
    return ctckit.NgramModel(path)


def options_with(width=4096, **fields):
    options = search_options(blank=BLANK, kind="log_probs", beam_width=width, timestamps=True)
    return options | fields


def labellings(scores, best_path=False, silence=None, silence_score=0.0, merge_silences=False):
    """Map each labelling to its score, and to the first frames of its best path's labels."""
    found = defaultdict(list)
    for path in itertools.product(range(scores.shape[1]), repeat=len(scores)):
        labels, starts, before, last = [], [], silence, silence
        for frame, label in enumerate(path):
            if label not in (before, BLANK) and not (merge_silences and label == last == silence):
                labels.append(last := label)
                starts.append(frame)
            before = label
        score = scores[range(len(path)), path].sum() + silence_score * path.count(silence)
        found[tuple(labels)].append((score, starts))
    merge = max if best_path else np.logaddexp.reduce
    return {key: (merge([it[0] for it in paths]), max(paths)[1]) for key, paths in found.items()}


SILENCES = [
    {},
    {"silence": SILENCE},
    {"silence": SILENCE, "silence_score": 2.5},
    {"silence": SILENCE, "silence_score": -1.0, "merge_silences": True},
    {"silence": BLANK, "silence_score": 0.5, "merge_silences": True},
]


@pytest.mark.parametrize("best_path", [False, True])
@pytest.mark.parametrize("silence", SILENCES)
def test_a_wide_beam_scores_every_labelling(best_path, silence):
    scores = np.random.default_rng(1).normal(0, 2, (5, 4))
    expected = labellings(scores, best_path, **silence)
    (found,) = _search(scores, None, False, options_with(best_path=best_path, **silence), 4096, 1)
    assert len(found) == len(expected)
    for it in found:
        score, starts = expected[tuple(it.labels)]
        assert it.score == pytest.approx(score, abs=1e-9)
        assert it.spans[:, 0].tolist() == starts
        assert ((it.confidences > 0) & np.isfinite(it.confidences)).all()
        if not silence.get("merge_silences"):
            timed = zip(it.labels, it.spans, strict=True)
            means = [np.exp(scores[begin:end, label]).mean() for label, (begin, end) in timed]
            np.testing.assert_allclose(it.confidences, means, rtol=1e-6)


@pytest.mark.parametrize("silence", SILENCES)
def test_a_narrow_beam_keeps_the_best_path_and_a_stream_agrees(silence):
    scores = np.random.default_rng(2).normal(0, 2, (700, 4))
    options = options_with(3, best_path=True, **silence)
    (found,) = _search(scores, None, False, options, 3, 1)
    earned = silence.get("silence_score", 0) * (np.arange(4) == silence.get("silence"))
    assert found[0].score == pytest.approx((scores + earned).max(1).sum())
    stream = BeamStream.__new__(BeamStream)
    stream._open(options, 4)
    for piece in np.array_split(scores, 9):
        stream.push(piece)
    for a, b in zip(stream.finish(3), found, strict=True):
        np.testing.assert_equal(vars(a), vars(b))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"silence": 4}, "silence"),
        ({"silence": 1, "silence_score": math.nan}, "silence_score"),
        ({"silence_score": 1.0}, "need silence"),
        ({"silence": 1, "merge_silences": True, "recombine": True}, "needs best_path"),
        ({"merge_silences": True}, "need silence"),
        ({"silence": 1, "keep_repeats": True}, "keep_repeats"),
    ],
)
def test_bad_options(fields, message):
    with pytest.raises(ValueError, match=message):
        _search(np.zeros((2, 4)), None, False, options_with(**fields), 1, 1)


@pytest.mark.parametrize("fields", [{"blank_penalty": 1.0}, {"silence": SILENCE}])
def test_a_greedy_search_refuses_what_it_would_ignore(fields):
    with pytest.raises(ValueError, match="are for beam search"):
        _search(np.zeros((2, 4)), None, False, options_with(**fields), None, 1)


def test_only_a_literal_decoder_recombines():
    decoder = ctckit.Decoder(ctckit.Vocabulary(TOKENS, blank=BLANK))
    options = options_with(best_path=True, silence=SILENCE, merge_silences=True, recombine=True)
    with pytest.raises(ValueError, match="needs a literal decoder"):
        _core.decoder_stream_create(decoder._handle, options, len(TOKENS), -1)


def readings(labels, entries, optional, fragments):
    """Yield each list of words that the labels spell."""
    if not labels:
        yield []
    if optional and labels[:1] == (SILENCE,):
        yield from readings(labels[1:], entries, optional, fragments)
    for word, spelling in entries + [("?", it) for it in fragments]:
        if labels[: len(spelling)] == spelling:
            for rest in readings(labels[len(spelling) :], entries, optional, fragments):
                yield [word, *rest]


@pytest.mark.parametrize("fragment", [False, True])
@pytest.mark.parametrize("optional", [False, True])
@pytest.mark.parametrize("with_lm", [False, True])
@pytest.mark.parametrize("name", LEXICONS)
def test_a_literal_lexicon_takes_the_best_reading(lm, name, with_lm, optional, fragment):
    entries = LEXICONS[name]
    fragments = {it[:end] for _, it in entries for end in range(1, len(it)) if fragment}
    fragments -= {it for _, it in entries}
    extra = {"fragment_word": "?", "fragment_bonus": 3.0} if fragment else {}
    weights = {"lm_weight": 0.3, "word_bonus": 0.7, "unknown_penalty": 0.5}
    model = lm if with_lm else None
    decoder = LiteralDecoder(
        TOKENS, BLANK, SILENCE, model, entries, optional_delimiter=optional, **weights, **extra
    )

    def bonus(words):
        known = 0.3 * math.log(10) * lm.score(words) + 0.5 * sum(it not in lm for it in words)
        return with_lm * known + sum(3.0 if it == "?" else 0.7 for it in words)

    scores = np.random.default_rng(3).normal(0, 2, (5, 4))
    expected = {
        labels: (acoustic, acoustic + max(map(bonus, ways)))
        for labels, (acoustic, _) in labellings(scores).items()
        if (ways := list(readings(labels, entries, optional, fragments)))
    }
    (found,) = _search(scores, None, False, decoder.scored(options_with()), 4096, 1)
    whole = [it for it, cut in (decoder.transcribe(it, True) for it in found) if not cut]
    assert len(whole) == len(expected)
    for it in whole:
        assert (it.acoustic_score, it.score) == pytest.approx(expected[tuple(it.labels)], abs=1e-5)
        assert it.score - it.acoustic_score == pytest.approx(bonus(it.text.split()), abs=1e-5)
        assert it.lm_score == pytest.approx(with_lm * math.log(10) * lm.score(it.text), abs=1e-5)


@pytest.mark.parametrize("name", [*LEXICONS, None])
def test_recombining_keeps_the_best_and_drops_others(lm, name):
    decoder = LiteralDecoder(TOKENS, BLANK, SILENCE, name and lm, LEXICONS.get(name))
    fields = {"best_path": True, "silence": SILENCE, "merge_silences": True}
    for scores in np.random.default_rng(5).normal(0, 2, (6, 8, 4)):
        (every,), (fewer,) = (
            _search(scores, None, False, decoder.scored(options_with(**fields | it)), 4096, 1)
            for it in ({}, {"recombine": True})
        )
        assert len(fewer) < len(every) < 4096
        assert fewer[0].score == pytest.approx(every[0].score, abs=1e-9)
        assert fewer[0].labels.tolist() == every[0].labels.tolist()
        assert fewer[0].spans.tolist() == every[0].spans.tolist()


def test_a_literal_lexicon_over_many_classes():
    rng = np.random.default_rng(6)
    spellings = {(*(3 + rng.choice(97, 2, replace=False)).tolist(), 1) for _ in range(900)}
    entries = [(f"{a}.{b}", (a, b, end)) for a, b, end in sorted(spellings, key=hash)]
    decoder = LiteralDecoder(list(map(str, range(100))), BLANK, SILENCE, None, entries)
    scores = rng.normal(0, 1, (3, 100))
    (found,) = _search(scores, None, False, decoder.scored(options_with()), 4096, 1)
    read = [decoder.transcribe(it, True)[0] for it in found]
    assert {(it.text, tuple(it.labels)) for it in read if it.words} == set(entries)


def test_a_literal_model_scores_every_token(lm):
    weights = {"lm_weight": 0.3, "word_bonus": 0.7, "unknown_penalty": -0.5}
    decoder = LiteralDecoder(TOKENS, BLANK, None, lm, None, **weights)
    scores = np.random.default_rng(4).normal(0, 2, (5, 4))
    expected = labellings(scores)
    (found,) = _search(scores, None, False, decoder.scored(options_with()), 4096, 1)
    assert len(found) == len(expected)
    for it in found:
        tokens = [TOKENS[label] for label in it.labels]
        bonus = 0.3 * math.log(10) * lm.score(tokens) + 0.7 * len(tokens) - 0.5 * tokens.count("'")
        assert it.score == pytest.approx(expected[tuple(it.labels)][0] + bonus, abs=1e-5)


def test_a_word_that_is_cut_short_is_left_out(lm):
    decoder = LiteralDecoder(TOKENS, BLANK, SILENCE, lm, LEXICONS["delimited"])
    scores = np.where(np.eye(4)[[3, 0, 1, 3]], 0.0, -np.inf)
    ((found,),) = _search(scores, None, False, decoder.scored(options_with()), 9, 1)
    transcript, cut_short = decoder.transcribe(found, True)
    assert cut_short
    assert [(word.text, word.start, word.end) for word in transcript.words] == [("'a", 0, 2)]
    assert transcript.acoustic_score == pytest.approx(0, abs=1e-6)
