"""Join the parts' fits, in the order that one suite would give them."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irisbench.data.dataset import Dataset
from irisbench.engine.fits import Fits
from irisbench.errors import InputError
from irisbench.merge import differences
from irisbench.plan.candidate import Candidate, Classifier
from irisbench.progress import Listener
from irisbench.reanalysis import Origin
from irisbench.results.run import RunData

Share = list[Origin]  # one part's cells of one problem


def joined_fits(
    parts: Sequence[RunData], listener: Listener
) -> tuple[tuple[Fits, ...], list[Origin]]:
    """A `Fits` for each problem, and where each of their cells came from."""
    classifiers, by_dataset = _classifiers(parts), _by_dataset(parts, listener)
    problems: list[tuple[Dataset, list[Share]]] = []
    for name, shares in by_dataset.items():
        differences.in_data_or_problems(name, shares)
        dataset = _best_described(name, shares)
        found: dict[tuple[str, str], list[Share]] = {}
        for share in shares:
            problem = share[0].cell.problem
            found.setdefault((problem.classes, problem.split), []).append(share)
        classes = _places(classes for classes, _ in found)
        problems += [(dataset, found[key]) for key in sorted(found, key=lambda k: classes[k[0]])]
    fits, origins, lists = [], [], dict[tuple[Candidate, ...], tuple[Candidate, ...]]()
    for dataset, shares in problems:
        differences.in_resamples(shares)
        cells = _cells(shares)
        firsts = [copies[0].cell.candidate for copies in cells]
        candidates = tuple(replace(c, classifier=classifiers[_id(c.classifier)]) for c in firsts)
        candidates = lists.setdefault(candidates, candidates)  # a shared list is stored once
        problem = replace(shares[0][0].cell.problem, dataset=dataset, candidates=candidates)
        fits.append(Fits(problem, _table(shares, cells)))
        origins += [copies[0] for copies in cells]
    return tuple(fits), origins


def _id(classifier: Classifier) -> tuple[str, str]:
    return classifier.key, classifier.name


def _places(things: Iterable[Hashable]) -> dict[Hashable, int]:
    return {thing: place for place, thing in enumerate(dict.fromkeys(things))}


def _classifiers(parts: Sequence[RunData]) -> dict[tuple[str, str], Classifier]:
    """One record for each classifier, in whatever order each part wrote its parameters."""
    found: dict[tuple[str, str], Classifier] = {}
    named: dict[str, tuple[RunData, Classifier]] = {}
    for part in parts:
        for each in dict.fromkeys(cell.candidate.classifier for cell in part.cells):
            first, other = named.setdefault(each.name, (part, each))
            if first is not part and each.use != other.use:
                raise InputError(
                    f"the name '{each.name}' stands for {other.use} in {first.folder}, and for "
                    f"{each.use} in {part.folder}. Give one another `name`, and run it again."
                )
            found.setdefault(_id(each), each)
    return found


def _by_dataset(parts: Sequence[RunData], listener: Listener) -> dict[str, list[Share]]:
    """By name. A table that an earlier part holds under another name gets that name."""
    found: dict[str, list[Share]] = {}
    known: dict[str, Dataset] = {}
    for part in parts:
        names = {each: each.name for each in part.datasets}
        for each in (each for each in part.datasets if each.name not in known):
            for name, earlier in known.items():
                if name not in names.values() and not differences.between_data(earlier, each):
                    listener.note(f"{each.name} in {part.folder} is {name}, and takes that name.")
                    names[each] = name
                    break
        known = {name: each for each, name in names.items()} | known
        for cells in part.cells_by_problem:
            share = [Origin(part, cell) for cell in cells]
            found.setdefault(names[cells[0].problem.dataset], []).append(share)
    return found


def _best_described(name: str, shares: list[Share]) -> Dataset:
    """The values are the same in every part, but an older format says less about them."""
    firsts = sorted((s[0] for s in shares), key=lambda each: -each.run.record["format_version"])
    every = [each.cell.problem.dataset for each in firsts]
    subgroups = {column: by for each in every for column, by in each.subgroups.items()}
    orders = {column: order for each in every for column, order in each.orders.items()}
    return replace(every[0], name=name, subgroups=subgroups, orders=orders)


def _cells(shares: list[Share]) -> list[list[Origin]]:
    """Each cell's copies. As in a suite, subsets change slowest, and then the settings."""
    found: dict[tuple[str, str], list[Origin]] = {}
    for origin in chain(*shares):
        copies = found.setdefault(origin.cell.candidate.id, [])
        if copies:
            differences.in_a_cell(copies[0], origin)
        copies.append(origin)
    firsts = {key: copies[0].cell.candidate for key, copies in found.items()}
    subsets = _places(each.subset.key for each in firsts.values())
    settings = _places(each.settings for each in firsts.values())
    order = sorted(
        found, key=lambda k: (subsets[firsts[k].subset.key], settings[firsts[k].settings])
    )
    return [found[key] for key in order]


def _table(shares: list[Share], cells: list[list[Origin]]) -> pa.Table:
    """A cell's first copy, with any array that only a later copy has, such as its probabilities."""
    tables = [share[0].cell.fits for share in shares]
    starts = dict(zip(tables, np.cumsum([0, *(len(each.table) for each in tables)]), strict=False))
    every, resamples = pa.concat_tables(each.table for each in tables), tables[0].shape[1]
    padded = ((copies * len(shares))[: len(shares)] for copies in cells)
    firsts = np.array([[starts[c.fits] + c.position * resamples for _, c in p] for p in padded])
    rows = (firsts.T[:, :, None] + np.arange(resamples)).reshape(len(shares), -1)  # copies x fits
    columns = {}
    for field in every.schema:
        column, chosen = every[field.name], rows[0]
        holder = every["history"] if field.name == "history_layout" else column
        if pa.types.is_large_list(holder.type):
            lengths = np.asarray(pc.list_value_length(holder))[rows]
            chosen = rows[lengths.argmax(axis=0), np.arange(rows.shape[1])]
        columns[field.name] = column.take(chosen)
    columns["cell"] = np.repeat(np.arange(len(cells)), resamples)
    return pa.table(columns, every.schema)
