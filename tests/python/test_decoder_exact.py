"""With a beam wide enough for every labelling, the decoder's scores are the formula's."""

import functools

import ctckit
import numpy as np
import pytest
import reference_text as plain

# Tokens, the model's words, a lexicon, and hotwords.
CASES = {
    "letters": (
        ["|", "a", "b", "'"],
        ["a", "ab", "ba", "a'b", "bbb"],
        ["a", "bb", "a'b", "aba"],
        ["a", "ab", "a a", "b'a", "b a b"],
    ),
    "pieces": (
        ["▁a", "▁", "b", "ab.", "b▁b", "<unk>"],
        ["a", "ab", "bb", "abb", "b"],
        ["a", "ab", "abb", "bb"],
        ["ab", "a b", "b b", "abb"],
    ),
    "han": (
        ["中", "文", "中文", "▁a", "a"],
        ["中", "a", "aa"],
        ["中文", "文", "文中文", "a"],
        ["中文", "文中", "a中", "文"],
    ),
    "han and punctuation": (
        ["中", "文", " ", "a", "，"],  # noqa: RUF001
        ["中", "文", "a"],
        ["中", "文", "aa"],
        ["中文", "a 文"],
    ),
}

# The model (word or token), lexicon, hotwords, unigrams, one penalty a word, no sentence bounds,
# extra words, a blank penalty.
PARTS = ["w", "t", "l", "h", "wl", "wh", "tl", "lh", "wlh", "tlh", "wu", "wuo", "wluon", "ton"]
PARTS += ["web", "wleh", "tleb", "wue", "wuoe", "wluoe"]
EXTRA_WORDS = {
    "letters": ["b", "ab", "a'a", "abab"],
    "pieces": ["abbb", "ab", "bbb"],
    "han": ["中文a", "aaa"],
    "han and punctuation": ["文文", "aaa"],
}


@functools.cache
def emission(classes, seed, blank_penalty=0):
    p = np.random.default_rng(seed).dirichlet(np.full(classes, 0.7), 5 if classes < 7 else 4)
    return p, plain.labellings(np.c_[p[:, 0] * np.exp(-blank_penalty), p[:, 1:]])


@pytest.mark.filterwarnings("ignore:class .* wins")
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("parts", PARTS)
@pytest.mark.parametrize("case", CASES)
def test_every_labelling_has_the_formulas_score(case, parts, seed, tmp_path):
    tokens, words, lexicon, phrases = CASES[case]
    rng = np.random.default_rng([seed, *parts.encode()])
    vocabulary = ctckit.Vocabulary(tokens, blank="prepend")
    units = [token.replace(" ", "|") for token in vocabulary.tokens]
    if "t" in parts:
        words = [unit for unit in units[1:] if unit not in ("b", "文", "<unk>")]
    model = ctckit.NgramModel(plain.write_arpa(tmp_path / "lm", words, rng))
    weight, bonus, penalty = rng.uniform(0, 1.5), rng.uniform(-2, 3), rng.uniform(-2, 0.5)
    hotwords = {phrase: rng.uniform(-2, 6) for phrase in phrases if "h" in parts}
    has_model = "w" in parts or "t" in parts
    reading = {
        "unigrams": words[::2] if "u" in parts else None,
        "unknown_unit": "word" if "o" in parts else "character",
        "sentence_boundaries": "n" not in parts,
    }
    extra = EXTRA_WORDS[case] if "e" in parts else []
    excused = plain.cores_of(" ".join(extra)) if "w" in parts else []
    blank_penalty = (1.3, -0.6)[seed] if "b" in parts else 0
    p, acoustic = emission(len(vocabulary), seed, blank_penalty)

    expected = {}
    for labels, score in acoustic.items():
        text, lm = plain.text_of(vocabulary.tokens[label] for label in labels), 0
        if "l" in parts and not plain.is_made_of(text, lexicon + extra):
            continue
        if has_model:
            seen = [units[label] for label in labels if units[label] != "<unk>"]
            lm, unknown = plain.lm_terms(
                model, seen if "t" in parts else plain.cores_of(text), **reading, extra=excused
            )
            score += weight * lm + bonus * len(plain.words_of(text)) + penalty * unknown
        expected[labels] = text, score + plain.hotword_weights(text, hotwords), lm

    found = ctckit.Decoder(
        vocabulary,
        lm=model if has_model else None,
        lm_unit="token" if "t" in parts else "word",
        lm_weight=weight,
        word_bonus=bonus,
        unknown_penalty=penalty,
        lexicon=lexicon if "l" in parts else None,
        hotwords=hotwords,
        beam_width=4096,
        beam_threshold=np.inf,
        kind="probs",
        blank_penalty=blank_penalty,
        extra_words=extra,
        **reading,
    ).decode_beams(p, 4096)
    assert {tuple(t.labels.tolist()) for t in found} == set(expected)
    assert abs(found[0].score - max(score for _, score, _ in expected.values())) < 1e-5
    for t in found:
        labels = tuple(t.labels.tolist())
        text, score, lm = expected[labels]
        assert (t.text, [word.text for word in t.words]) == (text, plain.shown_words_of(text))
        assert abs(t.score - score) + abs(t.lm_score - lm) < 1e-5, text
        assert abs(t.acoustic_score - acoustic[labels]) < 1e-9, text


@pytest.mark.filterwarnings("ignore:class .* wins")
@pytest.mark.parametrize("least", [-3, -1.2, 0])
@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
def test_unlikely_classes_count_as_impossible(kind, least):
    p = emission(4, 0)[0]
    kept = np.where((np.log(p) >= least) | (p == p.max(axis=1, keepdims=True)), p, 1e-40)
    expected = {labels: score for labels, score in plain.labellings(kept).items() if score > -50}
    scores = {"logits": np.log(p) + 3, "log_probs": np.log(p), "probs": p}[kind]
    options = {"beam_width": 999, "beam_threshold": np.inf, "kind": kind, "min_log_prob": least}
    decoder = ctckit.Decoder(ctckit.Vocabulary(" ab", blank="prepend"), **options)
    found = {tuple(t.labels.tolist()): t.score for t in decoder.decode_beams(scores, 999)}
    assert found == pytest.approx(expected, abs=1e-5)
