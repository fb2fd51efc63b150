"""The grid: its problems and candidates, counted but not listed until they are run."""

from dataclasses import dataclass, field

import numpy as np

from irisbench.data.dataset import Dataset
from irisbench.errors import InputError
from irisbench.hooks import Metric, Splitter
from irisbench.plan.candidate import Candidate, Classifier, Subset
from irisbench.plan.classes import Classes
from irisbench.plan.classifiers import Variant
from irisbench.plan.problem import Problem
from irisbench.plan.recipe import Recipe
from irisbench.plan.resamples import draw, neutral_rows
from irisbench.plan.subsets import Subsets
from irisbench.suite.read import Suite
from irisbench.suite.splits import SplitEntry


@dataclass(frozen=True)
class ProblemSpec:
    """A problem before its resamples are drawn and its candidates listed."""

    dataset: Dataset
    classes: Classes
    split: SplitEntry
    splitter: Splitter
    subsets: Subsets
    folds: int = 1  # in each repeat
    has_validation: bool = False
    kept: tuple[Candidate, ...] | None = None  # listed only where the suite excludes any

    @property
    def resamples(self) -> int:
        return self.folds * self.split.repeats

    def problem(self, seed: int, repeats: int, candidates: tuple[Candidate, ...] = ()) -> Problem:
        dataset, split = self.dataset, self.split
        codes = self.classes.coded(dataset)
        in_test_file = dataset.in_test_file
        if in_test_file is not None and not self.splitter.uses_test_file:
            codes, in_test_file = np.where(in_test_file, -1, codes), None
        if dataset.is_duplicate is not None and not self.splitter.uses_test_file:
            codes = np.where(dataset.is_duplicate, -1, codes)
        groups = dataset.get_groups(is_time_split=split.order_by is not None)
        rows = np.flatnonzero(codes >= 0).astype(np.int32)
        y, labels, title = codes[rows], self.classes.labels(dataset), self.classes.title(dataset)
        splittable = neutral_rows(
            y,
            labels,
            None if groups is None else groups[rows],
            order=None if split.order_by is None else dataset.orders[split.order_by][rows],
            in_test_file=None if in_test_file is None else in_test_file[rows],
        )
        try:
            if len(splittable.labels) < 2:
                raise InputError("its rows hold fewer than two classes.")
            resamples = draw(self.splitter, split, splittable, seed, range(repeats))
        except InputError as error:
            where = f"{dataset.file_name or dataset.name} ({title})"
            advice = " If the rows of a group are independent, set `groups: false`."
            if dataset.has_blocks:
                advice = " For more groups, set `groups: {blocks: 40}` or another number."
            raise split.node.error(
                f"the split '{split.label}' cannot be made for {where}: {error}"
                + (advice if groups is not None else "")
            ) from error
        scoring = self.splitter.scoring
        return Problem(
            dataset,
            title,
            split.label,
            scoring,
            labels,
            rows,
            y,
            tuple(resamples),
            candidates,
            split.order_by,
            split.params.get("gap", 0) if split.order_by else 0,
        )


@dataclass(frozen=True)
class Grid:
    """All that a suite asks for, checked against its data and its plugins."""

    suite: Suite
    recipes: dict[Classifier, Recipe]
    variants: list[Variant]
    metrics: dict[str, Metric]
    specs: list[ProblemSpec]
    _listed: dict[Subsets, tuple[Candidate, ...]] = field(default_factory=dict)

    @property
    def datasets(self) -> list[Dataset]:
        return list(dict.fromkeys(spec.dataset for spec in self.specs))

    @property
    def fits(self) -> int:
        return sum(self.cells(spec) * spec.resamples for spec in self.specs)

    def cells(self, spec: ProblemSpec) -> int:
        if spec.kept is not None:
            return len(spec.kept)
        return spec.subsets.count * len(self.variants)

    def inner_fits(self, spec: ProblemSpec) -> int:
        """At most so many more are made inside its fits: to tune, to select or for a threshold."""
        if spec.kept is None:
            forward = [
                each for each in spec.subsets.parts if isinstance(each, Subset) and each.is_forward
            ]
            kinds = [(None, spec.subsets.count - len(forward)), *((each, 1) for each in forward)]
            cells = [(subset, *each, n) for subset, n in kinds for each in self.variants]
        else:
            cells = [(each.subset, each.classifier, each.settings, 1) for each in spec.kept]
        total = 0
        for subset, classifier, settings, count in cells:
            search = self.recipes[classifier].searched
            trials = search.size + (dict(settings)["threshold"] != "default")
            if subset and subset.is_forward:
                trials += search.size + sum(len(subset.columns) - n for n in range(subset.size))
            total += count * trials * (1 if spec.has_validation else search.folds)
        return total * spec.resamples

    def candidates(self, spec: ProblemSpec) -> tuple[Candidate, ...]:
        if spec.kept is not None:
            return spec.kept
        if spec.subsets not in self._listed:
            self._listed[spec.subsets] = tuple(
                Candidate(subset, *variant) for subset in spec.subsets for variant in self.variants
            )
        return self._listed[spec.subsets]

    def problems(self) -> list[Problem]:
        seed = self.suite.settings.seed
        return [
            spec.problem(seed, spec.split.repeats, self.candidates(spec)) for spec in self.specs
        ]
