import copy
import gc
import math
import pickle
import string
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import ctckit
import numpy as np
import pytest
from ctckit import Decoder, Vocabulary
from inputs import DATA, emission, needs_data, vectors
from reference_text import lm_terms, spoken, write_arpa

LETTERS = Vocabulary(["<pad>", "|", "'", *string.ascii_uppercase])
PHONES = ["<blk>", "T", "UW", "N", "G", "NG", "IH"]
ARPABET = [*"BDFGKLMNPRSTVWYZ", "AA", "AH0", "CH", "EY", "IH", "IY1", "NG", "UW", "SIL"]


@pytest.fixture
def model(tmp_path):
    unigrams = {"the": -1, "cat": -2, "sat": -2, "two": -3, "too": -2}
    return ctckit.NgramModel(write_arpa(tmp_path / "lm.arpa", unigrams))


def facts(t):
    arrays = [array.tolist() for array in (t.labels, t.spans, t.confidences)]
    return t.text, t.words, t.score, t.acoustic_score, t.lm_score, arrays


def real(name):
    scores, about = emission(name)
    return Vocabulary(about["tokens"], blank=about["blank"]), scores, about["text"]


def lexicon_file(folder, text):
    (path := folder / "lexicon.txt").write_bytes(text.encode())
    return path


def test_words_have_times_and_confidences():
    t = Decoder(LETTERS).decode(spoken(LETTERS, "the cat", "the cot"))
    assert [(w.text, w.start, w.end) for w in t.words] == [("THE", 0, 5), ("CAT", 8, 13)]
    assert [w.confidence for w in t.words] == pytest.approx([1, 2.8 / 3])
    assert (t.text, t.lm_score, t.score) == ("THE CAT", 0, t.acoustic_score)
    assert t.score == pytest.approx(math.log(0.8), abs=1e-5)


def test_the_model_of_another_case_corrects_and_the_parts_add_up(model):
    t = Decoder(LETTERS, lm=model, lm_weight=0.7, word_bonus=0, unknown_penalty=-2).decode(
        spoken(LETTERS, "the cot qq", "the cat qq")
    )
    assert t.text == "THE CAT QQ"
    assert t.lm_score == pytest.approx(-(1 + 2 + 7 + 1) * math.log(10))
    assert t.score == pytest.approx(t.acoustic_score + 0.7 * t.lm_score - 2 * 2)


def test_a_model_of_one_case_serves_a_vocabulary_of_both(model):
    both = Vocabulary(["", " ", ",", '"', *string.ascii_letters])
    t = Decoder(both, lm=model).decode(spoken(both, '"The Cot,"', '"The Cat,"'))
    assert (t.text, t.lm_score) == ('"The Cat,"', pytest.approx(-4 * math.log(10)))


def test_two_unknown_words_stay_two(model):
    scores = spoken(LETTERS, "the zork quux sat")
    scores[16, 0] = -15  # The space between them may be a blank.
    assert Decoder(LETTERS, lm=model, beam_width=4).decode(scores).text == "THE ZORK QUUX SAT"


@pytest.mark.parametrize(
    ("text", "earned"),
    [
        ("ab", 3),
        ("ab internationalisation ab", 3 + 5 + 3),
        ("abc cab internationalis", 0),
        ("new york new", 7),
        ("new new york", 7),
    ],
)
def test_each_whole_match_earns_its_weight(text, earned):
    hotwords = {"Ab": 3, "internationalisation": 5, "new  york!": 7}
    t = Decoder(LETTERS, hotwords=hotwords).decode(spoken(LETTERS, text))
    assert t.text == text.upper()
    assert t.score - t.acoustic_score == pytest.approx(earned, abs=1e-9)


def test_a_begun_hotword_is_kept_in_a_narrow_beam():
    scores = spoken(LETTERS, "a kattle", "a cottle")
    assert Decoder(LETTERS, hotwords=["cottle"], beam_width=4).decode(scores).text == "A COTTLE"


def test_audio_that_stops_inside_a_word_gives_only_lexicon_words():
    decoder = Decoder(LETTERS, lexicon=["the", "caterpillar"], kind="probs")
    sure = np.exp(spoken(LETTERS, "the caterp")).round()
    t = decoder.decode(sure)
    assert (t.text, [w.text for w in t.words], t.score) == ("THE", ["THE"], 0)
    assert decoder.decode(sure + 1e-3).text == "THE"
    nothing = decoder.decode(sure[8:])
    assert (nothing.text, nothing.words, nothing.score) == ("", [], -math.inf)
    assert decoder.decode_beams(sure[8:]) == []


def test_punctuation_alone_is_a_word_that_a_lexicon_must_list(model):
    scores = spoken(LETTERS, "the ' cat '")
    for t in Decoder(LETTERS, lexicon=["the", "cat"], lm=model).decode_beams(scores):
        assert [word.text.strip("'") for word in t.words] == ["THE", "CAT"]
    t = Decoder(LETTERS, lexicon=["the", "cat", "'"], lm=model).decode(scores)
    assert t.text == "THE ' CAT '"
    assert t.score == pytest.approx(t.acoustic_score + 0.4 * t.lm_score + 4)
    sure = np.exp(spoken(LETTERS, "'the' ''")).round()
    t = Decoder(LETTERS, lexicon=["the"], kind="probs").decode(sure)
    assert (t.text, len(t.words), t.score) == ("'THE'", 1, 0)


def test_a_lexicon_allows_punctuation_that_opens_a_han_word():
    han = Vocabulary(["", " ", "「", "」", "中"])
    assert Decoder(han, lexicon=["中"]).decode(spoken(han, "「中」")).text == "「中」"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_files_spelling_counts(tmp_path, end):
    lines = ["\ufefflay-away l a y a w a y |", "", "usa\tu | s | a |", "cat 1234", "dog", "", ""]
    decoder = Decoder(LETTERS, lexicon=lexicon_file(tmp_path, end.join(lines)))
    t = decoder.decode(spoken(LETTERS, "layaway u s a cat dog"))
    assert t.text == "LAY-AWAY USA CAT DOG"
    assert (t.words[1].start, t.words[1].end) == (16, 25)


@pytest.mark.parametrize("delimiter", [[], ["|"]])
def test_phones_give_the_models_favourite_else_the_first(tmp_path, model, delimiter):
    phones = Vocabulary(PHONES + delimiter)
    path = lexicon_file(tmp_path, "tu T UW |\ntwo T UW |\ntoo T UW |\ning IH NG |\ninga IH N G |\n")
    scores = spoken(phones, ["T", "UW", *delimiter, "IH", "N", "G", *delimiter, "IH", "NG"])
    assert Decoder(phones, lexicon=path).decode(scores).text == "tu inga ing"
    t = Decoder(phones, lexicon=path, lm=model, lm_weight=0.1, word_bonus=2, unknown_penalty=-1)
    t = t.decode(scores)
    assert (t.text, t.words[0].start, t.words[0].end) == ("too inga ing", 0, 3)
    assert t.lm_score == pytest.approx(lm_terms(model, t.text.split())[0])
    assert t.score == pytest.approx(t.acoustic_score + 0.1 * t.lm_score + 2 * 3 - 7)


def test_a_lexicon_lets_the_model_see_words_of_several_han_characters(tmp_path):
    han = Vocabulary("中文闻", blank="prepend")
    path = write_arpa(tmp_path / "lm", {"中文": -0.5, "中": -2, "闻": -2})
    with pytest.raises(ValueError, match="need a lexicon of its words"):
        Decoder(han, lm=path)
    t = Decoder(han, lm=path, lexicon=["中文", "中", "闻"]).decode(spoken(han, "中闻", "中文"))
    assert (t.text, len(t.words)) == ("中文", 2)
    assert t.lm_score == pytest.approx(-1.5 * math.log(10))


@pytest.mark.parametrize(
    ("entries", "unit", "message"),
    [
        (["|", "a", "b"], "word", 'model of characters.*lm_unit="token"'),
        (string.ascii_lowercase, "word", "model of characters"),
        (ARPABET, "word", 'model of phones.*lm_unit="token"'),
        (["кот", "да", "a"], "word", '"кот".*another script'),
        (["the", "cat", "a"], "token", '"the".*lm_unit="word"'),
    ],
)
def test_a_model_that_does_not_fit_is_named(tmp_path, entries, unit, message):
    path = write_arpa(tmp_path / "lm", dict.fromkeys(entries, -0.6))
    with pytest.raises(ValueError, match=message):
        Decoder(LETTERS, lm=path, lm_unit=unit)


def test_a_lexicons_words_need_a_model_of_words(tmp_path):
    phones = Vocabulary(ARPABET, blank="prepend")
    path = lexicon_file(tmp_path, "a EY\nb B IY1\n")
    of_phones = write_arpa(tmp_path / "phones", dict.fromkeys(ARPABET, -1.5))
    with pytest.raises(ValueError, match="model of phones"):
        Decoder(phones, lm=of_phones, lexicon=path)
    of_letters = write_arpa(tmp_path / "letters", dict.fromkeys(string.ascii_lowercase, -1.5))
    scores = spoken(phones, ["B", "IY1", "EY"])
    for options in ({"lm": of_phones, "lm_unit": "token"}, {"lm": of_letters}):
        assert Decoder(phones, lexicon=path, **options).decode(scores).text == "b a"


@pytest.mark.parametrize(
    ("tokens", "text", "cause"),
    [
        (
            LETTERS.tokens,
            "word,tokens\ncat,c a t |\na,a |\nat,a t |",
            'line 2 .* "cat,c" is not one',
        ),
        (LETTERS.tokens, "cat;c a t |", '"cat;c" is not one word'),
        (LETTERS.tokens, '"cat","c a t |"', "no token"),
        (LETTERS.tokens, "c a t |\tcat\na |\ta\na t |\tat", 'line 1 .* "cat" is no token'),
        (PHONES, "two T UW1\ntin T IH1 N\nn N", '"UW1" is no token'),
    ],
)
def test_a_lexicon_in_another_layout_is_refused(tmp_path, tokens, text, cause):
    with pytest.raises(ValueError, match=cause):
        Decoder(Vocabulary(tokens), lexicon=lexicon_file(tmp_path, text))


@pytest.mark.filterwarnings("ignore:.* 2 of 5 entries")
@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("at 12\ncat 3\n3 1", "cat 3"),
        ("three 3\ncat", "cat three"),
        ("cat K AE T\n3 TH R IY", "cat 3"),
        ("cat c a t |\ncafé c a f é |\né é t |\n3\n3,3 3 , 3 |", "cat 3"),
    ],
)
def test_what_follows_a_word_may_be_no_spelling(tmp_path, text, written):
    vocabulary = Vocabulary(" ,123act", blank="prepend")
    decoder = Decoder(vocabulary, lexicon=lexicon_file(tmp_path, text))
    assert decoder.decode(spoken(vocabulary, "cat 3")).text == written


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"hotwords": ["a £5"]}, ValueError, 'hotword "a £5" has "£"'),
        ({"hotwords": ["..."]}, ValueError, "no word"),
        ({"hotwords": "cat"}, TypeError, "list of phrases"),
        ({"hotwords": {"a": math.nan}}, ValueError, "weight nan"),
        ({"hotwords": {"a": "1"}}, TypeError, r"hotwords\['a'\]"),
        ({"lexicon": []}, ValueError, "no words"),
        ({"lexicon": ["кот"]}, ValueError, "no word that the vocabulary can spell"),
        ({"lexicon": ["a b"]}, ValueError, "one word"),
        ({"lexicon": "absent.txt"}, FileNotFoundError, "absent.txt"),
        ({"lm": 3}, TypeError, "lm is"),
        ({"lm_unit": "piece"}, ValueError, "lm_unit"),
        ({"lm_weight": -1}, ValueError, "lm_weight is -1"),
        ({"word_bonus": math.inf}, ValueError, "word_bonus is inf"),
        ({"beam_width": 0}, ValueError, "beam_width"),
        ({"beam_threshold": -1}, ValueError, "beam_threshold"),
        ({"kind": "scores"}, ValueError, "kind"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        Decoder(LETTERS, **options)


def test_bad_scores():
    decoder, scores = Decoder(LETTERS), spoken(LETTERS, "cat")
    with pytest.raises(ValueError, match=r"28 classes.* 29 tokens"):
        decoder.decode(scores[:, 1:])
    with pytest.raises(ValueError, match=r"must be \[T,C\]"):
        decoder.decode(scores[None])
    with pytest.raises(ValueError, match="item 1 has the length 4, past its 2"):
        decoder.decode_batch([scores, scores[:2]], [4, 4])
    with pytest.raises(ValueError, match="item 1 has 28 classes"):
        decoder.decode_batch([scores, scores[:, 1:]])
    with pytest.raises(ValueError, match="input_lengths"):
        decoder.decode_batch([scores, scores], [4])
    with pytest.raises(ValueError, match=r"item 1\b.*frame 0"):
        decoder.decode_batch([scores, scores * math.nan])
    with pytest.raises(ValueError, match="top_paths"):
        decoder.decode_beams(scores, 0)
    with pytest.warns(UserWarning, match="probabilities") as caught:
        decoder.decode(np.exp(scores))
    assert caught[0].filename == __file__


def test_a_wrong_blank_gets_a_warning():
    decoder = Decoder(Vocabulary(LETTERS.tokens, blank=-1))
    scores, stream = spoken(LETTERS, "the cat"), decoder.stream()
    stream.push(scores)
    for call in (lambda: decoder.decode(scores), lambda: decoder.decode_batch([scores])):
        with pytest.warns(UserWarning, match="class 0 .* 50% .* blank is class 28") as caught:
            call()
        assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="blank"):
        stream.finish()


def test_batches_in_every_form(model):
    decoder = Decoder(LETTERS, lm=model)
    items = [spoken(LETTERS, text).astype(np.float32) for text in ("cat", "the cat sat", "two")]
    items[2] = items[2][:0]
    expected = [facts(decoder.decode(item)) for item in items]
    padded = np.full((3, 22, len(LETTERS)), -100, np.float32)
    for row, item in zip(padded, items, strict=True):
        row[: len(item)] = item
    with_nan = np.where(padded == -100, np.nan, padded)
    for arguments in ([items], [padded], [list(padded)], [with_nan, [6, 22, 0]]):
        assert [facts(t) for t in decoder.decode_batch(*arguments, threads=2)] == expected
    assert decoder.decode_batch([]) == decoder.decode_batch(padded[:0]) == []
    assert len(Decoder(LETTERS, beam_width=3).decode_beams(items[0] / 10)) == 3


def test_one_item_loses_its_padding_as_in_a_batch():
    decoder, item = Decoder(LETTERS), spoken(LETTERS, "cat")
    padded = np.pad(item, [(0, 30), (0, 0)], constant_values=-100)
    assert facts(decoder.decode(padded)) == facts(decoder.decode(item))
    assert [*map(facts, decoder.decode_beams(padded))] == [*map(facts, decoder.decode_beams(item))]


def test_top_paths_gives_lists_and_may_pass_the_width():
    decoder = Decoder(LETTERS, beam_width=5)
    items = [spoken(LETTERS, text) / 10 for text in ("cat", "the cat sat")]
    for paths in 1, 3, 9:
        lists = decoder.decode_batch(items, top_paths=paths)
        for item, found in zip(items, lists, strict=True):
            assert len(found) == min(paths, 5)
            assert list(map(facts, found)) == list(map(facts, decoder.decode_beams(item, paths)))


def test_one_long_item_does_not_pad_a_list_of_short_ones():
    decoder = Decoder(LETTERS, beam_width=2)
    items = [spoken(LETTERS, letter) for letter in string.ascii_uppercase * 4]
    items[7] = np.tile(spoken(LETTERS, "a "), (1000, 1))
    tracemalloc.start()
    try:
        found = decoder.decode_batch(items)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10 * sum(item.nbytes for item in items)
    assert [facts(t) for t in found] == [facts(decoder.decode(item)) for item in items]
    items[90][1, 3] = math.nan
    with pytest.raises(ValueError, match="item 90, frame 1"):
        decoder.decode_batch(items)


def test_a_stream_gives_what_one_call_does(model):
    vocabulary = Vocabulary([*LETTERS.tokens, "#0"])
    decoder = Decoder(vocabulary, lm=model, hotwords={"cat sat": 4}, lm_weight=0.5, word_bonus=1)
    scores = spoken(LETTERS, "the cot sat", "the cat sat")
    whole, part, stream = decoder.decode(scores), decoder.decode(scores[:16]), decoder.stream()
    del decoder, vocabulary
    gc.collect()
    assert stream.best().text == ""
    for frame in scores[:16]:
        stream.push(frame[None])
    with pytest.raises(ValueError, match="frame 0"):
        stream.push(scores * math.nan)
    best = stream.best()
    assert (best.text, best.lm_score) == (part.text, part.lm_score)
    assert (best.score, best.acoustic_score) == pytest.approx((part.score, part.acoustic_score))
    stream.push(scores[16:])
    assert facts(stream.finish()) == facts(whole)
    stream.push(scores)
    assert stream.finish().words[0].start == len(scores)
    with pytest.raises(TypeError, match="pickled"):
        copy.copy(stream)


def test_pickles_are_whole_and_threads_share_a_decoder(tmp_path, model):
    path = lexicon_file(tmp_path, "the\nkat c a t\n")
    decoder = Decoder(LETTERS, lm=model, lexicon=path, hotwords=["the"], word_bonus=0)
    stored, scores = pickle.dumps(decoder), spoken(LETTERS, "the cot", "the cat")
    path.unlink()
    t = decoder.decode(scores)
    assert t.text == "THE KAT"
    with ThreadPoolExecutor(4) as pool:
        for other in pool.map(pickle.loads(stored).decode, [scores] * 16):
            assert facts(pickle.loads(pickle.dumps(other))) == facts(t)
    assert b"ctckit._" not in stored + pickle.dumps(t)
    for thing in (decoder, LETTERS, t):
        with pytest.raises(ValueError, match="format version 99"):
            thing.__setstate__(thing.__getstate__() | {"version": 99})


def test_the_times_of_pieces_agree_with_align_text():
    pieces = Vocabulary(["<blk>", "▁", "▁the", "▁c", "at", "s", "x"])
    scores = spoken(pieces, ["▁the", "▁c", "at", "s", "▁", "x", "at"]).repeat(3, axis=0)
    t = Decoder(pieces).decode(scores)
    aligned = ctckit.align_text(scores, "the cats xat", pieces)
    assert [(w.text, w.start, w.end) for w in t.words] == [
        (w.text, w.start, w.end) for w in aligned.words
    ]


@needs_data
@pytest.mark.filterwarnings("ignore:.* entries cannot be used")
def test_ctcdecodes_dictionary_vector():
    vector = vectors("ctcdecode")
    case = vector["cases"][1]
    unigrams = (DATA / case["lm"]).read_text().split("\\1-grams:")[1].split("\\2-grams:")[0]
    words = [line.split()[1] for line in unigrams.strip().splitlines()]
    # Its dictionary takes the apostrophe for a letter that no word has.
    tokens = [token.replace("'", "x") for token in vector["tokens"]]
    decoder = Decoder(
        Vocabulary(tokens, blank=vector["blank"]),
        lexicon=words,
        kind="probs",
    )
    # It also allows a space only after a word.
    beams = decoder.decode_beams(np.array(case["probs"]), 100)
    spelled = ["".join(tokens[label] for label in t.labels) for t in beams]
    assert next(text for text in spelled if "  " not in f" {text}") == case["beam_with_lm"]


@needs_data
@pytest.mark.parametrize(
    "lm", ["flashlight_librispeech_3gram_pruned.arpa", "joshua_english_5gram.arpa.gz"]
)
def test_no_real_emission_is_worse_with_a_model(lm):
    model, decoders = ctckit.NgramModel(DATA / "lm" / lm), {}
    names = sorted(path.stem for path in (DATA / "emissions").glob("[hs]*.npy"))
    assert len(names) == 6
    for name in names:
        vocabulary, scores, truth = real(name)
        if len(vocabulary) not in decoders:
            decoders[len(vocabulary)] = Decoder(vocabulary, lm=model)
        text = decoders[len(vocabulary)].decode(scores).text
        without = Decoder(vocabulary).decode(scores).text
        assert ctckit.error_rate(truth, text).errors <= ctckit.error_rate(truth, without).errors
        if name == "htr_bentham_2":
            assert " both mental and corporeal, is far beyond " in text


@needs_data
def test_a_real_lexicon_and_a_hotword():
    vocabulary, scores, truth = real("speech_openseq2seq_ten_seconds")
    path = DATA / "lm/flashlight_words.lst"
    assert Decoder(vocabulary, lexicon=path).decode(scores).text == "then seconds"
    assert Decoder(vocabulary, lexicon=path, hotwords=["TEN"]).decode(scores).text == truth
