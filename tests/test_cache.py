import importlib
import json
import os
import resource
import shutil
import sys
from pathlib import Path

import pandas as pd
from support import faulty, scores

import irisbench
from irisbench.progress import Listener

INPUTS = Path(__file__).parent / "inputs"
CONSTANT = """
import numpy as np
from irisbench import hookimpl

class Constant:
    def fit(self, X, y):
        return self

    def predict(self, X):
        from helpers.values import ANSWER
        return np.full(len(X), ANSWER + {offset})

@hookimpl
def irisbench_classifiers():
    return {{"constant": Constant}}
"""


def rewrite(path, text):
    """An edit that keeps the file's time, which fools Python's own bytecode cache."""
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_only_what_is_new_is_fitted(write_suite, run_suite, tmp_path):
    counted = faulty("none")
    write_suite(classifiers=[counted, "knn"], splits=[0.3, 0.5], metrics="accuracy")
    first, _ = run_suite()
    assert first.record["reused"] == 0

    write_suite(classifiers=["lda", "knn", counted], splits=[0.5, 0.3], metrics="mcc", repeats=4)
    grown, printed = run_suite()
    assert grown.record["reused"] == 12
    assert "12 reused" in printed
    fresh, _ = run_suite("--no-cache", out="fresh")
    assert scores(grown, "mcc").equals(scores(fresh, "mcc"))
    assert not (tmp_path / "fresh/irisbench-store/cache").exists()

    write_suite(classifiers=[counted], splits=0.3, metrics="brier")
    needing_probabilities, _ = run_suite()
    assert needing_probabilities.record["reused"] == 0
    assert needing_probabilities.results.brier.notna().all()


def test_an_unchanged_run_reuses_every_fit(cli, tmp_path):
    cli("run", "iris", "--no-report")
    first = irisbench.load(tmp_path / "reports/iris")
    assert "21,600 reused" in cli("run", "iris", "--no-report")
    again = irisbench.load(tmp_path / "reports/iris")
    assert (len(first.results), again.record["workers"]) == (21_600, 0)
    pd.testing.assert_frame_equal(first.summary, again.summary)


def test_edits_to_code_and_data_are_seen(write_suite, run_suite, tmp_path):
    plugin, helper, data = (tmp_path / name for name in ("c.py", "helpers/values.py", "d.csv"))
    helper.parent.mkdir()
    helper.write_text("ANSWER = 0")
    plugin.write_text(CONSTANT.format(offset=0))
    shutil.copy(INPUTS / "clean.csv", data)
    dataset = {"path": "d.csv", "target": "grade"}
    write_suite(datasets=dataset, plugins="c.py", classifiers=["constant", "faulty.Faulty"])

    def answer_and_reused():
        run, _ = run_suite()
        fit = run.detail(0)
        return fit.classes.index(fit.predicted[0]), run.record["reused"]

    assert answer_and_reused() == (0, 0)
    rewrite(helper, "ANSWER = 1")
    assert answer_and_reused() == (1, 3)
    rewrite(plugin, CONSTANT.format(offset=1))
    assert answer_and_reused() == (2, 3)
    rewrite(data, data.read_text().replace("19.70", "19.71"))
    assert answer_and_reused() == (2, 0)
    assert answer_and_reused() == (2, 6)


def test_failures_and_torn_files_are_fitted_again(write_suite, run_suite, tmp_path):
    write_suite(classifiers=[faulty("raise_if_told"), faulty("none")])
    run_suite(expect=1, env=os.environ | {"FAULTY_RAISES": "1"})
    mended, _ = run_suite()
    assert (mended.record["reused"], mended.record["failed"]) == (3, 0)
    for number, file in enumerate((tmp_path / "out/irisbench-store/cache").glob("*.arrow")):
        content = file.read_bytes()
        file.write_bytes(content[:300] + (bytes(len(content) - 300) if number % 2 else b""))
    after, _ = run_suite()
    assert after.record["reused"] == 0 and scores(after).equals(scores(mended))


def test_a_full_disk_leaves_the_earlier_run_whole(write_suite, run_suite, cli):
    write_suite(classifiers=faulty("none"))
    earlier, _ = run_suite()
    write_suite(classifiers=faulty("none"), repeats=4)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    kept, printed = run_suite(expect=1, preexec_fn=little_room)
    assert "Could not save" in printed and "Traceback" not in printed
    assert scores(kept).equals(scores(earlier))
    assert scores(run_suite()[0]).equals(scores(run_suite(out="unbroken")[0]))


def test_other_peoples_files_are_never_lost(write_suite, run_suite, cli, tmp_path):
    write_suite(classifiers=faulty("none"))
    out = tmp_path / "out"
    out.mkdir()
    (out / "summary.csv").write_text("mine")
    assert "not written by irisbench" in cli("run", "suite.yaml", "--out", "out", expect=2)
    (out / "summary.csv").rename(out / "notes.csv")
    run_suite()
    (out / "summary.csv").write_text("edited")
    (out / "report.html").write_text("my own page")
    assert "kept as summary.yours-1.csv" in run_suite()[1]
    kept = [
        (out / name).read_text() for name in ("notes.csv", "summary.yours-1.csv", "report.html")
    ]
    assert kept == ["mine", "edited", "my own page"]
    assert len(list(out.glob("irisbench-store/*.zip"))) == 1


def test_a_newer_format_gets_a_clear_message(write_suite, cli, tmp_path):
    write_suite()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/run.json").write_text(json.dumps({"format_version": 99}))
    assert "Upgrade irisbench" in cli("report", "out", expect=2)
    assert "format 99" in cli("run", "suite.yaml", "--out", "out", expect=2)


def test_an_edit_during_a_run_does_not_reach_it(tmp_path, monkeypatch):
    elsewhere = tmp_path / "elsewhere/helpers"
    elsewhere.mkdir(parents=True)
    (elsewhere / "values.py").write_text("ANSWER = 0")
    (tmp_path / "c.py").write_text(CONSTANT.format(offset=0))
    monkeypatch.syspath_prepend(elsewhere.parent)

    class Editor(Listener):
        def start(self, fits, reused):
            (elsewhere / "values.py").write_text("ANSWER = 1")

    suite = {"datasets": "iris", "plugins": tmp_path / "c.py", "classifiers": "constant"}
    run = irisbench.run(suite, tmp_path / "out", report=False, listener=Editor())
    assert run.detail(0).predicted[0] == "setosa"


def test_a_helper_imported_before_an_edit_is_not_what_runs(tmp_path, monkeypatch):
    (tmp_path / "stale_values.py").write_text("ANSWER = 0")
    plugin = CONSTANT.format(offset=0).replace("helpers.values", "stale_values")
    (tmp_path / "c.py").write_text(plugin)
    monkeypatch.syspath_prepend(tmp_path)
    imported = importlib.import_module("stale_values")
    (tmp_path / "stale_values.py").write_text("ANSWER = 2")
    suite = {"datasets": "iris", "plugins": tmp_path / "c.py", "classifiers": "constant"}
    run = irisbench.run(suite, tmp_path / "out", report=False)
    row = pd.DataFrame({feature.name: [1.0] for feature in run.datasets[0].features})
    assert run.detail(0).predicted[0] == run.refit(0).predict(row)[0] == "virginica"
    assert sys.modules.pop("stale_values") is imported
