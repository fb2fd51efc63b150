"""From each released format to the next. A run is migrated as it is read, and never on disk."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from irisbench.local_code import LocalCode
from irisbench.store.members import Document
from irisbench.store.schema import stored_code


def migrated(stored: Document, version: int, folder: Path) -> Document:
    for step in _STEPS[version - 1 :]:
        step(stored, folder)
    return stored


def _from_format_1(stored: Document, folder: Path) -> None:
    for dataset in stored["datasets"]:
        for feature in dataset["features"]:
            feature |= {"missing": (), "day_first": None}
        groups = (name for name, why in dataset["left_out"].items() if why == "the groups")
        giveaways = [note["column"] for note in dataset["notes"] if note["kind"] == "giveaway"]
        dataset |= {"positive": None, "subgroups": [], "origin": None}
        dataset |= {"grouped_by": next(groups, None), "giveaways": giveaways}
    for each in stored["candidates"]:
        scalings = list(dict.fromkeys(scaling for _, scaling, _ in each["cells"]))
        each["settings"] = [{"scaling": scaling} for scaling in scalings]
        each["cells"] = [(a, b, scalings.index(scaling)) for a, scaling, b in each["cells"]]
        each["subsets"] = [(label, at, n and ("best", n)) for label, at, n in each["subsets"]]
        each["classifiers"] = [
            (c["name"], c["use"], c["params"], c["exact"], ()) for c in each["classifiers"]
        ]
    regions, rows = dict(stored["regions"]), iter(range(len(stored["summary"])))
    for problem in stored["problems"]:
        problem["resamples"] = _renamed(problem["resamples"], "listed_train", "train")
        fits, resamples = _renamed(problem["fits"], "served", "outputs"), len(problem["resamples"])
        codes = [np.empty(0, np.int16)] * len(fits)
        codes[::resamples] = [regions.get(next(rows), empty) for empty in codes[::resamples]]
        column = pa.array(codes, fits["regions"].type)
        problem["fits"] = fits.drop(["regions"]).append_column("regions", column)
    stored["code"] = stored_code(LocalCode(*stored["code"]), folder)


def _from_format_2(stored: Document, folder: Path) -> None:
    # Format 2 added each threshold to the intercept, from which it cannot be recovered.
    stored["results"]["cut"] = np.nan
    # It recorded no providers, but no plugin could take the name of a built-in classifier.
    built_in = ["perceptron", "logistic", "logistic_gd", "logistic_minibatch", "knn", "kmeans"]
    built_in += ["forest", "boosting", "svm", "lda"]
    keys = [f"classifier:{name}" for name in built_in]
    providers = dict.fromkeys(keys, ("irisbench", "irisbench_plugins:"))
    stored["installed"] = {"modules": {}, "providers": providers}
    for dataset in stored["datasets"]:
        reason = "it alone all but gives the label"
        suspects = [{"column": name, "reason": reason} for name in dataset.pop("giveaways")]
        dataset |= {"suspects": suspects, "has_blocks": False, "overlaps_training": None}
        dataset["schema"] = _infer_format_2_schema(dataset)
    for problem in stored["problems"]:
        problem["gap"] = 0


def _infer_format_2_schema(dataset: Document) -> Document:
    """Rebuild the schema from the features' values. Format 2 has units only in its notes."""
    units = {
        note["column"]: match[1]
        for note in dataset["notes"]
        if (match := re.search(r"without the '(.*)' beside each\.$", note["text"]))
    }
    defaults: Document = {
        "kind": "text",
        "missing_markers": (),
        "missing_count": 0,
        "unit": "",
        "marks": "",
        "bounds": (0, 0),
        "stores_fractions": False,
        "is_pair": False,
        "levels": (),
        "value_labels": (),
        "day_first": None,
        "detects_sentinels": False,
    }
    columns = [defaults | {"name": name} for name in (dataset["target"], *dataset["left_out"])]
    for feature, values in zip(dataset["features"], dataset["X"].T, strict=True):
        levels = feature["categories"] or []
        is_missing = values == levels.index(None) if None in levels else np.isnan(values)
        magnitude = float(np.fmax.reduce(np.abs(values), initial=0))
        kind = "numeric" if feature["day_first"] is None else "datetime"
        column = {
            "name": feature["name"],
            "kind": "categorical" if levels else kind,
            "missing_markers": (*dataset["missing"], *feature["missing"]),
            "missing_count": int(is_missing.sum()),
            "unit": units.get(feature["name"]),
            "marks": ".," if magnitude >= 1_000 else dataset["decimal"],
            "bounds": (-magnitude, magnitude),
            "levels": levels,
            "day_first": feature["day_first"],
        }
        columns.append(defaults | column)
    return {
        "columns": columns,
        "row_count": len(dataset["y"]),
        "decimal_mark": dataset["decimal"],
        "letter_case": "merge" if dataset["merge_case"] else None,
    }


def _renamed(table: pa.Table, old: str, new: str) -> pa.Table:
    return table.rename_columns([new if name == old else name for name in table.column_names])


_STEPS = [_from_format_1, _from_format_2]
