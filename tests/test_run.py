import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from support import faulty, scores

import irisbench

HERE = Path(__file__).parent
IRIS = load_iris()
SPECIES = IRIS.target_names[IRIS.target]
TREES = {"use": "sklearn.ensemble.ExtraTreesClassifier", "params": {"n_estimators": 3}}


def test_every_row_can_be_reproduced_with_scikit_learn(write_suite, run_suite):
    write_suite(
        class_pairs=["multiclass", ["virginica", "versicolor"]],
        feature_subsets=["full", ["sepal_length", "sepal_width"]],
        splits=[0.3, {"test": 0.96, "stratify": False, "repeats": 12}],
        classifiers=["lda", TREES],
        metrics=["accuracy", "roc_auc"],
    )
    run, _ = run_suite(expect=1)  # LDA cannot be fitted on some of the four-row samples
    lacked_a_class = 0
    for index, row in run.results.query("status == 'ok'").iterrows():
        fit = run.detail(index)
        X = IRIS.data[:, : row.features.count("+") + 1]
        y = np.array([fit.classes.index(s) if s in fit.classes else -1 for s in SPECIES])
        trees = ExtraTreesClassifier(3, random_state=fit.seed)
        last = LinearDiscriminantAnalysis() if row.classifier == "lda" else trees
        model = make_pipeline(StandardScaler(), last).fit(X[fit.train_rows], y[fit.train_rows])
        X_test, y_test = X[fit.test_rows], y[fit.test_rows]
        assert fit.predicted == [fit.classes[code] for code in model.predict(X_test)]
        assert row.accuracy == pytest.approx(accuracy_score(y_test, model.predict(X_test)))
        lacked_a_class += len(fit.trained_classes) < len(fit.classes)
        if row.classifier == "lda" and row.split == "70/30":
            values = model.decision_function(X_test)
            assert np.allclose(np.squeeze(X_test @ fit.coefficients.T + fit.intercept), values)
            if row.classes != "multiclass":
                assert row.roc_auc == pytest.approx(roc_auc_score(y_test, values))
    assert lacked_a_class


def test_scores_depend_on_neither_jobs_nor_order_nor_company(write_suite, run_suite):
    axes = {
        "class_pairs": ["all", "multiclass"],
        "feature_subsets": ["full", {"size": 2}, {"best": 1}],
        "splits": [0.25, {"folds": 3}],
        "scaling": ["standard", "none"],
        "classifiers": ["perceptron", "logistic", "knn", {"use": "knn", "tune": {"k": [1, 9]}}],
    }
    write_suite(**axes, repeats=30)
    first, _ = run_suite("--jobs", 1, out="first")
    # No fit of this one ends until two workers have begun one.
    axes["classifiers"].append(faulty("wait_for_another"))
    write_suite(**{key: values[::-1] for key, values in axes.items()}, repeats=30)
    second, _ = run_suite("--jobs", 2, out="second")
    assert second.record["workers"] == 2 and scores(first).equals(
        scores(second).loc[scores(first).index]
    )
    write_suite(
        classifiers="perceptron", feature_subsets=[["petal_width", "sepal_width"]], splits=0.25
    )
    alone = scores(run_suite(out="alone")[0])
    assert scores(first).loc[alone.index].equals(alone)


def test_a_k_that_is_too_large_fails_and_is_never_lowered(cli, tmp_path):
    cli("run", HERE / "inputs/k_too_large.yaml", expect=1)
    results = irisbench.load(tmp_path / "reports/k_too_large").results
    failed = results[results.status != "ok"]
    assert set(zip(failed.classifier, failed.n_train, strict=True)) == {("knn", 9)}
    assert len(failed) == 30 and "k is 16, but there are only 9" in failed.message.iloc[0]
    assert results.accuracy.notna().sum() == 90


def test_scikit_learn_refuses_a_bad_parameter_in_every_fit(write_suite, run_suite):
    write_suite(classifiers={"use": "lda", "grid": {"tol": [0.1, -1]}})
    results = run_suite(expect=1)[0].results
    assert list(results.status) == ["ok"] * 3 + ["error"] * 3


def test_lda_says_why_it_cannot_fit_classes_that_do_not_vary(tmp_path):
    frame = pd.DataFrame({"x": [0.5, 1.5] * 10, "y": ["a", "b"] * 10})
    suite = {"datasets": {"data": frame, "target": "y"}, "classifiers": "lda", "repeats": 1}
    (message,) = irisbench.run(suite, tmp_path, report=False).results.message
    assert "No feature varies within any class" in message


SCRIPT = """
import numpy as np, irisbench
print("started")

class Last:
    def fit(self, X, y): self.code = y.max()
    def predict(self, X): return np.full(len(X), self.code)

run = irisbench.run({"datasets": "iris", "classifiers": [Last], "repeats": 2}, report=False)
print(set(run.detail(1).predicted), run.summary.classifier[0], run.record["reused"])
"""


def test_a_script_needs_no_guard_and_its_classes_are_never_cached(tmp_path):
    for edit, label in (("max", "virginica"), ("min", "setosa")):
        (tmp_path / "script.py").write_text(SCRIPT.replace("max", edit))
        printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
        assert printed == f"started\n{{'{label}'}} Last 0\n"


def test_a_moved_folder_opens_and_its_model_predicts_from_raw_rows(
    write_suite, run_suite, tmp_path
):
    rng = np.random.default_rng(0)
    kind = np.array(["01", "02", "10"])[np.arange(60) % 3]
    size = np.where(np.arange(60) % 11, kind.astype(int) * 9 + rng.random(60), np.nan)
    frame = pd.DataFrame({"id": range(60), "size": size, "tag": "t" + kind, "kind": kind})
    frame.to_csv(tmp_path / "data.csv", index=False)
    write_suite(datasets={"path": "data.csv", "target": "kind"}, classifiers=faulty("none"))
    run, _ = run_suite()
    (tmp_path / "out").rename(tmp_path / "moved")
    for name in ("data.csv", "faulty.py"):
        (tmp_path / name).unlink()

    moved = irisbench.load(tmp_path / "moved")
    pd.testing.assert_frame_equal(moved.results, run.results)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "moved/results.parquet"), run.results)
    model = moved.refit(0)
    joblib.dump(model, tmp_path / "model.joblib")
    known = frame.dropna()
    for saved in (pickle.loads(pickle.dumps(model)), joblib.load(tmp_path / "model.joblib")):
        assert list(saved.predict(known[["tag", "size"]])) == list(known.kind)
    unseen = pd.DataFrame({"size": [90.0, None], "tag": ["new", "t02"]})
    with pytest.warns(UserWarning, match="'tag' has none of its known categories"):
        assert list(model.predict(unseen)) == ["10", "02"]


def test_a_test_file_is_held_out_and_its_rows_follow_on(write_suite, run_suite, tmp_path):
    frame = pd.read_csv(HERE / "inputs/clean.csv")
    frame[frame.index % 4 > 0].to_csv(tmp_path / "train.csv", index=False)
    frame[frame.index % 4 == 0].to_csv(tmp_path / "test.csv", index=False)
    dataset = {"path": "train.csv", "test_path": "test.csv", "target": "grade"}
    write_suite(datasets=dataset, splits=["predefined", 0.3], classifiers=faulty("none"))
    run, _ = run_suite()
    assert list(run.detail(0).train_rows) == list(range(27))
    assert list(run.detail(0).test_rows) == list(range(27, 36))
    assert max(*run.detail(1).train_rows, *run.detail(1).test_rows) == 26


def test_tuning_chooses_within_each_fit(write_suite, run_suite):
    tree = "sklearn.tree.DecisionTreeClassifier"
    tuned = {"use": tree, "name": "tuned", "tune": {"max_depth": [1, 3, -1]}}
    fixed = {"use": tree, "name": "fixed", "params": {"max_depth": 3}}
    write_suite(classifiers=[tuned, fixed], splits=[0.3, "60/20/20"], feature_subsets={"best": 2})
    run, printed = run_suite()
    by_name = dict(list(run.results.groupby("classifier")))
    assert list(by_name["tuned"].accuracy) == list(by_name["fixed"].accuracy)
    choice = {"params": {"max_depth": 3}, "features": ["petal_length", "petal_width"]}
    assert all(json.loads(each) == choice for each in by_name["tuned"].choice)
    assert "tune could not try {'max_depth': -1}" in printed


def test_pipelines_and_objects_as_parameters(tmp_path):
    pipeline = make_pipeline(MinMaxScaler((0, 2)), SVC())
    kernels = {"use": GaussianProcessClassifier, "grid": {"kernel": [RBF(1.0), RBF(1.0001)]}}
    entries = [{"use": pipeline, "grid": {"svc__C": [1e-9, 10]}}, kernels]
    suite = {"datasets": "iris", "splits": {"test": 0.9, "repeats": 1}, "classifiers": entries}
    run = irisbench.run(suite, tmp_path, report=False)
    assert len(run.summary) == 4 and not run.record["failed"]
    assert run.refit(1).classifier[-1].C == 10
    assert irisbench.load(tmp_path).refit(1).classifier[0].feature_range == (0, 2)


def test_a_test_file_with_other_labels_stops_the_run(write_suite, cli, tmp_path):
    frame = pd.read_csv(HERE / "inputs/clean.csv")
    frame.assign(grade=frame.index % 3).to_csv(tmp_path / "test.csv", index=False)
    source = {"path": str(HERE / "inputs/clean.csv"), "test_path": "test.csv", "target": "grade"}
    write_suite(datasets=source)
    assert "none of the classes of clean.csv" in cli("run", "suite.yaml", expect=2)


def test_users_text_stays_text(write_suite, run_suite, tmp_path):
    shutil.copy(HERE / "inputs/label_markup.csv", tmp_path)
    dataset = {"path": "label_markup.csv", "target": "grade", "name": "[red]\x1b[2Jx"}
    write_suite(datasets=dataset, class_pairs="all", classifiers=faulty("none") | {"name": "=A1"})
    run, printed = run_suite()
    assert "\x1b" not in printed and "[red]\\x1b[2Jx" in printed
    written = pd.read_csv(run.folder / "summary.csv")
    assert set(written.classifier) == {"'=A1"} and set(run.summary.classifier) == {"=A1"}
    assert not written.classes.str.startswith("=").any()


def test_the_example_in_the_docs_runs(tmp_path):
    example = (HERE.parent / "docs/python.md").read_text().split("```")[1].removeprefix("python")
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    assert "Use " in printed and "[0 0 0 0 0]" in printed
