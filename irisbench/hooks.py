"""Every hook that a plugin can implement, and the values that the hooks return.

Each hook returns a mapping from the name that a suite uses to the thing itself. In place of any
thing it may give its import path as text, which is imported only when a suite uses it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pluggy

if TYPE_CHECKING:
    from irisbench.arrays import Bools, Floats, Ints
    from irisbench.finished import Run

hookimpl = pluggy.HookimplMarker("irisbench")
hookspec = pluggy.HookspecMarker("irisbench")


class Counts(NamedTuple):
    """The margins of many confusion matrices. The last axis of each array is the class.

    >>> worst_recall = lambda counts: (counts.right / counts.actual).min(axis=-1)
    >>> worst_recall(Counts(*numpy.array([[[8, 1]], [[10, 4]], [[11, 3]]]))).tolist()
    [0.25]
    """

    right: Floats
    actual: Floats
    predicted: Floats


@dataclass(frozen=True)
class Metric:
    """A way to score fits. `score` returns NaN where the metric is undefined.

    `needs` says what `score` is called with:

    - `labels`: the true and the predicted class codes.
    - `scores`: the true codes, and for two classes the positive class's score for each row (from
      `decision_function`, or else `predict_proba`); for more classes, the probabilities.
    - `probabilities`: the true codes, and an array of rows x classes.
    - `counts`: one `Counts` for many fits at once. It returns a value for each.
    - `history`: one fit's `history_`.

    `form` applies to the first three. With `one`, `score` sees one fit. With `many`, its second
    argument has a leading axis of fits, and it returns a value for each. `rows` is as `many`, but
    returns a value for each fit and row, whose mean over the rows is the score. A `history` metric
    may be `many` too: each name then holds fits x epochs.

    >>> errors = Metric(lambda y, given: (y != given).mean(), higher_is_better=False, bounds=(0, 1))
    >>> float(errors.score(numpy.array([0, 1]), numpy.array([0, 0])))
    0.5
    """

    score: Callable[..., Any]
    needs: Literal["labels", "scores", "probabilities", "counts", "history"] = "labels"
    higher_is_better: bool = True
    bounds: tuple[float, float] = (-inf, inf)
    form: Literal["one", "many", "rows"] = "one"
    share_right: bool = False  # the score is the share of rows that are right: binomial tests apply
    description: str = ""


@dataclass(frozen=True)
class Rows:
    """All that a splitter may know of a problem. Feature values are not among it.

    >>> rows = Rows(y=numpy.array([0, 1, 0]), labels=("well", "ill"))
    >>> [rows.labels[code] for code in rows.y]
    ['well', 'ill', 'well']
    """

    y: Ints  # classes, coded by first appearance
    labels: tuple[str, ...]  # by code, for messages
    groups: Ints | None = None  # the dataset's `groups`, coded by first appearance
    order: Ints | None = None  # each row's rank in the `order_by` column; equal values share one
    in_test_file: Bools | None = None  # given only to a splitter that `uses_test_file`
    times: Floats | None = None  # the values behind `order`; dates are days since 1970


class Split(NamedTuple):
    """Positions in `Rows`. A `train` of None stands for all the other rows, in their order.

    >>> Split(train=None, test=numpy.array([0, 1])).validation is None
    True
    """

    train: Ints | None
    test: Ints
    validation: Ints | None = None


Scoring = Literal["mean", "pooled", "training"]


@dataclass(frozen=True)
class Splitter:
    """A way to divide rows. `split(rows, rng, **params)` yields the folds of one repeat.

    It raises `InputError` where the split cannot be made. `scoring` says how folds become a cell's
    score: their `mean`, one score of the `pooled` predictions, or a `training` score, which alone
    may test on training rows.

    >>> def last(rows, rng, n=1):
    ...     yield Split(None, numpy.arange(len(rows.y))[-n:])
    >>> [fold] = Splitter(last).split(Rows(numpy.array([0, 1, 0]), ("a", "b")), None, n=2)
    >>> fold.test.tolist()
    [1, 2]
    """

    split: Callable[..., Iterable[Split | tuple[Any, ...]]]
    scoring: Scoring = "mean"
    uses_test_file: bool = False
    description: str = ""


@dataclass(frozen=True)
class Section:
    """A part of the report. `render(run)` returns its HTML, or None if it has nothing to say.

    Sections appear by rising `position`. The built-in ones stand at 10, 15, 20, 30, 35, 40 and 90.

    >>> size = Section("Size", lambda run: f"<p>{len(run.summary)} cells</p>", position=45)
    """

    title: str
    render: Callable[[Any], str | None]  # it is given an `irisbench.Run`
    position: int = 50


@hookspec
def irisbench_classifiers() -> Mapping[str, type | str]:
    """Classes with `fit(X, y)` and `predict(X)`, whose parameters are those of `__init__`.

    `X` is finite float64, and `y` holds the codes 0..K-1. Optional parts: `predict_proba`,
    `decision_function`, `coef_`, `intercept_`, `history_` (name -> values by epoch), a
    `random_state` parameter (it gets the fit's seed), a `validation` parameter of `fit` (it gets
    `(X, y)` where the split has validation rows), a static `warm_up()` (called before a worker's
    fits, outside any time limit), `validates_parameters = True` (`__init__` is cheap and raises
    ValueError, so a bad value is reported before the run), `invariances` (for `check`), `input`
    ("raw" for a DataFrame as the data was read, or "float32"), `search_space` (for
    `tune: default`), a static `fit_together(models, X, y)` (it fits instances with different
    parameters, sharing work but changing no answer), `shared_parameters` (those across which that
    holds to the last digit, so that a `grid` shares too), `out_of_bag_proba(X)` (for thresholds)
    and `self_contained = True` (it uses no global state, which then need not be seeded).
    """
    return {}


@hookspec
def irisbench_datasets() -> Mapping[str, Callable[[], Mapping[str, Any]] | str]:
    """Functions that return a dataset's keys, such as `{"data": frame, "target": "species"}`."""
    return {}


@hookspec
def irisbench_metrics() -> Mapping[str, Metric | Callable[..., float] | str]:
    """Metrics. A plain function stands for `Metric(function)`."""
    return {}


@hookspec
def irisbench_splitters() -> Mapping[str, Splitter | Callable[..., Any] | str]:
    """Splitters. A plain function stands for `Splitter(function)`."""
    return {}


@hookspec
def irisbench_report_sections() -> Mapping[str, Section | Callable[[Run], str | None] | str]:
    """Report sections. A plain function stands for `Section(name, function)`."""
    return {}
