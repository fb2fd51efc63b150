"""`run.json`: how a run was made. It names no absolute path, as the report shows it."""

import json
import shlex
from datetime import UTC, datetime
from math import isfinite
from pathlib import Path
from typing import Any
from uuid import uuid4

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from irisbench.data.dataset import Dataset
from irisbench.hooks import Metric
from irisbench.plan.grid import Grid
from irisbench.plan.params import as_json
from irisbench.plan.problem import dataset_id
from irisbench.store.schema import FORMAT
from irisbench.suite.axes import AXES
from irisbench.suite.bundled import bundled_suites
from irisbench.suite.read import DEFAULTS, Suite
from irisbench.suite.tree import Node

_SETTINGS = ("seed", "repeats", "margin", "timeout", "max_fits", "report_rows")


class _Metric(BaseModel, defer_build=True):
    higher_is_better: bool
    bounds: list[float | None] = Field(min_length=2, max_length=2)
    needs: str
    share_right: bool
    description: str


class _Suite(BaseModel, defer_build=True):
    report_rows: bool


class _Record(BaseModel, defer_build=True):
    format_version: PositiveInt
    name: str
    description: str
    created: str
    seed: int
    suite: _Suite
    metrics: dict[str, _Metric] = Field(min_length=1)
    datasets: dict[str, dict[str, Any]]
    versions: dict[str, str]
    fits: int
    reused: int
    failed: int
    seconds: float
    archive: str


def make_record(grid: Grid, versions: dict[str, str], **tally: Any) -> dict[str, Any]:
    suite = grid.suite
    return new_record() | {
        "name": suite.name,
        "description": suite.settings.description,
        "command": _command(suite),
        "seed": suite.settings.seed,
        "suite": _resolved(suite),
        "metrics": {name: _described(metric) for name, metric in grid.metrics.items()},
        "datasets": {each.name: described_dataset(each) for each in grid.datasets},
        "raw_input": _raw_input(grid),
        "versions": versions,
        **tally,
    }


def new_record() -> dict[str, Any]:
    return {
        "format_version": FORMAT,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "archive": f"{uuid4().hex}.zip",
    }


def described_dataset(dataset: Dataset) -> dict[str, Any]:
    return {
        "file": dataset.file_name,
        "origin": dataset.origin,
        "rows": len(dataset.y),
        "features": len(dataset.features),
        "classes": len(dataset.labels),
        "sha256": dataset_id(dataset),
    }


def _raw_input(grid: Grid) -> list[str]:
    """The classifiers whose class asks for raw columns, which their `params` do not show."""
    asking = (c for c, each in grid.recipes.items() if each.input_form == "raw" and not each.input)
    return list(dict.fromkeys(each.name for each in asking))


def _command(suite: Suite) -> str | None:
    if suite.file is None:
        return None
    name = suite.file.stem if suite.file in bundled_suites().values() else portable(suite.file)
    return shlex.join(["irisbench", "run", name])


def _resolved(suite: Suite) -> dict[str, Any]:
    """The suite with its defaults filled in, in a form that runs."""
    resolved = {"name": suite.name, "datasets": None} | DEFAULTS
    resolved |= {key: _written(node) for key, node in suite.tree.keys.items() if not node.is_empty}
    resolved |= {key: getattr(suite.settings, key) for key in _SETTINGS}
    datasets = [_written(entry.node) for entry in suite.datasets]
    for dataset, entry in zip(datasets, suite.datasets, strict=True):
        if entry.form.has_test_rows and "splits" not in dataset | suite.tree.keys:
            dataset["splits"] = ["predefined"]
    return (
        resolved
        | {"datasets": datasets}
        | {
            axis: resolved.get(axis) if AXES[axis].read_other and axis in resolved else levels
            for axis, levels in suite.levels.items()
        }
    )


def _written(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: _written(child) for key, child in node.keys.items()}
    if isinstance(node.value, list):
        return [_written(child) for child in node.value]
    if isinstance(node.value, type):
        return f"{node.value.__module__}.{node.value.__qualname__}"
    if node.text is None:
        return (
            "(a DataFrame)" if hasattr(node.value, "columns") else json.loads(as_json(node.value))
        )
    # `01`, `1.50` and `None` may be names, which a number or null would spell differently.
    if not isinstance(node.value, str) and node.text.lower() == json.dumps(node.value, default=str):
        return node.value
    return portable(Path(node.text)) if Path(node.text).is_absolute() else node.text


def portable(path: Path) -> str:
    return path.name if path.is_absolute() else path.as_posix()


def _described(metric: Metric) -> dict[str, Any]:
    return {
        "higher_is_better": metric.higher_is_better,
        "bounds": [bound if isfinite(bound) else None for bound in metric.bounds],
        "needs": metric.needs,
        "share_right": metric.share_right,
        "description": metric.description,
    }


def check_record(record: dict[str, Any]) -> None:
    """Raise ValueError if an edit has left it without something that is read from it."""
    try:
        _Record.model_validate(record, strict=True)
        datetime.fromisoformat(record["created"])
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"run.json's {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
