import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from irisbench_plugins.kernels.minibatch import batch_gradients
from irisbench_plugins.logistic_gd import LogisticGD
from irisbench_plugins.logistic_minibatch import LogisticMinibatch
from scipy.optimize import approx_fprime
from scipy.special import log_softmax
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.preprocessing import StandardScaler

X, Y = load_iris(return_X_y=True)
SEEDS = st.integers(0, 2**32 - 1)


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(SEEDS))
    classes, columns = draw(st.integers(2, 4)), draw(st.integers(1, 5))
    y = rng.permutation(np.arange(draw(st.integers(4, 40))) % classes)
    return rng.normal(size=(classes, columns))[y] + rng.normal(size=(len(y), columns)), y


def summed_loss(scores, y):
    every = np.column_stack([0 * scores, scores]) if scores.shape[1] == 1 else scores
    return -log_softmax(every, axis=1)[np.arange(len(y)), y].sum()


def with_ones(rows):
    return np.column_stack([rows, np.ones(len(rows))])


def slope(function, at):
    flat = approx_fprime(at.ravel(), lambda each: function(each.reshape(at.shape)))
    return flat.reshape(at.shape)


@pytest.mark.parametrize(
    ("positive", "intercept", "coefficients", "right"),
    [
        (0, 0.3366, [0.5286, 1.8120, -2.8306, -1.2806], 150),
        (1, 0.8321, [0.6141, -1.7981, 0.5366, -1.5155], 106),
        (2, -1.2008, [-2.1081, -1.8773, 3.0762, 2.8544], 147),
    ],
)
def test_the_classic_one_against_the_rest(positive, intercept, coefficients, right):
    y = (positive == Y).astype(int)
    model = LogisticGD().fit(X, y)
    np.testing.assert_allclose(model.intercept_, [intercept], atol=1e-4)
    np.testing.assert_allclose(model.coef_, [coefficients], atol=1e-4)
    assert (model.predict(X) == y).sum() == right


@given(problems(), st.integers(1, 20))
def test_a_full_step_is_the_rate_times_the_finite_difference(problem, steps):
    rows, y = problem
    before, after = (LogisticGD(0.1, count).fit(rows, y) for count in (steps, steps + 1))

    def mean_loss(weights):
        return summed_loss(with_ones(rows) @ weights.T, y) / len(y)

    step = before.weights_ - after.weights_
    np.testing.assert_allclose(step / 0.1, slope(mean_loss, before.weights_), atol=1e-5)
    assert after.history_["loss"][-1] == pytest.approx(mean_loss(before.weights_))


@given(problems(), SEEDS, st.integers(1, 5))
def test_a_batchs_gradients_are_the_finite_differences(problem, seed, units):
    (rows, y), rng = problem, np.random.default_rng(seed)
    first = rng.normal(size=(units, rows.shape[1] + 1))
    second = rng.normal(size=(y.max() + 1, units + 1))
    kept = rng.choice([0.0, 2.0], (units, len(y)))

    def loss(first, second):
        return summed_loss(with_ones(with_ones(rows) @ first.T * kept.T) @ second.T, y)

    own, *gradients = batch_gradients(with_ones(rows).T, y, kept, first, second)
    assert own == pytest.approx(loss(first, second))
    np.testing.assert_allclose(gradients[0], slope(lambda w: loss(w, second), first), atol=1e-3)
    np.testing.assert_allclose(gradients[1], slope(lambda w: loss(first, w), second), atol=1e-3)


@given(problems(), SEEDS)
def test_the_loss_falls_at_a_small_rate(problem, seed):
    whole = LogisticMinibatch(1e-4, epochs=20, batch_size=99, dropout=0, random_state=seed)
    for model in (LogisticGD(0.01, 20), whole):
        losses = model.fit(*problem).history_["loss"]
        assert len(losses) == 20
        assert np.all(np.diff(losses) < 0)


@pytest.mark.filterwarnings("ignore:the loss ended high")
@given(problems(), SEEDS, st.integers(1, 50))
def test_without_dropout_the_batches_cover_each_row_once_and_the_layers_collapse(
    problem, seed, size
):
    # At so small a rate the model stands still, so the batches' loss is that of its predictions.
    rows, y = problem
    model = LogisticMinibatch(1e-12, 1, size, dropout=0, random_state=seed).fit(rows, y)
    assert model.history_["loss"][0] == pytest.approx(log_loss(y, model.predict_proba(rows)))


@pytest.mark.filterwarnings("ignore:the loss ended high")
@given(problems(), SEEDS)
def test_dropout_is_on_in_training_and_off_in_predicting(problem, seed):
    plain, dropping = (
        LogisticMinibatch(1e-12, 1, dropout=share, random_state=seed).fit(*problem)
        for share in (0, 0.5)
    )
    assert dropping.history_["loss"][0] != pytest.approx(plain.history_["loss"][0], rel=1e-9)
    rows = problem[0]
    np.testing.assert_allclose(dropping.predict_proba(rows), plain.predict_proba(rows), atol=1e-8)


@pytest.mark.parametrize("rows", [100, 150])
def test_validation_rows_are_scored_after_each_epoch_and_not_learned_from(rows):
    train, held = (X[:rows:2], Y[:rows:2]), (X[1:rows:2], Y[1:rows:2])
    history = LogisticMinibatch(epochs=6).fit(*train, validation=held).history_
    for epoch in (0, 5):
        model = LogisticMinibatch(epochs=epoch + 1).fit(*train)
        assert list(model.history_) == ["loss"]
        loss = log_loss(held[1], model.predict_proba(held[0]))
        assert history["validation_loss"][epoch] == pytest.approx(loss)
        assert history["validation_accuracy"][epoch] == np.mean(model.predict(held[0]) == held[1])


@pytest.mark.parametrize("columns", [[2, 3], [0, 1, 2, 3]])
@pytest.mark.parametrize("scaled", [True, False])
def test_the_minibatch_defaults_learn_iris(columns, scaled):
    scores = []
    for train, test in StratifiedShuffleSplit(20, train_size=105, random_state=0).split(X, Y):
        rows = X[:, columns]
        rows = StandardScaler().fit(rows[train]).transform(rows) if scaled else rows
        predicted = LogisticMinibatch().fit(rows[train], Y[train]).predict(rows[test])
        scores.append(np.mean(predicted == Y[test]))
    assert np.mean(scores) > 0.93


@pytest.mark.parametrize("model", [LogisticGD(5, 100), LogisticMinibatch(100)])
def test_a_rate_too_high_to_descend_is_reported(model):
    with pytest.warns(RuntimeWarning, match="Lower the rate"):
        model.fit(X, Y)
