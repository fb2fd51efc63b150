"""Property tests for any classifier: `check_classifier` for pytest, `run_checks` for a listing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from irisbench.testing.contract import CONTRACT
from irisbench.testing.invariances import INVARIANCES
from irisbench.testing.learning import LEARNING
from irisbench.testing.search import Invariant, smallest_violation
from irisbench.testing.subject import NotApplicable, Subject
from irisbench.testing.together import TOGETHER
from irisbench.text import unknown

__all__ = ["CheckResult", "check_classifier", "run_checks"]


@dataclass(frozen=True)
class CheckResult:
    """One invariant's outcome. `detail` has the smallest failing example, or why it was skipped."""

    name: str
    words: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""


def check_classifier(cls: type, /, **params: Any) -> None:
    """Raise `AssertionError`, with an example of each, if `cls(**params)` breaks any invariant."""
    __tracebackhide__ = True
    failures = [result for result in run_checks(cls, params) if result.status == "failed"]
    if failures:
        raise AssertionError(
            "\n\n".join(
                f"{cls.__name__} fails {each.name}: {each.words}\n{each.detail}"
                for each in failures
            )
        )


def run_checks(cls: type, params: Mapping[str, Any] | None = None) -> Iterator[CheckResult]:
    """Test each invariant on `cls(**params)`, and yield its result as soon as it is known."""
    if not isinstance(cls, type):
        raise TypeError(f"pass the classifier's class and its parameters, not {cls!r}")
    subject = Subject(cls, dict(params or {}))
    for invariant in (*CONTRACT, TOGETHER, *LEARNING):
        yield _check(subject, invariant)

    given = getattr(cls, "invariances", None) or ()
    declared = [given] if isinstance(given, str) else list(given)
    names = [invariant.name for invariant in INVARIANCES]
    for invariant in INVARIANCES:
        if invariant.name in declared:
            yield _check(subject, invariant)
        else:
            yield CheckResult(invariant.name, invariant.words, "skipped", "not in `invariances`")
    if mistakes := [
        unknown("invariance", str(name), names) for name in declared if name not in names
    ]:
        words = "The class declares only invariances that exist."
        yield CheckResult("invariances", words, "failed", "\n".join(mistakes))


def _check(subject: Subject, invariant: Invariant) -> CheckResult:
    try:
        violation = smallest_violation(subject, invariant)
    except NotApplicable as reason:
        return CheckResult(invariant.name, invariant.words, "skipped", str(reason))
    if violation is None:
        return CheckResult(invariant.name, invariant.words, "passed")
    return CheckResult(invariant.name, invariant.words, "failed", violation.describe())
