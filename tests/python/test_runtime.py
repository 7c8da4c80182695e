"""Repeated calls, signals, memory and the environment."""

import os
import subprocess
import sys
import textwrap

import ctckit
import pytest
from inputs import random_batch, same_bits


def run(code, **variables):
    """Run Python code in a new process, and return what it prints."""
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    done = subprocess.run(
        [sys.executable, "-c", "import numpy as np, ctckit\n" + textwrap.dedent(code)],
        env=environment | variables,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    return (
        done.stdout if done.returncode == 0 else f"exit {done.returncode}: {done.stderr}"
    ).strip()


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_the_same_bits_every_time(threads):
    scores, targets = random_batch(0, 9, 300, 30, 70)
    frames = range(140, 301, 20)
    first = ctckit.ctc_loss(scores, targets, frames, threads=1)
    for _ in range(100):
        assert same_bits(ctckit.ctc_loss(scores, targets, frames, threads=threads), first)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_signal_ends_a_long_call(threads):
    # Left alone, this call would take an hour.
    code = f"""
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        scores = np.broadcast_to(np.zeros(3, "f4"), (4_000_000, 3))
        target = 1 + np.arange(1_500_000) % 2
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        try:
            ctckit.ctc_loss(scores, target, grad=False, threads={threads})
        except KeyboardInterrupt:
            print("interrupted", ctckit.ctc_loss(np.zeros((1, 1)), []).loss)
    """
    assert run(code) == "interrupted 0.0"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_a_failed_allocation_is_a_memory_error():
    code = """
        import resource
        plan = ctckit.plan_ctc_loss(1, 10**5, 10**4, 3, memory_limit=2**40, threads=1,
                                    constraints={"serial": {"time": 1}})
        resource.setrlimit(resource.RLIMIT_AS, (2**33, 2**33))
        try:
            ctckit.ctc_loss(np.zeros((5, 3), "f4"), [1], plan=plan)
        except MemoryError as error:
            print(error)
    """
    assert run(code).startswith("could not allocate a workspace of")


@pytest.mark.parametrize(
    ("variables", "threads"),
    [
        ({}, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()),
        ({"OMP_NUM_THREADS": "5,2"}, 5),
        ({"OMP_NUM_THREADS": "5", "CTCKIT_NUM_THREADS": "3"}, 3),
        ({"OMP_NUM_THREADS": "5", "CTCKIT_NUM_THREADS": ""}, 5),
    ],
)
def test_default_threads(variables, threads):
    assert run("print(ctckit.info()['threads'])", **variables) == str(threads)


def test_choosing_the_instruction_set():
    assert run("print(ctckit.info()['isa'])", CTCKIT_ISA="Portable") == "portable"
    assert 'ValueError: CTCKIT_ISA is "mmx"' in run("ctckit.info()", CTCKIT_ISA="mmx")


def test_info():
    assert ctckit.info().keys() == {"version", "isa", "threads", "cuda"}
    assert ctckit.info()["version"] == ctckit.__version__


def test_no_framework_is_imported():
    assert run("import sys; print({'torch', 'jax', 'ml_dtypes'} & sys.modules.keys())") == "set()"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory in Linux's unit")
def test_a_million_frames_in_a_stream_take_no_more_memory():
    code = """
        import resource
        chunk = 3 * np.random.default_rng(0).standard_normal((1000, 5), "f4")
        stream, peaks = ctckit.BeamStream(5, beam_width=8, timestamps=True), []
        for turn in range(1, 1001):
            stream.push(chunk)
            if turn % 10 == 0:
                last = stream.finish()[0].spans[-1, 1]
                peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        print(peaks[-1] - peaks[5] < 1024, last > 999_900)
    """
    assert run(code) == "True True"


def test_a_signal_handler_that_uses_a_busy_stream_gets_an_error():
    code = """
        import signal, threading
        stream = ctckit.BeamStream(30, beam_width=5000)
        frames = np.broadcast_to(np.linspace(-1, 1, 30), (10**6, 30))
        signal.signal(signal.SIGINT, lambda *_: stream.best())
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        try:
            stream.push(frames)
        except RuntimeError as error:
            print(error, len(stream.best()))
    """
    assert run(code).endswith("interrupted 1")
