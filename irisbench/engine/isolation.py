"""Classifiers that did not repeat a fit: each of their fits gets a process of its own."""

from enum import StrEnum

lazy from irisbench.plan.candidate import Classifier
lazy from irisbench.plan.recipe import Recipe

KNOWN_PACKAGES = ("sklearn.", "irisbench_plugins.")


class Cause(StrEnum):
    """Why a classifier is isolated."""

    CAUTION = "caution"
    STATE = "state"
    RANDOM = "random"
    OUTSIDE = "outside"


WARNINGS = {
    Cause.STATE: "It keeps state from one fit to the next, so each fit was made in a process of "
    "its own, which is slower. Keep what it learns on `self`.",
    Cause.RANDOM: "The same fit, made twice, gave different answers, so its scores will differ "
    "from run to run. Draw its random numbers from a `random_state` parameter.",
}
FAILURE = (
    "It keeps state from one fit to the next, out of irisbench's reach, as in a file. So it may "
    "have seen its test rows. Keep what it learns on `self`."
)


def needs_watching(classifier: Classifier, recipe: Recipe) -> bool:
    """The built-in classes and scikit-learn's are known to keep no state."""
    modules = [each.__module__ for each in recipe.classes.values()]
    return not classifier.exact or not all(each.startswith(KNOWN_PACKAGES) for each in modules)
