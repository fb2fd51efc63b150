import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, settings

import irisbench

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

if sys.platform == "win32":  # these need POSIX signals, resource limits or `fork`
    collect_ignore = ["test_cache.py", "test_isolation.py", "test_limits.py", "test_processes.py"]


@pytest.fixture
def cli(tmp_path):
    """Run the real command line in the test's own folder."""

    def run(*args, expect=0, **options):
        done = subprocess.run(
            [sys.executable, "-P", "-m", "irisbench", *map(str, args)],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=240,
            **options,
        )
        assert done.returncode == expect, done.stdout
        assert expect != 2 or "Traceback" not in done.stdout
        return done.stdout

    return run


@pytest.fixture
def real_data():
    """The folder of public data files, which are not part of the repository."""
    folder = os.environ.get("IRISBENCH_TEST_DATA")
    if not folder:
        pytest.skip("IRISBENCH_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def write_suite(tmp_path):
    """Write suite.yaml, on Iris unless told otherwise, beside the plugin faulty.py."""

    def write(**keys):
        shutil.copy(Path(__file__).with_name("faulty.py"), tmp_path)
        suite = {"datasets": "iris", "repeats": 3, "plugins": ["faulty.py"]} | keys
        (tmp_path / "suite.yaml").write_text(yaml.safe_dump(suite, sort_keys=False))

    return write


@pytest.fixture
def run_suite(cli, tmp_path):
    """Run suite.yaml with no report. Gives the run, and what the command printed."""

    def run(*flags, out="out", **options):
        printed = cli("run", "suite.yaml", "--no-report", "--out", out, *flags, **options)
        return irisbench.load(tmp_path / out), printed

    return run


@pytest.fixture
def start_cli(tmp_path):
    """Start the command line without waiting for it."""
    started = []

    def start(*args):
        command = [sys.executable, "-P", "-m", "irisbench", *map(str, args)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        started.append(subprocess.Popen(command, cwd=tmp_path, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
