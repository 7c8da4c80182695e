"""Keyword search, against an enumeration of all paths and against the decoder's hotwords."""

import itertools
import math
import random
import re
from collections import defaultdict
from functools import cache

import ctckit
import numpy as np
import pytest
from ctckit import Match, Vocabulary, find

LETTERS = Vocabulary(["<blank>", "|", "'", *"abcdefghijklmnopqrstuvwxyz"])
WORD = re.compile("[中文]|[ab](?:[ab'.]*[ab])?")

# The tokens after the blank, the frames, and the phrases.
SMALL = {
    "one letter": (["|", "a"], 9, ["a", "aa", "a a", "a a a", "aa a"]),
    "letters": (["|", "a", "b", "'", "<unk>"], 6, ["a", "ab", "a'b", "a b", "bb", "A"]),
    "pieces": (["▁", "▁a", "a", "b", "▁ab", "ab"], 5, ["a", "ab", "aab", "a a", "ab a", "b"]),
    "pieces across words": (["▁a", "a", "a▁", "a▁a", ".▁", "a."], 5, ["a", "aa", "a a", "a.a"]),
    "WordPiece": (["a", "##a", "##b", "ab", "中"], 5, ["a", "ab", "aa", "a中", "中a", "a ab"]),
    "Han": (["中", "文"], 9, ["中", "中中", "中文", "中文中"]),
    "mixed": (["|", "中", "文", "中文", "a", "."], 5, ["文", "中文", "a", "文a", "a中", "文中"]),
}


def written(token, word_pieces):
    if token == "<unk>":
        return ""
    if word_pieces:
        return token[2:] if token.startswith("##") else " " + token
    return token.replace("|", " ").replace("▁", " ")


@cache
def all_paths(name):
    """Return every path, and for each phrase and span the paths that spell it there."""
    tokens, frames, phrases = SMALL[name]
    texts = ["", *(written(token, name == "WordPiece") for token in tokens)]

    @cache
    def places(labels):
        owners = [index for index, label in enumerate(labels) for _ in texts[label]]
        words = list(WORD.finditer("".join(texts[label] for label in labels)))
        return [
            (phrase, owners[words[at].start()], owners[words[at + len(own) - 1].end() - 1])
            for phrase in phrases
            for own in [WORD.findall(phrase.lower())]
            for at in range(len(words))
            if [word[0] for word in words[at : at + len(own)]] == own
        ]

    paths = list(itertools.product(range(len(texts)), repeat=frames))
    spelling = defaultdict(list)
    for index, path in enumerate(paths):
        edges = [t for t in range(frames) if not t or path[t] != path[t - 1]]
        runs = [(a, b) for a, b in itertools.pairwise([*edges, frames]) if path[a]]
        for phrase, first, last in places(tuple(path[start] for start, _ in runs)):
            spelling[phrase, runs[first][0], runs[last][1]].append(index)
    return np.array(paths), {key: np.array(value) for key, value in spelling.items()}


def plain_search(name, vocabulary, scores, threshold):
    paths, spelling = all_paths(name)
    regrets = (scores.max(1, keepdims=True) - scores)[np.arange(len(scores)), paths].sum(1)
    spans = [(regrets[own].min(), start, -end, it) for (it, start, end), own in spelling.items()]
    kept = []
    for regret, start, end, phrase in sorted(spans):
        confidence = math.exp(-regret / len(vocabulary.encode(phrase)))
        free = all(it.text != phrase or it.end <= start or it.start >= -end for it in kept)
        if confidence >= threshold and free:
            kept.append(Match(phrase, start, -end, pytest.approx(confidence, rel=1e-12)))
    return sorted(kept, key=lambda it: (it.start, SMALL[name][2].index(it.text)))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", SMALL)
def test_it_equals_a_search_of_all_paths(name):
    tokens, frames, phrases = SMALL[name]
    vocabulary, rng, total = Vocabulary(["<blank>", *tokens]), np.random.default_rng(0), 0
    for turn in range(36):
        scores = rng.standard_normal((frames, len(vocabulary))) * rng.choice([0.5, 2, 6])
        if turn % 3 == 0:  # Many paths tie.
            scores = scores.round()
        if turn % 4 == 0:
            scores[:, 1:][rng.random((frames, len(tokens))) < 0.2] = -np.inf
        threshold = rng.choice([1e-30, 0.01, 0.2, 0.5, 1])
        found = find(scores, phrases, vocabulary, threshold=threshold)
        assert found == plain_search(name, vocabulary, scores, threshold), (turn, threshold)
        total += len(found)
    assert total > 50


def sure(vocabulary, labels):
    """Return scores in which each label has a frame, and then a blank."""
    path = [it for label in labels for it in (label, vocabulary.blank)]
    return 40 * np.eye(len(vocabulary), dtype=np.float32)[path]


def said(text, vocabulary=LETTERS):
    return sure(vocabulary, vocabulary.encode(text))


def spans(found):
    return [(it.text, it.start, it.end) for it in found]


def bytes_of(text):
    return [f"<0x{byte:02X}>" for byte in text.encode()]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_sure_scores_match_where_hotwords_do():
    whole = ["▁", "▁a", "a", "b", "ab", "▁b", ",", "'", "文", "<unk>"]
    parts = [*([it] for it in whole), *map(bytes_of, "中丰é。“\u3000 ")]
    tokens = ["<blank>", *dict.fromkeys(it for part in parts for it in part)]
    vocabulary, rng, total = Vocabulary(tokens), random.Random(0), 0
    phrases = ["a", "ab", "a'b", "a b", "中", "中文", "文中", "a中", "中a", "é", "aé", "éb"]
    decoders = {it: ctckit.Decoder(vocabulary, hotwords={it: 1}) for it in phrases}
    for _ in range(150):
        text = [token for part in rng.choices(parts, k=8) for token in part]
        scores = sure(vocabulary, map(tokens.index, text))
        found = [it.text for it in find(scores, phrases, vocabulary, threshold=1)]
        total += len(found)
        for phrase, decoder in decoders.items():
            assert found.count(phrase) == round(decoder.decode(scores).score), (phrase, text)
    assert total > 50


def test_a_span_holds_all_bytes_and_no_bound():
    text = [*bytes_of("“中"), "a", *bytes_of("。")]
    tokens = ["<blank>", "▁a", *dict.fromkeys(text)]
    vocabulary = Vocabulary(tokens)
    found = find(sure(vocabulary, map(tokens.index, text)), ["中", "a", "中a"], vocabulary)
    assert spans(found) == [("中", 6, 11), ("中a", 6, 13), ("a", 12, 13)]


def test_only_whole_words_match():
    found = find(said("a party of art'"), ["art", "part", "Party, of", "a"], LETTERS)
    assert spans(found) == [("a", 0, 1), ("Party, of", 4, 19), ("art", 22, 27)]


def test_the_confidence_is_per_label():
    scores = said("new yorc")
    scores[14, LETTERS.encode("k")[0]] = 38
    assert find(scores, ["new york"], LETTERS) == [Match("new york", 0, 15, math.exp(-2 / 8))]
    assert find(scores, ["new york"], LETTERS, threshold=math.exp(-2 / 8))
    assert not find(scores, ["new york"], LETTERS, threshold=0.78)


def test_case_forms_and_dashes_are_read_as_in_hotwords():
    vocabulary = Vocabulary(["<blank>", "|", *"acdefhlortu", "é", "\u0301"])
    phrases = ["CAFÉ", "cafe\u0301", "cold-hearted"]
    for text in "café cold hearted", "cafe\u0301 coldhearted":
        labels = [vocabulary.tokens.index(it) for it in text.replace(" ", "|")]
        assert [it.text for it in find(sure(vocabulary, labels), phrases, vocabulary)] == phrases


def speech(frames):
    rng = np.random.default_rng(0)
    scores = rng.standard_normal((frames, len(LETTERS)))
    scores[np.arange(frames), rng.choice([0, 0, 1, 3, 4, 5], frames)] += 4
    return scores


WORDS = ["".join(it) for count in (1, 2, 3) for it in itertools.product("abc", repeat=count)]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
def test_each_kind_and_type(kind, dtype):
    logits = speech(300)
    logs = logits - np.logaddexp.reduce(logits, 1, keepdims=True)
    scores = {"logits": logits, "log_probs": logs, "probs": np.exp(logs)}[kind].astype(dtype)
    exact = np.log(scores.astype(float)) if kind == "probs" else scores.astype(float)
    wanted = find(exact, WORDS, LETTERS)
    for given in scores, np.repeat(scores, 2, axis=0)[::2], np.asfortranarray(scores):
        found = find(given, WORDS, LETTERS, kind=kind)
        assert spans(found) == spans(wanted)
        assert len(found) > 20
        assert [it.confidence for it in found] == pytest.approx([it.confidence for it in wanted])


def test_threads_and_other_phrases_change_nothing():
    # There are more hits than are held at once.
    scores, arguments = speech(8000), {"vocabulary": LETTERS, "threshold": 1e-6}
    found = find(scores, WORDS, threads=1, **arguments)
    assert spans(find(scores, WORDS, threads=3, **arguments)) == spans(found)
    for word in WORDS[0], WORDS[-1]:
        assert [it for it in found if it.text == word] == find(scores, [word], **arguments)


def test_flat_scores_have_one_match_of_each_phrase():
    found = find(np.zeros((5000, len(LETTERS))), WORDS, LETTERS, kind="log_probs")
    assert found == [Match(word, 0, 5000, 1) for word in WORDS]


def test_padding_and_impossible_frames_hold_no_match():
    for filling, kind in (-100, "logits"), (-np.inf, "log_probs"):
        scores = np.concatenate([said("a") - 40, np.full((9, len(LETTERS)), filling)])
        assert find(scores, ["a", "b"], LETTERS, kind=kind) == [Match("a", 0, 1, 1)]


def test_nothing_to_search_and_a_phrase_given_twice():
    assert find(said("a"), [], LETTERS) == find(said("a")[:0], ["a"], LETTERS) == []
    assert spans(find(said("a"), iter("aAa"), LETTERS)) == [("a", 0, 1), ("A", 0, 1)]


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"phrases": ["a", "r2d2"]}, ValueError, 'the phrase "r2d2" has "2" .* cannot spell'),
        ({"phrases": [" !"]}, ValueError, 'the phrase " !" has no word'),
        ({"phrases": ["a\0"]}, ValueError, "zero character"),
        ({"phrases": "art"}, TypeError, "must be a list of strings"),
        ({"phrases": [1]}, TypeError, "position 0"),
        ({"vocabulary": ["a"]}, TypeError, "must be a Vocabulary"),
        *(({"threshold": it}, ValueError, "above 0") for it in (0, -1, 1.5, math.nan)),
        ({"threshold": "1"}, TypeError, "must be a number"),
        ({"kind": "other"}, ValueError, "kind"),
        ({"threads": 0}, ValueError, "threads"),
        ({"scores": np.zeros((3, 4))}, ValueError, "4 classes"),
        ({"scores": np.zeros((2, 3, 29))}, ValueError, r"\[T, ?C\]"),
        ({"scores": np.array([[0] * 29, [np.nan] * 29])}, ValueError, "frame 1 holds NaN"),
        ({"scores": -np.ones((1, 29)), "kind": "probs"}, ValueError, "negative probability"),
    ],
)
def test_bad_input(changes, error, message):
    with pytest.raises(error, match=message):
        find(**{"scores": said("a"), "phrases": ["a"], "vocabulary": LETTERS} | changes)


def test_a_silence_that_deepens_is_filled_from_its_start():
    # Each match hides all later ones, which a careless search pays for with quadratic time.
    scores = np.zeros((5000, len(LETTERS)))
    scores[:, 0] = np.linspace(5, 9, len(scores))
    found = find(scores, ["abc"], LETTERS, threshold=1e-30)
    assert spans(found) == [("abc", start, start + 3) for start in range(0, 4998, 3)]
