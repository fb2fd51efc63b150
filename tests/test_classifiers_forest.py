import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from irisbench_plugins.forest import Forest
from sklearn.datasets import load_breast_cancer, load_iris, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

X, Y = load_iris(return_X_y=True)
SEEDS = st.integers(0, 2**32 - 1)


@st.composite
def tables(draw):
    """Columns of few or many values, or mostly of one, all exact in scikit-learn's float32."""
    rng = np.random.default_rng(draw(SEEDS))
    rows, classes = draw(st.sampled_from([12, 70, 400, 5000])), draw(st.sampled_from([2, 3, 9]))
    levels = rng.choice([1, 2, 7, 300, 2**16], draw(st.integers(1, 5)))
    table = 2.0 * rng.integers(levels, size=(rows, len(levels))) - levels
    table *= rng.random(table.shape) < rng.choice([1, 1, 0.05], len(levels))
    signal = (table / levels).sum(axis=1) + rng.normal(0, 0.5, rows)
    return table, signal.argsort().argsort() * classes // rows


def impurity(probabilities, y, weights):
    """The weighted Gini impurity of the leaves, from the training rows' own probabilities."""
    return np.average(1 - (probabilities**2).sum(axis=1), weights=weights[y])


@given(tables(), st.sampled_from([1, 4, 0.1]), st.booleans())
def test_a_cut_is_as_pure_as_scikit_learns(table, least, weighted):
    rows, y = table
    weights = np.random.default_rng(0).uniform(0.2, 5, y.max() + 1) ** weighted
    params = {"max_depth": 1, "min_samples_leaf": least, "class_weight": dict(enumerate(weights))}
    ours = Forest(1, max_features=None, bootstrap=False, **params).fit(rows, y)
    theirs = DecisionTreeClassifier(**params).fit(rows, y)
    own, other = (impurity(model.predict_proba(rows), y, weights) for model in (ours, theirs))
    assert own == pytest.approx(other, abs=1e-12)


def has_no_tie(tree, rows, y, weights, least):
    """Whether each fork's cut is the only best one, by trying every cut."""
    paths = tree.decision_path(rows).toarray().astype(bool)
    for inside in paths.T[tree.tree_.children_left >= 0]:
        purities = []
        for column in rows[inside].T:
            order = column.argsort()
            masses = np.diag(weights)[y[inside][order]].cumsum(axis=0)
            cuts = np.flatnonzero(np.diff(column[order]))
            left = masses[cuts[(cuts + 1 >= least) & (len(order) - cuts - 1 >= least)]]
            purities += [*sum((side**2).sum(1) / side.sum(1) for side in (left, masses[-1] - left))]
        if np.isclose(purities, max(purities), rtol=1e-11).sum() > 1:
            return False
    return True


def test_a_tree_with_no_randomness_is_scikit_learns():
    compared = []

    @given(tables(), st.sampled_from([(2, 1), (4, 0.05), (None, 0.04)]))
    def compare(table, limits):
        rows, y = table
        weights = np.random.default_rng(0).uniform(0.2, 5, y.max() + 1)
        depth, least = limits[0], int(np.ceil(limits[1] * len(y))) if limits[1] < 1 else 1
        params = {"max_depth": depth, "min_samples_leaf": least}
        params["class_weight"] = dict(enumerate(weights))
        theirs = DecisionTreeClassifier(**params).fit(rows, y)
        if has_no_tie(theirs, rows, y, weights, least):
            ours = Forest(1, max_features=None, bootstrap=False, **params).fit(rows, y)
            asked = np.vstack([rows, rows + 1, rows - 0.5, 3 * rows])  # some lie on a threshold
            np.testing.assert_allclose(ours.predict_proba(asked), theirs.predict_proba(asked))
            compared.append(theirs.get_n_leaves())

    compare()
    assert sum(leaves > 3 for leaves in compared) >= 10


@given(tables(), SEEDS)
def test_a_full_tree_parts_all_the_rows_that_differ(table, seed):
    rows, y = table
    group = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
    counts = np.zeros((group.max() + 1, y.max() + 1))
    np.add.at(counts, (group, y), 1)
    model = Forest(1, max_features=1, bootstrap=False, random_state=seed).fit(rows, y)
    shares = counts / counts.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba(rows), shares[group])


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"max_features": 0.5, "min_samples_leaf": 5, "class_weight": "balanced_subsample"},
        {"max_features": "log2", "max_depth": 4, "bootstrap": False, "class_weight": "balanced"},
        {"min_samples_leaf": 3, "class_weight": {0: 0.2, 2: 4}},
    ],
)
def test_the_forest_is_scikit_learns_within_sampling_error(params):
    rows, y = make_classification(
        500, 12, n_informative=5, n_classes=3, weights=[0.7, 0.2], flip_y=0.05, random_state=0
    )
    rows[:, :4] = rows[:, :4] > 1.5  # often constant within a node
    trees, weights = 300, params.get("class_weight")
    ours = Forest(10 * trees, **params).fit(rows[:250], y[:250]).predict_proba(rows[250:])
    peer = RandomForestClassifier(trees, random_state=0, **params).fit(rows[:250], y[:250])
    if isinstance(weights, dict) and getattr(peer, "_sample_weight", None) is None:
        pytest.skip("this scikit-learn does not yet draw rows by their weights")
    each = np.array([tree.predict_proba(rows[250:]) for tree in peer.estimators_])
    theirs = each.mean(axis=0)
    assert np.mean((ours - theirs) ** 2) < 1.6 * each.var(axis=0).mean() / trees
    assert abs(np.mean(ours.argmax(1) == y[250:]) - np.mean(theirs.argmax(1) == y[250:])) < 0.03


def test_out_of_bag_probabilities_are_scikit_learns_and_owe_nothing_to_the_row():
    rows, y = load_breast_cancer(return_X_y=True)
    ours = Forest(1000).fit(rows, y).out_of_bag_proba(rows)
    theirs = RandomForestClassifier(100, oob_score=True, random_state=0).fit(rows, y)
    variance = np.mean(ours * (1 - ours)) * np.e * (1 / 100 + 1 / 1000)  # 1 / e of the trees vote
    assert np.mean((ours - theirs.oob_decision_function_) ** 2) < 1.5 * variance
    noise = np.random.default_rng(0).permutation(len(y)) % 2
    for weights in (None, {0: 1.2}):
        guessed = Forest(class_weight=weights).fit(rows, noise).out_of_bag_proba(rows).argmax(1)
        assert abs(np.mean(guessed == noise) - 0.5) < 0.08


def test_a_row_that_no_tree_left_out_has_no_probabilities():
    model = Forest(1).fit(X, Y)
    shares = model.out_of_bag_proba(X)
    drawn = np.isnan(shares).all(axis=1)
    assert 0.5 < drawn.mean() < 0.75
    assert np.array_equal(shares[~drawn], model.predict_proba(X)[~drawn])
    assert not hasattr(Forest(bootstrap=False), "out_of_bag_proba")


def test_neighbouring_and_huge_values_are_parted():
    rows = np.array([[-1.7e308], [1], [np.nextafter(1, 2)], [1 + 2**-51], [1.6e308], [1.7e308]])
    y = np.arange(6) % 2
    assert Forest(1, bootstrap=False).fit(rows, y).predict(rows).tolist() == y.tolist()


def test_a_saved_forest_is_small_whatever_the_classes_and_holds_no_asked_rows():
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(1000, 3)), np.arange(1000) % 500
    model = Forest(5).fit(rows, y)
    saved = pickle.dumps(model)
    assert len(saved) < 5 * 1000 * 32
    assert np.array_equal(pickle.loads(saved).predict_proba(rows), model.predict_proba(rows))
    assert pickle.dumps(model) == saved


def test_forests_fitted_together_are_those_fitted_alone():
    variants = [
        {"n_estimators": trees, **more}
        for trees in (3, 40, 9)
        for more in (
            {},
            {"random_state": 1},
            {"max_features": 1},
            {"max_features": 1.0},
            {"class_weight": {0: 2}},
        )
    ]
    models = [Forest(**params) for params in variants]
    Forest.fit_together(models, X, Y)
    for model, params in zip(models, variants, strict=True):
        alone = Forest(**params).fit(X, Y)
        assert np.array_equal(model.predict_proba(X + 0.2), alone.predict_proba(X + 0.2))
        np.testing.assert_array_equal(model.out_of_bag_proba(X), alone.out_of_bag_proba(X))
