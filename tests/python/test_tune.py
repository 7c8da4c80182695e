import pickle

import ctckit
import numpy as np
import pytest
from ctckit import Decoder, Vocabulary, tune
from ctckit._text.surface import minimise, trial_count
from reference_text import spoken, write_arpa

LETTERS = Vocabulary("|ABCD", blank="prepend")
WORDS = {"abc": -0.7, "bad": -0.7, "cab": -0.7, "dab": -0.7, "dcba": -0.7}
WEIGHTS = ("lm_weight", "word_bonus", "unknown_penalty", "blank_penalty")
pytestmark = pytest.mark.filterwarnings("ignore:class .* wins")


def corpus(items, seed=0, noise=1.5, blank_bias=0.0):
    """Noisy logits of five words an item, and their texts in lower case."""
    rng = np.random.default_rng(seed)
    texts = [" ".join(rng.choice(list(WORDS), 5)) for _ in range(items)]
    peaks = [5 * np.exp(spoken(LETTERS, text)) for text in texts]
    return [x + rng.normal(np.eye(6)[0] * blank_bias, noise, x.shape) for x in peaks], texts


def errors(decoder, scores, texts):
    found = [it.text.lower() for it in decoder.decode_batch(scores)]
    return ctckit.error_rate(texts, found).errors


@pytest.fixture
def decoder(tmp_path):
    return Decoder(LETTERS, lm=write_arpa(tmp_path / "lm", WORDS), beam_width=8)


def test_poor_weights_are_mended_for_other_data_too(decoder):
    poor, data = decoder.replace(lm_weight=0, word_bonus=3, unknown_penalty=0), corpus(30)
    found = tune(poor, *data)
    assert found.before.errors == errors(poor, *data)
    assert found.after.errors == errors(found.decoder, *data)
    assert (found.after.count, found.decoder.beam_width, poor.lm_weight) == (150, 8, 0)
    other = corpus(60, seed=1)
    assert errors(found.decoder, *other) < errors(poor, *other) / 4
    again = pickle.loads(pickle.dumps(tune(poor, iter(data[0]), iter(data[1]), threads=1)))
    assert [getattr(again.decoder, it) for it in WEIGHTS] == [
        getattr(found.decoder, it) for it in WEIGHTS
    ]


@pytest.mark.parametrize("unit", ["word", "character"])
def test_without_a_model_it_finds_the_blanks_bias(unit):
    found = tune(Decoder(LETTERS, beam_width=4), *corpus(30, noise=1, blank_bias=4), unit=unit)
    assert 2 < found.decoder.blank_penalty <= 4
    assert found.after < found.before / 20
    assert [getattr(found.decoder, it) for it in WEIGHTS[:3]] == [0.4, 1, -0.75]


def test_with_nothing_to_gain_it_keeps_the_decoder(decoder):
    found = tune(decoder, *corpus(3, noise=0))
    assert (found.decoder, found.before, found.after) == (decoder, 0, 0)


def test_one_error_does_not_move_it_far():
    """The blank leads by 4 nats, so only as large a penalty would mend it."""
    scores = [np.array([[4.0, -9, 0, -9, -9, -9]])]
    assert tune(Decoder(LETTERS), scores, ["a"]).decoder.blank_penalty == 0


@pytest.mark.parametrize(
    ("written", "reference"),
    [("É", "e\u0301"), ("STRASSE", "straße"), ("KIZ", "k\u0131z"), ("bir", "B\u0130R")],
)
def test_letter_case_and_unicode_forms_are_ignored(written, reference):
    vocabulary = Vocabulary(sorted(set(written)), blank="prepend")
    assert tune(Decoder(vocabulary), [spoken(vocabulary, written)], [reference]).before == 0


def test_references_that_cannot_match_are_told():
    scores, texts = corpus(10, noise=0)
    with pytest.warns(UserWarning, match=r"10 of the references' 50 words have punctuation"):
        tune(Decoder(LETTERS), scores, [f"{text}." for text in texts])
    with pytest.warns(UserWarning, match="are the references those of the scores"):
        tune(Decoder(LETTERS), scores, ["some other text than that"] * 10)


def test_bad_input(decoder):
    scores, texts = corpus(2)
    for arguments, error, message in [
        ((decoder, scores, texts[:1]), ValueError, "2 items of scores, but 1 references"),
        ((decoder, [], []), ValueError, "no words"),
        ((decoder, scores, ["", " "]), ValueError, "no words"),
        ((decoder, scores[0], texts[0]), ValueError, r"must be a list of \[T,C\]"),
        ((decoder, [scores[0], scores[1] * np.nan], texts), ValueError, "item 1, frame 0"),
        ((LETTERS, scores, texts), TypeError, "must be a ctckit.Decoder"),
    ]:
        with pytest.raises(error, match=message):
            tune(*arguments)


def test_the_lowest_point_of_a_rough_bowl():
    rng, lowest, trials = np.random.default_rng(0), np.array([2, -1, 0.5, 3]), []

    def rough(point):
        trials.append(point)
        away = point - lowest
        return round(200 + 5 * away @ away + 3 * away[:2].sum() ** 2 + rng.normal(0, 3))

    assert np.abs(minimise(rough, 4, pull=0) - lowest).max() < 0.4
    assert len(trials) == trial_count(4) < 100
