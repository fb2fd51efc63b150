import os
import socket
import subprocess
import sys
import time

import psutil
import pytest
from support import faulty, is_alive, logged, scores, wait_until

import irisbench

pytest.importorskip("distributed")

HELPED = """
from faulty import Faulty
from irisbench import hookimpl

@hookimpl
def irisbench_classifiers():
    return {"faulty": Faulty}
"""


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def cluster(tmp_path_factory):
    """A real scheduler on loopback. Gives its address, and a function that starts a worker."""
    address, processes = free_address(), []

    def start(*args, **environment):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [sys.executable, "-m", "dask", *args, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        folder = tmp_path_factory.mktemp("node")
        processes.append(
            subprocess.Popen(command, cwd=folder, env=os.environ | environment, **quiet)
        )
        return processes[-1]

    def add_workers(count, *options, **environment):
        from distributed import Client

        for _ in range(count):
            start("worker", address, "--nthreads", "1", "--no-nanny", *options, **environment)
        with Client(address, timeout=60) as client:
            wait_until(lambda: len(client.nthreads()) >= count)

    start("scheduler", "--port", address.rpartition(":")[2])
    yield address, add_workers, processes[0]
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_scores(
    cluster, write_suite, run_suite, start_cli, tmp_path, tmp_path_factory
):
    address, add_workers, _ = cluster
    add_workers(2)
    log = tmp_path_factory.mktemp("log") / "log"
    (tmp_path / "helped.py").write_text(HELPED)
    common = {"plugins": "helped.py", "repeats": 80, "timeout": 2}
    write_suite(classifiers=[faulty("none"), "knn"], **common)
    local, _ = run_suite(out="local")

    slow = faulty("none", log=str(log), pause=0.1)
    write_suite(classifiers=[slow, "knn", faulty("segfault"), faulty("hang_in_c")], **common)
    process = start_cli("run", "suite.yaml", "--cluster", address, "--out", "out", "--no-report")
    wait_until(lambda: logged(log))
    for name in ("helped.py", "faulty.py"):  # workers that start from now on cannot read them
        (tmp_path / name).unlink()
    wait_until(lambda: len(logged(log)) > 30)
    psutil.Process(logged(log)[-1]).parent().parent().kill()  # past the fork server
    printed = process.communicate(timeout=120)[0]
    assert process.returncode == 1 and "Traceback" not in printed, printed
    assert "Error:" not in printed, printed

    results = irisbench.load(tmp_path / "out").results
    healthy = results[results.classifier.isin(["none", "knn"])]
    assert list(healthy.accuracy) == list(local.results.accuracy)
    assert len(scores(local)) == 160
    assert set(results[results.classifier == "segfault"].status) == {"crashed", "skipped"}
    assert set(results[results.classifier == "hang_in_c"].status) == {"timeout", "skipped"}
    wait_until(lambda: not any(map(is_alive, logged(log))), seconds=10)


def test_late_workers_are_used_and_a_lost_scheduler_is_reported_plainly(
    cluster, write_suite, start_cli, tmp_path
):
    address, add_workers, scheduler = cluster
    add_workers(0)
    log = tmp_path / "log"
    write_suite(classifiers=faulty("none", log=str(log), pause=0.3), repeats=1000)
    process = start_cli("run", "suite.yaml", "--cluster", address, "--no-report")
    assert any("Waiting for one" in line for line in process.stdout)
    add_workers(2)
    wait_until(lambda: len(set(logged(log))) == 2)
    scheduler.kill()
    printed = process.communicate(timeout=120)[0]
    assert process.returncode == 1 and "to resume" in " ".join(printed.split()), printed
    assert "Traceback" not in printed, printed


def test_workers_with_other_versions_are_refused(cluster, write_suite, cli, tmp_path):
    address, add_workers, _ = cluster
    older = tmp_path / "site/scikit_learn-1.0.dist-info"
    older.mkdir(parents=True)
    (older / "METADATA").write_text("Metadata-Version: 2.1\nName: scikit-learn\nVersion: 1.0\n")
    add_workers(1, PYTHONPATH=str(older.parent))
    write_suite()
    assert "scikit-learn 1.0 (here" in cli("run", "suite.yaml", "--cluster", address, expect=2)


def test_an_unreachable_scheduler_is_reported_quickly(write_suite, cli):
    write_suite()
    began = time.monotonic()
    assert "cannot reach" in cli("run", "suite.yaml", "--cluster", free_address(), expect=2)
    assert time.monotonic() - began < 25


def test_a_dask_workers_memory_limit_bounds_its_concurrent_fits(cluster, write_suite, tmp_path):
    address, add_workers, _ = cluster
    add_workers(1, "--nthreads", "3", "--memory-limit", "1GB")
    write_suite(classifiers=faulty("none", log=str(tmp_path / "log"), pause=0.1), repeats=12)
    irisbench.run(
        tmp_path / "suite.yaml", tmp_path / "out", report=False, cluster=address, cache=False
    )
    assert len(set(logged(tmp_path / "log")[:12])) == 1
