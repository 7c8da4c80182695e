"""The decoder's formula in plain Python, and small inputs for it."""

import math
import re
from collections import defaultdict

import numpy as np

HAN = "中文字"
PUNCTUATION = ".'，"  # noqa: RUF001


def write_arpa(path, words, rng=None, order=3):
    """A model whose numbers are random, or with no `rng` the given unigrams."""
    if rng is None:
        grams = [{("<s>",): -99, ("</s>",): -1, ("<unk>",): -9} | {(w,): words[w] for w in words}]
    else:
        grams = [{(w,): -rng.uniform(0.1, 3) for w in ["<s>", "</s>", *words]}]
        grams[0]["<unk>",] = -rng.uniform(2, 9)
        for _ in range(order - 1):
            longer = [(*g, w) for g in grams[-1] if g[-1] != "</s>" for w in [*words, "</s>"]]
            grams.append({g: -rng.uniform(0, 2) for g in longer if rng.random() < 0.5})
    lines = ["\\data\\", *(f"ngram {n}={len(g)}" for n, g in enumerate(grams, 1))]
    for n, section in enumerate(grams, 1):
        lines.append(f"\n\\{n}-grams:")
        for gram, score in section.items():
            backoff = f"\t{rng.uniform(-1, 0.2):.3f}" if n < len(grams) else ""
            lines.append(f"{score:.3f}\t{' '.join(gram)}{backoff}")
    path.write_text("\n".join([*lines, "\n\\end\\\n"]), encoding="utf-8")
    return path


def labellings(probabilities):
    """The natural log of each labelling's probability. The blank is 0."""
    ends = {((), 0): 1.0}
    for row in probabilities.tolist():
        before, ends = ends, defaultdict(float)
        for (labels, last), mass in before.items():
            for label, p in enumerate(row):
                ends[labels if label in (0, last) else (*labels, label), label] += mass * p
    totals = defaultdict(float)
    for (labels, _), mass in ends.items():
        totals[labels] += mass
    return {labels: math.log(mass) for labels, mass in totals.items()}


def text_of(tokens):
    tokens = [token for token in tokens if token != "<unk>"]
    return " ".join("".join(tokens).replace("|", " ").replace("▁", " ").split())


def words_of(text):
    return re.findall(f"[{HAN}][{PUNCTUATION}]*|[^ {HAN}]+", text)


def shown_words_of(text):
    """In a transcript, punctuation that follows no word goes with the Han character after it."""
    return re.findall(f"[{PUNCTUATION}]*[{HAN}][{PUNCTUATION}]*|[^ {HAN}]+", text)


def cores_of(text):
    return [core for word in words_of(text) if (core := word.strip(PUNCTUATION))]


def is_made_of(text, lexicon):
    """Latin words are whole, and a run of Han is any row of entries."""
    entries = [cores_of(entry) for entry in lexicon]
    if any(not word.strip(PUNCTUATION) and word not in lexicon for word in text.split()):
        return False

    def splits(cores):
        return not cores or any(cores[: len(e)] == e and splits(cores[len(e) :]) for e in entries)

    return splits(cores_of(text))


def lm_terms(
    model, units, unigrams=None, unknown_unit="character", sentence_boundaries=True, extra=()
):
    """The natural log of a sentence, and the number of unknown penalties that it pays."""
    unknown = [u for u in units if u not in model or (unigrams and u not in unigrams)]
    once = unknown_unit == "word"
    seen = [u if once or u not in unknown else "<unk>" for u in units]
    sentence = ["<s>", *seen, "</s>"] if sentence_boundaries else seen
    total = 0.0
    for i in range(sentence_boundaries, len(sentence)):
        score = model.word_score(sentence[:i], sentence[i])
        total += score if once or sentence[i] in model else max(score, -7)
    sizes = [len(u.strip("▁")) for u in unknown if u not in extra]
    return total * math.log(10), sum(map(bool, sizes) if once else sizes)


def hotword_weights(text, hotwords):
    cores = cores_of(text)
    return sum(
        weight
        for phrase, weight in hotwords.items()
        for start in range(len(cores))
        if cores[start : start + len(cores_of(phrase))] == cores_of(phrase)
    )


def spoken(vocabulary, *texts):
    """Log-probabilities of texts or lists of tokens. The first leads by 1.4 nats a label."""
    rows = [
        vocabulary.encode(text)
        if isinstance(text, str)
        else [vocabulary.tokens.index(token) for token in text]
        for text in texts
    ]
    p = np.full((2 * max(map(len, rows)), len(vocabulary)), 1e-9)
    p[1::2, vocabulary.blank] = 1
    for labels, share in zip(rows, (1, 0.25), strict=False):
        for frame in range(len(p) // 2):
            p[2 * frame, labels[frame] if frame < len(labels) else vocabulary.blank] += share
    return np.log(p / p.sum(axis=1, keepdims=True))
