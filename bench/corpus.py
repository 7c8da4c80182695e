"""A made-up text, and the n-gram model of a text, for benchmarks that need a large model."""

from collections import Counter
from pathlib import Path

import numpy as np
from measure import Array
from speech import CACHE, novel, words_of

WORDS, CORPUS, ORDER = 200_000, 4_000_000, 4


def made_up_corpus() -> tuple[Array, Array]:
    """Return words of 3 to 11 letters, and the numbers of a text in which they obey Zipf's law."""
    rng = np.random.default_rng(0)
    letters = rng.integers(ord("a"), ord("z") + 1, (2 * WORDS, 11), np.uint8)
    letters[np.arange(11) >= rng.integers(3, 12, (2 * WORDS, 1))] = 0
    words = rng.permutation(np.unique(letters.view("S11")))[:WORDS].astype(str).astype(object)
    words[:3] = "<s>", "</s>", "<unk>"
    share = 1 / np.arange(3, WORDS)
    return words, 3 + rng.choice(WORDS - 3, CORPUS, p=share / share.sum())


def austen_corpus() -> tuple[Array, Array]:
    """Return the made-up corpus after Austen's novels, with their words as its commonest."""
    made_up, numbers = made_up_corpus()
    novels = words_of(novel())
    common = [word for word, _ in Counter(novels).most_common()]
    words = list(dict.fromkeys([*made_up[:3], *common, *made_up]))[:WORDS]
    index = {word: i for i, word in enumerate(words)}
    return np.array(words, object), np.concatenate([[index[word] for word in novels], numbers])


def model_of(name: str, words: Array, text: Array) -> Path:
    """Write every n-gram of a text, sorted by context as SRILM's are, unless the file is there.

    A word's probability is half its share of what follows the context, and the rest backs off.
    """
    path = CACHE / f"{name}.arpa"
    if path.exists():
        return path
    counts = np.bincount(text, minlength=len(words)) + 1
    orders, shares, ranks = [np.arange(len(words))[:, None]], [counts / counts.sum()], text
    for n in range(2, ORDER + 1):
        keys = ranks[:-1] * len(words) + text[n - 1 :]
        _, starts, inverse, seen = np.unique(keys, True, True, True)
        orders.append(text[starts[:, None] + np.arange(n)])
        shares.append(seen / counts[ranks[starts]])
        counts, ranks = seen, inverse
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(path.with_suffix(".partial"), "w", encoding="ascii") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {n}={len(rows)}\n" for n, rows in enumerate(orders, 1))
        for n, (rows, share) in enumerate(zip(orders, shares, strict=True), 1):
            file.write(f"\n\\{n}-grams:\n")
            values, places = np.unique(np.log10(share / 2), return_inverse=True)
            weights = np.array([f"{value:.7g}" for value in values], object)
            fields = [weights[places], map(" ".join, words[rows].tolist())]
            fields += [["-0.30103"] * len(rows)] if n < ORDER else []
            file.writelines("\t".join(line) + "\n" for line in zip(*fields, strict=True))
        file.write("\n\\end\\\n")
    return path.with_suffix(".partial").replace(path)
