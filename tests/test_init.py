"""`irisbench init`, and users' files from the command line to their scores."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import irisbench
from irisbench.errors import InputError
from irisbench.starter import write_suite

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(data, target="grade", out="suite.yaml", settings=()):
    write_suite(Path(data), target, Path(out), settings)
    return yaml.safe_load(Path(out).read_text(encoding="utf-8"))


def test_it_says_how_it_read_the_file():
    lines = write_suite(INPUTS / "decimal_comma.csv", "grade", None)
    assert lines[0] == (
        "Read decimal_comma.csv (semicolon-separated, decimal commas): "
        "36 rows, 2 features, target grade."
    )
    assert lines[-1].endswith("irisbench run decimal_comma.yaml")
    assert "# Numbers: length, width." in Path("decimal_comma.yaml").read_text()


def test_the_path_is_relative_to_the_suite():
    shutil.copy(INPUTS / "clean.csv", "my #1: file.csv")
    suite = written("my #1: file.csv", out="suites/bolts.yaml")
    assert suite["datasets"] == [{"path": "../my #1: file.csv", "target": "grade"}]


@pytest.mark.parametrize("target", ["no", "01", "a: b # c", 'say "x" {y}', "größe 😀\x7f"])
def test_odd_names_stay_text(target):
    frame = pd.read_csv(INPUTS / "label_markup.csv")
    frame.columns = ["a\nseed: 5", "b\x1b[31m\u2028c", target]
    frame.to_parquet("odd.parquet")
    suite = written("odd.parquet", target)
    assert suite["datasets"][0]["target"] == target
    assert "seed" not in suite


def test_it_never_overwrites():
    Path("clean.yaml").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        write_suite(INPUTS / "clean.csv", "grade", None)
    assert Path("clean.yaml").read_text() == "mine"


def test_without_a_target_it_lists_the_likely_columns():
    frame = pd.read_csv(INPUTS / "clean.csv").assign(shift=[1, 2] * 18)
    frame[["length", "shift", "grade", "width"]].to_csv("bolts.csv", index=False)
    with pytest.raises(InputError, match=r"columns: grade \(3 classes\), shift \(2 classes\)\."):
        write_suite(Path("bolts.csv"), None, None)
    assert not Path("bolts.yaml").exists()


def test_keys_are_written_as_they_were_set():
    Path("odd.txt").write_text(pd.read_csv(INPUTS / "clean.csv").to_csv(sep="|", decimal=","))
    settings = ["separator=|", "decimal=,", "missing=[?, {width: 0}]", "groups=false", "name=01"]
    assert written("odd.txt", settings=settings)["datasets"][0] == {
        "path": "odd.txt",
        "target": "grade",
        "separator": "|",
        "decimal": ",",
        "missing": ["?", {"width": 0}],
        "groups": False,
        "name": "01",
    }


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("sheet", "key=value"),
        ("shet=Train", "Did you mean 'sheet'"),
        ("ignore=[a", "not valid YAML"),
        ("repeated_rows=drop", "--set repeated_rows: .*'once' or 'keep'"),
        ("splits=2/0", "--set splits: each part"),
        ("path=other.csv", "Remove --set path"),
    ],
)
def test_keys_that_cannot_be_set(setting, message):
    with pytest.raises(InputError, match=message):
        written(INPUTS / "clean.csv", settings=[setting])


def test_a_test_file_makes_the_split_predefined():
    frame = pd.read_csv(INPUTS / "clean.csv")
    frame[::2].to_csv("train.csv", index=False)
    frame[1::2].to_csv("test.csv", index=False)
    suite = written("train.csv", out="suites/a.yaml", settings=["test_path=test.csv"])
    assert (suite["datasets"][0]["test_path"], suite["splits"]) == ("../test.csv", ["predefined"])


def test_a_class_of_one_row_stops_and_the_way_out_runs(cli):
    command = "init", INPUTS / "one_row_class.csv", "--target", "grade"
    printed = " ".join(cli(*command, expect=2).split())
    assert re.search(r"line \d+: only one row has the label", printed)
    cli(*command, "--set", re.search("--set '(.*)'", printed)[1])
    assert "stratify" not in Path("one_row_class.yaml").read_text()
    cli("run", "one_row_class.yaml", "--dry-run")


@pytest.mark.parametrize(
    ("name", "target", "said"),
    [
        ("fraud.csv", "kind", "The positive class is 'fraud'"),
        ("subject_column.csv", "ill", "10 groups"),
        ("upsampled.csv", "y", "24 copies"),
        ("zero_is_missing.csv", "ill", "missing: {bmi: [0]}"),
    ],
)
def test_it_names_what_it_decided(name, target, said):
    assert said in " ".join(write_suite(INPUTS / name, target, None))


def test_uneven_classes_rank_by_balanced_accuracy():
    assert written(INPUTS / "clean.csv")["metrics"][0] == "accuracy"
    pd.read_csv(INPUTS / "clean.csv")[7:].to_csv("uneven.csv", index=False)
    assert written("uneven.csv", out="uneven.yaml")["metrics"][0] == "balanced_accuracy"


def test_a_large_file_gets_a_smaller_suite():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((120_000, 10)), columns=list("abcdefghij"))
    frame.assign(grade=rng.integers(10, size=len(frame))).to_parquet("large.parquet")
    small, large = written(INPUTS / "clean.csv"), written("large.parquet", out="large.yaml")
    assert large["repeats"] < small["repeats"]
    assert set(small["classifiers"]) - set(large["classifiers"]) == {"svm"}
    assert "Too slow for a table of this size: svm" in Path("large.yaml").read_text()


def test_a_wide_table_gets_small_subsets_and_an_uneven_one_a_threshold():
    frame = pd.DataFrame(np.random.default_rng(0).random((60, 80))).add_prefix("gene")
    frame.assign(grade=["a"] * 45 + ["b"] * 15).to_csv("wide.csv", index=False)
    wide, plain = written("wide.csv", out="wide.yaml"), written(INPUTS / "clean.csv")
    assert (wide["feature_subsets"], wide["threshold"]) == (["full", {"best": [5, 20]}], "balanced")
    assert plain["feature_subsets"] == ["full"] and "threshold" not in plain


def test_too_few_rows():
    Path("few.csv").write_text("x,grade\n0.5,a\n0.7,b\n0.2,a\n")
    with pytest.raises(InputError, match="too few rows"):
        written("few.csv")


def test_the_written_suite_runs(cli):
    name = "label_markup"
    cli("init", INPUTS / f"{name}.csv", "--target", "grade")
    cli("run", f"{name}.yaml", "--no-report")
    assert set(irisbench.load(f"reports/{name}").results["status"]) == {"ok"}


def test_untidy_files_score_as_the_clean_one(cli):
    names = ["clean.csv", "title_rows.csv", "utf16.txt", "label_none.csv", "row_counter.csv"]
    datasets = [{"path": str(INPUTS / name), "target": "grade"} for name in names]
    suite = {"datasets": datasets, "classifiers": "lda", "repeats": 5, "metrics": "log_loss"}
    Path("suite.yaml").write_text(yaml.safe_dump(suite))
    assert "Left out 'No', a row counter" in " ".join(
        cli("run", "suite.yaml", "--no-report").split()
    )
    scores = irisbench.load("reports/suite").summary["log_loss"]
    assert scores.tolist() == [scores[0]] * len(names)
