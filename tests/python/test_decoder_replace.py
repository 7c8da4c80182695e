"""A decoder's arguments: reading them, and changing them."""

import gc
import inspect
import pickle

import ctckit
import numpy as np
import pytest
from ctckit import Decoder, Vocabulary
from reference_text import write_arpa

LETTERS = Vocabulary("|ab", blank="prepend")
pytestmark = pytest.mark.filterwarnings("ignore:class .* wins")


def bits(decoder):
    scores = np.random.default_rng(0).normal(0, 2, (30, len(LETTERS)))
    return [(t.text, t.words, t.score, t.lm_score) for t in decoder.decode_beams(scores)]


def test_a_changed_decoder_equals_one_that_is_built_afresh(tmp_path):
    rng = np.random.default_rng(1)
    models = [
        ctckit.NgramModel(write_arpa(tmp_path / "lm", words, rng))
        for words in (["a", "b", "ab"], ["a", "b", "bab"])
    ]
    choices = {
        "lm": [None, *models],
        "lm_weight": [0, 0.3, 2],
        "word_bonus": [-1, 2],
        "unknown_penalty": [-2, 0.5],
        "lexicon": [None, ["a", "ab", "abba", "bb", "bbb"]],
        "hotwords": [None, [], ["ab", "b a"], {"ba": 3}],
        "hotword_weight": [1, 4],
        "beam_width": [3, 8],
        "beam_threshold": [0, 9],
        "kind": ["logits", "log_probs"],
        "merge_repeats": [False, True],
        "min_log_prob": [-np.inf, -2, 0],
        "blank_penalty": [-1, 0, 1.5],
        "extra_words": [None, [], ["abb", "ba"]],
        "unigrams": [None, ["a", "bab"]],
        "partial_word_penalty": [-5, 0],
        "unknown_unit": ["character", "word"],
        "sentence_boundaries": [False, True],
    }
    arguments, decoder = {}, Decoder(LETTERS)
    for _ in range(150):
        names = map(str, rng.choice(list(choices), 2))
        changes = {name: choices[name][rng.integers(len(choices[name]))] for name in names}
        arguments |= changes
        before, changed = bits(decoder), decoder.replace(**changes)
        assert bits(decoder) == before
        decoder = changed
        assert bits(decoder) == bits(Decoder(LETTERS, **arguments))
        assert {name: getattr(decoder, name) for name in arguments} == arguments


def test_a_changed_decoder_outlives_the_first_and_its_files(tmp_path):
    (lexicon := tmp_path / "words").write_text("a\nX b b\n")
    lm = write_arpa(tmp_path / "lm", {"a": -1, "x": -1})
    expected = bits(Decoder(LETTERS, lm=lm, lexicon=lexicon, hotwords=["a"], lm_weight=1))
    first = Decoder(LETTERS, lm=lm, lexicon=lexicon, hotwords=["a"])
    lexicon.unlink()
    lm.unlink()
    changed = first.replace(lm_weight=1)
    del first
    gc.collect()
    assert bits(changed) == bits(pickle.loads(pickle.dumps(changed))) == expected
    assert (changed.lexicon, changed.lm.order) == (str(lexicon), 1)


def test_each_argument_is_a_read_only_attribute():
    decoder = Decoder(LETTERS, hotwords=iter(["a"]))
    for name, parameter in inspect.signature(Decoder).parameters.items():
        given = {"vocabulary": LETTERS, "hotwords": ["a"]}.get(name, parameter.default)
        assert getattr(decoder, name) == given
        with pytest.raises(AttributeError, match="replace"):
            setattr(decoder, name, given)
    decoder.hotwords.append("b")
    assert decoder.hotwords == ["a"]


def test_a_subclass_may_use_those_names_for_itself():
    class Named(Decoder):
        def __init__(self):
            super().__init__(LETTERS)
            self.lm, self.beam_width = "mine", "wide"

    decoder = Named()
    assert (decoder.lm, decoder.beam_width) == ("mine", "wide")
    assert len(decoder.decode_beams(np.zeros((3, len(LETTERS))), top_paths=2)) == 2


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"vocabulary": LETTERS}, TypeError, "cannot change 'vocabulary'"),
        ({"alpha": 1}, TypeError, "'alpha'.*lm_weight"),
        ({"lm_weight": -1}, ValueError, "lm_weight is -1"),
        ({"hotwords": ["c"]}, ValueError, 'hotword "c"'),
        ({"min_log_prob": 0.01}, ValueError, "min_log_prob is 0.01"),
        ({"min_log_prob": np.nan}, ValueError, "min_log_prob is nan"),
        ({"blank_penalty": np.nan}, ValueError, "blank_penalty is nan"),
        ({"blank_penalty": -np.inf}, ValueError, "blank_penalty is -inf"),
        ({"blank_penalty": "1"}, TypeError, "blank_penalty"),
        ({"extra_words": {"a": 2}}, TypeError, "extra_words is a dict"),
        ({"extra_words": ["a", 2]}, TypeError, "extra_words: position 1"),
        ({"extra_words": "abba"}, FileNotFoundError, "abba"),
        ({"beam_width": 2.5}, TypeError, "beam_width"),
        ({"beam_threshold": -1}, ValueError, "beam_threshold"),
    ],
)
def test_bad_changes(changes, error, message):
    with pytest.raises(error, match=message):
        Decoder(LETTERS).replace(**changes)
