"""A run as it goes in a notebook: its warnings, and a progress bar that needs no widgets."""

import sys
from html import escape
from typing import TYPE_CHECKING, Any

from irisbench.progress import Listener, Pace
from irisbench.text import printable

if TYPE_CHECKING:
    from irisbench.data.dataset import Dataset

# Front ends typeset what stands between dollar signs, but for elements of these classes.
AS_TEXT = "tex2jax_ignore mathjax_ignore"
_SECONDS_BETWEEN_UPDATES = 0.25


def default_listener() -> Listener:
    """Silent, unless this is a notebook's kernel."""
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return _Watcher(sys.modules["IPython.display"].display)
    return Listener()


class _Watcher(Listener):
    def __init__(self, display: Any) -> None:
        self._display = display
        self._bar: Any = None
        self._pace, self._reused = Pace(0), 0

    def note(self, text: str, warning: bool = False) -> None:
        if warning:
            self._display(_shown(text, "⚠"), raw=True)

    def dataset(self, dataset: Dataset) -> None:
        for note in dataset.notes:
            self.note(f"{dataset.name}: {note.text}", note.level == "warning")

    def start(self, fits: int, reused: int) -> None:
        self._pace, self._reused = Pace(fits - reused), reused
        self._bar = self._display(self._state(), raw=True, display_id=True)

    def advance(self, fits: int) -> None:
        self._pace.advance(fits)
        if self._bar and self._pace.is_news(_SECONDS_BETWEEN_UPDATES):
            self._bar.update(self._state(), raw=True)

    def finish(self) -> None:
        if self._bar:
            self._bar.update(self._state(), raw=True)
        self._bar = None

    def _state(self) -> dict[str, str]:
        pace, reused = self._pace, self._reused
        parts = [str(pace)] * bool(pace.total) + [f"{reused:,} fits reused"] * bool(reused)
        bar = f'<progress value="{pace.done + reused}" max="{pace.total + reused}"></progress>'
        return _shown("; ".join(parts), bar)


def _shown(text: str, sign: str) -> dict[str, str]:
    html = f'<div class="{AS_TEXT}">{sign} {escape(text)}</div>'
    return {"text/plain": printable(text), "text/html": html}
