import json
import os
import socket
import subprocess
import sys
from importlib import import_module

import pytest

import texbench
from tests.helpers import build_stripes, cli
from texbench.cluster import _pack, _source_digest, _unpack_job

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")

PLUGIN = """
import contextlib, os, signal
import numpy as np
import texbench
from steps import windows

@texbench.method_class
class Words(texbench.DescriptorMethod):
    def describe(self, sample):
        return windows(sample.grey)

    def learn(self, training):
        return {"words": training.sample_descriptors(2), "learned_in": os.environ.get("WORKER", "client")}

    def encoder(self, state):
        if "WORKER" in os.environ:
            # The first worker to come here dies.
            with contextlib.suppress(FileExistsError):
                os.mkdir("../one-died")
                os.kill(os.getpid(), signal.SIGKILL)
        return lambda rows: np.bincount((rows @ state["words"].T).argmax(axis=1), minlength=2)

@texbench.hookimpl
def texbench_methods():
    return [texbench.MethodSpec("words", "", Words)]
"""
STEPS = """
import numpy as np

def windows(image):
    rows = np.lib.stride_tricks.sliding_window_view(image, (3, 3)).reshape(-1, 9)
    return rows - rows.mean(axis=1, keepdims=True)
"""


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, each a process on loopback with a home of its own."""
    file, processes = tmp_path / "scheduler.json", {}

    def start(name, program, *arguments):
        (tmp_path / name).mkdir()
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", "--scheduler-file", file]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", *arguments]
        environment = os.environ | {"WORKER": name, "TEXBENCH_HOME": str(tmp_path / name / "home")}
        processes[name] = subprocess.Popen(command, env=environment, cwd=tmp_path / name)

    try:
        start("scheduler", "scheduler", "--port", "0")
        for name in ("first", "second"):
            start(name, "worker", "--nthreads", "1", "--no-nanny")
        with distributed.Client(scheduler_file=str(file), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_predictions_even_when_a_worker_dies(cluster, tmp_path):
    client, processes = cluster
    data = build_stripes()
    local, remote = (texbench.evaluate("lbp", data, cache=False, scheduler=s) for s in (None, client))
    assert remote.predictions == local.predictions
    assert remote.hardware == {"device": "cluster", "jobs": 2} and local.hardware["device"] == "cpu"
    with pytest.raises(texbench.TexbenchError, match=r"\d-\d-\d: .*NaN"):
        texbench.evaluate(lambda image: [float("nan")], data, scheduler=client)

    (tmp_path / "words.py").write_text(PLUGIN)
    (tmp_path / "steps.py").write_text(STEPS)
    command = [
        "--plugin",
        tmp_path / "words.py",
        "run",
        "words",
        "lbp",
        "-d",
        "stripes",
        "--no-cache",
        "--json",
    ]
    here, there = (
        {record["method"]: record for record in map(json.loads, cli(*command, *extra).stdout.splitlines())}
        for extra in ([], ["--scheduler", client.scheduler.address])
    )
    for method in ("words", "lbp"):
        assert there[method]["predictions"] == here[method]["predictions"]
    assert {fold["learned"]["learned_in"] for fold in there["words"]["folds"]} <= {"first", "second"}
    assert {processes["first"].poll(), processes["second"].poll()} == {-9, None}
    assert not list(tmp_path.glob("*/home"))


def test_a_worker_refuses_a_module_that_was_edited_after_it_imported_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "shared_steps.py").write_text(STEPS)
    packed, modules = _pack(import_module("shared_steps").windows)
    assert modules == {"shared_steps"}
    assert _unpack_job({"shared_steps": _source_digest("shared_steps")}, packed).__name__ == "windows"
    (tmp_path / "shared_steps.py").write_text(STEPS.replace("mean", "max"))
    with pytest.raises(texbench.TexbenchError, match="other code for shared_steps"):
        _unpack_job({"shared_steps": _source_digest("shared_steps")}, packed)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("texbench.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(texbench.TexbenchError, match=f"No Dask scheduler answers at {address}"):
            texbench.evaluate("lbp", "demo", scheduler=address)
