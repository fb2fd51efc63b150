from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from irisbench_plugins import nearest
from irisbench_plugins.knn import KNN
from sklearn.datasets import load_iris

X, Y = load_iris(return_X_y=True)


def oracle(train, queries, k):
    distances = ((queries[:, None] - train) ** 2).sum(axis=2)
    return np.argsort(distances, axis=1, kind="stable")[:, :k]


@st.composite
def searches(draw):
    """Values on a grid of powers of two, so that ties abound and all sums are exact."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    rows = draw(st.sampled_from([1, 5, 64, 70, 600, 1100]))
    columns, levels = draw(st.sampled_from([1, 2, 5, 70])), draw(st.sampled_from([1, 2, 5, 2**18]))
    values = rng.integers(levels, size=(rows + draw(st.sampled_from([1, 30, 140])), columns))
    if draw(st.booleans()):  # two clusters so far apart that single precision blurs each
        values += 2**22 * rng.integers(2, size=(len(values), 1))
    values = (values + draw(st.sampled_from([0, 2**40]))) * 2.0 ** draw(
        st.sampled_from([0, -90, 70])
    )
    return values[:rows], values[rows:], min(rows, draw(st.sampled_from([1, 2, 3, 16, 70])))


@pytest.mark.parametrize("search", [nearest._measure_all, nearest._by_bounds, nearest._by_tree])
@given(searches())
def test_every_search_finds_the_oracles_rows_in_its_order(search, case):
    assert np.array_equal(search(*case), oracle(*case))


@given(searches(), st.integers(2, 5))
def test_most_votes_win_and_then_the_nearest(case, classes):
    train, queries, k = case
    y = np.random.default_rng(0).permutation(np.arange(len(train)) % classes)
    votes = y[oracle(*case)].tolist()
    model = KNN(k).fit(train, y)
    assert model.predict(queries).tolist() == [max(own, key=own.count) for own in votes]
    shares = [np.bincount(own, minlength=y.max() + 1) / k for own in votes]
    np.testing.assert_allclose(model.predict_proba(queries), shares)


@pytest.mark.parametrize(("columns", "path"), [(2, "_by_tree"), (7, "_by_bounds")])
@pytest.mark.parametrize("k", [3, 16])
def test_large_searches_on_rounded_data_do_not_depend_on_the_method(columns, path, k):
    values = np.random.default_rng(0).normal(size=(4000, columns)).round(1)
    train, queries = values[:3000], values[3000:]
    with patch.object(nearest, path, wraps=getattr(nearest, path)) as taken:
        found = nearest.nearest_rows(train, queries, k)
    assert taken.called
    assert np.array_equal(found, nearest._measure_all(train, queries, k))


@pytest.mark.parametrize("columns", [5, 63, 64, 70, 203])
@pytest.mark.parametrize("search", [nearest._measure_all, nearest._by_bounds])
def test_ties_that_rounding_breaks_fall_the_same_way_on_every_processor(search, columns):
    """The rows are equally far but for rounding, so their order shows the order of each sum."""
    rng = np.random.default_rng(0)
    train = rng.permuted(np.tile(rng.random(columns), (100, 1)), axis=1)
    squares, whole = train**2, columns // 4 * 4 * (columns >= 64)
    a, b, c, d = (sum(squares.T[part:whole:4], np.zeros(100)) for part in range(4))
    distances = sum(squares.T[whole:], (a + b) + (c + d))
    assert len(set(distances)) > 1
    expected = np.argsort(distances, kind="stable")[:60]
    assert np.array_equal(search(train, np.zeros((9, columns)), 60), np.tile(expected, (9, 1)))


@given(searches())
def test_one_search_serves_every_k(case):
    train, queries, k = case
    y = np.arange(len(train)) % 3
    models = [KNN(each) for each in (1, k, (k + 1) // 2)]
    expected = [KNN(model.k).fit(train, y).predict_proba(queries) for model in models]
    KNN.fit_together(models, train, y)
    with patch.object(nearest, "nearest_rows", wraps=nearest.nearest_rows) as search:
        for model, shares in zip(models, expected, strict=True):
            model.predict(queries.copy())
            assert np.array_equal(model.predict_proba(queries), shares)
    assert search.call_count == 1


def test_the_classic_leave_one_out_mistakes():
    def is_wrong(row):
        model = KNN(1).fit(np.delete(X, row, axis=0), np.delete(Y, row))
        return model.predict(X[[row]])[0] != Y[row]

    assert list(filter(is_wrong, range(150))) == [70, 72, 83, 106, 119, 133]


def test_k_above_the_training_rows_names_both():
    with pytest.raises(ValueError, match="k is 16, but there are only 15 training rows"):
        KNN(16).fit(X[::10], Y[::10])
