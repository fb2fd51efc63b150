"""Honest classifiers pass the checks, and each faulty one fails the invariant that it breaks."""

import ast
import random
from pkgutil import resolve_name

import numpy as np
import pytest
from irisbench_plugins import irisbench_classifiers
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from irisbench import testing
from irisbench.testing import check_classifier, run_checks, search
from irisbench.testing.search import smallest_violation
from irisbench.testing.subject import Answers, Subject
from irisbench.testing.ties import on_an_edge

INVARIANTS = {
    each.name: each
    for each in (*testing.CONTRACT, testing.TOGETHER, *testing.LEARNING, *testing.INVARIANCES)
}


class Centroid:
    invariances = ("row_order", "column_order", "class_names", "shift", "scale")

    def fit(self, X, y):
        self.means = np.array([X[y == code].mean(axis=0) for code in np.unique(y)])

    def distances(self, X):
        return ((X[:, None] - self.means) ** 2).sum(axis=2)

    def predict(self, X):
        return self.distances(X).argmin(axis=1)


class TwoClassesOnly(Centroid):
    def fit(self, X, y):
        _, _ = np.unique(y)
        super().fit(X, y)


class RejectsFarRows(Centroid):
    def predict(self, X):
        return np.where(self.distances(X).min(axis=1) > 1e4, -1, super().predict(X))


class DropsTheLastShortBatch(Centroid):
    def predict(self, X):
        return super().predict(X[: len(X) // 64 * 64 or len(X)])


class NormalisesColumns(Centroid):
    def predict_proba(self, X):
        return softmax(-self.distances(X), axis=0)


class ProbabilitiesByFirstAppearance(Centroid):
    def fit(self, X, y):
        super().fit(X, y)
        self.order = list(dict.fromkeys(y))

    def predict_proba(self, X):
        return softmax(-self.distances(X), axis=1)[:, self.order]


class ScoresClassZero(Centroid):
    def decision_function(self, X):
        return self.distances(X) @ [-1, 1]


class IgnoresItsSeed(Centroid):
    def __init__(self, random_state=None):
        pass

    def fit(self, X, y):
        super().fit(X, y)
        self.means += np.random.default_rng().normal(0, 0.05, self.means.shape) * X.std()


class SharesACache(Centroid):
    cache = {}  # noqa: RUF012

    def fit(self, X, y):
        super().fit(X, y)
        earlier = self.cache.get(self.means.shape, self.means)
        self.means = self.cache[self.means.shape] = 0.9 * self.means + 0.1 * earlier


class WarmStarts(Centroid):
    means = np.empty(0)

    def fit(self, X, y):
        earlier = self.means
        super().fit(X, y)
        if earlier.shape == self.means.shape:
            self.means = 0.98 * self.means + 0.02 * earlier


class SortsItsRows(Centroid):
    def fit(self, X, y):
        order = np.argsort(y)
        X[:], y[:] = X[order], y[order]
        super().fit(X, y)


class OverwritesValidation(Centroid):
    def fit(self, X, y, validation=None):
        super().fit(X, y)
        if validation:
            validation[0][:] -= X.mean(axis=0)


class ClipsQueriesInPlace(Centroid):
    def predict(self, X):
        return super().predict(np.clip(X, -50, 50, out=X))


class AdaptsToTheBatch(Centroid):
    def predict(self, X):
        return super().predict(X + 0.05 * (self.means.mean(axis=0) - X.mean(axis=0)))


class SqueezesOneRow(Centroid):
    def predict(self, X):
        return super().predict(X).squeeze()


class IgnoresTheLastColumn(Centroid):
    def distances(self, X):
        return ((X[:, None] - self.means)[..., : max(1, X.shape[1] - 1)] ** 2).sum(axis=2)


class NeverPredictsAFourthClass(Centroid):
    def distances(self, X):
        return super().distances(X)[:, :3]


class DividesByTheSpread(Centroid):
    def fit(self, X, y):
        super().fit(X, y)
        self.spread = (X - self.means[y]).std(axis=0)

    def distances(self, X):
        return (((X[:, None] - self.means) / self.spread) ** 2).sum(axis=2)


class Interpolates:
    def fit(self, X, y):
        self.X = X
        self.weights = np.linalg.solve(self.gaps(X), np.eye(y.max() + 1)[y])

    def gaps(self, X):
        return np.linalg.norm(X[:, None] - self.X, axis=2)

    def predict(self, X):
        return (self.gaps(X) @ self.weights).argmax(axis=1)


class NeedsAMatrix(Centroid):
    def fit(self, X, y):
        np.linalg.pinv(np.cov(X.T))
        super().fit(X, y)


class SkipsTheFirstRow(Centroid):
    def fit(self, X, y):
        super().fit(X[1:], y[1:])


class FavoursTheFirstColumn(Centroid):
    def distances(self, X):
        return super().distances(X) + 0.2 * (X[:, :1] - self.means[:, 0]) ** 2


class FavoursClassZero(Centroid):
    def distances(self, X):
        return super().distances(X) * [0.9, *[1] * (len(self.means) - 1)]


class ShrinksTowardsZero(Centroid):
    def distances(self, X):
        return super().distances(X / 0.95)


class AddsAConstant(Centroid):
    def distances(self, X):
        return super().distances(X) + 0.01 * np.arange(len(self.means))


class Shrunk(Centroid):
    def __init__(self, shrink=0.2):
        self.shrink = shrink

    def fit(self, X, y):
        super().fit(X, y)
        self.means += self.shrink * (X.mean(axis=0) - self.means)


class SharesTooMuch(Shrunk):
    @staticmethod
    def fit_together(models, X, y):
        models[0].fit(X, y)
        for model in models:
            model.means = models[0].means


class SharesRoughly(Shrunk):
    shared_parameters = ("shrink",)

    @staticmethod
    def fit_together(models, X, y):
        for model in models:
            model.fit(X, y)
            model.means = model.means + 1e-9 * np.arange(len(model.means))[:, None]

    def predict_proba(self, X):
        nearness = 1 / (1 + self.distances(X))
        return nearness / nearness.sum(axis=1, keepdims=True)


class KeepsAnswersByShape(Shrunk):
    kept = None

    @staticmethod
    def fit_together(models, X, y):
        for model in models:
            model.fit(X, y)
            model.kept = {}

    def predict(self, X):
        answer = super().predict(X)
        return answer if self.kept is None else self.kept.setdefault(X.shape, answer)


class Raw(Centroid):
    input = "raw"
    invariances = ()

    def numbers(self, X):
        return X.select_dtypes("number").fillna(0).to_numpy()

    def fit(self, X, y):
        super().fit(self.numbers(X), y)

    def predict(self, X):
        return super().predict(self.numbers(X))


class KeepsGaps(Raw):
    def numbers(self, X):
        return X.select_dtypes("number").to_numpy()


class TakesCategoriesForNumbers(Raw):
    def numbers(self, X):
        return np.nan_to_num(X.to_numpy(float))


class AddsAColumn(Raw):
    def numbers(self, X):
        X["bias"] = 1.0
        return super().numbers(X)


FAULTS = [
    ("fit_together", SharesTooMuch),
    ("fit_together", SharesRoughly),
    ("fit_together", KeepsAnswersByShape),
    ("raw_input", KeepsGaps),
    ("raw_input", TakesCategoriesForNumbers),
    ("inputs_unchanged", AddsAColumn),
    ("fits", TwoClassesOnly),
    ("labels", RejectsFarRows),
    ("labels", DropsTheLastShortBatch),
    ("probabilities", NormalisesColumns),
    ("probabilities", ProbabilitiesByFirstAppearance),
    ("scores", ScoresClassZero),
    ("repeatable", IgnoresItsSeed),
    ("repeatable", SharesACache),
    ("refit", WarmStarts),
    ("inputs_unchanged", SortsItsRows),
    ("inputs_unchanged", OverwritesValidation),
    ("inputs_unchanged", ClipsQueriesInPlace),
    ("independent_rows", AdaptsToTheBatch),
    ("independent_rows", SqueezesOneRow),
    ("separated_classes", IgnoresTheLastColumn),
    ("separated_classes", NeverPredictsAFourthClass),
    ("constant_columns", DividesByTheSpread),
    ("repeated_rows", Interpolates),
    ("one_feature", NeedsAMatrix),
    ("row_order", SkipsTheFirstRow),
    ("column_order", FavoursTheFirstColumn),
    ("class_names", FavoursClassZero),
    ("shift", ShrinksTowardsZero),
    ("scale", AddsAConstant),
    ("column_scale", Centroid),
]


@pytest.fixture
def brief(monkeypatch):
    """A fixed few examples, whatever the machine's speed."""
    monkeypatch.setattr(search, "_SEARCH_SECONDS", 0)


@pytest.mark.parametrize(("name", "cls"), FAULTS)
def test_a_fault_is_caught_by_its_invariant(name, cls, monkeypatch):
    monkeypatch.setattr(search, "_SEARCH_SECONDS", np.inf)
    assert smallest_violation(Subject(cls, {}), INVARIANTS[name])


def test_every_invariant_has_a_fault_here():
    assert {name for name, _ in FAULTS} == INVARIANTS.keys()


@pytest.mark.parametrize("name", irisbench_classifiers())
def test_the_built_ins_pass(name, brief):
    cheap = {"boosting": {"max_iter": 4, "learning_rate": 0.5}}.get(name, {})
    check_classifier(resolve_name(irisbench_classifiers()[name]), **cheap)


@pytest.mark.parametrize(
    ("cls", "params"),
    [
        (GaussianNB, {}),
        (DecisionTreeClassifier, {}),
        (RandomForestClassifier, {"n_estimators": 10}),
        (SVC, {}),
    ],
)
def test_scikit_learns_classifiers_pass(cls, params, brief):
    check_classifier(cls, **params)


def test_an_honest_plugin_passes_and_leaves_no_trace(tmp_path, monkeypatch, capsys):
    class Noisy(Centroid):
        invariances = "shift"

        def fit(self, X, y):
            print("fitting")
            super().fit(X, y)
            self.means += np.random.normal(0, 0.01, self.means.shape) + random.random() / 100

    monkeypatch.chdir(tmp_path)
    state = random.getstate(), np.random.get_state()[1].tolist()
    statuses = {result.name: result.status for result in run_checks(Noisy)}
    skipped = {"probabilities", "scores", "fit_together", "raw_input"}
    skipped |= {each.name for each in testing.INVARIANCES} - {"shift"}
    assert statuses == {name: "skipped" if name in skipped else "passed" for name in INVARIANTS}
    assert state == (random.getstate(), np.random.get_state()[1].tolist())
    assert (capsys.readouterr().out, list(tmp_path.iterdir())) == ("", [])


def test_a_class_with_raw_input_is_checked_on_frames(brief):
    results = {result.name: result.status for result in run_checks(Raw)}
    assert results["raw_input"] == "passed"
    assert "failed" not in results.values()


def test_ties_broken_by_chance_raise_no_alarm():
    class Undecided(Centroid):
        """It decides by the batch, but only between classes that it holds equally probable."""

        def predict_proba(self, X):
            return np.full((len(X), len(self.means)), 1 / len(self.means))

        def predict(self, X):
            return np.arange(len(X)) % len(self.means)

    assert not smallest_violation(Subject(Undecided, {}), INVARIANTS["independent_rows"])


def test_a_row_on_a_boundary_is_a_tie_and_others_are_not():
    def ask(rows):
        return Answers((rows[:, 0] > 1).astype(int), None)

    assert on_an_edge(ask, np.array([[0.9], [1], [1.1]]), 1e-5, 1e-4).tolist() == [0, 1, 0]


def test_a_failure_gives_the_words_and_a_tiny_example_that_shows_it(brief):
    class Faulty(SortsItsRows):
        invariances = ("row_ordre",)

    with pytest.raises(AssertionError) as failure:
        check_classifier(Faulty)
    message = str(failure.value)
    assert "inputs_unchanged: Its inputs are left unchanged.\nfit changed X" in message
    assert "Did you mean 'row_order'?" in message
    y = ast.literal_eval(message.split("  y = ")[1].splitlines()[0])
    assert len(y) == 4
    assert y != sorted(y)


def test_a_classifier_that_cannot_be_built_fails_once_and_passes_nothing(brief):
    results = list(run_checks(Centroid, {"depth": 3}))
    assert [result.status for result in results] == ["failed", *["skipped"] * (len(results) - 1)]
    assert "__init__ raised TypeError" in results[0].detail
