"""What was fitted: the classifiers and the subsets, and which of them gave no score."""

import json
from collections.abc import Iterator
from typing import Any

from irisbench.data.dataset import Dataset
from irisbench.plan.candidate import Classifier, Subset
from irisbench.plan.naming import is_tuned, shown, subset_name
from irisbench.results.methods.words import and_joined, by_description, code
from irisbench.results.run import RunData
from irisbench.suite.axes import AXES
from irisbench.text import counted

_MOST_NAMED = 8  # subsets of one dataset


def candidates(run: RunData) -> Iterator[str]:
    families: dict[str, list[Classifier]] = {}
    for each in dict.fromkeys(cell.candidate.classifier for cell in run.cells):
        families.setdefault(each.name, []).append(each)
    named = and_joined(map(_family, families.values()))
    yield f"The classifier was {named}." if len(families) == 1 else f"The classifiers were {named}."
    yield "Parameters not given here had their default values."
    yield from _subsets(run)


def _family(family: list[Classifier]) -> str:
    """`knn`, with its fixed parameters, and then each combination that was a candidate."""
    first, every = family[0], [json.loads(each.params) for each in family]
    shared = {k: v for k, v in every[0].items() if all(k in e and e[k] == v for e in every)}
    facts = [code(first.use)] * (first.use != first.name) + _parameters(shared)
    if len(family) > 1:
        own = ({k: v for k, v in each.items() if k not in shared} for each in every)
        each = and_joined(" with ".join(_parameters(params)) or "the defaults" for params in own)
        facts.append(f"as {len(family):,} candidates: {each}")
    return code(first.name) + f" ({', '.join(facts)})" * bool(facts)


def _parameters(params: dict[str, Any]) -> list[str]:
    return [
        f"{code(key)} tuned over {code(shown(value['tune']))}"
        if is_tuned(value)
        else code(f"{key}={shown(value)}")
        for key, value in params.items()
    ]


def _subsets(run: RunData) -> Iterator[str]:
    subsets: dict[Dataset, dict[Subset, None]] = {}
    for cell in run.cells:
        subsets.setdefault(cell.problem.dataset, {})[cell.candidate.subset] = None
    described = []
    for dataset, own in subsets.items():
        if len(own) <= _MOST_NAMED:
            described.append((dataset.name, and_joined(_subset(each, dataset) for each in own)))
        else:
            sizes = and_joined(map(str, sorted(each.size for each in own)), "or")
            described.append((dataset.name, f"{len(own):,} subsets of {sizes} features"))
    for tried, names in (ways := by_description(described)).items():
        where = f"On {and_joined(map(code, names))}, the" if len(ways) > 1 else "The"
        yield f"{where} classifiers were trained on {tried}."


def _subset(subset: Subset, dataset: Dataset) -> str:
    if subset.selection:
        return subset_name(subset, dataset)
    if len(subset.columns) == len(dataset.features):
        return "all the features"
    return code(subset_name(subset, dataset))


def gaps(run: RunData) -> Iterator[str]:
    summary = run.summary
    datasets = summary["dataset"].unique()
    for name, own in summary.groupby("classifier", sort=False):
        if absent := [each for each in datasets if each not in set(own["dataset"])]:
            yield f"{code(str(name))} was not run on {and_joined(map(code, absent), 'or')}."
    if _is_incomplete(run):
        yield "Some of these combinations were not run."
    if failed := int(summary["failed"].sum()):
        whose = and_joined(map(code, summary["classifier"][summary["failed"] > 0]))
        yield (
            f"{failed:,} of the {counted(len(run.results), 'fit')} did not finish ({whose}), and a "
            "candidate with such a fit has no score on that problem."
        )


def _is_incomplete(run: RunData) -> bool:
    """Whether a dataset lacks a combination of its problems, subsets and variants."""
    for _, own in run.summary.groupby("dataset"):
        everywhere = run.summary[run.summary["classifier"].isin(own["classifier"])]
        variants = len(everywhere[["classifier", "params", *AXES]].drop_duplicates())
        if len(own) < own["problem"].nunique() * own["features"].nunique() * variants:
            return True
    return False
