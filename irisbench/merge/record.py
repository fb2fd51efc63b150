"""A merged run's `run.json`: the parts' settings where they agree, and the parts themselves."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from irisbench import __version__
from irisbench.engine.fits import Fits
from irisbench.errors import InputError
from irisbench.progress import Listener
from irisbench.registry import Registry
from irisbench.results.run import RunData
from irisbench.store.inputs import get_inputs, serialize_inputs
from irisbench.store.record import described_dataset, new_record, portable
from irisbench.suite.axes import AXES
from irisbench.text import listed

Record = dict[str, Any]
_LISTS = ("datasets", "class_pairs", "feature_subsets", "splits", "classifiers", "plugins", *AXES)
_OF_A_PART = ("name", "created", "format_version", "versions", "suite")


def joined_record(
    parts: Sequence[RunData], out: Path, registry: Registry, listener: Listener
) -> Record:
    _require_same("seed", {part.folder: part.record["seed"] for part in parts})
    firsts = {part.folder: next(iter(part.record["metrics"])) for part in parts}
    _require_same("first metric", firsts)
    records = [part.record for part in parts]
    metrics = _metrics(records, registry, listener)
    name, folders = out.resolve().name, [portable(part.folder) for part in parts]
    made = [
        each
        for record in records
        for each in record.get("merged") or [{key: record[key] for key in _OF_A_PART}]
    ]
    versions: dict[str, dict[str, None]] = {}
    for used in (each["versions"] for each in made):
        for package, version in used.items():
            versions.setdefault(package, {})[version] = None
    return new_record() | {
        "name": name,
        "description": " ".join(filter(None, _distinct(r["description"] for r in records))),
        "command": shlex.join(["irisbench", "merge", *folders, "--out", portable(out)]),
        "seed": records[0]["seed"],
        "suite": _suite([r["suite"] for r in records], listener)
        | {"name": name, "metrics": list(metrics)},
        "metrics": metrics,
        "versions": {package: " and ".join(every) for package, every in versions.items()},
        "raw_input": _distinct(name for r in records for name in r.get("raw_input", ())),
        "inputs": serialize_inputs([file for part in parts for file in get_inputs(part)]),
        "merged": made,
        "merged_with": __version__,
        "workers": max(record["workers"] for record in records),
        "seconds": round(sum(record["seconds"] for record in records), 2),
        "reused": sum(record["reused"] for record in records),
    }


def with_tally(record: Record, fits: Sequence[Fits]) -> Record:
    """The record, with what is known only once the cells that several parts hold count once."""
    count, datasets = sum(each.ok.size for each in fits), [each.problem.dataset for each in fits]
    return record | {
        "datasets": {each.name: described_dataset(each) for each in dict.fromkeys(datasets)},
        "fits": count,
        "reused": min(record["reused"], count),
        "failed": count - sum(int(each.ok.sum()) for each in fits),
    }


def _require_same(what: str, by_folder: dict[Path, Any]) -> None:
    if len(set(by_folder.values())) > 1:
        each = listed(f"{value} in {folder}" for folder, value in by_folder.items())
        why = ", and so do their resamples" * (what == "seed")
        raise InputError(
            f"the runs differ in their {what}{why}: {each}. Run them with the same one."
        )


def _metrics(records: list[Record], registry: Registry, listener: Listener) -> Record:
    """Those of all the parts, and any other that needs only the labels, which every fit keeps."""
    every = {name: each for record in records for name, each in record["metrics"].items()}
    kept = {
        name: each
        for name, each in every.items()
        if all(name in record["metrics"] for record in records)
        or (each["needs"] in ("labels", "counts") and name in registry.provided("metric"))
    }
    if lost := [name for name in every if name not in kept]:
        listener.note(f"Left out, as some of the runs did not measure it: {listed(lost)}.")
    return kept


def _suite(suites: list[Record], listener: Listener) -> Record:
    """The entries of all the parts' lists, and the first value given for any other key."""
    joined = {}
    for key in dict.fromkeys(key for suite in suites for key in suite):
        given = _distinct(suite[key] for suite in suites if key in suite)
        joined[key] = given[0]
        if key in (*_LISTS, "exclude"):
            lists = (each if isinstance(each, list) else [each] for each in given)
            joined[key] = _distinct(entry for each in lists for entry in each)
        elif key == "report_rows":  # rows that one author keeps off the page stay off it
            joined[key] = all(given)
        elif key in ("margin", "reference") and len(given) > 1:
            listener.note(f"The runs differ in their {key}. The first one's is used: {given[0]}.")
    return joined


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())
