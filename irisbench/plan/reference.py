"""Check the suite's `reference`."""

from irisbench.plan.families import Family
from irisbench.suite.read import Suite
from irisbench.suite.tree import SuiteErrors
from irisbench.text import unknown


def check_reference(suite: Suite, checked: list[Family | None], errors: SuiteErrors) -> None:
    """`checked` has None for an entry with a mistake of its own, whose name is not known."""
    reference, names = suite.settings.reference, dict.fromkeys(f.name for f in checked if f)
    if reference is not None and reference not in names and None not in checked:
        errors.add(
            suite.tree.keys["reference"].place,
            f"{unknown('reference', reference, names)} It names one of the suite's classifiers.",
        )
