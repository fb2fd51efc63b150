"""Whether each classifier can run on each problem, as far as is known before any fit."""

from functools import partial

from irisbench.errors import InputError
from irisbench.plan.class_parameters import Coding, coded
from irisbench.plan.column_positions import check_column_positions
from irisbench.plan.grid import Grid, ProblemSpec
from irisbench.plan.recipe import Recipe
from irisbench.suite.thresholds import WORDS
from irisbench.suite.tree import Node, SuiteErrors


def check_suitability(grid: Grid, places: dict[str, Node], errors: SuiteErrors) -> None:
    """`places` has the entry of each classifier's name."""
    for spec in grid.specs:
        kept = (
            grid.variants if spec.kept is None else {(c.classifier, c.settings) for c in spec.kept}
        )
        for classifier, settings in kept:
            recipe = grid.recipes[classifier]
            with errors.collecting(places[classifier.name]):
                _check_threshold(spec, classifier.name, recipe, dict(settings)["threshold"])
                _check_labels(spec, recipe)
                check_column_positions(classifier.name, recipe, spec.dataset.features)
                if recipe.needs_validation and not (recipe.validation or spec.has_validation):
                    raise InputError(
                        f"{classifier.name} stops early, but the split '{spec.split.label}' has no "
                        "validation rows. Give it `validation: 0.1`, or use the split 70/20/10."
                    )
    errors.raise_any()


def _check_threshold(spec: ProblemSpec, name: str, recipe: Recipe, level: str) -> None:
    if level == "default":
        return
    if not hasattr(recipe.cls, "predict_proba") and not hasattr(recipe.cls, "decision_function"):
        raise InputError(
            f"{name} gives no scores or probabilities to set a threshold on. "
            f"Write it as {{use: {recipe.use}, threshold: default}}."
        )
    if level not in WORDS and (count := len(spec.classes.labels(spec.dataset))) > 2:
        raise InputError(
            f"the threshold '{level}' is for two classes, and {spec.dataset.name} has {count}. Use "
            "`balanced`, or `class_pairs: one_vs_rest`, or leave these cells out with 'exclude'."
        )


def _check_labels(spec: ProblemSpec, recipe: Recipe) -> None:
    labels = spec.classes.labels(spec.dataset)
    coding = Coding(labels, labels, spec.dataset.labels)
    try:
        if recipe.reads_labels:
            recipe.check_labels(partial(coded, coding))
    except InputError as error:
        raise InputError(f"in {spec.dataset.name}, {error}") from None
