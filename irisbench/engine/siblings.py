"""Cells that differ only in their class's `shared_parameters`, and so can be fitted together."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from irisbench.engine.jobs import Job, Workload
from irisbench.plan.candidate import Classifier
from irisbench.plan.recipe import Recipe


def kinds_of(recipes: Mapping[Classifier, Recipe]) -> dict[Classifier, int]:
    """A number for each classifier that has siblings, which they have too."""
    alike = defaultdict(list)
    for classifier, recipe in recipes.items():
        shared = getattr(recipe.cls, "shared_parameters", ())
        if shared and recipe.fits_together and classifier.exact and not recipe.takes_validation:
            others = sorted((k, repr(v)) for k, v in recipe.params.items() if k not in shared)
            alike[recipe.use, recipe.input_form, *others].append(classifier)
    return {each: kind for kind, own in enumerate(alike.values()) if len(own) > 1 for each in own}


class Siblings:
    """A worker first fits each of them alone, which shows that it works and how long it takes."""

    def __init__(self, workload: Workload) -> None:
        self._workload = workload
        self._seconds: dict[Hashable, dict[int, float]] = defaultdict(dict)  # by family and cell
        self._begun: set[Hashable] = set()

    def to_fit_with(self, job: Job, index: int) -> list[int]:
        """The cell of the job's fit at `index`, and its siblings still to come on that resample."""
        known = self._seconds[self._family(job, index)]
        if job.cells[index] not in known:
            return []
        end = np.searchsorted(job.resamples, job.resamples[index], side="right")
        return [cell for cell in job.cells[index:end].tolist() if cell in known]

    def see(self, job: Job, index: int, fit: dict[str, Any], was_shared: bool) -> None:
        """A shared fit has no time of its own, so it gets that of its cell's fit alone."""
        family, cell = self._family(job, index), int(job.cells[index])
        known = self._seconds[family]
        if fit["status"] != "ok" or "warnings" in fit:
            known.pop(cell, None)
        elif was_shared:
            fit["seconds"] = known[cell]
        elif family in self._begun:  # the first of all runs cold, and so is timed again
            known[cell] = fit["seconds"]
        self._begun.add(family)

    def _family(self, job: Job, index: int) -> Hashable:
        each = self._workload.problems[job.problem].candidates[job.cells[index]]
        kind = self._workload.kinds[each.classifier]
        return job.problem, each.subset.key, each.settings, kind
