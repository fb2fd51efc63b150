"""A refit uses the source of an installed plugin as the run recorded it, and loads no other."""

import pickle
import shutil
import sys
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from fitting import blobs

import irisbench
from irisbench.installed_code import InstalledCode
from irisbench.local_code import LocalCode

PLUGIN = """
from irisbench import hookimpl
from irisbench_sign.rule import SIGN

class Sign:
    def fit(self, X, y):
        return self

    def predict(self, X):
        return (SIGN * X[:, 1] > 0).astype(int)

@hookimpl
def irisbench_classifiers():
    return {"sign": Sign}
"""
SIDE_EFFECT = "from pathlib import Path\nPath(__file__).with_suffix('.loaded').touch()\n"


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A package as `pip install -e` leaves it: its metadata does not list its source."""
    package, metadata = tmp_path / "src/irisbench_sign", tmp_path / "site/sign-1.2.dist-info"
    package.mkdir(parents=True)
    metadata.mkdir(parents=True)
    (package / "__init__.py").write_text(PLUGIN)
    (package / "rule.py").write_text("SIGN = 1")
    (metadata / "METADATA").write_text("Name: irisbench-sign\nVersion: 1.2\n")
    (metadata / "entry_points.txt").write_text("[irisbench]\nsign = irisbench_sign\n")
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.syspath_prepend(metadata.parent)
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    monkeypatch.chdir(tmp_path)
    blobs([30, 30], gap=5).to_csv("table.csv", index=False)
    yield package
    for name in ("irisbench_sign", "irisbench_sign.rule"):
        sys.modules.pop(name, None)


def run_sign(out, **keys):
    suite = {"datasets": {"path": "table.csv", "target": "y"}, "classifiers": "sign", "repeats": 2}
    return irisbench.run(suite | keys, out, report=False)


def get_accuracy(model):
    table = pd.read_csv("table.csv")
    return np.mean(model.predict(table) == table.y)


def test_predict_uses_the_recorded_source_and_loads_no_other_plugin(package, cli, tmp_path):
    (tmp_path / "unused.py").write_text(SIDE_EFFECT)
    run = run_sign("out", plugins="unused.py")
    assert run.record["versions"]["irisbench-sign"] == "1.2"
    (tmp_path / "unused.loaded").unlink()
    (package / "rule.py").write_text("SIGN = -1")
    assert "Plugins loaded: irisbench-sign.\n" in cli("predict", "out", "table.csv")
    predictions = pd.read_csv("table-predicted.csv")
    assert np.mean(predictions.predicted == predictions.y) > 0.9
    assert not (tmp_path / "unused.loaded").exists()


def test_each_run_refits_with_its_own_version_within_one_process(package):
    first = run_sign("first")
    saved = pickle.dumps(first.refit(0))
    (package / "rule.py").write_text("SIGN = -1")
    second = run_sign("second")
    assert get_accuracy(second.refit(0)) < 0.1 < 0.9 < get_accuracy(first.refit(0))
    assert import_module("irisbench_sign").SIGN == 1  # the caller's own import is left as it was
    shutil.rmtree(package)
    assert get_accuracy(irisbench.load("second").refit(0)) < 0.1
    assert get_accuracy(pickle.loads(saved)) > 0.9


def test_a_changed_package_with_compiled_modules_is_refused(package):
    files = {
        "irisbench_sign": (str(package / "__init__.py"), PLUGIN.encode()),
        "irisbench_sign.kernel": (str(package / "kernel.so"), b"an earlier build"),
    }
    code = InstalledCode.from_files(files, {}).restore_modules(LocalCode())
    with code.importable(), pytest.raises(irisbench.InputError, match="'irisbench_sign' differs"):
        import_module("irisbench_sign")
