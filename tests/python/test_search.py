import itertools
import math
import pickle
from fractions import Fraction

import ctckit
import ml_dtypes
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from inputs import EMISSIONS, as_kind, emission, needs_data, random_batch, spell, vectors
from reference import collapse, log_probabilities
from reference_search import prefix_search

WORKED = np.array([[0.5, 0.3, 0.2], [0.4, 0.3, 0.3], [0.2, 0.2, 0.6]])


def as_pairs(hypotheses):
    return [(tuple(h.labels.tolist()), h.score) for h in hypotheses]


def bits(hypotheses):
    return pickle.dumps(
        [[np.asarray(part).tolist() for part in vars(h).values()] for h in hypotheses]
    )


def assert_matches(found, expected, tolerance=1e-9):
    assert [prefix for prefix, _ in as_pairs(found)] == [prefix for prefix, _ in expected]
    logs = [
        float(np.log(np.longdouble(float(p) if isinstance(p, Fraction) else p)))
        for _, p in expected
    ]
    assert [h.score for h in found] == pytest.approx(logs, abs=tolerance)


@pytest.mark.parametrize(
    ("width", "expected"),
    [
        (1, [((2,), 0.12)]),
        (2, [((1, 2), 0.216), ((1,), 0.16)]),
        (3, [((2,), 0.304), ((1, 2), 0.216), ((1,), 0.16)]),
        (
            20,
            [
                *[((2,), 0.304), ((1, 2), 0.288), ((1,), 0.16), ((2, 1), 0.082), ((2, 2), 0.048)],
                *[((), 0.04), ((2, 1, 2), 0.036), ((1, 1), 0.024), ((1, 2, 1), 0.018)],
            ],
        ),
    ],
)
def test_worked_values(width, expected):
    assert_matches(
        ctckit.beam_search(WORKED, beam_width=width, top_paths=width, kind="probs"), expected
    )


@settings(max_examples=400)
@given(st.integers(0, 2**32))
def test_search_equals_the_reference(seed):
    rng = np.random.default_rng(seed)
    classes, width = (
        int(rng.choice([1, 2, 3, 4, 5, 9, 17, 70, 140])),
        int(rng.choice([1, 2, 3, 5, 17, 60, 256])),
    )
    frames = int(rng.integers(0, max(3, min(150, 8000 // (classes * width)))))
    kind, blank = str(rng.choice(["logits", "log_probs", "probs"])), int(rng.integers(classes))
    logits = rng.choice([0.1, 1, 8, 30]) * rng.standard_normal((frames, classes))
    forbidden = rng.random(logits.shape) < rng.choice([0, 0.5])
    forbidden[np.arange(frames), rng.integers(classes, size=frames)] = False
    scores = as_kind(np.where(forbidden, -np.inf, logits), kind)
    merge, threshold = bool(rng.random() < 0.7), float(rng.choice([math.inf, math.inf, 0.5, 4]))
    found = ctckit.beam_search(
        scores,
        beam_width=width,
        top_paths=width,
        beam_threshold=threshold,
        blank=blank,
        kind=kind,
        merge_repeats=merge,
    )
    p = np.exp(log_probabilities(scores, kind))
    if p.itemsize == 8:  # On Windows and on Apple's processors, the reference may underflow.
        assume(np.where(forbidden, 1, p).min(axis=1).prod() > 1e-300)
    expected = prefix_search(p, width, blank, merge, threshold)
    # Sums that differ by less than a tie, as peaked input has them, may come in either order.
    if all(a[1] > b[1] * (1 + 1e-9) for a, b in itertools.pairwise(expected)):
        assert_matches(found, expected)
    else:
        assert [h.score for h in found] == pytest.approx(
            [float(np.log(p)) for _, p in expected], abs=1e-8
        )


@settings(max_examples=300)
@given(st.integers(0, 2**32))
def test_ties_and_zeros_equal_exact_arithmetic(seed):
    rng = np.random.default_rng(seed)
    classes, width, blank = int(rng.integers(2, 6)), int(rng.integers(1, 25)), int(rng.integers(2))
    quarters = rng.integers(rng.integers(2), rng.integers(2, 5), (rng.integers(1, 9), classes))
    found = ctckit.beam_search(
        quarters / 4, beam_width=width, top_paths=width, blank=blank, kind="probs"
    )
    p = [[Fraction(int(n), 4) for n in row] for row in quarters]
    assert_matches(found, prefix_search(p, width, blank))


def test_a_prefix_that_comes_back_merges_with_its_child():
    rows = np.array([[0, 1, 0], [0, 1, 1], [0, 1, 0], [0, 1, 1], [0, 1, 0]], float)
    # (1 2) is dropped on frame 2, while (1 2 1) lives. It is found again on 3, and feeds it on 4.
    found = dict(as_pairs(ctckit.beam_search(rows, beam_width=9, top_paths=9, kind="probs")))
    assert found == pytest.approx({(1,): 0, (1, 2, 1): math.log(2), (1, 2, 1, 2, 1): 0})


def test_a_blank_keeps_equal_labels_apart():
    p = np.array([[0.0, 1], [1, 0], [0, 1]])
    assert as_pairs(ctckit.beam_search(p, top_paths=10, kind="probs")) == [((1, 1), 0)]
    assert ctckit.greedy(p, kind="probs").labels.tolist() == [1, 1]


@pytest.mark.cpu_only
def test_a_full_beam_gives_each_labelling_its_loss_and_its_alignment():
    scores = np.random.default_rng(0).standard_normal((7, 4))
    found = ctckit.beam_search(scores, beam_width=5000, top_paths=5000, timestamps=True)
    batch, targets = np.broadcast_to(scores, (len(found), 7, 4)), [h.labels for h in found]
    np.testing.assert_allclose(
        [-h.score for h in found], ctckit.ctc_loss(batch, targets).loss, atol=1e-10
    )
    assert math.fsum(math.exp(h.score) for h in found) == pytest.approx(1, abs=1e-12)
    for hypothesis, alignment in zip(found, ctckit.align(batch, targets), strict=True):
        assert hypothesis.spans.tolist() == alignment.spans.tolist()
        np.testing.assert_allclose(hypothesis.confidences, alignment.confidences, rtol=1e-12)


def test_masks_are_not_zeros():
    scores = np.array([[0, -1e30], [-1e30, 0]], np.float32)
    found = as_pairs(ctckit.beam_search(scores, top_paths=10))
    assert found == [((1,), 0), ((), pytest.approx(-1e30))]
    assert ctckit.beam_search(np.array([[1.0, 0], [0, 0], [1, 0]]), kind="probs") == []


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
@pytest.mark.parametrize("kind", ["logits", "log_probs", "probs"])
@pytest.mark.parametrize("classes", [3, 29, 131, 1024])
@pytest.mark.parametrize("merge", [True, False])
def test_greedy_is_the_best_path(dtype, kind, classes, merge):
    logits = np.round(random_batch(1, 1, 70, classes, 0)[0][0].repeat(2, axis=0) * 2)  # With ties.
    scores = as_kind(logits, kind).astype(dtype)
    log_p = log_probabilities(scores, kind).astype(np.float64)
    path, best = log_p.argmax(axis=1), log_p.max(axis=1)
    found = ctckit.greedy(scores, blank=1, kind=kind, merge_repeats=merge)
    assert found.labels.dtype == np.int32
    assert found.labels.tolist() == (collapse(path, 1) if merge else path[path != 1].tolist())
    assert found.score == pytest.approx(best.sum(), rel=1e-6)
    spelled = np.ones_like(path)
    for label, (begin, end), confidence in zip(
        found.labels, found.spans, found.confidences, strict=True
    ):
        spelled[begin:end] = label
        assert confidence == pytest.approx(np.exp(best[begin:end]).mean(), rel=1e-5)
    assert (spelled == path).all()
    wide = ctckit.beam_search(scores.astype(np.float64), kind=kind, merge_repeats=merge)
    assert_matches(
        ctckit.beam_search(scores, kind=kind, merge_repeats=merge),
        [(tuple(wide[0].labels), np.exp(np.longdouble(wide[0].score)))],
        1e-4,
    )


def test_batches_layouts_and_threads():
    scores, frames = 3 * random_batch(2, 5, 300, 12, 0)[0], [300, 0, 1, 77, 200]
    options = {"top_paths": 3, "timestamps": True}
    beams = [
        bits(ctckit.beam_search(s[:n], **options)) for s, n in zip(scores, frames, strict=True)
    ]
    paths = bits(ctckit.greedy(s[:n]) for s, n in zip(scores, frames, strict=True))
    for item, n in enumerate(frames):
        scores[item, n:] = np.nan
    for threads, time_major in itertools.product((1, 3), (False, True)):
        given = scores.swapaxes(0, 1).copy() if time_major else scores
        how = {"threads": threads, "time_major": time_major}
        assert list(map(bits, ctckit.beam_search(given, frames, **options, **how))) == beams
        assert bits(ctckit.greedy(given, frames, **how)) == paths
    assert as_pairs(ctckit.beam_search(scores[1, :0])) == [((), 0)]
    assert ctckit.beam_search(scores[:0]) == ctckit.greedy(scores[:0]) == []
    assert ctckit.beam_search(scores[0])[0].spans is None


@pytest.mark.cpu_only
@pytest.mark.parametrize("seed", range(12))
def test_a_stream_equals_one_call(seed):
    rng = np.random.default_rng(seed)
    classes = [4, 30, 200][seed % 3]
    options = {"beam_width": 8, "timestamps": True, "merge_repeats": seed % 4 > 0}
    stream, start = ctckit.BeamStream(classes, **options), 0
    for _ in range(2):
        scores = 4 * rng.standard_normal((int(rng.integers(500)), classes), np.float32)
        stable = []
        for piece in np.split(scores, np.sort(rng.integers(0, len(scores) + 1, 12).repeat(2))):
            stream.push(piece)
            so_far = [h.labels.tolist() for h in stream.best(8)]
            agreed = itertools.takewhile(lambda at: len(set(at)) == 1, zip(*so_far, strict=False))
            shared = [at[0] for at in agreed]
            assert stream.stable == len(shared)
            assert shared[: len(stable)] == stable
            stable = shared
            with pytest.raises(ValueError, match="frame 1 holds"):
                stream.push([[0.0] * classes, [rng.choice([np.nan, -np.inf])] * classes])
        expected = ctckit.beam_search(scores, top_paths=8, **options)
        for hypothesis in expected:
            hypothesis.spans += start
        assert bits(stream.finish(8)) == bits(expected)
        start += len(scores)
    assert (as_pairs(stream.best()), stream.stable) == ([((), 0)], 0)


@pytest.mark.parametrize("classes", [3, 140])
@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        ("logits", np.nan, "NaN"),
        ("log_probs", np.nan, "NaN"),
        ("logits", np.inf, r"\+inf"),
        ("probs", np.inf, r"\+inf"),
        ("probs", -0.1, "a negative probability"),
        ("logits", -np.inf, "logits that are all -inf"),
    ],
)
def test_a_bad_number_is_named(classes, kind, value, cause):
    scores = as_kind(random_batch(3, 4, 200, classes, 0)[0], kind)
    scores[3, 5] = scores[2, 190] = value
    scores[2, 133, slice(None) if value == -np.inf else -1] = value
    for search in (
        ctckit.greedy,
        ctckit.beam_search,
        lambda *a, **k: ctckit.align(*a, [[1] * 150] * 4, **k),
    ):
        with pytest.raises(ValueError, match=f"item 2, frame 133 holds {cause}"):
            search(scores, kind=kind, threads=2)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"beam_width": 0}, ValueError, "beam_width is 0"),
        ({"beam_width": 65537}, ValueError, "limit of 65536"),
        ({"beam_width": 2.0}, TypeError, "beam_width is 2.0"),
        ({"top_paths": 11}, ValueError, "top_paths is 11"),
        ({"top_paths": 0}, ValueError, "top_paths is 0"),
        ({"beam_threshold": -1}, ValueError, "beam_threshold is -1"),
        ({"beam_threshold": math.nan}, ValueError, "beam_threshold is nan"),
        ({"beam_threshold": "1"}, TypeError, "beam_threshold is '1'"),
        ({"blank": 3}, ValueError, "blank is 3"),
        ({"input_lengths": 4}, ValueError, "length 4"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        ctckit.beam_search(np.zeros((3, 3)), **options)


def test_misusing_a_stream():
    stream = ctckit.BeamStream(3)
    with pytest.raises(ValueError, match="frames has 4 classes, and the stream 3"):
        stream.push(np.zeros((2, 4)))
    with pytest.raises(ValueError, match="frames has 3 axes"):
        stream.push(np.zeros((1, 2, 3)))
    with pytest.raises(TypeError, match="frames has type int"):
        stream.push(np.zeros((2, 3), int))
    for frames in ([[np.nan, 0, 0]], [[0, np.nan, 0]]):
        with pytest.raises(ValueError, match="frame 0 holds NaN"):
            stream.push(np.array(frames, ml_dtypes.bfloat16))
    with pytest.raises(ValueError, match="top_paths is 11"):
        stream.finish(11)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(stream)
    with pytest.raises(ValueError, match="classes is 0"):
        ctckit.BeamStream(0)


def test_a_threshold_of_zero_keeps_the_best():
    found = ctckit.beam_search(WORKED, top_paths=10, beam_threshold=0, kind="probs")
    assert_matches(found, [((2,), 0.12)])


@pytest.mark.cpu_only
def test_probabilities_given_as_logits_get_a_warning():
    for call in (
        ctckit.greedy,
        ctckit.beam_search,
        ctckit.BeamStream(3).push,
        lambda p: ctckit.align(p, [1]),
    ):
        with pytest.warns(UserWarning, match='kind="probs"') as warned:
            call(WORKED)
        assert warned[0].filename == __file__


class Rescored(ctckit.Hypothesis):
    pass


def test_hypotheses_can_be_pickled():
    assert type(pickle.loads(pickle.dumps(Rescored([], 0, None, None)))) is Rescored
    found = ctckit.beam_search(np.log(WORKED), top_paths=3, timestamps=True)
    assert bits(pickle.loads(pickle.dumps(found))) == bits(found)


@pytest.mark.large
@needs_data
@pytest.mark.parametrize("name", EMISSIONS)
def test_real_emissions(name):
    scores, about = emission(name)
    how = {"blank": about["blank"], "kind": about["kind"]}
    assert ctckit.greedy(scores, **how).labels.tolist() == spell(about["greedy"], about)
    if "greedy_no_merge" in about:
        labels = ctckit.greedy(scores, merge_repeats=False, **how).labels
        assert labels.tolist() == spell(about["greedy_no_merge"], about)
    p = np.exp(log_probabilities(scores[:1500], about["kind"]))
    best = ctckit.beam_search(scores[:1500], beam_width=5, **how)
    assert_matches(best, prefix_search(p, 5, about["blank"])[:1], 1e-4)

    (found,) = ctckit.beam_search(scores, beam_width=20, timestamps=True, **how)
    (wide,) = ctckit.beam_search(scores.astype(np.float64), beam_width=20, **how)
    assert found.score == pytest.approx(wide.score, rel=1e-6, abs=1e-5)
    alignment = ctckit.align(scores, found.labels, **how)
    loss = ctckit.ctc_loss(scores.astype(np.float64), found.labels, grad=False, **how).loss
    assert alignment.score - 1e-3 <= wide.score <= -loss + 1e-6
    assert (np.abs(found.spans - alignment.spans).max(axis=1) <= 1).mean() >= 0.99


def text_of(hypothesis, tokens):
    return "".join(tokens[label] for label in hypothesis.labels)


@needs_data
def test_ctcdecode_vectors():
    known = vectors("ctcdecode")
    for case in known["cases"]:
        how = {"blank": known["blank"], "kind": "probs"}
        assert text_of(ctckit.greedy(case["probs"], **how), known["tokens"]) == case["greedy"]
        (best,) = ctckit.beam_search(case["probs"], beam_width=known["beam_width"], **how)
        assert text_of(best, known["tokens"]) == case["beam"]


@needs_data
def test_fast_ctc_decode_vectors():
    known = vectors("fast_ctc_decode")
    for case in known["cases"]:
        for merge, expected in ((True, case), (False, case.get("no_merge"))):
            if expected:
                how = {"kind": "probs", "merge_repeats": merge}
                found = ctckit.greedy(case["probs"], **how)
                assert text_of(found, known["tokens"]) == expected["greedy"]
                assert found.spans[:, 0].tolist() == expected["starts"]
                phred = np.round(-10 * np.log10(1 - found.confidences))
                assert "".join(chr(33 + int(q)) for q in phred) == expected["qstring"]
            if expected and "beam" in expected:
                (best,) = ctckit.beam_search(case["probs"], beam_width=case["beam_width"], **how)
                assert text_of(best, known["tokens"]) == expected["beam"]


@needs_data
def test_openseq2seq_vectors():
    known = vectors("openseq2seq")
    scores, about = emission("speech_openseq2seq_ten_seconds")
    raw = ctckit.greedy(scores, blank=-1, kind="log_probs")
    assert raw.score == pytest.approx(known["greedy_sum_of_max_logits"], abs=known["tolerance"])
    (best,) = ctckit.beam_search(scores, beam_width=known["beam_width"], blank=-1)
    assert text_of(best, about["tokens"]) == known["beam"]
    assert best.score == pytest.approx(known["beam_log_prob"], abs=known["tolerance"])


@needs_data
def test_tensorflow_vectors():
    known = vectors("tensorflow_ctc_decoder")
    for case in known["greedy"]["cases"]:
        found = ctckit.greedy(np.array(case["probs"], float), blank=3, kind="probs")
        assert as_pairs([found]) == [(tuple(case["labels"]), pytest.approx(-case["neg_log_prob"]))]
    beam = known["beam"]
    found = ctckit.beam_search(beam["logits"], beam_width=2, top_paths=2, blank=beam["blank"])
    assert [h.labels.tolist() for h in found] == beam["paths"]
    assert [h.score for h in found] == pytest.approx(beam["log_probs"], abs=1e-5)


@pytest.mark.cpu_only
def test_output_is_sized_by_what_is_found():
    scores = np.full((200_000, 2), -np.inf, np.float32)
    scores[:, 0] = 0
    scores[1:6000:2] = -np.inf, 0
    found = ctckit.beam_search(scores, beam_width=65536, top_paths=65536, timestamps=True)
    assert as_pairs(found) == [((1,) * 3000, 0)]
