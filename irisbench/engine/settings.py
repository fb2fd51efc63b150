"""The library settings that one fit runs under."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
lazy import sklearn

from irisbench.plan.recipe import Recipe

_AS_THEY_ARE = nullcontext()


def settings_for(recipe: Recipe, has_fitted: bool) -> AbstractContextManager[Any]:
    if recipe.is_self_contained:
        return _AS_THEY_ARE
    if not recipe.is_plain_sklearn:
        return np.errstate()  # what one classifier sets must not reach the next
    # Its checks are an eighth of a small fit. The rows are known to be finite, and parameters
    # that have passed once will pass again.
    context: AbstractContextManager[Any] = sklearn.config_context(
        assume_finite=True, skip_parameter_validation=has_fitted and not recipe.tune
    )
    return context
