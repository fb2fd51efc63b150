"""The files that a run was made from, as `run.json` records them under `inputs`."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irisbench.errors import InputError
from irisbench.local_code import LocalCode
from irisbench.outputs import InputFile
from irisbench.plan.datasets import list_data_files
from irisbench.plan.grid import Grid
from irisbench.plan.problem import dataset_id
from irisbench.results.run import RunData
from irisbench.store.folder import load_run, read_record

Record = dict[str, Any]


def collect_inputs(grid: Grid, code: LocalCode, run_directory: Path) -> list[InputFile]:
    """List the suite file, data files and plugin files of a run that is about to start."""
    paths = {
        "suite": [grid.suite.file] if grid.suite.file else [],
        "data file": list_data_files(grid.suite),
        "plugin file": [Path(source) for source in code.sources],
    }
    return [
        InputFile.from_path(role, path, run_directory) for role in paths for path in paths[role]
    ]


def serialize_inputs(inputs: list[InputFile]) -> list[Record]:
    return [
        {"role": file.role, "name": file.name, "fingerprints": list(file.fingerprints)}
        for file in inputs
    ]


def get_inputs(run: RunData) -> list[InputFile]:
    """Return the files that no output of `run` may replace, for `open_output`."""
    if "inputs" in run.record:
        return [InputFile(**entry, base_directory=run.folder) for entry in run.record["inputs"]]
    return [InputFile(role, Path(path).name) for role, path in _list_input_paths(run)]


def check_replaceable(run_directory: Path, grid: Grid) -> None:
    """Raise InputError if running `grid` would discard the results of a different suite."""
    if (record := read_record(run_directory)) is None:
        return
    try:
        if _has_same_suite_file(record, run_directory, grid):
            return
        stored = load_run(run_directory)
    except InputError, LookupError, TypeError:  # a damaged run has no results to keep
        return
    if not _is_extended_by(stored, grid):
        origin = stored.record.get("command") or "irisbench.run"
        raise InputError(
            f"{run_directory} holds the run '{stored.record['name']}' of a different suite "
            f"({origin}). Choose another directory with --out, or replace it with --overwrite."
        )


def _has_same_suite_file(record: Record, run_directory: Path, grid: Grid) -> bool:
    """A suite given as a dict has no file, and is identified by its name."""
    suite, command = grid.suite, shlex.split(record.get("command") or "")
    if "merged" in record or bool(command) != bool(suite.file):
        return False
    if suite.file is None or "inputs" not in record:
        return bool(record["name"] == suite.name)
    return any(
        InputFile(**entry, base_directory=run_directory).has_location(suite.file)
        for entry in record["inputs"]
        if entry["role"] == "suite"
    )


def _is_extended_by(stored: RunData, grid: Grid) -> bool:
    """Whether `grid` has every problem and candidate of `stored`, on the same data."""
    planned = {
        (dataset_id(problem.dataset), problem.classes, problem.split, candidate.id)
        for problem in grid.problems()
        for candidate in problem.candidates
    }
    return all(
        (dataset_id(problem.dataset), problem.classes, problem.split, candidate.id) in planned
        for problem in (fits.problem for fits in stored.fits)
        for candidate in problem.candidates
    )


def _list_input_paths(run: RunData) -> Iterator[tuple[str, str]]:
    """Yield (role, path) from the other fields of a run that has no `inputs`."""
    if (command := shlex.split(run.record.get("command") or ""))[1:2] == ["run"]:
        yield "suite", command[-1]
    yield from (("data file", data.file_name) for data in run.datasets if data.file_name)
    for entry in run.record["suite"].get("datasets", ()):
        if isinstance(entry, dict) and "test_path" in entry:
            yield "data file", entry["test_path"]
    yield from (("plugin file", source) for source in run.code.sources)
