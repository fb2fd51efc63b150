"""What a run tells whoever is watching it."""

from datetime import timedelta
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from irisbench.data.dataset import Dataset


class Listener:
    """Hears everything and shows nothing. The terminal's listener overrides these."""

    def note(self, text: str, warning: bool = False) -> None:
        """Something that the user should know."""

    def dataset(self, dataset: Dataset) -> None:
        """A dataset has been read."""

    def start(self, fits: int, reused: int) -> None:
        """The grid has this many fits, of which the cache holds `reused`."""

    def advance(self, fits: int) -> None:
        """This many more have finished."""

    def finish(self) -> None:
        """The grid's fits are over. Later ones are for pictures, and are not counted."""


class Pace:
    """How far the fits have got. As text: `120 of 900 fits, 0:01:05 left`."""

    def __init__(self, total: int) -> None:
        self.total, self.done = total, 0
        self._began = self._told = 0.0

    def advance(self, fits: int) -> None:
        if not self.done:  # starting and compiling say nothing of the pace
            self._began = self._told = monotonic()
        self.done += fits

    def is_news(self, seconds: float) -> bool:
        """True once in so many seconds, while there are fits to come."""
        if self.done >= self.total or monotonic() < self._told + seconds:
            return False
        self._told = monotonic()
        return True

    def __str__(self) -> str:
        text = f"{self.done:,} of {self.total:,} fits"
        if self._told == self._began or self.done >= self.total:
            return text
        left = (self._told - self._began) * (self.total / self.done - 1)
        return f"{text}, {timedelta(seconds=round(left))} left"
