"""From what a suite calls a classifier to its class."""

import re
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from irisbench.errors import InputError
from irisbench.registry import Registry, running
from irisbench.text import unknown

# scikit-learn's other estimators have fit and predict too, but their answers are not classes.
_OTHER_KINDS = {
    "RegressorMixin": "a regressor",
    "ClusterMixin": "a clusterer",
    "DensityMixin": "a density model",
    "OutlierMixin": "an outlier detector",
}


def is_import_path(use: str, registry: Registry) -> bool:
    return not registry.has_name("classifier", use) and bool(re.search(r"\w[.:]\w", use))


def find_part(use: Any, registry: Registry) -> Any:
    """The class or function that a name or an import path stands for."""
    if not isinstance(use, str):
        return use
    return _imported(use) if is_import_path(use, registry) else registry.get("classifier", use)


def find_step(use: Any, registry: Registry) -> type:
    is_findable = not isinstance(use, str) or is_import_path(use, registry)
    found = find_part(use, registry) if is_findable else None
    if not isinstance(found, type) or not (
        hasattr(found, "transform") or hasattr(found, "fit_resample")
    ):
        raise InputError(
            f"'{use}' is not a step. Give the import path of a class with fit and transform, or "
            "with fit_resample, such as sklearn.decomposition.PCA."
        )
    return found


def find_class(use: Any, registry: Registry) -> type:
    """The classifier that a name, an import path or a class stands for. It is not called."""
    found = find_part(use, registry)
    if not isinstance(found, type):
        raise InputError(
            f"'{use}' is not a class. Name a class with fit and predict, and give its arguments "
            "as 'params'."
        )
    for method in ("fit", "predict"):
        if not hasattr(found, method):
            raise InputError(
                f"'{use}' is not a classifier: it has no {method} method. Name a class with fit "
                "and predict; `irisbench list` shows those installed."
            )
    bases = {base.__name__ for base in found.__mro__}
    for mixin in _OTHER_KINDS.keys() & bases if "ClassifierMixin" not in bases else ():
        raise InputError(f"'{use}' is {_OTHER_KINDS[mixin]}, not a classifier. Name a classifier.")
    return found


def _imported(path: str) -> Any:
    with running(f"importing '{path}'"):
        try:
            return resolve_name(path)
        except AttributeError:
            module, _, name = path.replace(":", ".").rpartition(".")
            classes = [each for each in dir(import_module(module)) if each[0].isupper()]
            raise InputError(f"in {module}, {unknown('class', name, classes)}") from None
