from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from irisbench_plugins.kernels.loss import log_loss
from irisbench_plugins.logistic import Logistic
from irisbench_plugins.optimum import search
from scipy.special import logsumexp, softmax
from sklearn.datasets import load_digits, load_iris
from sklearn.linear_model import LogisticRegression

X, Y = load_iris(return_X_y=True)
SEEDS = st.integers(0, 2**32 - 1)
METHODS = pytest.mark.parametrize("method", ["newton", "l-bfgs"])


@contextmanager
def solved_by(method):
    with patch.object(search, "_SMALL", np.inf if method == "newton" else 0):
        yield


@st.composite
def problems(draw):
    """Overlapping or separable, tall or wide, and some collinear, off centre or ill scaled."""
    rng = np.random.default_rng(draw(SEEDS))
    classes, columns = draw(st.integers(2, 5)), draw(st.sampled_from([1, 2, 4, 8, 30]))
    y = np.concatenate([np.arange(classes), rng.integers(classes, size=draw(st.integers(0, 80)))])
    centres = rng.normal(size=(classes, columns)) * draw(st.sampled_from([0.3, 2, 30]))
    rows = centres[y] + rng.normal(size=(len(y), columns))
    if draw(st.booleans()):
        rows = np.column_stack([rows, rows[:, 0], rows.sum(axis=1), np.full(len(y), 0.7)])
    if draw(st.booleans()):
        rows = (rows + rng.normal(0, 20, rows.shape[1])) * 10 ** rng.uniform(-4, 4, rows.shape[1])
    return rows, y


def logits(model, rows):
    scores = rows @ model.coef_.T + model.intercept_
    return np.column_stack([np.zeros(len(rows)), scores]) if len(model.coef_) == 1 else scores


def objective(model, rows, y, C):
    leads = logits(model, rows)
    leads -= leads[np.arange(len(y)), y, None]
    return logsumexp(leads, axis=1).sum() + (model.coef_**2).sum() / (2 * C)


def assert_stationary(model, rows, y, C):
    """Each weight's gradient is nothing beside the size of its column."""
    residuals = softmax(logits(model, rows), axis=1) - np.eye(y.max() + 1)[y]
    residuals, centred = residuals[:, -len(model.coef_) :], rows - rows.mean(axis=0)
    gradient = residuals.T @ centred + model.coef_ / C
    size = np.sqrt((centred**2).sum(axis=0) + 1 / C + 1e-12)
    assert np.abs(gradient / size).max() < 5e-5
    assert np.abs(residuals.mean(axis=0)).max() < 1e-5


@METHODS
@given(problems(), st.sampled_from([1.0, 1e-3, 100.0]))
def test_the_gradient_is_zero_at_the_answer(method, problem, C):
    with solved_by(method):
        assert_stationary(Logistic(C).fit(*problem), *problem, C)


@METHODS
@pytest.mark.filterwarnings("ignore")
@given(problems(), st.sampled_from([1.0, 1e-3, 100.0]))
def test_it_agrees_with_scikit_learn_or_finds_a_lower_objective(method, problem, C):
    theirs = LogisticRegression(alpha=1 / C, solver="newton-cg", tol=1e-10, max_iter=40).fit(
        *problem
    )
    with solved_by(method):
        ours = Logistic(C).fit(*problem)
    own, other = (objective(model, *problem, C) for model in (ours, theirs))
    assert own <= other * (1 + 1e-7) + 1e-9
    if other <= own * (1 + 1e-9):  # on ill-scaled data it often stops short
        rows = problem[0]
        np.testing.assert_allclose(ours.predict_proba(rows), theirs.predict_proba(rows), atol=1e-3)


@METHODS
@given(problems(), st.sampled_from([1.0, 1e-3, 100.0]), SEEDS)
def test_a_class_weight_counts_as_that_many_copies_of_its_rows(method, problem, C, seed):
    rows, y = problem
    copies = np.append(np.random.default_rng(seed).integers(1, 9, y.max()), 1)
    with solved_by(method):
        model = Logistic(C, class_weight=dict(enumerate(copies[:-1]))).fit(rows, y)
    assert_stationary(model, rows.repeat(copies[y], axis=0), y.repeat(copies[y]), C)


@METHODS
@pytest.mark.parametrize("weights", ["balanced", {1: 0.3, 0: 7}])
@pytest.mark.parametrize("part", [slice(40, 100), slice(40, 120)])
def test_class_weights_mean_what_scikit_learns_do(method, weights, part):
    theirs = LogisticRegression(class_weight=weights, solver="newton-cg", tol=1e-10)
    with solved_by(method):
        ours = Logistic(class_weight=weights).fit(X[part], Y[part])
    np.testing.assert_allclose(ours.coef_, theirs.fit(X[part], Y[part]).coef_, atol=1e-4)


@METHODS
@given(
    problems(),
    st.sampled_from(
        [np.logspace(-3, 2, 12), [100, 1e-3, 1, 1], [1, 1.0001, 1.0002, 90], [1e-9, 99]]
    ),
)
def test_a_path_over_c_reaches_the_optima_of_single_fits(method, problem, values):
    models = [Logistic(C, weights) for C in values for weights in (None, "balanced")]
    with solved_by(method):
        Logistic.fit_together(models, *problem)
        for model in models[1::6]:
            alone = Logistic(model.C, "balanced").fit(*problem).predict_proba(problem[0])
            np.testing.assert_allclose(model.predict_proba(problem[0]), alone, atol=1e-4)
    for model in models[::2]:
        assert_stationary(model, *problem, model.C)


@METHODS
@pytest.mark.filterwarnings("ignore:the classes are separable")
@given(problems())
def test_without_a_penalty_the_gradient_is_zero_too(method, problem):
    with solved_by(method):
        assert_stationary(Logistic(None).fit(*problem), *problem, np.inf)


@METHODS
def test_separable_classes_without_a_penalty_are_separated_with_a_warning(method):
    with solved_by(method), pytest.warns(RuntimeWarning, match="separable"):
        model = Logistic(None).fit(X[:100], Y[:100])
    assert model.predict(X[:100]).tolist() == Y[:100].tolist()


@pytest.mark.parametrize(
    ("rows", "columns", "classes"), [(30_000, 6, 2), (6000, 12, 4), (60, 900, 3), (2500, 30, 40)]
)
def test_large_tables_reach_scikit_learns_optimum(rows, columns, classes):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(rows) % classes)
    table = rng.normal(0, 0.5, (classes, columns))[y] + rng.normal(size=(rows, columns))
    table[:, 0] = np.arange(rows) < 3  # a rare category, which a sample of rows will miss
    ours = Logistic().fit(table, y)
    theirs = LogisticRegression(solver="newton-cg", tol=1e-10).fit(table, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)


def test_unscaled_digits_reach_the_optimum():
    rows, y = load_digits(return_X_y=True)
    assert_stationary(Logistic().fit(rows, y), rows, y, 1.0)


def test_a_search_that_runs_out_of_steps_is_an_error():
    hurried = patch.object(search, "_MOST_STEPS", 3)
    with solved_by("l-bfgs"), hurried, pytest.raises(ArithmeticError, match="not reached"):
        Logistic().fit(X, Y)


@METHODS
@pytest.mark.parametrize(
    ("rows", "columns", "right", "intercepts", "coefficients"),
    [
        (100, 2, 100, [-7.3063], [[3.0787, -3.0220]]),
        (
            *(150, 2, 123, [7.9133, 1.8450, -9.7583]),
            [[-2.7089, 2.3240], [0.6127, -1.5706], [2.0962, -0.7534]],
        ),
        (
            *(150, 4, 146, [9.8496, 2.2372, -12.0868]),
            [
                [-0.4235, 0.9674, -2.5172, -1.0793],
                [0.5345, -0.3216, -0.2064, -0.9443],
                [-0.1110, -0.6458, 2.7235, 2.0236],
            ],
        ),
    ],
)
def test_the_classic_coefficients(method, rows, columns, right, intercepts, coefficients):
    with solved_by(method):
        model = Logistic().fit(X[:rows, :columns], Y[:rows])
    np.testing.assert_allclose(model.intercept_, intercepts, atol=2e-4)
    np.testing.assert_allclose(model.coef_, coefficients, atol=2e-4)
    assert (model.predict(X[:rows, :columns]) == Y[:rows]).sum() == right


@given(SEEDS, st.sampled_from([1, 3, 7]), st.sampled_from([1e-3, 1, 30, 1e4]), st.integers(1, 2000))
def test_the_compiled_loss_is_scipys(seed, outputs, spread, rows):
    rng = np.random.default_rng(seed)
    scores, y = rng.normal(0, spread, (outputs, rows)), rng.integers(max(outputs, 2), size=rows)
    every = np.vstack([np.zeros(rows), scores]) if outputs == 1 else scores.copy()
    expected = logsumexp(every - every[y, np.arange(rows)], axis=0).sum()
    residuals = softmax(every, axis=0) - np.eye(len(every))[:, y]
    assert log_loss(scores, y) == pytest.approx(expected, rel=1e-12)
    np.testing.assert_allclose(scores, residuals[-outputs:], atol=2e-15, rtol=0)
