"""The inner folds of scikit-learn's wrappers keep each group on one side."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from fitting import Fit, blobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import needs_imblearn

from irisbench.engine.grouped_cv import GroupedFolds


class OverlapRecorder(ClassifierMixin, BaseEstimator):
    """Records how many subjects, read from column 0, are in both its training and test rows."""

    overlaps = []  # noqa: RUF012

    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y):
        self.classes_, self.subjects_ = np.unique(y), set(X[:, 0])
        return self

    def predict_proba(self, X):
        self.overlaps.append(len(self.subjects_ & set(X[:, 0])))
        return np.random.default_rng(0).dirichlet(np.ones(len(self.classes_)), len(X))

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def make_search(estimator, cv=None):
    return GridSearchCV(estimator, {}, cv=cv, error_score="raise")


def make_transformed(estimator):
    return make_pipeline(FunctionTransformer(np.negative), estimator)


def fit_grouped(entry, class_count=2):
    subject = np.repeat(np.arange(36), 4)
    noise = np.random.default_rng(0).normal(size=len(subject))
    labels = np.minimum(subject % 3, class_count - 1)
    frame = pd.DataFrame({"x0": subject + 0.5, "x1": noise, "subject": subject, "y": labels})
    OverlapRecorder.overlaps.clear()
    with warnings.catch_warnings(action="error"):
        return Fit(frame, entry, groups="subject", repeats=1).on()[1]


RECORDER = OverlapRecorder()
CALIBRATED = CalibratedClassifierCV(RECORDER, ensemble=False, cv=3)


@pytest.mark.parametrize(
    "estimator",
    [
        make_search(RECORDER),
        make_search(RECORDER, KFold(3)),
        make_search(RECORDER, GroupKFold(3)),
        make_search(RECORDER, StratifiedKFold(3, shuffle=True)),
        make_search(RECORDER, RepeatedStratifiedKFold(n_splits=2, n_repeats=2)),
        CALIBRATED,
        TunedThresholdClassifierCV(RECORDER, cv=0.3),
        StackingClassifier([("inner", CALIBRATED)]),
        make_transformed(CALIBRATED),
        make_search(make_transformed(CALIBRATED), 3),
        pytest.param(
            {"use": CALIBRATED, "steps": "imblearn.over_sampling.RandomOverSampler"},
            marks=needs_imblearn,
        ),
    ],
)
def test_no_subject_is_on_both_sides_of_an_inner_fold(estimator):
    fit_grouped(estimator)
    assert set(OverlapRecorder.overlaps) == {0}


@pytest.mark.parametrize(
    "estimator", [OneVsRestClassifier(make_transformed(CALIBRATED)), OneVsOneClassifier(CALIBRATED)]
)
def test_groups_are_kept_within_multiclass_wrappers(estimator):
    fit_grouped(estimator, class_count=3)
    assert set(OverlapRecorder.overlaps) == {0}


def test_a_fold_count_gives_scikit_learns_stratified_group_folds():
    rng = np.random.default_rng(0)
    X, y, groups = rng.normal(size=(90, 2)), rng.integers(2, size=90), rng.permutation(90) // 3
    search = make_search(RECORDER, 4)
    GroupedFolds(y, groups).replace_splitters(search, X, y)
    expected = StratifiedGroupKFold(4).split(X, y, groups)
    assert [list(test) for _, test in search.cv.split(X, y)] == [list(test) for _, test in expected]


def test_a_saved_model_holds_no_training_rows():
    trained = fit_grouped(CALIBRATED)
    assert len(pickle.dumps(trained.model.cv)) < 500


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_splitter_is_seeded_only_if_it_shuffles(shuffle):
    cv = {"use": "sklearn.model_selection.KFold", "params": {"n_splits": 3, "shuffle": shuffle}}
    params = {"estimator": {"use": "lda"}, "cv": cv}
    data, trained = Fit(blobs([30, 30]), {"use": CalibratedClassifierCV, "params": params}).on()
    assert len(trained.model.calibrated_classifiers_) == 3
    assert trained.model.cv.random_state == (data.resample.seed if shuffle else None)
