"""`irisbench check`."""

from collections import Counter
from collections.abc import Iterable

from irisbench.terminal.output import say
from irisbench.testing import CheckResult

_STYLES = {"passed": "green", "failed": "red", "skipped": "dim"}


def show_checks(classifier: str, results: Iterable[CheckResult]) -> bool:
    """Print each result as it comes, and return whether none failed."""
    tally: Counter[str] = Counter()
    for result in results:
        tally[result.status] += 1
        say(f"{result.status:<8} {result.words}", _STYLES[result.status])
        for line in result.detail.splitlines():
            say(f"{'':<8} {line}")
    say(f"\n{classifier}: " + ", ".join(f"{tally[status]} {status}" for status in _STYLES), "bold")
    return not tally["failed"]
