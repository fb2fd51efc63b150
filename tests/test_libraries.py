"""Other people's estimators, as they really are."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fitting import Fit, blobs
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import needs_imblearn

import irisbench

INPUTS = Path(__file__).parent / "inputs"


@pytest.mark.parametrize(
    ("labels", "cls", "params"),
    [
        ([10, 9, 2], LogisticRegression, {"class_weight": {9: 20, 10: 3}}),
        (["well", "sick"], LogisticRegression, {"class_weight": {"sick": 0.1}}),
        ([10, 9, 2], GaussianNB, {"priors": [0.9, 0.09, 0.01]}),
        (["b", "a"], GaussianNB, {"priors": [0.1, 0.9]}),
        ([2, 0, 1], DummyClassifier, {"strategy": "constant", "constant": 1}),
    ],
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_parameters_name_classes_by_the_users_labels(labels, cls, params, is_nested):
    frame = blobs([50, 30, 40][: len(labels)], labels=labels)
    entry = make_pipeline(cls(**params)) if is_nested else {"use": cls, "params": params}
    fit = Fit(frame, entry, splits="train_all", scaling="none")
    X = frame.drop(columns="y")
    theirs = cls(**params).fit(X, frame.y).predict(X).astype(str)
    assert list(np.array(fit.problem.labels)[fit.predictions()[1]]) == list(theirs)


@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(LogisticRegression(), {"class_weight": [{9: 100}]}),
        VotingClassifier([("a", LogisticRegression(class_weight={1: 20}))]),
        OneVsRestClassifier(LogisticRegression(class_weight={0: 1, 1: 9})),
    ],
)
def test_weights_inside_wrappers_mean_what_they_do_in_scikit_learn(estimator):
    frame = blobs([50, 30, 40], labels=[10, 9, 2])
    fit, X = Fit(frame, estimator, splits="train_all", scaling="none"), frame.drop(columns="y")
    theirs = estimator.fit(X, frame.y).predict(X).astype(str)
    assert list(np.array(fit.problem.labels)[fit.predictions()[1]]) == list(theirs)


def test_a_class_that_cannot_be_found_stops_the_run():
    frame = blobs([20, 20, 20], labels=["a", "b", "c"])
    weighted = {"use": "logistic", "params": {"class_weight": {1: 5}}}
    with pytest.raises(irisbench.InputError, match="'class_weight' names an unknown class '1'"):
        Fit(frame, weighted)
    with pytest.raises(irisbench.InputError, match="in the order a, b, c"):
        Fit(frame, {"use": "lda", "params": {"priors": [0.2, 0.8]}}, class_pairs="one_vs_rest")
    pair = Fit(
        frame, {"use": "lda", "params": {"priors": [0.1, 0.6, 0.3]}}, class_pairs=[["c", "a"]]
    )
    assert pair.on()[1].model.priors == pytest.approx([0.75, 0.25])


def mixed():
    frame, rng = blobs([60, 60]), np.random.default_rng(0)
    colours = np.where(rng.random(120) < 0.8, frame.y.map({0: "red", 1: "blue"}), None)
    return frame.assign(**{"x0": frame.x0.mask(rng.random(120) < 0.2), "colour [a:b]": colours})


def test_raw_input_has_names_categories_and_gaps():
    frame = mixed()
    data, trained = Fit(frame, "boosting", scaling=["standard", "minmax"]).on()
    X = frame.drop(columns="y").astype({"colour [a:b]": "category"})
    given = trained.test_inputs(data)
    pd.testing.assert_frame_equal(
        given, X.iloc[data.resample.test].reset_index(drop=True), check_categorical=False
    )
    theirs = HistGradientBoostingClassifier().fit(X.iloc[data.train], frame.y[data.train])
    assert trained.probabilities(given) == pytest.approx(
        theirs.predict_proba(X.iloc[data.resample.test])
    )


@pytest.mark.parametrize("use", ["xgboost.XGBClassifier", "lightgbm.LGBMClassifier"])
@pytest.mark.parametrize(("split", "keys"), [("60/20/20", {}), (0.3, {"validation": 0.25})])
def test_boosted_trees_take_raw_input_and_stop_early(use, split, keys):
    params = {"n_estimators": 500, "early_stopping_rounds": 3, "n_jobs": 1}
    fit = Fit(
        mixed(), {"use": use, "params": params, "input": "raw"} | keys, splits=split, repeats=1
    )
    model = fit.on()[1].model
    assert 0 < (model.best_iteration + 1 if "xgboost" in use else model.best_iteration_) < 200
    assert np.equal(*fit.predictions()).mean() > 0.75


def test_a_run_that_stopped_early_can_be_refitted(cli, tmp_path):
    cli("run", INPUTS / "early_stopping.yaml", "--no-report", "--out", "out")
    model = irisbench.load(tmp_path / "out").refit(0)
    assert model.classifier.best_iteration < 20


def test_a_fitted_object_forgets_what_it_learned():
    frame = blobs([40, 40], gap=0)
    forest = RandomForestClassifier(10, warm_start=True)
    pipeline = make_pipeline(StandardScaler(), forest).fit(frame.drop(columns="y"), frame.y)
    assert np.equal(*Fit(frame, pipeline, repeats=3).predictions()).mean() < 0.7


def test_built_ins_can_be_parts_of_an_ensemble():
    parts = [["a", {"use": "logistic"}], ["b", {"use": "forest", "params": {"n_estimators": 5}}]]
    params = {"estimators": parts, "voting": "soft"}
    entry = {
        "use": "sklearn.ensemble.VotingClassifier",
        "params": params,
        "tune": {"a__C": [1e-9, 1]},
    }
    data, trained = Fit(blobs([40, 40], gap=2), entry).on()
    logistic, forest = (each.model_ for each in trained.model.estimators_)
    assert (logistic.C, forest.random_state) == (trained.params["a__C"], data.resample.seed)


@needs_imblearn
def test_nested_estimators_and_steps_are_cached(cli):
    for reused in (0, 4):
        assert f"{reused} reused" in cli("run", INPUTS / "nested_estimator.yaml", "--no-report")


def test_a_failure_on_negative_values_points_at_scaling(cli):
    assert "`scaling: none`" in cli("run", INPUTS / "counts_nb.yaml", "--no-report", expect=1)


class Needy:
    def __init__(self, size, tilt=0):
        self.size, self.tilt = size, tilt


class Passing(Needy):
    def __init__(self, **more):
        super().__init__(size=1, **more)

    def fit(self, X, y):
        self.coef_, self.intercept_ = np.eye(1, 4), self.tilt

    def predict(self, X):
        return (X[:, 0] > 0).astype(int)


def test_coefficients_are_shown_only_where_they_give_the_predictions(tmp_path):
    dataset = {"data": blobs([40, 40]), "target": "y"}
    entry = {"use": Passing, "grid": {"tilt": [0, 1]}}
    run = irisbench.run({"datasets": dataset, "classifiers": entry, "repeats": 1}, tmp_path)
    assert run.detail(0).coefficients.shape == (1, 4) and run.detail(1).coefficients is None
    assert "could not be drawn" not in (tmp_path / "report.html").read_text()
