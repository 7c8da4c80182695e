"""Ctrl-C stops each long call. Time is CPU time, which other programs do not add to."""

import gzip
import signal
import time

import ctckit
import numpy as np
import pytest

pytestmark = pytest.mark.posix("timer of CPU time")

VOCABULARY = ctckit.Vocabulary(["<blank>", "|", *"abcdefghijklmnopqrstuvwxyz"])
CLASSES = len(VOCABULARY)


def longest_silence(call, patience):
    """Interrupt a call after `patience` seconds. Return the longest that it ignored signals."""
    times = [time.process_time()]

    def handle(*_):
        if times[-1] - times[0] <= patience:
            times.append(time.process_time())
            if times[-1] - times[0] > patience:
                raise KeyboardInterrupt

    before = signal.signal(signal.SIGPROF, handle)
    signal.setitimer(signal.ITIMER_PROF, 0.02, 0.02)
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    return np.diff([*times, time.process_time()]).max()


def rows(*shape):
    """Return scores of any size in the memory of one row."""
    return np.broadcast_to(np.linspace(1, -1, shape[-1], dtype="f4"), shape)


def target(length):
    return 1 + np.arange(length) % 2


def zeros(length):
    return np.broadcast_to(np.int32(0), length)


# Left alone, each takes from several seconds to minutes.
CALLS = {
    "loss": lambda n: ctckit.ctc_loss(rows(10**6, 3), target(10**5), grad=False, threads=n),
    "loss with gradient": lambda n: ctckit.ctc_loss(
        rows(400_000, 3),
        target(10**5),
        plan=ctckit.plan_ctc_loss(1, 400_000, 10**5, 3, memory_limit=2**28, threads=n),
    ),
    "loss of many items": lambda n: ctckit.ctc_loss(
        rows(10**6, 40, 1000), zeros((10**6, 9)) + 1, grad=False, threads=n
    ),
    "loss of many classes": lambda n: ctckit.ctc_loss(
        rows(10**5, 10**6), [1], grad=False, threads=n
    ),
    "measured plan": lambda n: ctckit.plan_ctc_loss(
        1, 200_000, 50_000, 3, grad=False, measure=True, threads=n
    ),
    "measured plan of large input": lambda n: ctckit.plan_ctc_loss(
        64, 4000, 10, 4000, dtype="float16", grad=False, measure=True, threads=n
    ),
    "greedy": lambda n: ctckit.greedy(rows(2, 10**5, 10**6), threads=n),
    "beam": lambda n: ctckit.beam_search(rows(2, 10**6, 30), beam_width=1000, threads=n),
    "widest beam": lambda n: ctckit.beam_search(rows(2, 10**4, 30), beam_width=2**16, threads=n),
    "align": lambda n: ctckit.align(rows(2, 10**6, 3), [target(10**5)] * 2, threads=n),
    "align many classes": lambda n: ctckit.align(rows(10**5, 10**6), [1], threads=n),
    "align_text": lambda n: ctckit.align_text(
        rows(10**6, CLASSES), "abcdefghij" * 5000, VOCABULARY, threads=n
    ),
    "align_text with gaps": lambda n: ctckit.align_text(
        rows(10**6, CLASSES), "abcde fghij " * 10**4, VOCABULARY, gaps=True, threads=n
    ),
    "find": lambda n: ctckit.find(
        rows(10**5, CLASSES), ["ab" * 2000, "cd" * 2000], VOCABULARY, threshold=1e-9, threads=n
    ),
    "cross_entropy": lambda n: ctckit.cross_entropy(
        rows(10**6, 10**5), zeros(10**6), grad=False, threads=n
    ),
    "sum_squared_loss": lambda n: ctckit.sum_squared_loss(
        rows(10**7, 10**4), zeros(10**7), grad=False, threads=n
    ),
    "argmax": lambda n: ctckit.argmax(rows(10**6, 10**5), threads=n),
    "topk": lambda n: ctckit.topk(rows(10**5, 10**6), 5, threads=n),
    "accuracy": lambda n: ctckit.accuracy(rows(10**9, 20), zeros(10**9), k=5, threads=n),
    "decode_batch": lambda n: ctckit.Decoder(VOCABULARY, hotwords=["ab"]).decode_batch(
        rows(2, 10**6, CLASSES), threads=n
    ),
}
SERIAL_CALLS = {
    "push": lambda: ctckit.BeamStream(30, beam_width=1000).push(rows(10**6, 30)),
    "push of many classes": lambda: ctckit.BeamStream(10**6).push(rows(10**5, 10**6)),
    "decode": lambda: ctckit.Decoder(VOCABULARY, hotwords=["ab"]).decode(rows(10**6, CLASSES)),
    "decoder's push": lambda: ctckit.Decoder(VOCABULARY).stream().push(rows(10**7, CLASSES)),
}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", CALLS)
def test_an_operator_stops(name, threads):
    assert longest_silence(lambda: CALLS[name](threads), 0.1) < threads * 1.0


@pytest.mark.parametrize("name", SERIAL_CALLS)
def test_a_search_on_one_thread_stops(name):
    assert longest_silence(SERIAL_CALLS[name], 0.1) < 1


def test_loading_a_model_stops(tmp_path):
    # Lines before the data are comments, and gzip files may be joined.
    path = tmp_path / "model.arpa.gz"
    path.write_bytes(gzip.compress(b"#\n" * 10**6) * 1000)
    assert longest_silence(lambda: ctckit.NgramModel(path), 0.1) < 1


def test_building_a_decoder_stops():
    # The long token is tried at each letter, which makes little text slow to spell.
    vocabulary = ctckit.Vocabulary(["<blank>", "|", "a", "b", "a" * 500 + "b"])
    words = ["a" * 1000] * 4000
    assert longest_silence(lambda: ctckit.Decoder(vocabulary, lexicon=words), 0.1) < 1


def test_one_long_frame_stops():
    # Every class ties, and only the scorer can tell the extensions apart.
    vocabulary = ctckit.Vocabulary(["<blank>", "|", *(f"a{number}" for number in range(20_000))])
    decoder = ctckit.Decoder(vocabulary, hotwords=["a1a2a3"], beam_width=2**16)
    scores = np.zeros((99, len(vocabulary)), "f4")
    assert longest_silence(lambda: decoder.decode(scores), 0.5) < 1


def test_sorting_a_long_row_stops():
    x = np.broadcast_to(np.random.default_rng(0).random(2**22), (99, 2**22))
    assert longest_silence(lambda: ctckit.topk(x, 2**22, threads=1), 0.5) < 1
