"""How a subset, a parameter and a cell are put into words, wherever they appear."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

from irisbench.data.dataset import Dataset
from irisbench.plan.candidate import Candidate, Classifier, Subset
from irisbench.plan.problem import Problem
from irisbench.suite.axes import AXES
from irisbench.text import counted, shortened

_LONGEST_SUBSET = 100  # characters
_LONGEST_VALUE = 40
_ALWAYS_NAMED = ("class_weight", "steps")  # advice to use the plain classifier would be wrong


class CellNames:
    """Names for one problem's candidates, with only what tells each from the others."""

    def __init__(self, problem: Problem) -> None:
        self._dataset = problem.dataset
        variants = dict.fromkeys((each.classifier, each.settings) for each in problem.candidates)
        self.classifiers = classifier_names(classifier for classifier, _ in variants)
        self.levels: dict[str, list[str]] = {}  # of each axis in `AXES`
        self._own: dict[tuple[str, str], set[str]] = {}  # the same, for each classifier's name
        for classifier, settings in variants:
            for axis, level in settings:
                self.levels[axis] = [*dict.fromkeys([*self.levels.get(axis, ()), level])]
                self._own.setdefault((classifier.name, axis), set()).add(level)
        self.varied = [axis for axis, levels in self.levels.items() if len(levels) > 1]

    def features(self, candidate: Candidate) -> str:
        return subset_name(candidate.subset, self._dataset)

    def model(self, candidate: Candidate) -> str:
        """`knn (k=3) (scaling: none)`."""
        return self.classifiers[candidate.classifier] + self._settings(candidate)

    def __call__(self, candidate: Candidate) -> str:
        """`knn (k=3) on a + b (scaling: none)`."""
        classifier = self.classifiers[candidate.classifier]
        return f"{classifier} on {self.features(candidate)}{self._settings(candidate)}"

    def _settings(self, candidate: Candidate) -> str:
        telling = [
            f"{axis}: {level}"
            for axis, level in candidate.settings
            if len(self._own[candidate.classifier.name, axis]) > 1
            or (axis in AXES and AXES[axis].is_always_named and level != AXES[axis].default)
        ]
        return f" ({', '.join(telling)})" if telling else ""


def classes_name(problem: Problem) -> str:
    is_every_class = problem.classes == "multiclass"
    return f"all {len(problem.labels):,} classes" if is_every_class else problem.classes


def subset_name(subset: Subset, dataset: Dataset) -> str:
    """Its columns, or fewer words where those say the same."""
    features, size = dataset.features, subset.size
    if subset.is_forward:
        return f"{counted(size, 'feature')} by forward selection"
    if subset.selection:
        return "the best feature" if size == 1 else f"the best {size:,} features"
    if size == len(features) > 2:
        return f"all {size:,} features"
    if size == len(features) - 1 > 3:
        [absent] = set(range(len(features))).difference(subset.columns)
        return f"all features but {features[absent].name}"
    names = " + ".join(features[column].name for column in subset.columns)
    if len(names) <= _LONGEST_SUBSET or size <= 4:
        return names
    return f"{shortened(names, _LONGEST_SUBSET)} ({size:,} features)"


def classifier_names(classifiers: Iterable[Classifier]) -> dict[Classifier, str]:
    """Each one's name, with the parameters that tell it from its namesakes."""
    families: dict[str, dict[Classifier, dict[str, object]]] = {}
    for each in classifiers:
        families.setdefault(each.name, {})[each] = json.loads(each.params)
    names = {}
    for family in families.values():
        first, *others = family.values()
        shared = {k for k in first if all(k in each and each[k] == first[k] for each in others)}
        shared -= {key for key in _ALWAYS_NAMED if len(shown(first.get(key))) <= _LONGEST_VALUE}
        for each, params in family.items():
            telling = {key: value for key, value in params.items() if key not in shared}
            names[each] = classifier_name(each.name, telling)
    return names


def classifier_name(name: str, params: Mapping[str, object]) -> str:
    """`knn (k=3)`."""
    return f"{name} ({parameter_words(params)})" if params else name


def parameter_words(params: Mapping[str, object], with_spaces: bool = False) -> str:
    """`k=3, C tuned`, and `with_spaces`, what each is tuned among."""
    return ", ".join(
        f"{key} tuned" + f" among {shown(value['tune'])}" * with_spaces
        if is_tuned(value)
        else f"{key}={shown(value)}"
        for key, value in params.items()
    )


def is_tuned(value: object) -> TypeGuard[dict[str, Any]]:
    """Whether a value of `params` holds the values that `tune` chooses from."""
    return isinstance(value, dict) and "tune" in value


def shown(value: object) -> str:
    """A parameter's value as a suite would give it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
