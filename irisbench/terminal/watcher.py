"""A run as it goes: notes, and a progress bar or, off a terminal, plain lines."""

lazy from rich import progress
lazy from rich.progress import Progress

from irisbench.progress import Listener, Pace
from irisbench.terminal.output import console, paragraph, say
from irisbench.text import counted
lazy from irisbench.data.dataset import Dataset

_SECONDS_BETWEEN_LINES = 5


class Watcher(Listener):
    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._pace = Pace(0)

    def note(self, text: str, warning: bool = False) -> None:
        paragraph(text, "yellow" if warning else "", indent=0)

    def dataset(self, dataset: Dataset) -> None:
        sizes = [
            counted(len(dataset.y), "row"),
            counted(len(dataset.features), "feature"),
            counted(len(dataset.labels), "class", "classes"),
        ]
        say(f"{dataset.name}: {', '.join(sizes)}", "bold")
        for note in dataset.notes:
            paragraph(note.text, "yellow" if note.level == "warning" else "")

    def start(self, fits: int, reused: int) -> None:
        to_do = fits - reused
        self._pace = Pace(to_do)
        if not to_do:
            return
        say(f"Running {counted(to_do, 'fit')}" + (f" ({reused:,} reused)." if reused else "."))
        if console().is_terminal:
            self._bar = progress.Progress(
                progress.BarColumn(),
                progress.TextColumn("{task.completed:,} of {task.total:,} fits"),
                progress.TimeRemainingColumn(),
                progress.TextColumn("left"),
                console=console(),
                transient=True,
                refresh_per_second=4,
            )
            self._task = self._bar.add_task("", total=to_do)
            self._bar.start()

    def advance(self, fits: int) -> None:
        self._pace.advance(fits)
        if self._bar:
            self._bar.advance(self._task, fits)
        elif self._pace.is_news(_SECONDS_BETWEEN_LINES):
            say(str(self._pace))

    def finish(self) -> None:
        self._pace = Pace(0)
        if self._bar:
            self._bar.stop()
            self._bar = None
