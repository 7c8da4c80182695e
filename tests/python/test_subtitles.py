"""Where cues and their lines end."""

import itertools
import math
import re
import unicodedata

import numpy as np
import pytest
from ctckit import Decoder, Gap, Vocabulary, align_text, format_transcript
from ctckit._text.formats import cues as dividing
from ctckit._text.formats.pieces import smallest_pieces
from inputs import clips, needs_data
from spoken import LETTERS, peaks, read_aloud, transcript_of, without

SMALL_WORDS = (
    "a an the about after against among around at before between by during for from in into near "
    "of on over through to under upon with without although and as because but if nor or since so "
    "than that though until when where whether while yet"
)

# Shakespeare's Sonnet 18.
POEM = """\
Shall I compare thee to a summer's day?
Thou art more lovely and more temperate:
Rough winds do shake the darling buds of May,
And summer's lease hath all too short a date;
Sometime too hot the eye of heaven shines,
And often is his gold complexion dimm'd;
And every fair from fair sometime declines,
By chance or nature's changing course untrimm'd;

But thy eternal summer shall not fade,
Nor lose possession of that fair thou ow'st;
Nor shall death brag thou wander'st in his shade,
When in eternal lines to time thou grow'st:
    So long as men can breathe or eyes can see,
    So long lives this, and this gives life to thee.
"""

THAI = ["วันนี้อากาศดีมาก", "เราจะไปเที่ยวทะเลกับเพื่อน", "น้ำใสและลมเย็น", "ทุกคนมีความสุข"]


def cues(transcript, **options):
    """Return each cue's start, end and text."""
    found = []
    for block in format_transcript(transcript, "srt", **options).split("\n\n")[:-1]:
        _, timing, text = block.split("\n", 2)
        clock = np.array(re.findall(r"\d+", timing), float).reshape(2, 4)
        found.append((*(clock @ [3600, 60, 1, 0.001]).round(3).tolist(), text))
    return found


def texts(transcript, **options):
    transcript = read_aloud(transcript) if isinstance(transcript, str) else transcript
    return [text for _, _, text in cues(transcript, **options)]


def width(line):
    shown = [it for it in line if unicodedata.category(it) not in ("Mn", "Cf")]
    return sum(1 + (unicodedata.east_asian_width(it) in "WF") for it in shown)


def test_a_poem_has_a_cue_for_each_line():
    poem = read_aloud(POEM)
    found = cues(poem, cues="lines", max_seconds=1)
    assert [text.replace("\n", " ") for _, _, text in found] == re.findall(r"\S.*", POEM)
    assert [cue[:2] for cue in found] == [(it.start / 50, it.end / 50) for it in poem.lines]
    assert max(len(line) for _, _, text in found for line in text.split("\n")) <= 42
    assert found[-1][2] == "So long lives this,\nand this gives life to thee."


def test_a_line_keeps_its_own_punctuation():
    found = texts("* * *\none «\n» two\n* * *\n... three. Four", cues="lines")
    assert found == ["one «", "» two", "... three. Four"]


@pytest.mark.parametrize(
    "expected",
    [
        ["- Yes.", "- No.", "- maybe"],
        ["— Yes", "— No, sir —", "— Why?"],
        ["Il se tut.", "« Bonjour ! »", "Elle rit."],
        ["He left.", '" Stop . "', "¿ Que ?"],
        ["Mr. B. met Dr. J. A. Smith.", "They ate."],
        ["I saw Mr. B.", "He was out."],
        ["So do I.", "Holmes rose."],
        ["It took 5 ms.", "See No. 5, e.g. Fig. 2."],
        ["A. First things", "- Pears, etc.", "The U.S. Army came."],
        ['"What?" he asked.', "Nothing."],
        ["no capitals.", "mr. b. came."],
    ],
    ids=lambda expected: expected[0],
)
def test_sentences_keep_their_punctuation_and_abbreviations(expected):
    assert texts("\n".join(expected)) == expected


def test_how_a_text_is_wrapped_does_not_matter():
    text = "Il dit : « Viens ! » - Oui. - Non, pas ce soir, car il pleut sur la ville ; demain ?"
    assert texts(text)[:3] == ["Il dit : « Viens ! »", "- Oui.", "- Non, pas ce soir,"]
    assert texts(re.sub("(?<=«) | (?=[!»;]|car)", "\r\n", text)) == texts(text)


def test_a_dash_that_the_model_emits_also_starts_its_cue():
    found = transcript_of([("Yes.", 0, 9), ("-", 10, 11), ("No", 20, 29), ("!", 30, 31)])
    assert cues(found) == [(0, 0.18, "Yes."), (0.2, 0.62, "- No !")]


@pytest.mark.parametrize("max_columns", range(12, 50))
def test_no_cue_ends_at_a_title_or_is_one_initial(max_columns):
    text = "It was late in the day when old Mr. B. came back with Mrs. Long and J. R. Smith."
    for options in {}, {"max_lines": 2}, {"cues": "lines"}:
        for cue in texts(text, max_columns=max_columns, **options):
            assert not re.search(r"Mrs?\.$|^\w\.$", cue, re.MULTILINE)


def test_breaks_are_at_punctuation_and_pauses_and_else_even():
    assert texts("When the rain had stopped, we walked to the end of the pier.") == [
        "When the rain had stopped,",
        "we walked to the end of the pier.",
    ]
    for pause in 3, 7:
        words = [
            ("word", 10 * i + 20 * (i >= pause), 10 * i + 20 * (i >= pause) + 8) for i in range(10)
        ]
        assert len(texts(transcript_of(words))[0].split()) == pause
    assert texts("word " * 10) == ["word word word word word"] * 2
    assert texts("word " * 10, max_lines=2) == [
        "word word word word word\nword word word word word"
    ]


def test_small_words_are_those_of_the_texts_language():
    assert texts("Wir sehen heute Abend die alten Freunde", max_columns=26)[0].endswith("Abend")
    assert texts("The old men must soon die in their beds", max_columns=26)[0].endswith("die")


def random_transcript(rng, count):
    listed = "the of a and cat window Mr. J. it, so; end. extraordinarily 好 é e\u0301"
    pool = listed.split()
    times = np.cumsum(rng.choice([1, 2, 5, 9, 14, 20, 55], 2 * count, p=[0.16] * 6 + [0.04]))
    return transcript_of(
        [(str(rng.choice(pool)), start, end) for start, end in times.reshape(-1, 2).tolist()]
    )


@pytest.mark.parametrize("seed", range(30))
def test_cues_hold_every_word_within_the_limits(seed):
    rng = np.random.default_rng(seed)
    transcript = random_transcript(rng, 80)
    columns, lines, seconds = int(rng.integers(1, 50)), int(rng.integers(1, 5)), rng.uniform(0.1, 8)
    words = iter(transcript.words)
    options = {"max_columns": columns, "max_lines": lines, "max_seconds": seconds}
    for start, end, text in cues(transcript, **options):
        own = [next(words) for _ in text.split()]
        assert text.split() == [word.text for word in own]
        assert (start, end) == (own[0].start / 50, own[-1].end / 50)
        assert text.count("\n") < lines
        assert len(own) == 1 or end - start <= seconds
        assert all(width(line) <= columns or " " not in line for line in text.split("\n"))
    assert next(words, None) is None


@pytest.mark.parametrize("seed", range(10))
def test_the_division_is_the_cheapest_by_enumeration(seed):
    rng = np.random.default_rng(seed)
    words = rng.choice(["the", "of", "cat", "window", "it,"], 11).tolist()
    transcript = transcript_of([(word, 20 * i, 20 * i + 15) for i, word in enumerate(words)])
    layout = dividing.Layout("sentences", 20, 1, 1.6, 0)
    divider = dividing._Divider(smallest_pieces(transcript, 50, False), layout, 0.02)

    def cost(cuts):
        parts = list(itertools.pairwise([0, *cuts, 11]))
        if any(j - i > 4 or len(" ".join(words[i:j])) > 20 for i, j in parts):
            return math.inf
        return sum(divider._cue_cost(i, j) for i, j in parts)

    best = min(cost(cuts) for n in range(11) for cuts in itertools.combinations(range(1, 11), n))
    sizes = [len(text.split()) for text in texts(transcript, max_columns=20, max_seconds=1.6)]
    assert cost(np.cumsum(sizes)[:-1].tolist()) == pytest.approx(best)


def test_the_work_is_in_proportion_to_a_sentences_length(monkeypatch):
    calls = []
    monkeypatch.setattr(dividing._Divider, "_cue_cost", lambda *_: calls.append(0) or 1)
    cues(transcript_of([("word", i, i + 1) for i in range(2000)]), max_seconds=math.inf)
    assert 2000 < len(calls) <= 2000 * 8


@needs_data
@pytest.mark.parametrize("max_lines", [1, 2])
@pytest.mark.parametrize("decoded", [False, True])
def test_few_cues_of_a_chapter_end_on_a_small_word(max_lines, decoded):
    tokens, items, lines = clips()
    vocabulary, scores, text = Vocabulary(tokens), np.concatenate(items), "\n".join(lines)
    found = Decoder(vocabulary).decode(scores) if decoded else align_text(scores, text, vocabulary)
    ends = [re.findall("[a-z']+", it.lower())[-1] for it in texts(found, max_lines=max_lines)]
    assert sum(word in SMALL_WORDS.split() for word in ends) < len(ends) / 10
    assert len(ends) < 1.5 * len(found.text) / (42 * max_lines)


def test_han_breaks_at_its_punctuation():
    clauses = [
        "今天天气很好我们去公园散步\uff0c",
        "「看见许多孩子在草地上放风筝。」",
        "他们很开心。",
    ]
    text = "".join(clauses)
    tokens = ["<pad>", *sorted(set(filter(str.isalpha, text)))]
    scores = peaks([it for letter in text if letter.isalpha() for it in letter + "_" * 9], tokens)
    assert texts(align_text(scores, text, Vocabulary(tokens))) == clauses
    found = transcript_of([("好", i, i + 1) for i in range(22)], "好" * 22)
    assert texts(found) == ["好" * 11] * 2
    found.words[3].text = "坏"
    assert texts(found) == ["好好好坏" + "好" * 7, "好" * 11]


@pytest.mark.parametrize("decoded", [False, True])
@pytest.mark.parametrize("delimiter", [[], ["|"]], ids=["no delimiter", "delimiter"])
@pytest.mark.parametrize("token", [".", "[เแไ]..?.?|."], ids=["letters", "pieces"])
def test_a_minute_of_thai_breaks_at_its_pauses(token, delimiter, decoded):
    phrases, path, spans = THAI * 7, [], []
    for phrase in phrases:
        said = [it for piece in re.findall(token, phrase) for it in [piece, *"____"]]
        spans.append((len(path), len(path) + len(said) - 4))
        path += said + ["_"] * 20
    tokens = ["<pad>", *delimiter, *sorted({*path} - {"_"})]
    scores, vocabulary, text = peaks(path, tokens), Vocabulary(tokens), "".join(phrases)
    found = Decoder(vocabulary).decode(scores) if decoded else align_text(scores, text, vocabulary)
    assert all(unicodedata.category(cue[0]) == "Lo" for cue in texts(found, max_columns=3))
    first = 0
    for start, end, cue in cues(found):
        last = next(i for i in range(first, 28) if "".join(phrases[first : i + 1]) == cue)
        assert (start, end) == (spans[first][0] / 50, spans[last][1] / 50)
        assert width(cue) <= 42
        assert end - start <= 7
        first = last + 1
    assert first == 28


@pytest.mark.parametrize("phrase", ["".join(THAI), "ສະບາຍດີເຈົ້າໄປໃສ", "ខ្ញុំស្រឡាញ់ភាសាខ្មែរ"])
@pytest.mark.parametrize("max_columns", [5, 9, 42])
def test_without_a_pause_characters_stay_whole(phrase, max_columns):
    found = cues(transcript_of([(phrase * 20, 0, 3000)]), max_columns=max_columns)
    assert "".join(text for _, _, text in found) == phrase * 20
    assert (found[0][0], found[-1][1]) == (0, 60)
    for start, end, text in found:
        assert 0 < round(end - start, 3) <= 7
        assert width(text) <= max_columns
        assert unicodedata.category(text[0]) == "Lo"
        assert text[0] not in "ะาำະາ"
        assert text[-1] not in "เแโใไເແໂໃໄ\u17d2"


def test_a_cue_for_each_word():
    assert texts("« Go now ! » - Yes.", cues="words") == ["« Go", "now ! »", "- Yes."]


def test_min_seconds_stretches_a_cue_only_into_silence():
    found = transcript_of(
        [("One.", 0, 10), ("Two.", 30, 40), ("Six.", 100, 200), ("Ten.", 210, 220)]
    )
    assert [end for _, end, _ in cues(found, min_seconds=1)] == [0.6, 1.6, 4, 5.2]
    assert cues(found, min_seconds=1, frames=230)[-1][1] == 4.6
    found.gaps = [Gap("UM", 60, 70, 1.0)]
    assert cues(found, min_seconds=1)[1][1] == 1.2


def test_word_times():
    found = align_text(peaks("_A|B_|C_"), "<a> - b c", Vocabulary(LETTERS))
    assert format_transcript(found, "vtt", word_times=True).splitlines()[2:4] == [
        "00:00:00.020 --> 00:00:00.140",
        "&lt;a&gt; - <00:00:00.060>b <00:00:00.120>c",
    ]
    assert "<0" not in format_transcript(found, "vtt", word_times=True, frame_seconds=1e-5)
    assert cues(found, word_times=True) == cues(found)


def test_unspoken_words_are_left_out_with_their_punctuation():
    whole = read_aloud("One two\n« Three ! »\n- Four five six")
    found = without(whole, "Three", "five")
    assert texts(found) == texts(found, cues="lines") == ["One two", "- Four six"]
    assert texts(without(whole, "One", "two", "Three", "Four", "five", "six")) == []


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"cues": "line"}, ValueError, "cues is 'line'"),
        ({"cues": "lines"}, ValueError, "only align_text gives lines"),
        ({"max_columns": 0}, ValueError, "max_columns is 0"),
        ({"max_lines": 1.5}, TypeError, "max_lines is 1.5"),
        ({"max_seconds": math.nan}, ValueError, "max_seconds is nan"),
        ({"min_seconds": 8}, ValueError, "min_seconds is 8.0.*max_seconds, 7.0"),
        ({"min_seconds": -1}, ValueError, "min_seconds is -1"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        cues(transcript_of([("a", 0, 1)]), **options)


def test_lines_that_no_longer_hold_the_words_are_refused():
    found = read_aloud("one\ntwo")
    del found.words[0]
    with pytest.raises(ValueError, match="do not hold its words"):
        cues(found, cues="lines")
    assert texts(found) == ["two"]
