"""The `forest` classifier."""

from collections.abc import Sequence
from math import ceil, isqrt
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins import class_weights, inputs
from irisbench_plugins.class_weights import ClassWeight
from irisbench_plugins.recall import LastAnswer
lazy from irisbench_plugins.kernels.ranks import rank_columns
lazy from irisbench_plugins.kernels.tree_votes import NODE, vote
lazy from irisbench_plugins.kernels.trees import RECORDS_PER_ROW, grow

_BATCH = 2**17  # rows x trees that are grown in one call, which bounds the room set aside


class _Plan(NamedTuple):
    """All that decides a tree but its number. Forests with one plan start with the same trees."""

    weights: tuple[float, ...]  # by class
    rebalance: bool
    tries: int
    deepest: int
    least_leaf: int
    seed: int
    bootstrap: bool


class Forest:
    """Breiman's random forest, with scikit-learn's parameters."""

    validates_parameters = True
    self_contained = True
    shared_parameters = ("n_estimators",)
    invariances = ("class_names", "shift", "scale", "column_scale")
    search_space: ClassVar[dict[str, Any]] = {
        "max_features": ["sqrt", 0.1, 0.3, 0.6],
        "min_samples_leaf": [1, 2, 4, 8],
    }

    _records: Any  # the trees, one after another
    _sizes: Ints  # each tree's number of records
    _odds: Floats  # by which rows were drawn
    _shape: tuple[int, ...]
    _classes: int
    _last: LastAnswer[Floats]

    def __init__(
        self,
        n_estimators: int = 100,
        max_features: str | float | None = "sqrt",
        max_depth: int | None = None,
        min_samples_leaf: float = 1,
        bootstrap: bool = True,
        class_weight: ClassWeight = None,
        random_state: int = 0,
    ) -> None:
        self.n_estimators = inputs.count("n_estimators", n_estimators)
        self.max_features = max_features
        if max_features not in ("sqrt", "log2", None):
            inputs.count_or_share("max_features", max_features, "sqrt, log2, null, ")
        self.max_depth = None if max_depth is None else inputs.count("max_depth", max_depth)
        self.min_samples_leaf = inputs.count_or_share("min_samples_leaf", min_samples_leaf)
        if min_samples_leaf == 1 and not inputs.is_whole(min_samples_leaf):
            raise inputs.refusal("min_samples_leaf", "a whole number, or a share below 1", 1.0)
        self.bootstrap = inputs.flag("bootstrap", bootstrap)
        self.class_weight = class_weights.checked(class_weight, "balanced", "balanced_subsample")
        self.random_state = inputs.seed(random_state)

    @staticmethod
    def warm_up() -> None:
        X = np.array([[0.0], [1.0]])
        Forest(n_estimators=1).fit(X, np.array([0, 1])).predict(X)

    def fit(self, X: Floats, y: Ints) -> Self:
        Forest.fit_together([self], X, y)
        return self

    @staticmethod
    def fit_together(models: Sequence[Forest], X: Floats, y: Ints) -> None:
        """The columns are ranked once, and a forest serves every smaller one with its plan."""
        X, y, classes = inputs.training_rows(X, y)
        columns = rank_columns(inputs.finite(X))
        grown: dict[_Plan, tuple[Any, Ints, Floats]] = {}
        for model in sorted(models, key=lambda model: -model.n_estimators):
            plan = model._plan(y, classes, X.shape[1])
            if plan not in grown:
                grown[plan] = _grow(X, columns, y, plan, model.n_estimators)
            records, sizes, model._odds = grown[plan]
            model._sizes = sizes[: model.n_estimators]
            model._records = records[: model._sizes.sum()]
            model._shape, model._classes, model._last = X.shape, classes, LastAnswer()

    def _plan(self, y: Ints, classes: int, columns: int) -> _Plan:
        tries: Any = self.max_features
        leaf: Any = self.min_samples_leaf
        if tries in ("sqrt", "log2", None):
            tries = {"sqrt": isqrt(columns), "log2": columns.bit_length() - 1, None: columns}[tries]
        rebalance = self.bootstrap and self.class_weight == "balanced_subsample"
        weights = class_weights.by_class(None if rebalance else self.class_weight, y, classes)
        return _Plan(
            weights=tuple(weights / weights.max()),
            rebalance=rebalance,
            tries=max(1, tries if inputs.is_whole(tries) else int(tries * columns)),
            deepest=self.max_depth or len(y),
            least_leaf=min(len(y), leaf if inputs.is_whole(leaf) else ceil(leaf * len(y))),
            seed=self.random_state,
            bootstrap=self.bootstrap,
        )

    def predict(self, X: Floats) -> Ints:
        winners: Ints = self._votes(X).argmax(axis=1)
        return winners

    def predict_proba(self, X: Floats) -> Floats:
        return self._votes(X) / len(self._sizes)

    @property
    def out_of_bag_proba(self) -> Any:
        """`out_of_bag_proba(X)`: each training row's probabilities by the trees that left it out.

        A row that every tree drew gets NaN. Without `bootstrap` the method does not exist.
        """
        if not self.bootstrap:
            raise AttributeError("out_of_bag_proba needs bootstrap")
        return self._out_of_bag_proba

    def _out_of_bag_proba(self, X: Floats) -> Floats:
        if np.shape(X) != self._shape:
            raise ValueError(f"X must be the rows of the fit, of the shape {self._shape}")
        votes = self._count_votes(inputs.query_rows(X, self._shape[1]), out_of_bag=True)
        with np.errstate(invalid="ignore"):
            votes /= votes.sum(axis=1, keepdims=True)
        return votes

    def _votes(self, X: Floats) -> Floats:
        return self._last.to(inputs.query_rows(X, self._shape[1]), self._count_votes)

    def _count_votes(self, X: Floats, out_of_bag: bool = False) -> Floats:
        votes, draws = np.zeros((len(X), self._classes)), (self.random_state, self._odds)
        vote(self._records, self._sizes, inputs.finite(X), out_of_bag, *draws, votes)
        return votes


def _grow(X: Floats, columns: Any, y: Ints, plan: _Plan, trees: int) -> tuple[Any, Ints, Floats]:
    """The trees' records, how many each has, and the odds by which their rows were drawn."""
    weights, odds = np.array(plan.weights), np.empty(0)
    if plan.bootstrap and weights.min() < 1:  # weighty rows are drawn more often, and count once
        weights, odds = np.ones(len(weights)), weights[y].cumsum()
    batch = min(trees, 1 + _BATCH // len(y))
    room, sizes = np.empty(batch * RECORDS_PER_ROW * len(y), NODE), np.empty(trees, np.int64)
    records = bytearray()  # it grows in place, where joining arrays would need twice the memory
    for first in range(0, trees, batch):
        used = grow(X, columns, y, weights, *plan[1:], odds, first, room, sizes[first:][:batch])
        records += room[:used].view(np.uint8).data
    return np.frombuffer(records, NODE), sizes, odds
