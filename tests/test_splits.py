"""Invariants of resamples, and of what a fit may learn from them."""

from dataclasses import replace
from fractions import Fraction
from math import ceil

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from irisbench_plugins import splitters
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from irisbench import InputError, api
from irisbench.engine.inner import InnerEvaluator
from irisbench.engine.prepared import PreparedData
from irisbench.engine.training import train
from irisbench.plan.resamples import neutral_rows
from irisbench.progress import Listener

seeds = st.integers(0, 2**32 - 1)
class_sizes = st.lists(st.integers(2, 30), min_size=2, max_size=6)


def rows_of(sizes, rng, **others):
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return neutral_rows(y, tuple("abcdef"), **others)


def plan(frame, dataset=None, **keys):
    source = {"data": frame, "target": "y", **(dataset or {})}
    return api.plan({"datasets": source, "classifiers": "knn", "repeats": 2} | keys, Listener())


@given(class_sizes, st.integers(1, 9), st.integers(0, 3), seeds)
def test_holdouts_divide_the_rows_and_keep_every_class_in_training(sizes, test, validation, seed):
    rng = np.random.default_rng(seed)
    rows, n = rows_of(sizes, rng), sum(sizes)
    shares = Fraction(test, 10), Fraction(validation, 10)
    assume(n - sum(ceil(share * n) for share in shares) >= len(sizes))
    (split,) = splitters.holdout.split(rows, rng, *shares)
    assert sorted(np.concatenate(split)) == list(range(n))
    assert [len(split.test), len(split.validation)] == [ceil(share * n) for share in shares]
    assert set(rows.y[split.train]) == set(rows.y)
    expected = np.bincount(rows.y) * len(split.test) / n
    if (expected <= np.bincount(rows.y) - 1).all():
        assert (abs(np.bincount(rows.y[split.test], minlength=len(sizes)) - expected) < 1).all()


@given(class_sizes, st.integers(2, 10), seeds)
def test_folds_test_each_row_once_and_spread_each_class(sizes, folds, seed):
    assume(folds <= sum(sizes))
    rng = np.random.default_rng(seed)
    rows = rows_of(sizes, rng)
    splits = list(splitters.folds.split(rows, rng, folds))
    assert sorted(np.concatenate([each.test for each in splits])) == list(range(sum(sizes)))
    assert all(sorted([*each.train, *each.test]) == list(range(sum(sizes))) for each in splits)
    counts = [np.bincount(rows.y[each.test], minlength=len(sizes)) for each in splits]
    assert np.ptp(counts, axis=0).max() <= 1


@given(st.integers(2, 5), st.integers(6, 40), seeds)
def test_time_folds_train_on_the_past_only(folds, times, seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(np.append(np.arange(times), rng.integers(2, size=60 - times)))
    splits = list(splitters.folds.split(rows_of([30, 30], rng, order=order), rng, folds))
    assert len(splits) == folds
    assert all(order[each.train].max() < order[each.test].min() for each in splits)


@pytest.mark.parametrize(
    "split", [0.3, "60/20/20", {"folds": 4}, "leave_one_out", {"folds": 3, "order_by": "day"}]
)
def test_no_split_separates_a_group(split):
    rng = np.random.default_rng(0)
    day = np.sort(rng.integers(100, size=120))
    who = (day + rng.integers(6, size=120)) // 8
    frame = pd.DataFrame({"x": rng.random(120), "day": day, "who": who, "y": ["a", "b"] * 60})
    for each in plan(frame, {"groups": "who"}, splits=split).problems()[0].resamples:
        parts = [set(who[part]) for part in (each.train, each.validation, each.test)]
        assert sum(map(len, parts)) == len(set.union(*parts))


def test_a_class_of_one_stops_a_run_unless_the_pairs_leave_it_out():
    frame = pd.DataFrame({"x": np.sin(np.arange(21)), "y": ["a", "b"] * 10 + ["scrap"]})
    with pytest.raises(InputError, match="'scrap' has only 1 row"):
        plan(frame)
    assert plan(frame, class_pairs=[["a", "b"]]).fits == 2


@given(seeds)
def test_resamples_ignore_values_spelling_and_later_repeats(seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat([0, 1], 12))

    def drawn(labels, repeats):
        frame = pd.DataFrame({"x": rng.random(24), "y": np.array(labels)[y]})
        (problem,) = plan(frame, seed=seed, repeats=repeats).problems()
        return [(each.seed, *each.train, *each.test) for each in problem.resamples[:2]]

    assert drawn(["a", "b"], 2) == drawn(["z", "b"], 5)


def mixed_frame(rng):
    y = rng.permutation(np.repeat([0, 1, 2], 14))
    numbers = rng.normal(size=(42, 3)) * [1, 1e4, 1e-3] + y[:, None]
    frame = pd.DataFrame(numbers, columns=["a", "b", "c"]).mask(rng.random((42, 3)) < 0.1)
    return frame.assign(colour=rng.choice(["red", "green", "blue", None], 42), y=y)


@given(seeds, st.sampled_from(["standard", "minmax", "none"]))
def test_test_rows_never_change_what_a_fit_learns(seed, scaling):
    rng = np.random.default_rng(seed)
    tuned = {"use": "logistic", "tune": {"C": [0.01, 10]}}
    grid = plan(mixed_frame(rng), classifiers=tuned, feature_subsets={"best": 3}, scaling=scaling)
    (problem,), (recipe,) = grid.problems(), grid.recipes.values()
    resample = problem.resamples[0]
    tuner = InnerEvaluator("accuracy", grid.metrics["accuracy"], splitters.folds, splitters.holdout)

    def learned(problem):
        fold = PreparedData(problem, resample, scaling, (0, 1, 2, 3))
        trained = train(fold, problem.candidates[0], recipe, tuner)
        return (
            fold.matrix("train").tolist(),
            trained.features,
            trained.params,
            trained.model.coef_.tolist(),
        )

    X, y = problem.dataset.X.copy(), problem.y.copy()
    X[resample.test] = rng.integers(4, size=(len(resample.test), 4)) * [50, -9, 1e6, 1]
    y[resample.test] = rng.integers(3, size=len(resample.test))
    assert learned(problem) == learned(replace(problem, dataset=replace(problem.dataset, X=X), y=y))


@given(seeds, st.sampled_from([("standard", StandardScaler), ("minmax", MinMaxScaler)]))
def test_scaling_and_selection_are_scikit_learns(seed, scaling):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 4)) * [1, 1e6, 1e-6, 3] + [0, 5, 1, 1e9]
    frame = pd.DataFrame(np.c_[X, np.full(300, 0.1)]).add_prefix("x").assign(y=["a", "b"] * 150)
    (problem,) = plan(frame, feature_subsets={"best": 2}).problems()
    resample, values = problem.resamples[0], frame.drop(columns="y")
    fold = PreparedData(problem, resample, scaling[0], tuple(range(5)))
    scaler = scaling[1]().fit(values.iloc[resample.train])
    assert np.array_equal(fold.matrix("test"), scaler.transform(values.iloc[resample.test]))
    best = SelectKBest(k=2).fit(fold.matrix("train")[:, :4], fold.y_train).get_support(indices=True)
    assert fold.chosen_features(problem.candidates[0].subset) == tuple(best)


@given(seeds)
def test_filling_is_scikit_learns(seed):
    frame = mixed_frame(np.random.default_rng(seed)).drop(columns="colour")
    (problem,) = plan(frame).problems()
    resample, values = problem.resamples[0], frame.drop(columns="y")
    data = PreparedData(problem, resample, "none", (0, 1, 2))
    imputer = SimpleImputer(strategy="median").fit(values.iloc[resample.train])
    assert np.array_equal(data.matrix("train"), imputer.transform(values.iloc[resample.train]))
    assert np.array_equal(data.matrix("test"), imputer.transform(values.iloc[resample.test]))


@given(seeds)
@settings(max_examples=8)
def test_tune_chooses_as_a_grid_search_does_on_the_same_folds(seed):
    frame = mixed_frame(np.random.default_rng(seed)).drop(columns="colour")
    space = {"C": [0.01, 1, 100], "gamma": [0.01, 1]}
    grid = plan(frame, classifiers={"use": "sklearn.svm.SVC", "tune": space})
    (problem,), (recipe,) = grid.problems(), grid.recipes.values()
    data = PreparedData(problem, problem.resamples[0], "standard", (0, 1, 2))
    inner = InnerEvaluator("accuracy", grid.metrics["accuracy"], splitters.folds, splitters.holdout)
    folds = [(each.train, each.resample.test) for each in inner.folds(data, recipe)]
    assert len(folds) == 5 and sorted(np.concatenate([t for _, t in folds])) == sorted(data.train)
    pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), SVC())
    search = GridSearchCV(
        pipeline, {f"svc__{k}": v for k, v in space.items()}, cv=folds, refit=False
    )
    tried = search.fit(problem.dataset.X, problem.y).cv_results_
    best = tried["params"][tried["mean_test_score"].round(12).argmax()]
    chosen = train(data, problem.candidates[0], recipe, inner).params
    assert {f"svc__{name}": value for name, value in chosen.items()} == best
