"""`ctckit.compat.ctcdecode`, against its vectors and its scores' definition."""

import itertools
import math
from collections import defaultdict

import ctckit
import numpy as np
import pytest
import torch
from ctckit.compat.ctcdecode import CTCBeamDecoder, DecoderState, OnlineCTCBeamDecoder
from inputs import DATA, needs_data, vectors

LABELS, ALPHA, BETA = "_ab ", 0.6, 0.9


def model(tmp_path, words):
    unigrams = "".join(f"{-1 - i / 4} {word} -0.2\n" for i, word in enumerate(["</s>", *words]))
    path = tmp_path / "lm.arpa"
    path.write_text(
        f"\\data\\\nngram 1={len(words) + 3}\nngram 2=2\n\n\\1-grams:\n-5 <unk> 0\n-99 <s> -0.1\n"
        f"{unigrams}\n\\2-grams:\n-0.1 <s> a\n-0.2 a </s>\n\n\\end\\\n"
    )
    return str(path)


def probabilities(seed, *shape):
    return torch.from_numpy(np.random.default_rng(seed).normal(0, 2, shape)).softmax(-1).float()


def texts(labels, found):
    beams, _, _, lengths = found
    return [
        ["".join(labels[it] for it in beam[:length]) for beam, length in zip(*item, strict=False)]
        for item in zip(beams.tolist(), lengths.tolist(), strict=True)
    ]


def best(labels, found):
    return [beams[0] for beams in texts(labels, found)]


@pytest.mark.parametrize("logs", [False, True])
@needs_data
def test_its_vectors(logs):
    known = vectors("ctcdecode")
    tokens, cases = known["tokens"], known["cases"]
    settings = {"beam_width": 20, "blank_id": known["blank"], "log_probs_input": logs}
    probs = torch.tensor([case["probs"] for case in cases])
    probs = probs.log() if logs else probs
    for lm, batch, expected in [
        (None, probs, [case["beam"] for case in cases]),
        (str(DATA / cases[1]["lm"]), probs[1:], [cases[1]["beam_with_lm"]]),
    ]:
        assert best(tokens, CTCBeamDecoder(tokens, lm, **settings).decode(batch)) == expected
        online = OnlineCTCBeamDecoder(tokens, lm, **settings)
        for cut in 0, 2, 6:
            states = [DecoderState(online) for _ in batch]
            online.decode(batch[:, :cut], states, [False] * len(batch))
            found = online.decode(batch[:, cut:], states, [True] * len(batch))
            assert best(tokens, found) == expected


def by_definition(probs, lm, words):
    """Return each text that is allowed with its reported score, in the order of the beams."""
    sums = defaultdict(float)
    for path in itertools.product(range(len(LABELS)), repeat=len(probs)):
        text = "".join(LABELS[label] for label, _ in itertools.groupby(path) if label)
        sums[text] += probs[range(len(probs)), path].prod()

    def each(units):
        pairs = itertools.pairwise(["<s>", *units])
        known = {*words, "<s>", "</s>"}
        return [
            math.log(10) * lm.word_score([a], b) if {a, b} <= known else -1000 for a, b in pairs
        ]

    found = []
    for text, total in sums.items():
        *whole, last = [*text, ""] if max(map(len, words)) == 1 else text.split(" ")
        if set(whole) <= set(words) and any(word.startswith(last) for word in words):
            running = math.log(total) + sum(ALPHA * it + BETA for it in each(whole))
            units = whole + [last] * bool(last)
            ended = math.log(total) + sum(ALPHA * it + BETA for it in each(units))
            score = ended - BETA * len(text) - ALPHA * sum(each([*units, "</s>"]))
            found.append((running, text, -score))
    return [it[1:] for it in sorted(found, reverse=True)]


@pytest.mark.parametrize("words", [["a", "ab", "bba", "xy"], ["a", "b"]], ids=["words", "letters"])
def test_scores_and_order_with_a_model(tmp_path, words):
    path, probs = model(tmp_path, words), probabilities(0, 1, 5, 4)
    decoder = CTCBeamDecoder(LABELS, path, beam_width=400)
    decoder.reset_params(ALPHA, BETA)
    by_letter = len(words) == 2
    assert (decoder.character_based(), decoder.max_order()) == (by_letter, 2)
    assert decoder.dict_size() == (0 if by_letter else 3)
    usable = [word for word in words if word != "xy"]
    expected = by_definition(probs[0].double().numpy(), ctckit.NgramModel(path), usable)
    found, count = decoder.decode(probs), len(expected)
    assert texts(LABELS, found)[0][:count] == [text for text, _ in expected]
    assert found[1][0, :count].tolist() == pytest.approx([it for _, it in expected], abs=1e-4)
    # A model over letters allows a space, at a high price.
    assert found[1][0, count].isfinite() == by_letter


def test_shapes_lengths_and_frames():
    probs = torch.eye(4)[torch.tensor([[0, 1, 1, 0, 2], [3, 0, 2, 1, 1]])].half() / 2
    decoder = CTCBeamDecoder(LABELS, beam_width=3)
    labels, scores, frames, lengths = decoder.decode(probs, torch.tensor([9, 3]))
    assert [it.dtype for it in (labels, frames, lengths)] == [torch.int32] * 3
    assert labels.shape == frames.shape == (2, 3, 5)
    assert labels[:, 0].tolist() == [[1, 2, 0, 0, 0], [3, 2, 0, 0, 0]]
    assert frames[:, 0, :2].tolist() == [[1, 4], [0, 2]]
    assert lengths.tolist() == [[2, 0, 0]] * 2
    assert scores.dtype == torch.float32
    assert scores[:, 0].tolist() == pytest.approx([5 * math.log(2), 3 * math.log(2)])
    assert scores[:, 1:].isposinf().all()
    assert (decoder.character_based(), decoder.max_order(), decoder.dict_size()) == (None,) * 3


def test_online_items_end_at_their_own_times(tmp_path):
    arguments = LABELS, model(tmp_path, ["a", "ab", "bba"]), ALPHA, BETA
    probs = probabilities(1, 2, 30, 4)
    whole = CTCBeamDecoder(*arguments).decode(probs, [10, 30])
    online = OnlineCTCBeamDecoder(*arguments)
    states = [DecoderState(online), DecoderState(online)]
    early = online.decode(probs[:, :10], states, [True, False])
    assert not early[3][1].any()
    online.reset_params(3, 3)
    late = online.decode(probs[1:, 10:], states[1:], [True])
    for item, found in enumerate([early, late]):
        for part, expected in zip(found, whole, strict=True):
            assert torch.equal(part[0], expected[item][tuple(map(slice, part[0].shape))])


def test_errors_name_the_cause(tmp_path):
    with pytest.raises(ValueError, match="another case"):
        CTCBeamDecoder(LABELS, model(tmp_path, ["a", "AB"]), blank_id=1)
    with pytest.raises(ValueError, match="no label is a space"):
        CTCBeamDecoder("_ab|", model(tmp_path, ["a", "ab"]))
    with pytest.raises(ValueError, match="blank_id"):
        CTCBeamDecoder(LABELS, blank_id=4)
    with pytest.raises(ValueError, match=r"\[B,T,4\]"):
        CTCBeamDecoder(LABELS).decode(torch.ones(1, 2, 3))
    with pytest.raises(ValueError, match="item 1"):
        CTCBeamDecoder(LABELS).decode(torch.stack([torch.ones(2, 4), -torch.ones(2, 4)]))
    online = OnlineCTCBeamDecoder(LABELS)
    with pytest.raises(ValueError, match="a state of its own"):
        online.decode(torch.ones(2, 2, 4), [DecoderState(online)] * 2, [True, True])
