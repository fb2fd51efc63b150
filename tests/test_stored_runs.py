import re
import shutil
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

import irisbench

HERE = Path(__file__).parent
RELEASED = [1, 2]


@pytest.mark.parametrize("version", RELEASED)
def test_every_released_format_opens_whole(cli, tmp_path, version):
    folder = shutil.copytree(HERE / f"stored_runs/format-{version}", tmp_path / "run")
    run, data = irisbench.load(folder), pd.read_csv(HERE / "inputs/clean.csv")
    assert (len(run.verdicts), len(run.summary), len(run.results)) == (2, 6, 12)
    exported = pd.read_csv(folder / "summary.csv")
    assert list(run.summary.accuracy) == pytest.approx(list(exported.accuracy), nan_ok=True)
    for row, fit in run.results.iterrows():
        detail = run.detail(row)
        assert detail.actual == list(data.grade[detail.test_rows])
        if fit.status == "ok":
            assert (data.grade[detail.test_rows] == detail.predicted).mean() == fit.accuracy
    assert len(run.detail(0).history["mistakes"]) == 50
    assert run.detail(2).tuned.keys() == {"C"} and run.detail(2).coefficients.shape == (3, 2)
    assert "k is 20" in run.detail(11).message and run.fits[0].has("regions").any()
    assert (run.refit(1).predict(data) == data.grade).mean() > 0.8
    cli("report", "run")
    opening = re.split(r"[,.] ", run.verdicts.text[0])[0]
    assert "logistic" in opening and opening in (folder / "report.html").read_text()


@pytest.mark.parametrize("version", RELEASED)
def test_a_released_study_works_without_its_files(cli, tmp_path, version):
    """It has groups, a test file, tuning, a failed cell, and a plugin's metric and section."""
    study = HERE / "stored_runs/study"
    folder = shutil.copytree(study / f"format-{version}", tmp_path / "old")
    run = irisbench.load(folder)
    data = pd.concat(
        map(pd.read_csv, [study / "visits.csv", study / "later.csv"]), ignore_index=True
    )
    exported = pd.read_parquet(folder / "results.parquet")
    pd.testing.assert_frame_equal(run.results[exported.columns], exported)
    assert (len(run.verdicts), len(run.summary)) == (2, 36) and "effects" in run.findings
    for row, fit in run.results.iterrows():
        detail = run.detail(row)
        assert set(data.patient[detail.train_rows]).isdisjoint(data.patient[detail.test_rows])
        if fit.classifier == "knn":
            assert "k is 99" in detail.message
        else:
            assert (data.ill[detail.test_rows] == detail.predicted).mean() == fit.hits
            assert bool(detail.tuned) == (fit.classifier == "logistic")
    for cell in run.summary.query("problem == 0 and scaling == 'standard' and not failed").index:
        assert (run.refit(cell).predict(data) == data.ill).mean() > 0.7
    cli("report", "old")
    assert "36 cells in the tally" in (folder / "report.html").read_text()
    cli("run", study / "suite.yaml", "--out", "new", "--no-report", expect=1)
    assert "24 unchanged" in cli("compare", "old", "new")


def test_a_run_folder_holds_no_absolute_path(write_suite, run_suite, tmp_path):
    write_suite(classifiers="faulty")
    run, _ = run_suite()
    with ZipFile(run.folder / "irisbench-store" / run.record["archive"]) as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    assert b"faulty.py" in stored and tmp_path.name.encode() not in stored
