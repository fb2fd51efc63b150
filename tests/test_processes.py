"""Forks, threads, lazy imports in workers, and the limits of control groups."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import faulty

import irisbench
from irisbench import cgroups
from irisbench.engine import launcher

INPUTS = Path(__file__).parent / "inputs/libraries"
PLUGIN = """
import os, sys, threading, time
import numpy as np

class Base:
    def fit(self, X, y):
        self.means = np.array([X[y == code].mean(axis=0) for code in np.unique(y)])
        return self

    def predict(self, X):
        return ((X[:, None] - self.means) ** 2).sum(axis=2).argmin(axis=1)

class Forks(Base):
    def __init__(self, ending):
        self.ending = ending

    def fit(self, X, y):
        if pid := os.fork():
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            assert code == {"exit": 3, "raise": 1, "return": 0}[self.ending]
        elif self.ending != "return":
            raise SystemExit(3) if self.ending == "exit" else ValueError("in the child")
        return super().fit(X, y)

class Threaded(Base):
    first_fit = []

    @staticmethod
    def warm_up():
        threading.Thread(target=time.sleep, args=[600], daemon=True).start()

    def fit(self, X, y):
        self.first_fit.append((X, y))
        return super().fit(*map(np.concatenate, zip(*self.first_fit)))
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "forking.py").write_text(PLUGIN)
    monkeypatch.chdir(tmp_path)

    def run_classifiers(*classifiers, **keys):
        suite = {"datasets": "iris", "classifiers": classifiers, "repeats": 3} | keys
        return irisbench.run(suite, tmp_path / "out", jobs=1, report=False)

    return run_classifiers


def get_scores(run):
    return run.results.groupby("classifier").accuracy.apply(list)


def test_a_run_with_pandas_in_the_fork_server_prints_nothing(run, tmp_path):
    run(
        {"use": "boosting", "params": {"max_iter": 2}},
        "lda",
        faulty("unseeded"),
        plugins=Path(__file__).with_name("faulty.py"),
    )
    assert not (tmp_path / "out/printed.log").exists()


def test_an_isolated_fit_runs_after_openmp_has_started_threads(tmp_path):
    done = irisbench.run(INPUTS / "fork_openmp.yaml", tmp_path, report=False)
    assert set(done.results.status) == {"ok"} and not (tmp_path / "printed.log").exists()
    assert "random_state" in done.fits[0].text("warnings", 1, 0)


@pytest.mark.parametrize("has_fork_server", [True, False])
def test_a_stateful_classifier_gets_its_true_scores_without_a_fork(
    run, monkeypatch, has_fork_server
):
    monkeypatch.setattr(launcher, "HAS_FORK_SERVER", has_fork_server)
    done = run("forking.Threaded", "forking.Base")
    assert get_scores(done)["Threaded"] == get_scores(done)["Base"]
    assert "keeps state" in done.fits[0].text("warnings", 0, 2)


def test_a_fork_server_with_a_thread_spawns_its_workers(run, tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        "import os, threading, time\n"
        "threading.Thread(target=time.sleep, args=[600], daemon=True).start()\n"
        "os.register_at_fork(before=lambda: print('forked'))"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    done = run("forking.Base", faulty("segfault"), plugins=Path(__file__).with_name("faulty.py"))
    assert set(done.results.status) == {"ok", "crashed", "skipped"}
    assert "forked" not in done.fits[0].text("traceback", 1, 0)
    assert not (tmp_path / "out/printed.log").exists()


def test_a_plugins_forked_child_exits_with_its_own_code(run):
    done = run({"use": "forking.Forks", "grid": {"ending": ["exit", "raise", "return"]}})
    assert list(done.results.status) == ["ok"] * 9


def test_lazy_imports_reach_a_worker_from_a_script(tmp_path):
    (tmp_path / "script.py").write_text("""
import pickle, irisbench
lazy import numpy as np
lazy import xml.dom.minidom
lazy import xml.etree.ElementTree
lazy import not_installed
lazy from statistics import mode
lazy from json import tool

class Commonest:
    def fit(self, X: OnlyForTypeCheckers, y: np.ndarray):
        xml.dom.minidom.parseString("<a/>"), xml.etree.ElementTree.fromstring("<a/>"), tool.main
        self.label = mode(y) if len(y) else not_installed.run()

    def predict(self, X):
        return np.array([(lambda: self.label)() for _ in X])

run = irisbench.run({"datasets": "iris", "classifiers": Commonest, "repeats": 2}, report=False)
print(*run.results.status, *run.results.message, bool(pickle.dumps(run.refit(0))))
""")
    output = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert output.split() == ["ok", "ok", "True"]


def test_a_lazily_imported_helper_is_in_the_cache_key_and_outside_the_timeout(run, tmp_path):
    (tmp_path / "deferred.py").write_text(
        "from forking import Base\nlazy from helper import VALUE\n"
        "class Deferred(Base):\n    def fit(self, X, y): return VALUE and super().fit(X, y)"
    )
    for index in range(6):
        (tmp_path / f"slow{index}.py").write_text("import time; time.sleep(0.3)")
    (tmp_path / "helper.py").write_text(
        "import slow0, slow1, slow2, slow3, slow4, slow5; VALUE = 1"
    )
    assert set(run("deferred.Deferred", timeout=1.5).results.status) == {"ok"}
    (tmp_path / "helper.py").write_text("VALUE = 2")
    assert run("deferred.Deferred").record["reused"] == 0


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/job/step/task",
            {
                "cpu.max": "max 100000",
                "job/cpu.max": "250000 100000",
                "job/step/task/cpu.max": "800000 100000",
                "job/memory.max": "9000",
                "job/step/memory.high": "5000",
                "job/step/task/memory.high": "max",
            },
        ),
        (
            "4:memory:/job/step\n2:cpu,cpuacct:/other/step\n1:name=systemd:/\n0::/",
            {
                "cpu/cpu.cfs_quota_us": "-1",
                "cpu/cpu.cfs_period_us": "100000",
                "cpu/other/cpu.cfs_quota_us": "150000",
                "cpu/other/cpu.cfs_period_us": "50000",
                "memory/job/memory.limit_in_bytes": "5000",
            },
        ),
    ],
)
def test_the_tightest_enclosing_cgroup_sets_the_limits(membership, files, tmp_path, monkeypatch):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(cgroups, "MEMBERSHIP_FILE", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "MOUNT_POINT", tmp_path)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    assert (cgroups.get_cpu_count(), min(cgroups.read_memory_limits())) == (3, 5000)
