import numpy as np
import pandas as pd
import pytest
from irisbench_plugins.boosting import Boosting
from sklearn.ensemble import HistGradientBoostingClassifier

FEW = {"max_iter": 8, "random_state": 0}


def table(rows=600):
    rng = np.random.default_rng(0)
    kind, size = rng.choice(list("abc"), rows), rng.normal(size=rows)
    y = ((kind == "b") ^ (size + rng.normal(0, 0.3, rows) > 0)).astype(int)
    size[::7] = np.nan
    rare = np.where((y == 1) & (np.arange(rows) < 30), size, np.nan)  # too few to fill a leaf
    return pd.DataFrame({"size": size, "kind": pd.Categorical(kind), "rare": rare}), y


@pytest.mark.parametrize("rows", [600, 10_100])
@pytest.mark.parametrize("form", [pd.DataFrame, lambda X: X[["size"]].to_numpy()])
def test_it_predicts_as_scikit_learns_does(rows, form):
    X, y = table(rows)
    ours, theirs = (
        cls(**FEW).fit(form(X), y).predict_proba(form(X))
        for cls in (Boosting, HistGradientBoostingClassifier)
    )
    assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("weights", ["balanced", {0: 1, 1: 2}, {0: 0.1, 1: 0.1}])
@pytest.mark.parametrize("rows", [510, 1_337])
def test_weighted_rows_are_cut_where_scikit_learn_cuts_them(rows, weights):
    X, y = table(rows)
    X = X[["size"]].assign(tied=np.arange(rows) * 7 % 300, even=np.arange(rows))
    ours, theirs = (
        cls(**FEW, class_weight=weights).fit(X, y)._bin_mapper.bin_thresholds_
        for cls in (Boosting, HistGradientBoostingClassifier)
    )
    assert np.array_equal(np.concatenate(ours), np.concatenate(theirs))


def test_the_commonest_of_too_many_categories_are_kept():
    towns = [f"town {number}" for number in range(400)] + ["y", "z"] * 100
    X, y = pd.DataFrame({"town": pd.Categorical(towns)}), np.array([0] * 400 + [0, 1] * 100)
    before = X.copy()
    assert Boosting(max_iter=30).fit(X, y).predict(X).tolist() == y.tolist()
    assert X.equals(before)


@pytest.mark.parametrize("categories", [None, [], ["u"], [1, 2]])
def test_a_column_with_no_value_changes_nothing(categories):
    X, y = table()
    gaps = [np.nan] * len(X)
    wider = X.assign(empty=gaps if categories is None else pd.Categorical(gaps, categories))
    expected = Boosting(**FEW).fit(X, y).predict_proba(X)
    assert np.array_equal(Boosting(**FEW).fit(wider, y).predict_proba(wider), expected)
    if categories is None:
        plain = wider[["size", "empty"]].to_numpy()
        assert Boosting(**FEW).fit(plain, y).predict(plain).shape == y.shape


@pytest.mark.parametrize("least", [1, 20])
def test_a_columns_only_value_may_be_set_aside_to_stop_early(least):
    X, y = table(10_100)
    lone = pd.DataFrame(np.where(np.eye(len(X), 40), 1, np.nan)).add_prefix("x")
    model = Boosting(min_samples_leaf=least, **FEW).fit(X.join(lone), y)
    assert np.mean(model.predict(X.join(lone)) == y) > 0.8


def test_a_class_of_one_row_does_not_prevent_stopping_early():
    X, y = table(10_100)
    y[5] = 2
    model = Boosting(**FEW).fit(X, y)
    assert model.do_early_stopping_
    assert model.predict_proba(X).shape == (len(X), 3)


def test_validation_rows_decide_when_to_stop():
    X, y = table()
    contrary = X[:100], 1 - y[:100]
    model = Boosting(max_iter=30).fit(X, y, validation=contrary)
    assert (model.n_iter_, model.early_stopping) == (10, "auto")
    assert Boosting(max_iter=30, early_stopping=False).fit(X, y, validation=contrary).n_iter_ == 30
