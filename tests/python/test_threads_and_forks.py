"""Every call from many threads at once and across fork, with objects that they all share."""

import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import ctckit
import numpy as np
import pytest
from inputs import random_batch

CALLERS = 16
ARPA = """\\data\\
ngram 1=5
ngram 2=2
\\1-grams:
-1 <s> 0
-1 </s> 0
-1 a -0.5
-2 ab -0.5
-2 cab 0
\\2-grams:
-0.1 a ab
-0.2 <s> a
\\end\\
"""


def plain(value):
    """Return a result as built-in values, which are equal only if all bits are."""
    if isinstance(value, np.ndarray | np.generic):
        return value.shape, value.tobytes()
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if hasattr(value, "__dataclass_fields__"):
        return [plain(getattr(value, name)) for name in value.__dataclass_fields__]
    return value


def streamed(stream, frames):
    for piece in np.array_split(frames, 3):
        stream.push(piece)
    return stream.best(), stream.finish()


@pytest.fixture(scope="module")
def call_everything(tmp_path_factory):
    """A function that makes each call once, and lists those whose results have changed."""
    path = tmp_path_factory.mktemp("model") / "model.arpa"
    path.write_text(ARPA)
    vocabulary, model = ctckit.Vocabulary(["<blank>", "|", "a", "b", "c"]), ctckit.NgramModel(path)
    options = {"lexicon": ["a", "ab", "b", "cab"], "hotwords": ["a b"], "beam_width": 8}
    decoder = ctckit.Decoder(vocabulary, lm=model, **options)
    plan = ctckit.plan_ctc_loss(4, 400, 90, 250, threads=3)
    scores, targets = random_batch(0, 4, 400, 250, 90)
    rows, labels, letters = scores.reshape(1600, 250), np.arange(1600) % 250, scores[:, :200, :5]
    calls = [
        lambda: ctckit.ctc_loss(scores, targets, threads=3),
        lambda: ctckit.ctc_loss(scores, targets, plan=plan),
        lambda: str(ctckit.plan_ctc_loss(4, 400, 90, 250, threads=3)),
        lambda: ctckit.greedy(scores, threads=3),
        lambda: ctckit.beam_search(scores, timestamps=True, threads=3),
        lambda: streamed(ctckit.BeamStream(250), scores[0]),
        lambda: ctckit.align(scores, targets, threads=3),
        lambda: ctckit.align_text(letters[0], "A cab, 7 ab", vocabulary, threads=3),
        lambda: ctckit.cross_entropy(rows, labels, threads=3),
        lambda: ctckit.sum_squared_loss(rows, labels, threads=3),
        lambda: ctckit.accuracy(rows, labels, k=3, threads=3),
        lambda: ctckit.max_and_argmax(rows, threads=3),
        lambda: ctckit.min_and_argmin(rows, threads=3),
        lambda: ctckit.topk(rows, 3, threads=3),
        lambda: vocabulary.decode(vocabulary.encode("a cab")),
        lambda: (model.score("a ab cab"), ctckit.NgramModel(path).score("a x")),
        lambda: decoder.decode_beams(letters[0]),
        lambda: decoder.decode_batch(letters, threads=3),
        lambda: streamed(decoder.stream(), letters[1]),
        lambda: ctckit.Decoder(vocabulary, lm=model).decode(letters[2]),
        lambda: pickle.loads(pickle.dumps(decoder)).decode(letters[3]),
    ]
    expected = [plain(call()) for call in calls]

    def call_from(first):
        order = np.roll(range(len(calls)), first)
        return [i for i in order if plain(calls[i]()) != expected[i]]

    return call_from


def test_many_callers_at_once(call_everything):
    with ThreadPoolExecutor(CALLERS) as callers:
        assert not any(callers.map(call_everything, range(2 * CALLERS)))


def status_of_child(call):
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(200)
            os._exit(len(call()))
        finally:
            os._exit(99)
    return os.waitpid(child, 0)[1]


@pytest.mark.posix("fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_forking_while_other_threads_call(call_everything):
    stop = threading.Event()

    def keep_calling(first):
        while not stop.is_set():
            assert not call_everything(first)

    with ThreadPoolExecutor(2) as callers:
        busy = [callers.submit(keep_calling, first) for first in (0, 9)]
        try:
            assert {status_of_child(lambda: call_everything(0)) for _ in range(8)} == {0}
        finally:
            stop.set()
    for caller in busy:
        caller.result()


def test_threads_that_share_a_stream_lose_no_frames():
    stream, frames = ctckit.BeamStream(5), random_batch(0, 1, 300, 5, 1)[0][0]
    with ThreadPoolExecutor(CALLERS) as callers:
        list(callers.map(stream.push, [frames] * 64))
    assert plain(stream.finish()) == plain(ctckit.beam_search(np.tile(frames, (64, 1))))
