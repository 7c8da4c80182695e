"""What users store, and what they do with it afterwards.

Run under a release, with a folder's name, it writes the objects there with the results that they
give. The tests open each such folder, and must get the same results.
"""

import dataclasses
import functools
import json
import pickle
import sys
import tempfile
from pathlib import Path

import ctckit
import numpy as np

ARPA = (
    "\\data\\\nngram 1=6\nngram 2=2\n\\1-grams:\n-3 <unk>\n-9 <s> -0.5\n-1 </s>\n-1 a -0.25\n"
    "-1.5 cat\n-2 cot\n\\2-grams:\n-0.5 <s> a\n-0.25 a cat\n\\end\\\n"
)
LABELS = [2, 1, 3, 2, 5]
SCORES = np.sin(np.arange(72.0) ** 2).reshape(12, 6)
SCORES[range(12), [0, 2, 0, 1, 3, 3, 4, 0, 5, 0, 1, 0]] += 2


def objects(folder):
    (folder / "model.arpa").write_text(ARPA)
    (folder / "lexicon.txt").write_text("a a |\ncat c a t |\nkot c o t |\n")
    (folder / "keys.txt").write_text("a\n|\nc\nt\n")
    vocabulary = ctckit.Vocabulary(["<blank>", "|", "a", "c", "o", "t"])
    model = ctckit.NgramModel(folder / "model.arpa")
    weights = {"lm_weight": 0.75, "word_bonus": 0.5, "unknown_penalty": -1.0}
    decoder = ctckit.Decoder(vocabulary, lm=model, hotwords={"taco": 3.0}, beam_width=20, **weights)
    transcript = decoder.decode(SCORES)
    functions = [getattr(ctckit, name) for name in ctckit.__all__ if name.islower()]
    return {
        "Alignment": ctckit.align(SCORES, LABELS),
        "ClassificationResult": ctckit.cross_entropy(SCORES[:2], [1, 2]),
        "Decoder": decoder,
        "Decoder with a lexicon": ctckit.Decoder(
            vocabulary, lm=model, lexicon=folder / "lexicon.txt", beam_threshold=0
        ),
        "Decoder of hotwords": ctckit.Decoder(
            vocabulary, hotwords=["cat"], hotword_weight=4, kind="log_probs", merge_repeats=False
        ),
        "Hypothesis": ctckit.beam_search(SCORES, timestamps=True)[0],
        "LossPlan": ctckit.plan_ctc_loss(2, 12, 5, 6, dtype="float64", threads=1),
        "LossResult": ctckit.ctc_loss(SCORES, LABELS),
        "NgramModel": model,
        "Status": ctckit.Status.INFEASIBLE,
        "Transcript": transcript,
        "Vocabulary": vocabulary,
        "Vocabulary of PaddleOCR": ctckit.Vocabulary.load(folder / "keys.txt", format="paddleocr"),
        "Word": transcript.words[0],
        "a bound method": decoder.decode,
        "a partial function": functools.partial(ctckit.greedy, merge_repeats=False),
        "classes": [getattr(ctckit, name) for name in ctckit.__all__ if name[:2].istitle()],
        "functions": functions,
    }


def result_of(value):
    """Return what an object holds or does, as JSON holds it."""
    match value:
        case list():
            return [result_of(item) for item in value]
        case ctckit.Decoder():
            return result_of(value.decode_beams(SCORES, 3))
        case ctckit.Vocabulary():
            return [list(value.tokens), value.blank, value.decode([1, 2, 3, 4, 5])]
        case ctckit.NgramModel():
            return [value.order, value.score("a cat"), value.score("cot taco")]
        case ctckit.LossPlan():
            found = ctckit.ctc_loss(SCORES, LABELS, plan=value)
            return [json.loads(value.to_json()), result_of(found)]
        case np.ndarray() | np.generic():
            return value.tolist()
        case _ if getattr(ctckit, getattr(value, "__name__", ""), None) is value is not None:
            return value.__name__
        case _ if callable(value):
            return result_of(value(SCORES))
        case _ if dataclasses.is_dataclass(value):
            return {f.name: result_of(getattr(value, f.name)) for f in dataclasses.fields(value)}
    return value


def torch_module():
    import ctckit.torch

    return ctckit.torch.CTCLoss(blank=4, reduction="sum", zero_infinity=True, kind="logits")


def write(folder):
    with tempfile.TemporaryDirectory() as scratch:
        made = objects(Path(scratch))
    (folder / "objects.pickle").write_bytes(pickle.dumps(made, 4))
    (folder / "plan.json").write_text(made["LossPlan"].to_json())
    (folder / "torch.pickle").write_bytes(pickle.dumps(torch_module(), 4))
    lines = (f"{json.dumps(name)}: {json.dumps(result_of(it))}" for name, it in made.items())
    (folder / "results.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
