"""The cache key of each classifier: its parameters, its code and the libraries under it."""

import platform
import re
import sys
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import irisbench
from irisbench.cache.fingerprint import Scanner, engine_digest
from irisbench.digests import digest
from irisbench.engine.inner import InnerEvaluator
from irisbench.plan.candidate import Classifier
from irisbench.plan.recipe import Recipe
from irisbench.registry import Kind, Registry


class ClassifierKeys:
    def __init__(
        self, recipes: dict[Classifier, Recipe], inner: InnerEvaluator, registry: Registry
    ) -> None:
        self.recipes, self._inner, self._registry = recipes, inner, registry
        self.keys: dict[Classifier, str] = {}
        self.obstacles: dict[str, str] = {}  # a classifier's name -> why it is not cached
        providers = [each for named in registry.provided("classifier").values() for each in named]
        self.scanner = Scanner(registry.code, {each.module.partition(".")[0] for each in providers})
        self.scanner.digest(frozenset(registry.code.plugins))  # for the snapshot
        ours = engine_digest(), irisbench.__version__, platform.python_version(), platform.machine()
        has_other_copies = registry.code.has_other_copies
        for each, recipe in recipes.items():
            classes = recipe.classes.values()
            bases = [base for cls in classes for base in getattr(cls, "__mro__", [cls])]
            search_libraries = ["optuna"] if recipe.searched.method == "tpe" else []
            code = self._code("classifier", recipe.classes, bases, search_libraries)
            listed = () if has_other_copies else registry.provided("classifier")
            if not code or not all(
                use in listed or _is_in_source(c) for use, c in recipe.classes.items()
            ):
                self.obstacles[each.name] = "its class is made while the program runs"
            elif not each.exact:
                self.obstacles[each.name] = "a parameter is an object, not a plain value"
            else:
                self.keys[each] = digest(ours, code, [*recipe.classes], each.exact)

    @cached_property
    def metric(self) -> str | None:
        """The key of what a fit's choices go by."""
        inner = self._inner
        code = self._code("metric", [inner.name], [inner.splitter.split, inner.metric.score])
        return code and digest(inner.name, code)

    def _code(
        self, kind: Kind, names: Iterable[str], things: list[Any], libraries: Iterable[str] = ()
    ) -> str | None:
        modules = {"numpy", *libraries}
        modules |= {getattr(each, "__module__", None) or "" for each in things}
        for name in names:
            providers = self._registry.provided(kind).get(name, [])
            modules |= {each.module for each in providers}
            # The module of an import path may set up something that it takes from another.
            for path in [str(each.value) for each in providers] or [name]:
                if (module := re.split(r":|\.(?=\w+$)", path)[0]) in sys.modules:
                    modules.add(module)
        return self.scanner.digest(frozenset(modules))


def _is_in_source(cls: Any) -> bool:
    """Any other class travels as it stands in this process, and not as its source says."""
    found: Any = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is cls
