import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from handmade_fits import cell, fitted, holdouts, table

import irisbench
from irisbench.errors import InputError
from irisbench.local_code import LocalCode
from irisbench.merge import merge
from irisbench.merge.fits import joined_fits
from irisbench.progress import Listener
from irisbench.registry import Registry

STUDY = Path(__file__).parent / "stored_runs/study"
PLUGIN = """
import pathlib
import numpy as np
from irisbench import hookimpl
pathlib.Path({mark!r}).touch()

class Constant:
    def fit(self, X, y): pass
    def predict(self, X): return np.full(len(X), {answer})

@hookimpl
def irisbench_classifiers(): return {{{name!r}: Constant}}
"""
METRIC = """
@hookimpl
def irisbench_metrics(): return {"hits": lambda y, given: (y == given).mean()}
"""


def merged(*runs, out):
    merge([each.folder for each in runs], out, Registry(LocalCode()), Listener())
    return irisbench.load(out)


def assert_same_tables(one, other, but=()):
    assert one.findings.keys() - but == other.findings.keys() - but
    for name in ("results", "summary", "verdicts", *one.findings.keys() - but):
        tables = ((vars(each) | each.findings)[name] for each in (one, other))
        timeless = (each.drop(columns="fit_seconds", errors="ignore") for each in tables)
        pd.testing.assert_frame_equal(*timeless, obj=name)


def contents(folder):
    return {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}


def test_parts_merge_into_the_tables_of_the_whole(tmp_path):
    plugin, mark = tmp_path / "mine.py", tmp_path / "imported"
    plugin.write_text(PLUGIN.format(mark=str(mark), answer=1, name="mine") + METRIC)
    knn = {"use": "knn", "grid": {"k": [1, 500]}}
    suite = {
        "plugins": str(plugin),
        "datasets": ["iris", "wine"],
        "splits": [{"folds": 4}, {"test": 0.3, "repeats": 1}],
        "feature_subsets": ["full", {"best": 2}],
        "scaling": ["standard", "none"],
        "classifiers": ["mine", "lda", knn],
        "reference": "lda",
        "metrics": ["accuracy", "hits", "log_loss"],
    }

    def run(name, **keys):
        return irisbench.run(suite | keys, tmp_path / name, jobs=1, report=False)

    whole = run("whole")
    parts = [
        run("a", datasets="iris", classifiers=["mine", "lda"]),
        run("b", datasets="iris", classifiers=["lda", knn]),
        run("c", datasets="wine"),
    ]
    mark.unlink()
    before = [contents(each.folder) for each in parts]
    joined = merged(merged(*parts[:2], out=tmp_path / "ab"), parts[2], out=tmp_path / "all")
    assert not mark.exists() and before == [contents(each.folder) for each in parts]
    assert_same_tables(joined, irisbench.load(whole.folder))
    assert [joined.record[k] for k in ("fits", "failed")] == [
        whole.record[k] for k in ("fits", "failed")
    ]
    assert "3 runs were merged" in joined.methods() and (joined.folder / "report.html").exists()
    plugin.unlink()
    assert type(joined.refit(0).classifier).__name__ == "Constant"


def test_files_of_one_name_stay_apart(tmp_path):
    runs = []
    for answer, name in enumerate(["first", "second"]):
        (tmp_path / name).mkdir()
        plugin = tmp_path / name / "mine.py"
        plugin.write_text(PLUGIN.format(mark=str(tmp_path / "mark"), answer=answer, name=name))
        suite = {"plugins": str(plugin), "datasets": "iris", "repeats": 2, "classifiers": name}
        runs.append(irisbench.run(suite, tmp_path / name / "out", jobs=1, report=False))
    joined = merged(*runs, out=tmp_path / "all")
    models = joined.refit(0), joined.refit(1)
    flower = pd.DataFrame([[1, 1, 1, 1]], columns=models[0].features)
    assert [each.predict(flower)[0] for each in models] == ["setosa", "versicolor"]


def test_an_old_folder_is_a_part_and_its_ranking_metric_must_be_named(cli, tmp_path):
    shutil.copytree(STUDY, tmp_path, dirs_exist_ok=True)
    suite = (tmp_path / "suite.yaml").read_text()
    (tmp_path / "whole.yaml").write_text(suite.replace("metrics:", "  - lda\nmetrics:"))
    start, end = suite.index("classifiers:"), suite.index("metrics:")
    (tmp_path / "more.yaml").write_text(f"{suite[:start]}classifiers: lda\n{suite[end:]}")
    whole, more = (
        irisbench.run(tmp_path / f"{name}.yaml", tmp_path / name, jobs=1, report=False)
        for name in ("whole", "more")
    )
    with pytest.raises(InputError, match="--plugin FILE"):
        merged(irisbench.load(tmp_path / "format-1"), more, out=tmp_path / "all")
    assert not (tmp_path / "all").exists()
    cli("merge", "format-1", "more", "--out", "all", "--plugin", "extras.py")
    joined = irisbench.load(tmp_path / "all")
    kept_by_leaders = {"importance", "stand_ins", "thresholds", "calibration"}
    assert_same_tables(joined, irisbench.load(whole.folder), but=kept_by_leaders)
    assert "48 cells in the tally" in (joined.folder / "report.html").read_text()


def test_folders_are_never_written_over(tmp_path):
    old = irisbench.load(shutil.copytree(STUDY.parent / "format-1", tmp_path / "old"))
    other = irisbench.load(shutil.copytree(STUDY / "format-1", tmp_path / "other"))
    (tmp_path / "link").symlink_to(old.folder)
    for out in old.folder, old.folder / "inside", tmp_path / "link":
        with pytest.raises(InputError, match="never changed"):
            merged(old, old, out=out)
    with pytest.raises(InputError, match="holds a run"):
        merged(old, old, out=other.folder)
    with pytest.raises(InputError, match=r"first metric: accuracy in .*, hits in"):
        merged(old, other, out=tmp_path / "new")


def part(name, *fits):
    return irisbench.Run(Path(name), {"format_version": 2}, fits, None, None, None, {})


def changed_value():
    X = table().X.copy()
    X[3, 1] += 1
    return table(X=X)


A, B = {cell("a"): [1]}, {cell("b"): [2]}
IMPOSTOR = replace(cell("a"), classifier=replace(cell("a").classifier, use="other"))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (
            fitted(B, data=changed_value()),
            "data of 'toy' differs between one and two: 1 value of b",
        ),
        (fitted(B, data=table(101)), "100 rows against 101"),
        (fitted(B, data=table(labels=("q", "p"))), "classes p, q against q, p"),
        (fitted(B, data=table(groups=np.arange(100) // 2)), "groups"),
        (fitted(B, holdouts(repeats=5)), "resamples .* 30 against 5"),
        (fitted(B, holdouts()[::-1]), "divide the rows differently"),
        (fitted(B, [range(10)]), "never meet .* 'all, 70 rows'.* 'all, 90 rows'"),
        (fitted({cell("a"): [2]}), "disagree on a on all 3 features.* predictions differ"),
        (fitted(A, failed=[0]), "30 of its fits finished against 29"),
        (fitted(A, scores=(np.zeros(900), [30] * 30)), "scores differ"),
        (fitted({IMPOSTOR: []}), "'a' stands for a in one, and for other in two"),
    ],
)
def test_runs_that_differ_are_refused_with_what_differs(other, message):
    with pytest.raises(InputError, match=message):
        joined_fits([part("one", fitted(A)), part("two", other)], Listener())


def test_a_renamed_table_joins_and_a_copy_adds_what_it_kept():
    first, second = fitted(A), fitted(A | B, data=table(name="renamed"))
    kept = pa.chunked_array([[[0.5]]], second.table["intercept"].type)
    second = second.with_column("intercept", np.array([0]), np.array([3]), kept)
    [fits], _ = joined_fits([part("one", first), part("two", second)], Listener())
    assert fits.problem.dataset.name == "toy" and fits.shape == (2, 30)
    assert list(fits.array("intercept", 0, 3)) == [0.5]
