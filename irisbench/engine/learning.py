"""One call of a classifier's `fit`, after its steps, with every choice already made."""

import random
import sys
from typing import Any

import numpy as np

from irisbench.arrays import Ints, recode
from irisbench.engine.grouped_cv import GroupedFolds
from irisbench.engine.prepared import PreparedData
from irisbench.engine.trained import Trained
from irisbench.plan import libraries
from irisbench.plan.class_parameters import Coding
from irisbench.plan.recipe import Recipe
from irisbench.plan.spaces import Point


def learn(data: PreparedData, features: tuple[int, ...], recipe: Recipe, params: Point) -> Trained:
    is_seeded = recipe.is_self_contained or _seed_globally(data.resample.seed)
    trained = _untrained(data, features, recipe, params)
    X, y = data.rows("train", features, recipe.input_form == "raw"), data.y_train.copy()
    folds, groups = None, data.problem.dataset.groups
    if groups is not None and recipe.has_cv:
        folds = GroupedFolds(data.y_train, groups[data.problem.rows[data.train]])
    for name in recipe.steps:
        step = _make(data, recipe, trained, name)
        if folds:
            folds.replace_splitters(step, X, y)
        if hasattr(step, "fit_resample"):
            X, y = step.fit_resample(X, y)
            kept, y = np.unique(y, return_inverse=True)  # a sampler may remove a class
            trained.present = trained.present[kept]
        else:
            X = _fit_transform(step, X, y)
            trained.steps += (step,)
    trained.model = _make(data, recipe, trained)
    X = trained.as_taken(X)
    more: dict[str, Any] = {}
    if hasattr(X, "columns") and "cat_features" not in recipe.params:
        more |= libraries.frame_arguments(recipe.cls, X)
    if recipe.takes_validation and len(data.validation):
        y_validation = recode(data.problem.y[data.validation], trained.present)
        rows = trained.test_inputs(data, "validation")
        more |= libraries.validation_arguments(recipe.cls, rows, y_validation)
    if folds:
        folds.replace_splitters(trained.model, X, y)
    trained.model.fit(X, y, **more)
    if folds:
        folds.clear_rows()
    if not is_seeded and "torch" in sys.modules:  # this fit imported it, too late for the seed
        return learn(data, features, recipe, params)
    return trained


def learn_together(
    data: PreparedData, features: tuple[int, ...], variants: list[tuple[Recipe, Point]]
) -> list[Trained]:
    """For recipes of one class, which `fits_together`."""
    _seed_globally(data.resample.seed)
    every = []
    for recipe, params in variants:
        every.append(trained := _untrained(data, features, recipe, params))
        trained.model = _make(data, recipe, trained)
    X = trained.test_inputs(data, "train")
    recipe.cls.fit_together([each.model for each in every], X, data.y_train.copy())
    return every


def _untrained(
    data: PreparedData, features: tuple[int, ...], recipe: Recipe, params: Point
) -> Trained:
    return Trained(
        None, features, data.present, len(data.problem.labels), params, recipe.input_form
    )


def _make(data: PreparedData, recipe: Recipe, trained: Trained, step: str = "") -> Any:
    coding, labels = None, data.problem.labels
    if recipe.reads_labels:
        coding = Coding([labels[at] for at in trained.present], labels, data.problem.dataset.labels)
    return recipe.make(data.resample.seed, trained.params, coding, step)


def _fit_transform(step: Any, X: Any, y: Ints) -> Any:
    if hasattr(step, "fit_transform"):  # a target encoder's differs from the two in turn
        return step.fit_transform(X, y.copy())
    step.fit(X.copy(), y.copy())
    return step.transform(X)


def _seed_globally(seed: int) -> bool:
    """Whether PyTorch is loaded, and so seeded too."""
    np.random.seed(seed)
    random.seed(seed)
    if torch := sys.modules.get("torch"):
        # Seeding every device is slow, and needless while only the processor is in use.
        (torch.manual_seed if torch.cuda.is_initialized() else torch.default_generator.manual_seed)(
            seed
        )
    return torch is not None
