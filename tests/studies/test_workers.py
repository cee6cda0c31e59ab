"""A seed gives the same figures wherever its replicates run, and none is lost or counted twice."""

import json
import multiprocessing
import os
import socket
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from support import SPECS

import ogive
from ogive.studies import cluster, workers
from ogive.studies.ledger import Ledger


@pytest.fixture
def expected(small_study, monkeypatch):
    """The study's record, from this process alone. After it, there are two workers whatever the machine."""
    monkeypatch.setenv("OGIVE_THREADS", "1")
    record = ogive.run(small_study("alone")).to_dict()
    monkeypatch.setenv("OGIVE_THREADS", "2")
    return record


def on_batch(monkeypatch, number, action):
    """Do something once that many batches are in."""
    add, seen = Ledger.add, []

    def watched(ledger, batch):
        add(ledger, batch)
        seen.append(batch)
        if len(seen) == number:
            action()

    monkeypatch.setattr(Ledger, "add", watched)
    return seen


def kept_numbers(study):
    (path,) = (study.parent / "study.replicates").iterdir()
    return Counter(number for line in path.read_text().split("\n")[1:] for number in json.loads(line)[0])


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_forked_workers_and_the_loss_of_one(small_study, expected, monkeypatch):
    monkeypatch.setattr(workers, "_may_fork", lambda: True)
    assert ogive.run(small_study("forked")).to_dict() == expected
    on_batch(monkeypatch, 2, lambda: multiprocessing.active_children()[0].kill())
    assert ogive.run(path := small_study("killed")).to_dict() == expected
    assert kept_numbers(path) == Counter(range(400))
    assert not multiprocessing.active_children()


def test_concurrent_threads(small_study, expected):
    with ThreadPoolExecutor(2) as pool:
        assert [study.to_dict() for study in pool.map(ogive.run, [small_study("same")] * 2)] == [expected] * 2


def test_new_processes_from_a_script_without_a_main_guard(small_study, expected, write):
    script = """
        import ogive
        from ogive.studies import workers
        print("once")
        workers._may_fork, workers._SECONDS_WORTH_A_NEW_PROCESS = lambda: False, 0
        batch, here = workers.run_batch, []
        workers.run_batch = lambda experiment, numbers: here.extend(numbers) or batch(experiment, numbers)
        ogive.run("study.yaml").save("found.json")
        print(here)
    """
    folder = small_study("script").parent
    assert subprocess.check_output([sys.executable, write(script, "script/a.py")], cwd=folder).split() == [
        b"once",
        b"[0]",
    ]
    assert json.loads((folder / "found.json").read_text()) == expected


def test_an_interrupted_study_resumes_past_a_torn_line(small_study, expected, monkeypatch):
    path = small_study("stopped")
    seen = on_batch(monkeypatch, 4, interrupt)
    with pytest.raises(KeyboardInterrupt):
        ogive.run(path)
    (kept,) = (path.parent / "study.replicates").iterdir()
    kept.write_bytes(kept.read_bytes()[:-50])
    whole = sum(len(batch.numbers) for batch in seen[:3])
    resumed = ogive.run(path)
    assert resumed.resumed == whole
    assert sum(len(batch.numbers) for batch in seen[4:]) == 400 - whole
    assert resumed.to_dict() == expected
    assert ogive.run(small_study("stopped", 410)).resumed == 400
    path.write_text(path.read_text().replace("0.7", "0.6"))
    assert ogive.run(path).resumed == 0


def test_an_interrupted_bootstrap_resumes(write, tmp_path, monkeypatch):
    path = write("factor f: item1 - item5\nbootstrap 150", "a.ogive")
    whole = ogive.run(path, SPECS / "lsat6.csv").to_dict()
    seen = on_batch(monkeypatch, 2, interrupt)
    with pytest.raises(KeyboardInterrupt):
        ogive.run(path, SPECS / "lsat6.csv")
    assert ogive.run(path, SPECS / "lsat6.csv").to_dict() == whole
    assert sorted(number for batch in seen for number in batch.numbers) == list(range(150))


def test_a_folder_that_cannot_be_written_loses_no_result(small_study, expected):
    ((path := small_study("blocked")).parent / "study.replicates").touch()
    study = ogive.run(path)
    assert [warning.code for warning in study.warnings] == ["not-kept"]
    assert study.to_dict()["cells"] == expected["cells"]


@pytest.fixture
def dask_cluster(tmp_path):
    """A scheduler's address on loopback, and its two worker processes."""
    distributed = pytest.importorskip("distributed")
    found, local = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(role, *options):
            command = [
                sys.executable,
                "-m",
                f"distributed.cli.dask_{role}",
                "--scheduler-file",
                found,
                "--no-dashboard",
            ]
            environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
            process = subprocess.Popen([*command, *local, *options], stderr=subprocess.DEVNULL, env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        processes = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(scheduler_file=str(found), set_as_default=False, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, processes


def test_dask_with_a_worker_killed_in_mid_run(dask_cluster, small_study, expected, monkeypatch):
    client, processes = dask_cluster
    spec, data = "factor f: item1 - item5\nbootstrap 200", SPECS / "lsat6.csv"
    assert ogive.fit(spec, data, scheduler=client).to_dict() == ogive.fit(spec, data).to_dict()
    monkeypatch.setattr(workers, "_BATCH_SECONDS", 0.01)
    monkeypatch.setattr(cluster, "_MOST_IN_FLIGHT", 12)
    seen = on_batch(monkeypatch, 10, processes[0].kill)
    assert ogive.run(path := small_study("dask"), scheduler=client.scheduler.address).to_dict() == expected
    assert len(seen) > 30
    assert processes[0].wait(10) < 0
    assert kept_numbers(path) == Counter(range(400))


def test_a_scheduler_that_is_not_there(small_study, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(ogive.OgiveError, match="Cannot reach a Dask scheduler"):
            ogive.run(small_study("none"), scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
