import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import psutil
import pytest
from support import faulty, is_alive, logged, scores, wait_until

import irisbench
from irisbench.engine import launcher
from irisbench.engine.scheduler import workers_worth_starting

FATAL = {
    "os_exit": ("crashed", "exited with code 0"),
    "segfault": ("crashed", "SIGSEGV"),
    "out_of_memory": ("crashed", "memory"),
    "sleep": ("timeout", "time limit of 1.5 s"),
    "hang_in_c": ("timeout", "time limit of 1.5 s"),
}
SURVIVED = {
    "raise": ("error", "RuntimeError: out of cheese"),
    "sys_exit": ("crashed", "exited with code 3"),
    "undecodable": ("error", "bad \\udc80 name"),
    "short": ("error", "wrong length"),
    "nothing": ("error", "None"),
    "unknown_label": ("error", "unknown label"),
    "negative": ("error", "unknown label -1"),
    "fraction": ("error", "unknown label"),
    "text": ("error", "'setosa'"),
    "nan": ("error", "NaN"),
    "bad_probabilities": ("error", "sum to 1"),
}


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_fault_costs_only_its_own_cell(write_suite, run_suite, jobs):
    common = {"metrics": ["accuracy", "log_loss"], "timeout": 1.5}
    write_suite(classifiers=[faulty("none")], **common)
    alone, _ = run_suite(out="alone")
    faults = ["scribble", "strict", "sloppy", *FATAL, *SURVIVED, "none"]
    write_suite(classifiers=[faulty(fault) for fault in faults], **common)
    run, printed = run_suite("--jobs", jobs, expect=1)

    by_fault = dict(list(run.results.groupby("classifier")))
    for fault, (status, words) in (FATAL | SURVIVED).items():
        fits = by_fault[fault]
        failed = fits[fits.status != "skipped"]
        assert len(fits) == 3 and set(failed.status) == {status}, fault
        assert all(words in message for message in failed.message), fault
        assert len(failed) == 3 if fault in SURVIVED else len(failed) <= jobs
        assert fits.accuracy.isna().all() and (fits.message != "").all()
    for healthy in ("none", "scribble", "strict", "sloppy"):
        assert list(by_fault[healthy].accuracy) == list(alone.results.accuracy)
    assert run.summary["rank"].notna().sum() == 4
    assert "raise: error in 3 fits. RuntimeError: out of cheese" in printed
    assert 'File "faulty.py"' in run.detail(by_fault["raise"].index[0]).traceback


def test_global_random_state_is_repeatable_and_noise_is_kept_apart(write_suite, run_suite):
    write_suite(classifiers=[faulty("global_random"), faulty("noisy")], repeats=8)
    first, printed = run_suite()
    write_suite(classifiers=[faulty("global_random")], repeats=8)
    second, _ = run_suite(out="again")
    assert scores(first).loc[scores(second).index].equals(scores(second))
    assert second.results.accuracy.nunique() > 1
    assert "chatter" not in printed
    log = (first.folder / "printed.log").read_text()
    assert log.startswith("chatter") and log.count(". 1 thread\nraw chatter") >= 8
    assert printed.count("mind the gap") == 1 and "warning in 8 fits" in printed


def test_a_note_does_not_run_into_the_progress_bar(write_suite, tmp_path):
    write_suite(classifiers=faulty("announce"))
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "irisbench", "run", "suite.yaml", "--no-report"]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(command, cwd=tmp_path, stdout=theirs, env=environment, check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:  # noqa: PTH123
        while chunk := terminal.read(4096):
            shown += chunk
    assert b"of 3 fits" in shown and b"\x1b[2KWarming up." in shown  # on a line just cleared


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_a_stopped_run(write_suite, start_cli, tmp_path, stop):
    log = tmp_path / "log"
    write_suite(classifiers=[faulty("child_then_hang", log=str(log))])
    process = start_cli("run", "suite.yaml", "--jobs", 1)
    wait_until(lambda: len(logged(log)) == 3)
    assert all(map(is_alive, logged(log)))
    process.send_signal(stop)
    wait_until(lambda: not any(map(is_alive, logged(log))), seconds=10)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_same_scores(
    write_suite, run_suite, start_cli, cli, tmp_path, stop
):
    log = tmp_path / "log"
    write_suite(classifiers=[faulty("none")], repeats=60)
    unbroken, _ = run_suite()
    write_suite(classifiers=[faulty("none", log=str(log), pause=0.05)], repeats=60)
    process = start_cli("run", "suite.yaml", "--out", "out", "--jobs", 1)
    wait_until(lambda: len(logged(log)) > 12)
    process.send_signal(stop)
    printed = process.communicate(timeout=30)[0]
    if stop == signal.SIGINT:
        assert process.returncode == 130 and "run the same command again" in printed
    cli("compare", "out", "out")  # the earlier run is still whole

    resumed, _ = run_suite()
    assert 5 < resumed.record["reused"] < 60
    assert np.array_equal(resumed.results.accuracy, unbroken.results.accuracy)


def test_a_second_run_into_a_busy_folder_is_refused(write_suite, start_cli, cli, tmp_path):
    write_suite(classifiers=[faulty("sleep", log=str(tmp_path / "log"))])
    start_cli("run", "suite.yaml", "--jobs", 1)
    wait_until(lambda: logged(tmp_path / "log"))
    assert "another run is still writing" in cli("run", "suite.yaml", expect=2)


def test_ctrl_c_does_not_wait_for_a_fit(write_suite, start_cli, tmp_path):
    write_suite(classifiers=[faulty("sleep", log=str(tmp_path / "log"))])  # for ten minutes
    process = start_cli("run", "suite.yaml", "--jobs", 1)
    wait_until(lambda: logged(tmp_path / "log"))
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == 130


def test_a_second_worker_starts_while_the_first_is_held_up(write_suite, run_suite, tmp_path):
    write_suite(classifiers=[faulty("wait_for_another", log=str(tmp_path / "log"))], repeats=16)
    worker_count = run_suite("--jobs", 2)[0].record["workers"]
    *pids, state_check_pid = logged(tmp_path / "log")
    assert worker_count == len(set(pids)) == 2 and state_check_pid not in pids


def test_workers_start_only_where_they_pay():
    assert workers_worth_starting(waiting=29, fitted=1, seconds=0.2) == 1  # too early to judge
    assert workers_worth_starting(waiting=100, fitted=999, seconds=0.5) == 1
    assert workers_worth_starting(waiting=15, fitted=0, seconds=0.5) == 8
    assert workers_worth_starting(waiting=29, fitted=1, seconds=0.02, start=0.05) == 6


def test_losing_the_fork_server_costs_no_fit(write_suite, start_cli, tmp_path):
    log = tmp_path / "log"
    write_suite(classifiers=[faulty("none", log=str(log), pause=0.05)], repeats=40)
    process = start_cli("run", "suite.yaml", "--out", "out", "--no-report")
    wait_until(lambda: len(logged(log)) > 5)
    psutil.Process(logged(log)[-1]).parent().kill()
    assert process.wait(timeout=120) == 0
    assert list(irisbench.load(tmp_path / "out").results.status) == ["ok"] * 40
    assert not any(map(is_alive, logged(log)))


def test_what_a_crashed_fit_started_ends_with_it(write_suite, start_cli, tmp_path):
    log = tmp_path / "log"
    write_suite(classifiers=[faulty("child_then_hang", log=str(log)), faulty("sleep")])
    process = start_cli("run", "suite.yaml", "--jobs", 1)
    wait_until(lambda: len(logged(log)) == 3)
    os.kill(logged(log)[0], signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, logged(log))), seconds=10)
    assert process.poll() is None


def test_workers_are_programs_where_there_is_no_fork(write_suite, tmp_path, monkeypatch):
    write_suite(classifiers=["knn", faulty("segfault")])
    forked = irisbench.run(tmp_path / "suite.yaml", tmp_path / "forked", report=False)
    monkeypatch.setattr(launcher, "HAS_FORK_SERVER", False)
    started = irisbench.run(tmp_path / "suite.yaml", tmp_path / "started", report=False)
    assert scores(started).equals(scores(forked)) and scores(started).count() == 3
    assert started.results.message.str.contains("SIGSEGV").any()


def test_a_caller_with_blocked_signals_and_many_open_files_can_run(tmp_path):
    script = """
import os, resource, signal, irisbench
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 2048), most))
held = [os.dup(1) for _ in range(min(most - 200, 1100))]
suite = {"datasets": "iris", "classifiers": ["knn", "crashes.Crash"], "repeats": 3}
print(*sorted(set(irisbench.run(suite, report=False).results.status)))
"""
    crash = "import os\nclass Crash:\n    fit = predict = lambda *_: os._exit(1)\n"
    (tmp_path / "crashes.py").write_text(crash)
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, timeout=120)
    assert printed.split()[:2] == [b"crashed", b"ok"]
