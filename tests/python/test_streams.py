"""A decoder's stream and its commits, against one decode of the same frames."""

import math
import pickle
import subprocess
import sys

import ctckit
import numpy as np
import pytest
import reference_text as plain
from spoken import EXAMPLES, LETTERS, peaks, times

pytestmark = pytest.mark.filterwarnings("ignore:class .* wins")

BYTES = [f"<0x{byte:X}>" for byte in "中文".encode()]
# Tokens, the model's words, a lexicon, and hotwords.
CASES = {
    "letters": (
        ["|", "a", "b", "'"],
        ["a", "ab", "ba", "a'b", "bbb"],
        ["a", "b", "bb", "a'b", "aba", "a-b-a"],
        ["a a", "ab", "b a b"],
    ),
    "pieces": (
        ["▁a", "▁", "b", "ab.", "b▁b", "<unk>", "▁b"],
        ["a", "ab", "bb", "abb", "b"],
        ["a", "b", "ab", "abb", "bb"],
        ["ab", "a b", "b b a"],
    ),
    "wordpiece": (
        ["a", "b", "##a", "##b", "中", "."],
        ["a", "ab"],
        ["a", "b", "ab", "中"],
        ["a b"],
    ),
    "han": (
        ["中", "文", "中文", "▁a", "a"],
        ["中", "a", "aa"],
        ["中文", "文", "文中文", "a", "中"],
        ["中文", "文中", "a中"],
    ),
    "han and punctuation": (
        ["中", "文", " ", "a", "，", "「", "%", "<"],  # noqa: RUF001
        ["中", "文", "a"],
        ["中", "文", "文中", "aa", "a"],
        ["中文", "a 文"],
    ),
    "bytes": (["▁a", "a", *BYTES], ["中", "a"], ["中", "文", "a", "aa"], ["中文", "a a"]),
}
# A model over words or tokens, a lexicon, and hotwords.
PARTS = ["", "w", "l", "th", "wlh"]


def decoder_for(case, parts, rng, folder, **arguments):
    tokens, words, lexicon, phrases = CASES[case]
    vocabulary = ctckit.Vocabulary(tokens, blank="prepend")
    if "t" in parts:
        words = [token.replace(" ", "|") for token in tokens[:-1] if token != "<unk>"]
    has_model = "w" in parts or "t" in parts
    return ctckit.Decoder(
        vocabulary,
        lm=plain.write_arpa(folder / "lm", words, rng) if has_model else None,
        lm_unit="token" if "t" in parts else "word",
        check_lm=False,
        lexicon=lexicon if "l" in parts else None,
        hotwords={phrase: rng.uniform(-1, 4) for phrase in phrases if "h" in parts},
        **arguments,
    )


def noisy(rng, frames, vocabulary):
    """Return the logits of random tokens. The first byte of a character brings the others."""
    path, tokens = [], vocabulary.tokens
    while len(path) < frames:
        first = int(rng.integers(len(tokens)))
        if tokens[first] not in BYTES:
            path += [first] * int(rng.integers(1, 3))
        elif BYTES.index(tokens[first]) % 3 == 0:
            path += range(first, first + 3)
    return 6 * np.eye(len(tokens))[path[:frames]] + rng.normal(0, 1.7, (frames, len(tokens)))


def chunks(rng, scores):
    return np.split(scores, np.sort(rng.integers(0, len(scores), rng.integers(20, 90))))


def parts_of(stream, pieces):
    found = []
    for piece in pieces:
        stream.push(piece)
        found.append(stream.commit())
    return [*found, stream.finish()]


def words_of(parts):
    return [word for part in parts for word in part.words]


@pytest.mark.parametrize("parts", PARTS)
@pytest.mark.parametrize("case", CASES)
def test_commits_and_the_finish_are_one_decode(case, parts, tmp_path):
    rng = np.random.default_rng([*case.encode(), *parts.encode()])
    base, early = decoder_for(case, parts, rng, tmp_path), 0
    for width, merge in (1, True), (3, True), (3, False), (12, True):
        decoder = base.replace(beam_width=width, merge_repeats=merge, beam_threshold=6)
        stream, start = decoder.stream(), 0
        for _ in range(2):
            scores = noisy(rng, 150, decoder.vocabulary)
            whole, found = decoder.decode(scores), parts_of(stream, chunks(rng, scores))
            start += len(scores)
            if whole.score == -math.inf:  # A lexicon forbids half a character.
                assert found[-1].score == -math.inf
                continue
            shift = start - len(scores)
            assert [
                (it.text, it.start - shift, it.end - shift, it.confidence) for it in words_of(found)
            ] == [(it.text, it.start, it.end, it.confidence) for it in whole.words]
            for name, offset in ("labels", 0), ("spans", shift), ("confidences", 0):
                joined = np.concatenate([getattr(part, name) for part in found])
                np.testing.assert_array_equal(joined - offset, getattr(whole, name))
            for name in "score", "acoustic_score", "lm_score":
                total = sum(getattr(part, name) for part in found)
                assert total == pytest.approx(getattr(whole, name), abs=1e-8)
            early += len(words_of(found[:-1]))
    assert early > 20


@pytest.mark.parametrize("parts", PARTS)
@pytest.mark.parametrize("case", CASES)
def test_overdue_words_are_the_best_ones_and_keep_their_context(case, parts, tmp_path):
    rng = np.random.default_rng([1, *case.encode(), *parts.encode()])
    decoder = decoder_for(case, parts, rng, tmp_path, beam_width=20, confidence="beam")
    for max_delay in 0, 7:
        stream, found = decoder.stream(max_delay), []
        for piece in chunks(rng, noisy(rng, 200, decoder.vocabulary)):
            stream.push(piece)
            before = stream.best()
            found.append(stream.commit())
            if before.score > -math.inf:
                assert times(found[-1]) + times(stream.best()) == times(before)
                assert found[-1].words == before.words[: len(found[-1].words)]
        assert len(words_of(found)) > 5
        found.append(stream.finish())
        assert all(0 <= word.confidence <= 1 + 1e-6 for word in words_of(found))
        if found[-1].score == -math.inf:
            continue
        # Scores that allow only these labels show what they earn in one piece.
        labels = np.concatenate([part.labels for part in found])
        sure = np.eye(len(decoder.vocabulary))[labels]
        whole = decoder.replace(kind="probs", merge_repeats=False).decode(sure)
        assert [word.text for word in words_of(found)] == [word.text for word in whole.words]
        bonuses = sum(part.score - part.acoustic_score for part in found)
        assert bonuses == pytest.approx(whole.score - whole.acoustic_score, abs=1e-8)
        assert sum(part.lm_score for part in found) == pytest.approx(whole.lm_score, abs=1e-8)


def test_each_token_may_be_a_word_or_a_phone(tmp_path):
    rng = np.random.default_rng(0)
    vocabulary = ctckit.Vocabulary(["<blk>", "T", "UW", "N", "."], word_delimiter="")
    (tmp_path / "lexicon").write_text("two T UW\ntoo T UW\nnew N UW\nnewt N UW T\nooh UW\n")
    lm = plain.write_arpa(tmp_path / "lm", ["two", "too", "new", "newt", "ooh"], rng)
    for arguments in {}, {"lexicon": tmp_path / "lexicon", "lm": lm}:
        decoder = ctckit.Decoder(vocabulary, beam_width=4, **arguments)
        scores = noisy(rng, 400, vocabulary)
        found = parts_of(decoder.stream(), chunks(rng, scores))
        assert words_of(found) == decoder.decode(scores).words
        assert len(words_of(found[:-1])) > 20


@pytest.mark.parametrize("has_model", [False, True])
def test_a_commit_reads_words_that_sound_alike_as_decode_does(has_model, tmp_path):
    """AY S is "ice", or "eye" and an "ess" that could still become "sea"."""
    rng = np.random.default_rng(0)
    vocabulary = ctckit.Vocabulary(["<blk>", "AY", "S", "IY"], word_delimiter="")
    entries = ["eye AY", "aye AY", "ice AY S", "ess S", "sea S IY", "see S IY", "ee IY"]
    (tmp_path / "lexicon").write_text("\n".join(entries))
    words = [entry.split()[0] for entry in entries]
    lm = plain.write_arpa(tmp_path / "lm", words, rng) if has_model else None
    decoder = ctckit.Decoder(
        vocabulary, lexicon=tmp_path / "lexicon", lm=lm, word_bonus=0, beam_width=2
    )
    scores = noisy(rng, 400, vocabulary)
    found = parts_of(decoder.stream(), scores[:, None])
    assert words_of(found) == decoder.decode(scores).words
    assert len(words_of(found[:-1])) > 20


def test_a_word_is_final_once_it_has_ended_in_every_hypothesis():
    stream = ctckit.Decoder(ctckit.Vocabulary(LETTERS), beam_threshold=5).stream()
    stream.push(peaks("CAT_"))
    assert (stream.commit().text, stream.best().text) == ("", "CAT")
    stream.push(peaks("|"))
    assert (times(stream.commit()), stream.best().text) == ([("CAT", 0, 3)], "")
    assert (stream.commit().words, stream.commit().score) == ([], 0)
    stream.push(peaks("SAT"))
    assert times(stream.finish()) == [("SAT", 5, 8)]

    pieces = ["<blk>", "▁a", "▁b", "▁c"]
    stream = ctckit.Decoder(ctckit.Vocabulary(pieces), beam_threshold=5).stream()
    stream.push([[0.0, 12, 0, 0], [0, 0, 12, 12]])
    assert stream.commit().text == "a"


def test_max_delay_settles_a_close_call_when_it_is_due():
    decoder = ctckit.Decoder(ctckit.Vocabulary(LETTERS), beam_threshold=5, confidence="beam")
    scores = peaks("CAT|ON|" + "_" * 20)
    scores[1, LETTERS.index("O")] = 11.9
    patient, hasty = decoder.stream(), decoder.stream(max_delay=10)
    final = {}
    for frames, frame in enumerate(scores, 1):
        for stream in patient, hasty:
            stream.push(frame[None])
        assert not patient.commit().words
        final |= {word.text: (frames, word.confidence) for word in hasty.commit().words}
    first, second = decoder.decode(scores).words
    assert first.confidence < 0.5
    assert final == {"CAT": (3 + 11, first.confidence), "ON": (3 + 11, second.confidence)}


def test_a_stray_piece_after_a_pause_is_not_made_final():
    stream = ctckit.Decoder(ctckit.Vocabulary(["<blk>", "▁a", "▁b"]), kind="probs").stream(5)
    frames = [[0, 1, 0]] + [[1, 0, 0]] * 9 + [[0.49, 0, 0.51]]
    stream.push(np.array(frames, float))
    assert (stream.commit().text, stream.best().text) == ("", "a b")
    stream.push(np.array([[1.0, 0, 0]] * 5))
    assert stream.commit().text == "a"


def test_a_hotword_carries_on_across_a_commit():
    vocabulary = ctckit.Vocabulary(LETTERS)
    rest = peaks("YORK")
    rest[0, LETTERS.index("W")] = 13
    for hotwords, expected in ({"new york": 3}, "YORK"), (None, "WORK"):
        stream = ctckit.Decoder(vocabulary, hotwords=hotwords, beam_threshold=5).stream()
        stream.push(peaks("NEW|"))
        assert stream.commit().text == "NEW"
        stream.push(rest)
        assert stream.finish().text == expected


@pytest.mark.parametrize("path", ["A|B_|", "|_"])
def test_little_stays_open_with_max_delay(path):
    rng = np.random.default_rng(0)
    stream = ctckit.Decoder(ctckit.Vocabulary(LETTERS)).stream(max_delay=20)
    for _ in range(300):
        scores = peaks(path * 2)
        scores[:, 1] += (scores[:, 0] > 0) * rng.uniform(10, 12, len(scores))
        stream.push(scores)
        stream.commit()
        assert len(stream.best().labels) <= 24


def test_a_stream_outlives_its_hypotheses():
    decoder = ctckit.Decoder(ctckit.Vocabulary(["<blk>", "|", "a"]), kind="probs")
    stream = decoder.replace(confidence="beam").stream(0)
    stream.push(np.zeros((70, 3)))
    assert (stream.commit().text, stream.best().score) == ("", -math.inf)
    assert stream.finish().score == -math.inf
    stream.push(np.eye(3)[[2, 1]])
    assert times(stream.commit()) == [("a", 70, 71)]


def test_bad_arguments_are_named():
    decoder = ctckit.Decoder(ctckit.Vocabulary(LETTERS))
    with pytest.raises(ValueError, match="max_delay is -1"):
        decoder.stream(-1)
    with pytest.raises(TypeError, match=r"max_delay is 0\.5"):
        decoder.stream(0.5)
    with pytest.raises(ValueError, match="confidence is 'words'"):
        decoder.replace(confidence="words")
    stream = decoder.stream(2**63 - 1)
    stream.push(peaks("A"))
    assert not stream.commit().words


def shares_by_enumeration(hypotheses):
    """Return each word's confidence in each hypothesis, if those are all that there are."""
    sums = {}
    for it in hypotheses:
        text = tuple(word.text for word in it.words)
        sums[text] = sums.get(text, 0) + math.exp(it.score)
    total, votes = sum(map(math.sqrt, sums.values())), {}
    for it in hypotheses:
        weight = math.exp(it.score) / math.sqrt(sums[tuple(word.text for word in it.words)]) / total
        for word in it.words:
            for frame in range(word.start, word.end):
                votes[word.text, frame] = votes.get((word.text, frame), 0) + weight
    return [
        [word.confidence * votes[word.text, (word.start + word.end) // 2] for word in it.words]
        for it in hypotheses
    ]


@pytest.mark.parametrize("parts", ["", "w", "t", "wh"])
@pytest.mark.parametrize(
    "tokens", [["|", "a", "b"], ["▁a", "▁b", "b", "▁"], ["中", "文", "a", " "]]
)
def test_the_beams_share_by_enumeration(tokens, parts, tmp_path, monkeypatch):
    rng = np.random.default_rng([len(tokens), *parts.encode()])
    monkeypatch.setitem(CASES, "small", (tokens, ["a", "aa", "ab"], [], ["a a"]))
    wide = {"beam_width": 4096, "beam_threshold": math.inf, "kind": "probs"}
    decoder = decoder_for("small", parts, rng, tmp_path, **wide)
    p = rng.dirichlet(np.full(len(tokens) + 1, 0.7), 5)
    every = decoder.decode_beams(p, 4096)
    assert {tuple(it.labels.tolist()) for it in every} == set(plain.labellings(p))
    found = decoder.replace(confidence="beam").decode_beams(p, 4096)
    for it, before, expected in zip(found, every, shares_by_enumeration(every), strict=True):
        assert (times(it), it.score) == (times(before), before.score)
        assert [word.confidence for word in it.words] == pytest.approx(expected, rel=1e-6)


def test_a_share_outlasts_the_rivals_of_its_word():
    """Ten close calls need 1,024 hypotheses."""
    once = peaks("CAT|" + "_" * 60)
    once[1, LETTERS.index("O")] = 12 - math.log(4)
    decoder = ctckit.Decoder(ctckit.Vocabulary(LETTERS), beam_width=8, beam_threshold=5)
    scores = np.tile(once, (10, 1))
    for i in range(10):  # Each is a little closer than those before, and so displaces them.
        scores[len(once) * i + 1, LETTERS.index("O")] += 0.01 * i
    assert all(it.words[0].text == "CAT" for it in decoder.decode_beams(scores))
    plainly, weighed = (decoder.replace(confidence=it).decode(scores) for it in ("labels", "beam"))
    share = weighed.words[0].confidence / plainly.words[0].confidence
    assert share == pytest.approx(2 / 3, rel=1e-5)


@pytest.mark.parametrize("case", CASES)
def test_the_beams_confidence_is_the_same_in_every_call(case, tmp_path):
    rng = np.random.default_rng(list(case.encode()))
    decoder = decoder_for(case, "wh", rng, tmp_path, beam_width=10, confidence="beam")
    items = [noisy(rng, frames, decoder.vocabulary) for frames in (300, 64, 0)]
    expected = [decoder.decode(item).words for item in items]
    copy = pickle.loads(pickle.dumps(decoder)).replace(hotword_weight=1)
    assert [it.words for it in copy.decode_batch(items, threads=2)] == expected
    stream = decoder.stream()
    for piece in chunks(rng, items[0]):
        stream.push(piece)
        stream.best()
    assert stream.finish().words == expected[0]
    labels = decoder.replace(confidence="labels").decode(items[0]).words
    shares = [a.confidence / b.confidence for a, b in zip(expected[0], labels, strict=True)]
    assert 0 < min(shares) < 0.9
    assert max(shares) <= 1 + 1e-6


def test_the_example_of_live_captions():
    command = [sys.executable, EXAMPLES / "captions.py", "--speed", "1000"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    vocabulary = ctckit.Vocabulary.load(EXAMPLES / "data" / "vocab.json")
    whole = ctckit.Decoder(vocabulary).decode(np.load(EXAMPLES / "data" / "utterance.npy"))
    assert shown.split() == whole.text.split()
