"""How to make a classifier and its steps, and what they take."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from irisbench.plan import libraries
from irisbench.plan.class_parameters import Change, Coding, changed, coded
from irisbench.plan.estimators import Builder, Classes, is_unseeded
from irisbench.plan.spaces import Point, Search
from irisbench.signatures import parameters


@dataclass(frozen=True)
class Recipe:
    """Makes a new, unfitted classifier for each fit. But for `classes`, it holds plain values."""

    use: str
    classes: Classes  # its own, its steps' and those of the estimators among its parameters
    params: dict[str, Any]  # a step's are named as in a pipeline: `pca__n_components`
    tune: dict[str, Any] = field(default_factory=dict)
    steps: dict[str, str] = field(default_factory=dict)  # name -> use
    search: dict[str, Any] = field(default_factory=dict)
    input: str | None = None
    validation: float = 0

    def make(self, seed: int, chosen: Point, coding: Coding | None = None, step: str = "") -> Any:
        """The classifier, or one of its steps."""
        if self._is_plain and not self.reads_labels:  # most are, and a small fit takes microseconds
            seeding = {"random_state": seed} if self._is_unseeded else {}
            return self.cls(**self.params | chosen | seeding)
        cls, params = self._part(self.params | chosen, step)
        if coding:
            params = changed(cls, params, self.classes, partial(coded, coding))
        params = libraries.defaults(cls, self.input_form == "raw") | params
        if not step and self.validation and libraries.validation_keywords(cls)[0] == "X_val":
            params.setdefault("early_stopping", True)
        return Builder(self.classes, seed).build(cls, params)

    @cached_property
    def cls(self) -> Any:
        return self.classes[self.use]

    @cached_property
    def searched(self) -> Search:
        return Search(self.tune, **self.search)

    @cached_property
    def input_form(self) -> str:
        """`prepared`, `raw` or `float32`."""
        declared = getattr(self.cls, "input", None)
        # Steps follow filling and encoding, unless the suite says otherwise.
        if self.input or declared == "float32" or (declared == "raw" and not self.steps):
            return self.input or str(declared)
        kinds = [each for each in self.classes.values() if isinstance(each, type)]
        return "float32" if "skorch" in map(libraries.library_of, kinds) else "prepared"

    @cached_property
    def needs_validation(self) -> bool:
        """It stops early, and cannot set rows aside by itself."""
        keywords = libraries.validation_keywords(self.cls)
        return bool(keywords) and keywords[0].startswith("eval") and self._stops_early

    @cached_property
    def takes_validation(self) -> bool:
        keywords = libraries.validation_keywords(self.cls)
        is_asked = bool(self.validation) or self.needs_validation
        return "validation" in keywords or (bool(keywords) and is_asked)

    @cached_property
    def fits_together(self) -> bool:
        """Its class shares work between fits, and no subclass has since changed `fit`."""
        fits = next(each for each in self.cls.__mro__ if {"fit", "fit_together"} & {*vars(each)})
        return "fit_together" in vars(fits) and not self.steps and not self.validation

    @cached_property
    def is_self_contained(self) -> bool:
        """Its class says so itself, since a subclass may do more than its base."""
        return self._is_plain and vars(self.cls).get("self_contained") is True

    @cached_property
    def reads_labels(self) -> bool:
        """Its parameters name classes."""
        found: list[str] = []
        self.check_labels(lambda name, *_: found.append(name))
        return bool(found)

    def check_labels(self, check: Change) -> None:
        """Call `check` for each value that names classes."""
        for point in self.points:
            for step in (*self.steps, ""):
                changed(*self._part(point, step), self.classes, check)

    def without_steps(self, chosen: Point) -> tuple[Recipe, Point]:
        """The classifier alone, and its share of these parameters."""
        bare = replace(
            self, params=self._part(self.params, "")[1], tune={}, steps={}, input=self.input_form
        )
        return bare, self._part(chosen, "")[1]

    def _part(self, point: Point, step: str) -> tuple[Any, Point]:
        """The class of a step, or of the classifier, and its own parameters."""
        params = {}
        for name, value in point.items():
            owner, _, own = name.partition("__")
            if (owner if own and owner in self.steps else "") == step:
                params[own if step else name] = value
        return self.classes[self.steps.get(step, self.use)], params

    @property
    def reads_names(self) -> bool:
        """Its fits depend on how columns, categories or classes are spelt."""
        return self.input_form == "raw" or self.reads_labels

    @cached_property
    def is_plain_sklearn(self) -> bool:
        """One of scikit-learn's own classes, which hands its rows to no other estimator."""
        is_meta = any(base.__name__ == "MetaEstimatorMixin" for base in self.cls.__mro__)
        is_theirs = self.cls.fit.__module__.startswith("sklearn.") and self._is_plain
        has_gaps = self.input_form == "raw"
        return (
            is_theirs
            and self.cls.predict.__module__.startswith("sklearn.")
            and not (is_meta or has_gaps)
        )

    @cached_property
    def has_cv(self) -> bool:
        """Whether the classifier, a step or a nested estimator may make inner folds of its own."""
        classes = (cls for cls in self.classes.values() if isinstance(cls, type))
        return any("cv" in parameters(cls) for cls in classes)

    @cached_property
    def points(self) -> list[Point]:
        """The parameters, with each of the search's sample points."""
        return [self.params | point for point in self.searched.samples()]

    @cached_property
    def _stops_early(self) -> bool:
        return any(map(libraries.asks_to_stop_early, self.points))

    @cached_property
    def _is_unseeded(self) -> bool:
        return is_unseeded(self.cls, self.params | self.tune)

    @cached_property
    def _is_plain(self) -> bool:
        """Its parameters can be handed to its class as they are."""
        declared = parameters(self.cls)
        return not (self.steps or self.validation or libraries.library_of(self.cls)) and all(
            isinstance(value, str | int | float | None) and ("__" not in name or name in declared)
            for point in self.points
            for name, value in point.items()
        )
