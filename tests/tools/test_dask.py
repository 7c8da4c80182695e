"""A corpus on Dask's workers, all of them on 127.0.0.1."""

import gc
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from ctckit.__main__ import main
from ctckit._cli.cluster import _connected
from distributed import Client, LocalCluster
from distributed.batched import BatchedSend
from spoken import EXAMPLES, LETTERS, peaks

MODEL = "\\data\\\nngram 1=4\n\n\\1-grams:\n-7 <unk>\n-9 <s>\n-0.3 </s>\n-0.3 cat\n\n\\end\\\n"
DECODE = ["decode", "--manifest", "m.jsonl", "--vocab", "vocab.json", "--lm", "model.arpa"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """The scores say KAT by a little, so only the model gets CAT."""
    monkeypatch.chdir(tmp_path)
    Path("vocab.json").write_text(json.dumps(LETTERS))
    Path("model.arpa").write_text(MODEL)
    for i in range(12):
        scores = peaks("_" * i + "KAT___")
        scores[i, LETTERS.index("C")] = 11.5
        np.save(f"{i:02}.npy", scores)
    Path("05 broken.npy").touch()


def write_manifest(lines):
    names = sorted(map(str, Path().glob("*.npy")))
    items = ({"scores_filepath": names[n % len(names)], "n": n} for n in range(lines))
    Path("m.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))


def wait_for_lines(count, is_running):
    while is_running() and not (
        os.path.exists("out") and Path("out").read_bytes().count(b"\n") >= count
    ):
        time.sleep(0.01)


def test_local_workers_give_the_same_file_though_one_is_lost():
    write_manifest(500)
    assert main([*DECODE, "-o", "alone"]) == 1
    command = [sys.executable, "-m", "ctckit", *DECODE, "-o", "out", "--workers", "2"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        wait_for_lines(1, lambda: run.poll() is None)
        run.suspend()
        try:
            workers = [it for it in run.children() if it.net_connections()]
            sockets = [socket for it in (run, *workers) for socket in it.net_connections()]
            workers[0].kill()
            written = os.path.getsize("out")
        finally:
            run.resume()
        said = run.stderr.read()
    assert (len(workers), {socket.laddr.ip for socket in sockets}) == (2, {"127.0.0.1"})
    assert (run.returncode, said.count("\n")) == (1, 1), said
    assert Path("out").read_bytes() == Path("alone").read_bytes()
    assert written < os.path.getsize("out")


def test_ctrl_c_ends_the_workers_quietly():
    write_manifest(20_000)
    with psutil.Popen(
        [sys.executable, "-m", "ctckit", *DECODE, "-o", "out", "--workers", "1"],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        wait_for_lines(1, lambda: run.poll() is None)
        workers = [it for it in run.children() if it.net_connections()]
        os.killpg(run.pid, signal.SIGINT)
        said = run.stderr.read()
    assert (run.returncode, said, [it.is_running() for it in workers]) == (130, b"", [False])


def test_dask_keeps_none_of_the_messages_that_held_lines():
    with _connected(1, None) as client:
        assert client.submit(len, "a line").result() == 6
        streams = [it for it in gc.get_objects() if type(it) is BatchedSend and not it.closed()]
        assert sum(it.batch_count for it in streams) > 0
        assert not any(it.recent_message_log for it in streams)


def watch_jobs():
    """In a worker: count the jobs that it makes, and die of the item numbered 7."""
    from ctckit._cli import cluster, jobs

    make, work = jobs.Decoding.__init__, cluster.outcome_of

    def counted(self, **options):
        with open(options["lm"].with_name("loads"), "a") as file:
            print(os.getpid(), file=file)
        make(self, **options)

    jobs.Decoding.__init__ = counted
    cluster.outcome_of = lambda job, it: os._exit(1) if it.fields["n"] == 7 else work(job, it)


def test_a_running_cluster_loads_once_and_outlives_an_item_that_kills(tmp_path):
    import cloudpickle
    from distributed import WorkerPlugin

    class Watch(WorkerPlugin):
        def setup(self, worker):
            os.chdir("/")
            watch_jobs()

    write_manifest(60)
    assert main([*DECODE, "-o", "alone"]) == 1
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    scheduler = {"dashboard_address": "127.0.0.1:0", "allowed_failures": 0}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, scheduler_kwargs=scheduler, **local) as own,
        Client(own) as client,
    ):
        client.register_plugin(Watch())
        assert main([*DECODE, "-o", "out", "--scheduler", own.scheduler_address]) == 1
        kept = client.run(lambda: len(sys.modules["ctckit._cli.cluster"]._jobs))
    found, expected = (Path(name).read_text().splitlines() for name in ("out", "alone"))
    assert "died" in json.loads(found[7])["error"]
    assert found[:7] + found[8:] == expected[:7] + expected[8:]
    loads = Path("loads").read_text().split()
    assert (len(loads), list(kept.values())) == (len(set(loads)), [0])


def test_the_example_decodes_a_folder():
    options = "--vocab vocab.json --lm model.arpa --blank 0 --frame-seconds 0.5 --workers 1"
    command = [sys.executable, EXAMPLES / "dask_decode.py", ".", *options.split()]
    done = subprocess.run(command, capture_output=True, text=True)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["name"], line["text"], line["words"][0]["start"]) for line in lines] == [
        (f"{i:02}", "CAT", 0.5 * i) for i in range(12)
    ]
    assert (done.returncode, "05 broken.npy: " in done.stderr) == (1, True)
