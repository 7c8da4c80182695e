"""Back-off models in plain Python: a dict from each n-gram to its probability and back-off."""

import gzip
import re


def read_text(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


def parse(text):
    sections = re.split(r"^\\\d+-grams:$", text.rsplit("\n\\data\\\n")[-1], flags=re.MULTILINE)
    model = {}
    for order, section in enumerate(sections[1:], 1):
        for line in section.split("\\end\\")[0].strip().split("\n"):
            fields = re.findall(r"[^ \t]+", line.replace("<UNK>", "<unk>"))
            backoff = fields[order + 1 :] if order < len(sections) - 1 else []
            model[tuple(fields[1 : order + 1])] = float(fields[0]), sum(map(float, backoff))
    model.setdefault(("<unk>",), (-100, 0))
    return model


def write(model, order):
    orders = [[ngram for ngram in model if len(ngram) == n] for n in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(ngrams)}" for n, ngrams in enumerate(orders, 1))]
    for n, ngrams in enumerate(orders, 1):
        lines += ["", f"\\{n}-grams:"]
        for ngram in ngrams:
            probability, backoff = model[ngram]
            lines.append(f"{probability}\t{' '.join(ngram)}" + (f"\t{backoff}" if backoff else ""))
    return "\n".join([*lines, "", "\\end\\", ""])


def word_score(model, context, word):
    ngram = tuple(w if (w,) in model else "<unk>" for w in [*context, word])
    total = 0
    while ngram not in model:
        total += model.get(ngram[:-1], (0, 0))[1]
        ngram = ngram[1:]
    return total + model[ngram][0]


def score(model, words):
    sentence = ["<s>", *words, "</s>"]
    return sum(word_score(model, sentence[:i], sentence[i]) for i in range(1, len(sentence)))


def random_model(rng, order, words, ngrams, listed):
    """Random n-grams, of whose shorter runs a share is `listed`. Weights add without rounding."""
    vocabulary = ["<s>", "</s>", "<unk>", *(f"w{i}" for i in range(words))]
    keys = [(word,) for word in vocabulary]
    for _ in range(ngrams):
        text = tuple(rng.choices(vocabulary, k=order))
        runs = [text[i:j] for i in range(order) for j in range(i + 2, order + 1)]
        keys += [run for run in runs if run == text or rng.random() < listed]
    return {
        key: (
            rng.randint(-300, 0) / 64,
            rng.choice([0, rng.randint(-99, 20) / 64]) * (len(key) < order),
        )
        for key in keys
    }


def pruned(rng, model, order):
    """Without some n-grams that only end longer ones, and with no back-off above 0.

    KenLM's binaries need every beginning of an n-gram, and they fill a missing end with a sum that
    they take to be negative.
    """
    kept, beginnings = {}, set()
    for ngram in sorted(model, key=len, reverse=True):
        if len(ngram) in (1, order) or ngram in beginnings or rng.random() > 0.2:
            kept[ngram] = model[ngram][0], min(model[ngram][1], 0)
            beginnings.add(ngram[:-1])
    return kept


def random_sentences(rng, model, count):
    """Chains of the model's n-grams, of each order alike, and of a word that it lacks."""
    orders = {0: [("not-a-word",)]}
    for ngram in model:
        orders.setdefault(len(ngram), []).append(ngram)
    pools = list(orders.values())
    for _ in range(count):
        yield [
            word for pool in rng.choices(pools, k=rng.randint(0, 4)) for word in rng.choice(pool)
        ]
