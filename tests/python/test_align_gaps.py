"""A text that does not match its scores."""

import functools
import itertools
import json
import pickle

import ctckit
import numpy as np
import pytest
from ctckit import Vocabulary, align_text
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import collapse
from spoken import EXAMPLES, LETTERS, peaks, times

OPENING, LABEL, SPEECH = 40, 0.5, 1.5
ENGLISH = Vocabulary(LETTERS)
nothing_may_be_found = pytest.mark.filterwarnings("ignore:no part of the text", "ignore:.*blank")


def regret_of(found, scores):
    return ctckit.greedy(scores).score - found.score


def spelled(words, vocabulary):
    """Return the labels, with any delimiters, and the positions where a gap may open or close."""
    delimiter = [1] * (" " in vocabulary.tokens)
    labels, starts = list(delimiter), []
    for word in words:
        starts.append(len(labels))
        labels += vocabulary.encode(word).tolist() + delimiter
    return labels, [*starts, len(labels)], len(delimiter)


def every_way(scores, words, vocabulary):
    """List the cost, regret and spoken words of each cut of the frames into passages and gaps."""
    labels, starts, delimited = spelled(words, vocabulary)
    regrets, frames = scores.max(axis=1, keepdims=True) - scores, len(scores)

    @functools.cache
    def least_by_labels(first, end):
        least = {}
        for path in itertools.product(range(scores.shape[1]), repeat=end - first):
            key, regret = tuple(collapse(path, 0)), regrets[range(first, end), path].sum()
            least[key] = min(least.get(key, np.inf), regret)
        return least

    def speech(first, end):
        return SPEECH * np.count_nonzero(scores[first:end].argmax(axis=1))

    def from_passage(frame, position):
        for end, stop in itertools.product(
            range(frame, frames + 1), range(position, len(labels) + 1)
        ):
            regret = least_by_labels(frame, end).get(tuple(labels[position:stop]))
            if regret is None or (stop, end) == (position, frame):
                continue
            said = {i for i, start in enumerate(starts[:-1]) if position <= start < stop}
            kept = regret if stop > position else 0  # Blanks alone count as part of their gap.
            if end == frames and (stop in starts or stop + delimited in starts):
                yield regret + OPENING * (stop + delimited < len(labels)), kept, said
            if stop in starts and end < frames:
                for cost, more, also in from_gap(end, stop, LABEL):
                    yield regret + cost, kept + more, said | also

    def from_gap(frame, position, label_cost):
        yield OPENING + speech(frame, frames), 0, set()
        for end, start in itertools.product(range(frame, frames), starts):
            if start >= position:
                own = OPENING + speech(frame, end) + label_cost * (start - position)
                yield from ((own + cost, *rest) for cost, *rest in from_passage(end, start))

    return [*from_passage(0, 0), *from_passage(0, delimited), *from_gap(0, 0, 0)]


@nothing_may_be_found
@pytest.mark.parametrize("tokens", ["_ ab", "_abc"])
@pytest.mark.parametrize("seed", range(20))
def test_the_path_is_the_best_of_all(seed, tokens):
    rng = np.random.default_rng(seed)
    vocabulary = Vocabulary(["<blank>", *tokens[1:]])
    words = ["".join(rng.choice(list(tokens[-2:]), rng.integers(1, 3))) for _ in range(3)]
    scores = rng.choice([20, 60]) * rng.standard_normal((rng.integers(2, 6), 4))
    ways = every_way(scores, words, vocabulary)
    least = min(cost for cost, _, _ in ways)
    found = align_text(scores, " ".join(words), vocabulary, gaps=True)
    said = {i for i, word in enumerate(found.words) if word.spoken}
    assert (pytest.approx(regret_of(found, scores), abs=1e-6), said) in [
        (regret, spoken) for cost, regret, spoken in ways if cost < least + 1e-4
    ]


def regret_in_whole_lattice(scores, words, vocabulary):
    """A state's real part is minus its cost, and its imaginary part the regret within that."""
    labels, starts, delimited = spelled(words, vocabulary)
    classes, places = np.array([*labels, 0]), np.arange(len(labels) + 1)
    barrier = np.where(np.isin(places, starts), 0, -np.inf)
    repeats = np.where(classes == np.roll(classes, 1), -np.inf, 0)
    blank, label = np.where(places <= delimited, 0j, -np.inf), np.full(len(places), -np.inf + 0j)
    gap = np.full(len(places), -OPENING + 0j)
    for frame in scores:
        gains, before = (frame - frame.max()) * (1 - 1j), np.r_[-np.inf, label[:-1]]
        gap = np.maximum(gap, np.maximum(blank, before) + barrier - OPENING)
        gap = np.maximum.accumulate(gap + LABEL * places) - LABEL * places
        blank = np.maximum(blank, gap + barrier)
        label = np.maximum.reduce([label, blank, before + repeats]) + gains[classes]
        blank, gap = np.maximum(blank, before) + gains[0], gap - SPEECH * (frame.argmax() != 0)
    ends = np.maximum(blank, np.r_[-np.inf, label[:-1]])
    ends -= OPENING * (places + delimited < len(labels))
    return max(
        gap.max(), ends[np.isin(places, starts) | np.isin(places + delimited, starts)].max()
    ).imag


@nothing_may_be_found
@pytest.mark.parametrize("seed", range(16))
def test_skipping_states_leaves_the_path_as_it_is(seed):
    """The speech is parts of the text, some out of order or twice, and words that it lacks."""
    rng = np.random.default_rng(seed)
    vocabulary = Vocabulary(["<blank>", *" abcdefgh"[seed % 4 == 0 :]])
    pool = ["".join(rng.choice(list("abcdefgh"), rng.integers(1, 6))) for _ in range(900)]
    words, said, place = pool[: rng.choice([40, 600])], [], 0
    for _ in range(rng.integers(1, 8)):
        place = max(place + rng.choice([-30, 0, 1, 3, 20, 150]), 0)
        said += words[place : (place := place + rng.integers(1, 40))]
        said += pool[600 + rng.integers(200) :][: rng.choice([0, 1, 30])]
    labels = spelled(said, vocabulary)[0]
    path = np.repeat(np.c_[labels, np.zeros(len(labels))], rng.integers(1, 3, 2 * len(labels)))
    scores = 12 * np.eye(len(vocabulary))[np.r_[0, path].astype(int)]
    scores += rng.choice([1, 4]) * rng.standard_normal(scores.shape)
    found = align_text(scores, " ".join(words), vocabulary, gaps=True)
    expected = regret_in_whole_lattice(scores, words, vocabulary)
    assert regret_of(found, scores) == pytest.approx(expected, abs=1e-3)


def say(text):
    return peaks("".join(f"{it}{it}_" for it in f"{text} ".upper().replace(" ", "|")))


def frames_of(part, whole):
    return 3 * whole.index(part), 3 * (whole.index(part) + len(part)) - 1


SAID = (
    "welcome to this recording it was a bright cold day and he coughs twice the clocks struck one"
)


def test_words_lines_and_gaps():
    text = "— Preface by nobody!\nIt was a bright cold day\n* * *\n"
    text += "in jumpy April, fully;\n— the clocks struck one."
    found = align_text(say(SAID), text, ENGLISH, gaps=True)
    spoken = " ".join(word.text for word in found.words if word.spoken)
    assert spoken == "It was a bright cold day — the clocks struck one."
    assert found.text == " ".join(text.split())
    assert ENGLISH.decode(found.labels).lower() == "it was a bright cold day the clocks struck one"
    assert [(gap.text.lower(), gap.start, gap.end) for gap in found.gaps] == [
        (part, *frames_of(part, SAID))
        for part in ("welcome to this recording", "and he coughs twice")
    ]
    assert found.gaps[0].confidence == pytest.approx(found.confidences[0])
    start, end = frames_of("it was a bright cold day", SAID)
    assert [(line.start, line.end, line.confidence, line.spoken) for line in found.lines] == [
        (start, start, 0, False),
        (start, end, 1, True),
        (end, end, 0, False),
        (end, end, 0, False),
        (*frames_of("the clocks struck one", SAID), 1, True),
    ]
    assert all(w.start == w.end and w.confidence == 0 for w in found.words if not w.spoken)
    assert regret_of(found, say(SAID)) == pytest.approx(0, abs=1e-6)
    assert pickle.loads(pickle.dumps(found)).gaps == found.gaps
    assert "April" not in ctckit.format_transcript(found, "srt", frame_seconds=0.02)
    assert len(json.loads(ctckit.format_transcript(found, "json"))["gaps"]) == 2


@pytest.mark.parametrize(
    "text", [SAID.replace("and he coughs twice", ""), SAID.replace("cold", "cold frumpy quizzical")]
)
def test_a_line_with_a_gap_inside_has_no_confidence(text):
    (line,) = align_text(say(SAID), text, ENGLISH, gaps=True).lines
    assert (line.spoken, line.confidence) == (True, 0)


def test_a_short_passage_of_word_pieces_is_found_between_two_gaps():
    said = SAID.split()
    tokens = ["<blk>", *dict.fromkeys(f"▁{word}" for word in said)]
    scores = peaks(
        [part for word in said[::-1] + said + said[::-1] for part in (f"▁{word}", "_")], tokens
    )
    text = f"{'cold twice ' * 9} {SAID} {'cold twice ' * 9}"
    found = align_text(scores, text, Vocabulary(tokens), gaps=True)
    assert [word.text for word in found.words if word.spoken] == said


def test_a_wildcard_elsewhere_in_the_text_does_not_take_the_speech():
    scores = say(SAID)
    scores[::20, 5] = 14
    found = align_text(
        scores, f"1 jumpy frogs mix quiz 2 jumpy frogs mix quiz {SAID}", ENGLISH, gaps=True
    )
    assert [word.text for word in found.words if word.spoken] == SAID.split()


def test_a_text_that_matches_gets_the_same_times():
    scores = np.load(EXAMPLES / "data" / "utterance.npy")
    vocabulary = Vocabulary.load(EXAMPLES / "data" / "vocab.json")
    text = "unless 2 be rather 'cold-hearted', and rather selfish, is 2 be ill-disposed."
    plain, found = (align_text(scores, text, vocabulary, gaps=gaps) for gaps in (False, True))
    assert (found.words, found.lines, found.gaps) == (plain.words, plain.lines, [])
    assert (found.score, found.spans.tolist()) == (plain.score, plain.spans.tolist())


def test_a_recording_may_stop_at_a_word_in_a_text_that_could_never_fit():
    text = "jumpy frogs " * 3000 + SAID + " mix quiz" * 3000
    found = align_text(say(SAID)[:-3], text, ENGLISH, gaps=True)
    assert [it for it, word in zip(times(found), found.words, strict=True) if word.spoken] == times(
        align_text(say(SAID), SAID, ENGLISH)
    )


@nothing_may_be_found
@pytest.mark.filterwarnings("ignore:the vocabulary cannot spell")
@settings(max_examples=200)
@given(st.text("ab1 -,'\n你", max_size=20), st.integers(0, 70), st.integers(0, 2**32))
def test_any_text_gets_its_words_in_order(text, frames, seed):
    scores = 30 * np.random.default_rng(seed).standard_normal((frames, 5))
    found = align_text(scores, text, Vocabulary(["<pad>", "|", "A", "B", "'"]), gaps=True)
    assert "".join(word.text for word in found.words) == "".join(text.split())
    bounds = [frame for word in found.words for frame in (word.start, word.end)]
    assert bounds == sorted(bounds)
    assert (np.diff([0, *found.spans.ravel(), frames]) >= 0).all()
    for gap in found.gaps:
        assert not ((found.spans[:, 0] < gap.end) & (found.spans[:, 1] > gap.start)).any()


def test_zeros_are_passed_over_unless_a_frame_has_nothing_else():
    scores = peaks("A_|_B_|_C_") / 12
    found = align_text(scores, "a z c", ENGLISH, kind="probs", gaps=True)
    assert not found.words[1].spoken
    assert found.score == 0
    scores[3] = 0
    with pytest.raises(ValueError, match="probability of 0"):
        align_text(scores, "a b c", ENGLISH, kind="probs", gaps=True)


def test_without_gaps_a_bad_fit_gets_a_warning_that_says_where():
    extra = "and he coughs twice and mumbles of other things for quite a while "
    said = SAID.replace("and he coughs twice ", extra)
    with pytest.warns(UserWarning, match=r"frames (\d+) to (\d+), at '.*gaps=True") as caught:
        align_text(say(said), said.replace(extra, ""), ENGLISH)
    assert [warning.filename for warning in caught] == [__file__]
    start, end = (int(it) for it in str(caught[0].message).replace(",", "").split() if it.isdigit())
    assert (start, end) == pytest.approx(frames_of(extra, said), abs=12)


@pytest.mark.parametrize("gaps", [False, True])
def test_a_text_in_another_script_gets_a_warning(gaps):
    with pytest.warns(UserWarning, match="cannot spell most"):
        align_text(say("good morning"), "доброе утро", ENGLISH, gaps=gaps)


def test_a_text_that_is_nowhere_gets_a_warning():
    with pytest.warns(UserWarning, match="no part of the text"):
        found = align_text(say(SAID), "jumpy frogs mix", ENGLISH, gaps=True)
    assert [gap.text.lower() for gap in found.gaps] == [SAID]
