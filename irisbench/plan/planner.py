"""Suite -> Grid, with every entry checked against its data and its plugin."""

from collections import Counter
from dataclasses import replace
from decimal import Decimal
from typing import Any

from irisbench.data.dataset import Dataset
from irisbench.errors import InputError
from irisbench.hooks import Splitter
from irisbench.plan.classes import list_classes
from irisbench.plan.classifiers import list_recipes
from irisbench.plan.datasets import load_datasets
from irisbench.plan.exclude import Excluder
from irisbench.plan.families import check_entry
from irisbench.plan.grid import Grid, ProblemSpec
from irisbench.plan.reference import check_reference
from irisbench.plan.subsets import find_subsets
from irisbench.plan.suitability import check_suitability
from irisbench.registry import Registry
from irisbench.signatures import signature
from irisbench.suite.read import DatasetEntry, Suite
from irisbench.suite.splits import SplitEntry
from irisbench.suite.tree import SuiteErrors

_QUICKLY_LISTED = 10_000


def plan_grid(suite: Suite, registry: Registry, errors: SuiteErrors) -> Grid:
    """The suite's grid. It raises all the mistakes that it finds, with those already noted."""
    checked = [check_entry(entry, suite.levels, registry, errors) for entry in suite.classifiers]
    families = [family for family in checked if family]
    check_reference(suite, checked, errors)
    metrics = {}
    for node in suite.metrics:
        with errors.collecting(node):
            metrics[str(node.text)] = registry.metric(str(node.text))
    specs = [
        spec
        for dataset, entries in load_datasets(suite, registry, errors).items()
        for spec in _specs(dataset, entries, registry, errors)
    ]
    # Counted first on what is known for free, so that a vast grid is never listed or drawn.
    if (combinations := sum(family.count for family in families)) > _QUICKLY_LISTED:
        _refuse_too_many(suite, specs, combinations, errors)
    recipes, variants = list_recipes(families, errors)
    _refuse_too_many(suite, specs, len(variants), errors)
    tried = []
    for spec in specs:
        with errors.collecting():
            first_repeat = spec.problem(suite.settings.seed, repeats=1)
            held = any(len(each.validation) for each in first_repeat.resamples)
            tried.append(replace(spec, folds=len(first_repeat.resamples), has_validation=held))
    _refuse_too_many(suite, tried, len(variants), errors)
    errors.raise_any()
    grid = Grid(suite, recipes, variants, metrics, tried)
    grid = _excluding(grid, errors) if suite.exclusions else grid
    _refuse_too_many_inner(grid)
    check_suitability(grid, {each.name: each.entry.node for each in families[::-1]}, errors)
    return grid


def _specs(
    dataset: Dataset, entries: list[DatasetEntry], registry: Registry, errors: SuiteErrors
) -> list[ProblemSpec]:
    labels = _distinct_labels([split for entry in entries for split in entry.splits], errors)
    found: dict[Any, ProblemSpec] = {}
    for entry in entries:
        subsets = find_subsets(entry.feature_subsets, dataset, errors)
        splitters = {}
        for split in entry.splits:
            with errors.collecting(split.node):
                label = labels[split.label, split.repeats]
                splitters[label] = replace(split, label=label), _splitter(split, registry)
        for classes in list_classes(entry.class_pairs, dataset, errors):
            for label, (split, splitter) in splitters.items():
                earlier = found.get((classes, label))
                joined = earlier.subsets | subsets if earlier else subsets
                found[classes, label] = ProblemSpec(
                    dataset, classes, split, splitter, joined, split.folds
                )
    return list(found.values())


def _splitter(split: SplitEntry, registry: Registry) -> Splitter:
    splitter = registry.splitter(split.use)
    try:
        signature(splitter.split).bind("rows", "rng", **split.params)
    except TypeError as error:
        advice = splitter.description or "Give them as {use: ..., params: {...}}."
        raise InputError(
            f"the split '{split.use}' has the wrong parameters ({error}). {advice}"
        ) from None
    return splitter


def _distinct_labels(splits: list[SplitEntry], errors: SuiteErrors) -> dict[tuple[str, int], str]:
    """Splits that differ only in their repeats are told apart by them."""
    distinct: dict[tuple[str, int], SplitEntry] = {}
    for split in splits:
        if distinct.setdefault((split.label, split.repeats), split) != split:
            errors.add(split.node.place, f"another split also reads '{split.label}'. Keep one.")
    uses = Counter(label for label, _ in distinct)
    return {(label, n): f"{label} x{n}" if uses[label] > 1 else label for label, n in distinct}


def _refuse_too_many(
    suite: Suite, specs: list[ProblemSpec], classifiers: int, errors: SuiteErrors
) -> None:
    fits = classifiers * sum(each.subsets.count * each.resamples for each in specs)
    if fits <= suite.settings.max_fits:
        return
    largest = max(specs, key=lambda each: each.subsets.count * each.resamples)
    keys = suite.tree.keys
    errors.add(
        keys.get("max_fits", keys.get("feature_subsets", suite.tree)).place,
        f"the grid has at least {_figure(fits)} fits, and the limit is {suite.settings.max_fits:,} "
        f"(problems: {len(specs):,}; feature subsets: {_figure(largest.subsets.count)}; "
        f"classifiers: {_figure(classifiers)}; resamples: {largest.resamples:,}). "
        "Use smaller feature_subsets ({size: [1, 2]}, drop_one, {best: 5} or full), fewer "
        "repeats or a smaller 'grid', or raise 'max_fits'.",
    )
    errors.raise_any()


def _refuse_too_many_inner(grid: Grid) -> None:
    inner, limit = sum(map(grid.inner_fits, grid.specs)), grid.suite.settings.max_fits
    if grid.fits + inner > limit:
        keys = grid.suite.tree.keys
        raise keys.get("max_fits", keys.get("classifiers", grid.suite.tree)).error(
            f"the grid has {grid.fits:,} fits with {_figure(inner)} inner fits, and the limit is "
            f"{limit:,} in all. Try fewer values in 'tune' (or `search: {{trials: 30}}`), "
            "a smaller {forward: n} or fewer repeats, or raise 'max_fits'."
        )


def _figure(count: int) -> str:
    return f"{count:,}" if count < 10**24 else f"about {Decimal(count):.1e}"


def _excluding(grid: Grid, errors: SuiteErrors) -> Grid:
    excluder = Excluder(grid.suite.exclusions, grid.recipes)
    specs = [
        replace(spec, kept=kept)
        for spec in grid.specs
        if (kept := excluder.kept(spec, grid.candidates(spec)))
    ]
    excluder.report_unused(errors)
    if not specs:
        errors.add(grid.suite.tree.keys["exclude"].place, "'exclude' leaves no cell to run.")
    errors.raise_any()
    return replace(grid, specs=specs)
