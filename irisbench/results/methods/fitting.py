"""What happened inside each fit: preparing the columns, and choosing by trial."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from irisbench.plan.candidate import Candidate
from irisbench.plan.naming import is_tuned
from irisbench.plan.spaces import Search
from irisbench.results.methods.words import and_joined, by_description, code
from irisbench.results.run import RunData
from irisbench.suite.thresholds import rule_of
from irisbench.text import counted

_SCALINGS = {"standard": "standardised", "minmax": "scaled to [0, 1]", "none": "left unscaled"}
_THRESHOLDS = {
    "default": "by the classifier's own rule",
    "balanced": "at a threshold for balanced accuracy",
    "probability": "at a probability of {}",
    "sensitivity": "at a threshold for a sensitivity of {}",
    "specificity": "at a threshold for a specificity of {}",
    "costs": "at a threshold for costs of {} for a miss and {} for a false alarm",
}


def fitting(run: RunData, metric: str) -> Iterator[str]:
    """`metric` is the one that fits chose by."""
    every = list(dict.fromkeys(cell.candidate for cell in run.cells))
    params = {each: json.loads(each.params) for each in {c.classifier for c in every}}
    always_raw = run.record.get("raw_input", ())
    is_raw = {
        c: each.get("input", "raw" * (c.name in always_raw)) == "raw" for c, each in params.items()
    }
    yield from _preparation(run, every, [each for each in every if not is_raw[each.classifier]])
    if any("steps" in each for each in params.values()):
        yield "Any `steps` came next, and a sampler changed the training rows alone."
    selections = {each.subset.selection[0] for each in every if each.subset.selection}
    if "best" in selections:
        yield "The best features were those with the highest ANOVA F on each fit's training rows."
    if "forward" in selections:
        yield "Forward selection was greedy, with the classifier itself."
    searches = {each.classifier: _search(params[each.classifier]) for each in every}
    tuned = {each: search for each, search in searches.items() if search.space}
    for how, names in by_description((code(c.name), _how(s)) for c, s in tuned.items()).items():
        yield f"Each fit of {and_joined(names)} was tuned by {how}."
    choosing = [c for c in every if c.classifier in tuned or c.subset.is_forward]
    if choosing:
        folds = [(code(c.classifier.name), str(searches[c.classifier].folds)) for c in choosing]
        yield f"These choices went by {code(metric)} on {_held_out(run, by_description(folds))}."
    if any(each.level("threshold") != "default" for each in every):
        yield f"Decisions were made {_levels(every, 'threshold', _threshold)}."
        yield "A learned threshold came from validation rows, out-of-bag rows or inner folds."
    if any(each.problem.scoring != "training" for each in run.fits):
        yield "Whatever a fit learned or chose, it did so without its test rows."


def _preparation(run: RunData, every: list[Candidate], prepared: list[Candidate]) -> Iterator[str]:
    steps, datasets = [], run.datasets
    if any(np.isnan(each.X).any() for each in datasets):
        steps.append("missing numbers were filled with the training median")
    kinds = {feature.categories is None for each in datasets for feature in each.features}
    if False in kinds:
        steps.append("categories were one-hot encoded")
    if True in kinds and prepared:
        steps.append(f"numbers were {_levels(prepared, 'scaling', _SCALINGS.__getitem__)}")
    others = set(prepared)
    if raw := [code(each.classifier.name) for each in every if each not in others]:
        yield f"{and_joined(raw)} got the raw columns, with any categories and gaps."
    if prepared:
        yield f"{'For the others' if raw else 'In each fit'}, {and_joined(steps)}."


def _levels(candidates: list[Candidate], axis: str, words: Callable[[str], str]) -> str:
    """Each classifier's levels of an axis, without its name where all have the same."""
    levels = by_description((each.level(axis), each.classifier.name) for each in candidates)
    ways = by_description(
        (code(name), and_joined(map(words, own), "or") + " in turn" * (len(own) > 1))
        for name, own in levels.items()
    )
    if len(ways) == 1:
        return next(iter(ways))
    return "; ".join(f"{way} for {and_joined(names)}" for way, names in ways.items())


def _threshold(level: str) -> str:
    rule = rule_of(level)
    return _THRESHOLDS[rule.kind].format(*(f"{value:.12g}" for value in rule.values))


def _search(params: dict[str, Any]) -> Search:
    """A class with a parameter of its own named `search` has the key as `search_`."""
    given = params.get("search_", params.get("search", {}))
    is_key = isinstance(given, dict) and given.keys() <= {"trials", "folds", "method"}
    space = {name: value["tune"] for name, value in params.items() if is_tuned(value)}
    return Search(space, **given if is_key else {})


def _how(search: Search) -> str:
    if search.method == "tpe":
        return f"{counted(search.size, 'trial')} of Optuna's TPE sampler"
    if search.has_ranges or search.size < Search(search.space).size:
        return f"a random search of {counted(search.size, 'trial')}"
    return "a grid search"


def _held_out(run: RunData, folds: dict[str, list[str]]) -> str:
    counts = [f"{n} (for {and_joined(who)})" if len(folds) > 1 else n for n, who in folds.items()]
    inner = (
        f"{and_joined(counts, 'or')} folds of a fit's training rows, or fewer where they were few"
    )
    has_validation = {len(each.problem.resamples[0].validation) > 0 for each in run.fits}
    if has_validation == {True, False}:
        return f"the validation rows where a split had any, and otherwise on {inner}"
    return "the validation rows" if True in has_validation else inner
