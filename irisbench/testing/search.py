"""Have Hypothesis look for an example that breaks an invariant, and shrink it."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, field
from random import Random
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from hypothesis import Phase, Verbosity, find, settings
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample

from irisbench.testing.subject import NotApplicable, Subject, Violation
from irisbench.testing.tables import SKETCHES, Sketch

# A quick classifier gets all the examples. A slow one gets the fewest, and what time allows.
_MOST_EXAMPLES, _FEWEST_EXAMPLES = 40, 5
_SEARCH_SECONDS, _SHRINK_SECONDS = 0.3, 3.0


@dataclass(frozen=True)
class Invariant:
    """`judge` raises `Violation` where the invariant does not hold for a sketch's data."""

    name: str
    words: str
    judge: Callable[[Subject, Sketch], None]


@dataclass
class _Trials:
    """Each example is judged once, so that an unrepeatable classifier cannot confuse shrinking."""

    judge: Callable[[Sketch], None]
    outcomes: dict[Sketch, Violation | None] = field(default_factory=dict)
    excuse: NotApplicable | None = None
    seconds: float = 0.0

    @property
    def violations(self) -> list[Violation]:
        return [outcome for outcome in self.outcomes.values() if outcome]

    def fails(self, sketch: Sketch) -> bool:
        allowed = _SHRINK_SECONDS if self.violations else _SEARCH_SECONDS
        has_time = self.seconds < allowed or len(self.outcomes) < _FEWEST_EXAMPLES
        if sketch not in self.outcomes and has_time:
            start, is_first = process_time(), not self.outcomes
            try:
                self.judge(sketch)
                self.outcomes[sketch] = None
            except Violation as violation:
                self.outcomes[sketch] = violation
            except NotApplicable as excuse:
                self.excuse = excuse
            # The first fit pays for imports and compiling, which say nothing of the later ones.
            self.seconds += 0.0 if is_first else process_time() - start
        return self.outcomes.get(sketch) is not None


def smallest_violation(subject: Subject, invariant: Invariant) -> Violation | None:
    """None if the invariant holds. Raises `NotApplicable` if no example could be judged."""
    trials = _Trials(lambda sketch: invariant.judge(subject, sketch))
    chosen = settings(
        max_examples=_MOST_EXAMPLES,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        verbosity=Verbosity.quiet,
    )
    with _without_trace(), suppress(NoSuchExample):
        find(SKETCHES, trials.fails, settings=chosen, random=Random(0))
    if trials.excuse and not trials.outcomes:
        raise trials.excuse
    # Of equal sizes the last is the furthest shrunk.
    return min(reversed(trials.violations), key=lambda each: each.size, default=None)


@contextmanager
def _without_trace() -> Iterator[None]:
    """Hundreds of fits print and warn unheard, and Hypothesis leaves no folder behind."""
    with (
        TemporaryDirectory() as folder,
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        redirect_stdout(io.StringIO()),
    ):
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)
