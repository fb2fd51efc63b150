"""What a fit gives beside its predictions: always, or where it is asked."""

import json
import warnings
from collections.abc import Callable
from contextlib import suppress
from enum import IntFlag
from functools import cache, cached_property
from typing import Any

import numpy as np

from irisbench.arrays import Floats
from irisbench.engine import answers, regions
from irisbench.engine.prepared import PreparedData
from irisbench.engine.probe import probe
from irisbench.engine.pulse import beat, dispensable
from irisbench.engine.shuffling import shuffled
from irisbench.engine.trained import Trained

# A problem keeps about this many history values. Past it, only its first resample keeps long ones.
HISTORY_VALUES = 5_000_000
SHORT_HISTORY = 1_000


class Output(IntFlag):
    """What a fit may be asked for. Stored runs hold these numbers."""

    SCORES = 1
    PROBABILITIES = 2
    HISTORY = 4  # all of it, however long
    REGIONS = 8
    HELD_OUT = 16  # scores and probabilities, as far as the classifier gives them without failing
    SHUFFLED_LABELS = 32
    SHUFFLED_SCORES = 64
    SHUFFLED_PROBABILITIES = 128
    PROBE = 256
    # These ask for nothing. They mark a fit that may have inherited state from an earlier fit in
    # its process: of its class, of its classifier, or of its classifier on a table of equal shape.
    AFTER_CLASS = 512
    AFTER_CLASSIFIER = 1024
    AFTER_SHAPE = 2048


SEQUENCE_FLAGS = Output.AFTER_CLASS | Output.AFTER_CLASSIFIER | Output.AFTER_SHAPE


class _Asked:
    """One fit's further answers, each worked out at most once."""

    def __init__(self, data: PreparedData, trained: Trained) -> None:
        self.data, self.trained = data, trained

    @cached_property
    def probabilities(self) -> Floats | None:
        return self.trained.probabilities(self.trained.test_inputs(self.data))

    @cached_property
    def scores(self) -> Floats | None:
        if self.trained.n_classes == 2 and hasattr(self.trained.model, "decision_function"):
            return self.trained.scores(self.trained.test_inputs(self.data))
        return None if self.probabilities is None else self.probabilities[:, 1]

    def regions(self) -> Any:
        data, trained = self.data, self.trained
        lattice = regions.lattice(data.problem, trained.features)
        return trained.predict(trained.inputs(data.only(trained.features).preparation, lattice))

    def held_out(self) -> Floats | None:
        classes = self.trained.n_classes
        found = np.full((len(self.data.resample.test), 1 + classes), np.nan)
        beat()
        if (probabilities := _if_it_can(lambda: self.probabilities)) is not None:
            found[:, 1:] = probabilities
        if classes == 2 and (scores := _if_it_can(lambda: self.scores)) is not None:
            found[:, 0] = scores
        return None if np.isnan(found[0]).all() else found

    def shuffled(self, needs: str) -> Any:
        return _if_it_can(lambda: shuffled(self.data, self.trained, needs))


def _if_it_can(ask: Callable[[], Any]) -> Any:
    """What no metric needs is no reason for a fit to fail, or to warn."""
    with suppress(Exception, SystemExit), warnings.catch_warnings(action="ignore"), dispensable():
        return ask()
    return None


# Each fills the column of its name in a table of fits, or gives None.
ON_REQUEST: dict[Output, tuple[str, Callable[[_Asked], Any]]] = {
    Output.PROBABILITIES: ("probabilities", lambda fit: fit.probabilities),
    Output.SCORES: ("scores", lambda fit: fit.scores),
    Output.REGIONS: ("regions", _Asked.regions),
    Output.HELD_OUT: ("held_out", _Asked.held_out),
    Output.SHUFFLED_LABELS: ("shuffled_labels", lambda fit: fit.shuffled("labels")),
    Output.SHUFFLED_SCORES: ("shuffled_scores", lambda fit: fit.shuffled("scores")),
    Output.SHUFFLED_PROBABILITIES: ("shuffled_probs", lambda fit: fit.shuffled("probabilities")),
    Output.PROBE: ("probe", lambda fit: probe(fit.data, fit.trained)),
}
_HISTORY = int(Output.HISTORY)  # flag arithmetic is slow
_REQUESTS = [(int(flag), *each) for flag, each in ON_REQUEST.items()]


def shuffled_output(needs: str, n_classes: int) -> Output:
    """The one that a metric with these `needs` can score."""
    if needs in ("labels", "counts"):
        return Output.SHUFFLED_LABELS
    is_score = needs == "scores" and n_classes == 2
    return Output.SHUFFLED_SCORES if is_score else Output.SHUFFLED_PROBABILITIES


def outputs_of(data: PreparedData, trained: Trained, wanted: int) -> dict[str, Any]:
    """By column. `outputs` holds the flags that need no new fit."""
    found: dict[str, Any] = {"outputs": wanted | _HISTORY}
    if wanted:
        asked = _Asked(data, trained)
        for flag, column, compute in _REQUESTS:
            if wanted & flag and (values := compute(asked)) is not None:
                found[column] = values.ravel()
    if history := answers.history(trained.model):
        layout = tuple((name, len(values)) for name, values in history.items())
        if wanted & _HISTORY or _keeps_history(data, sum(length for _, length in layout)):
            found["history_layout"] = _as_json(layout)
            found["history"] = np.concatenate([*history.values()])
        else:
            found["outputs"] = wanted
    return found


def _keeps_history(data: PreparedData, values: int) -> bool:
    problem = data.problem
    return (
        values <= SHORT_HISTORY
        or data.resample is problem.resamples[0]
        or values * len(problem.candidates) * len(problem.resamples) <= HISTORY_VALUES
    )


@cache
def _as_json(layout: tuple[tuple[str, int], ...]) -> str:
    return json.dumps(dict(layout))
