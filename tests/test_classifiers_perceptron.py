import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from irisbench_plugins.perceptron import Perceptron
from sklearn.datasets import load_iris

X, Y = load_iris(return_X_y=True)
SEEDS = st.integers(0, 2**32 - 1)


@pytest.mark.parametrize(
    ("columns", "mistakes"),
    [
        ([0, 1, 2], [2, 2, 2, 2, 1, 0, 0, 0, 0, 0]),
        ([1, 2, 3], [2, 2, 1, 0, 0, 0, 0, 0, 0, 0]),
        ([0, 2, 3], [2, 2, 3, 1, 0, 0, 0, 0, 0, 0]),
        ([0, 1, 3], [2, 2, 2, 2, 3, 2, 2, 1, 0, 0]),
    ],
)
def test_the_classic_mistakes_by_epoch(columns, mistakes):
    model = Perceptron(rate=0.001, epochs=10, shuffle=False).fit(X[:100, columns], Y[:100])
    assert model.history_["mistakes"].tolist() == mistakes


@given(SEEDS, st.integers(1, 20), st.floats(0.1, 1), st.floats(1e-4, 10), st.booleans())
def test_separable_classes_are_separated_within_novikoffs_bound(seed, columns, margin, rate, mix):
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=columns + 1) * [*[1] * columns, 0.1]
    normal /= np.linalg.norm(normal)
    rows = np.column_stack([rng.normal(0, 2, (200, columns)), np.ones(200)])
    rows = rows[np.abs(rows @ normal) >= margin]
    y = (rows @ normal > 0).astype(int)
    if y.min(initial=1) == y.max(initial=0) or not len(y):
        return
    bound = (np.linalg.norm(rows, axis=1).max() / margin) ** 2

    model = Perceptron(rate, int(bound) + 2, mix, seed).fit(rows[:, :-1], y)
    assert model.history_["mistakes"].sum() <= bound
    assert model.predict(rows[:, :-1]).tolist() == y.tolist()


@given(SEEDS, st.integers(2, 5), st.sampled_from([1, 3, 40, 1500]))
def test_each_class_follows_rosenblatts_rule_against_the_rest(seed, classes, columns):
    rng = np.random.default_rng(seed)  # whole numbers make ties, and make the sums exact
    rows, y = rng.integers(-2, 3, (30, columns)), rng.permutation(np.arange(30) % classes)
    positives = np.arange(classes) if classes > 2 else np.array([1])
    weights, mistakes = np.zeros((len(positives), columns + 1)), [0] * 4
    for epoch in range(4):
        for row, label in zip(np.column_stack([rows, np.ones(30)]), y, strict=True):
            error = np.where(positives == label, 1, -1) - np.where(weights @ row >= 0, 1, -1)
            weights += 0.25 * np.outer(error, row)
            mistakes[epoch] += error.any()

    model = Perceptron(rate=0.25, epochs=4, shuffle=False).fit(rows, y)
    assert np.array_equal(np.column_stack([model.coef_, model.intercept_]), weights)
    assert model.history_["mistakes"].tolist() == mistakes


def test_a_net_input_of_zero_is_positive():
    model = Perceptron(epochs=1, shuffle=False).fit([[-1.0], [2.0]], [0, 1])
    assert model.decision_function([[1.0]]).tolist() == [0]
    assert model.predict([[1.0]]).tolist() == [1]


def test_shuffling_makes_every_order_about_equally_likely():
    # The first row of class 0 is the only mistake, so the weights name it.
    rows, y = np.vstack([np.eye(4), np.full(4, -9)]), np.array([0, 0, 0, 0, 1])
    fits = [Perceptron(epochs=1, random_state=seed).fit(rows, y) for seed in range(2000)]
    firsts = np.bincount([model.coef_.argmin() for model in fits])
    assert np.abs(firsts - 500).max() < 70
