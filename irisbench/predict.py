"""`irisbench predict`: the rows of a file, each with the prediction of one cell."""

import csv
import warnings
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import StringIO
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irisbench.arrays import Floats, Ints
from irisbench.data.conversion import get_columns
from irisbench.data.new_rows import encode_rows, read_new_table
from irisbench.data.readers import get_file_stem
from irisbench.data.table import Table
from irisbench.engine.cells import Cell
from irisbench.errors import InputError, RunError
from irisbench.outputs import check_output, open_output
from irisbench.plan.naming import CellNames
from irisbench.results.fitted import Fitted
from irisbench.results.model_warnings import describe_cut, list_model_warnings
from irisbench.results.run import RunData
from irisbench.store.inputs import get_inputs
from irisbench.suite.source import Source
from irisbench.text import counted, listed

_RANGE_MARGIN = 0.5  # beyond the training range, as a share of its width
_CELLS_PER_BLOCK = 200_000
_FORMULA = r"^[\s\pZ]*[-+=@]"
_SIGNED_NUMBER = r"^\s*[-+]\p{Sc}?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)? ?[%°\p{Sc}\pL]*\s*$"


def predict_file(run: RunData, source: Source, row: int | None, out: Path | None) -> list[str]:
    """Write `source` with the predictions of the cell `row` to `out`. Returns lines to print."""
    assert source.path is not None
    path = _get_output_path(source.path, out)
    inputs = get_inputs(run)
    check_output(path, inputs)
    cell = _get_recommended_cell(run) if row is None else _get_cell(run, row)
    dataset = cell.problem.dataset
    table = read_new_table(source, dataset, _get_dataset_keys(run, cell))
    if not cell.candidate.subset.selection:  # report an absent column before a long fit
        names = [dataset.features[index].name for index in cell.candidate.subset.columns]
        get_columns(table, dataset.schema.select_columns(names).columns)
    name = CellNames(cell.problem)(cell.candidate)
    try:
        with warnings.catch_warnings(action="ignore"):
            fitted = run.fitted(cell.row)
            X, missing_notes = encode_rows(table, fitted.features, fitted.schema, source)
            codes, probabilities = _predict_rows(fitted, X)
            has_probabilities = probabilities is not None
            model_warnings = [*list_model_warnings(run, cell, fitted, codes, has_probabilities)]
    except InputError, MemoryError:
        raise
    except (Exception, SystemExit) as error:
        raise RunError(f"{name} failed: {type(error).__name__}: {error}") from error

    labels = _escape_formulas(pa.array(fitted.labels))
    new_columns = {"predicted": labels.take(codes)}
    if probabilities is not None:
        for code in fitted.present:
            new_columns[f"p_{fitted.labels[code]}"] = pa.array(probabilities[:, code])
    new_columns = {_make_unique(name, table): values for name, values in new_columns.items()}
    with open_output(path, inputs) as file:
        _write_csv(file, table, new_columns)

    counts = np.bincount(codes, minlength=len(labels))
    class_counts = (f"{fitted.labels[code]} ({counts[code]:,})" for code in fitted.present)
    subject = "The recommended cell" if row is None else "Cell"
    problem = f" for {' / '.join(cell.problem.names.values())}" if len(run.fits) > 1 else ""
    input_warnings = [
        *(note.text for note in missing_notes),
        *fitted.unseen(X),
        *_describe_outliers(cell, fitted, X),
    ]
    noun = "columns" if len(new_columns) > 1 else "column"
    return [
        f"{subject} {cell.row}{problem}: {name}, fitted on all {len(cell.problem.rows):,} rows.",
        *([f"Plugins loaded: {', '.join(fitted.plugin_names)}."] if fitted.plugin_names else []),
        *describe_cut(fitted),
        *model_warnings,
        *(note.text for note in table.notes),
        *(f"Warning: {text}" for text in input_warnings),
        f"Predicted {counted(len(codes), 'row')}: {listed(class_counts)}.",
        f"Wrote {path}, with the new {noun} {listed(new_columns)}.",
    ]


def _get_output_path(data: Path, out: Path | None) -> Path:
    if out is None:
        path = Path(f"{get_file_stem(data)}-predicted.csv")
        if path.exists() or path.is_symlink():
            raise InputError(f"{path} exists. To replace it, or to write elsewhere, give --out.")
        return path
    if out.exists() and data.exists() and out.samefile(data):
        raise InputError(f"--out is {data} itself, which would be lost. Give another name.")
    if out.is_dir() or out.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".gz", ".zip"):
        raise InputError(f"--out is the CSV file to write, such as predicted.csv, not {out}.")
    return out


def _get_cell(run: RunData, row: int) -> Cell:
    if not 0 <= row < len(run.cells):
        raise InputError(f"--cell is a row of summary.csv, from 0 to {len(run.cells) - 1}.")
    return run.cells[row]


def _get_recommended_cell(run: RunData) -> Cell:
    """Prefer the problem with all classes, then held-out scores, then the most training rows."""
    cells = [run.cells[row] for row in run.verdicts["simplest"].dropna()]
    if not cells:
        raise InputError("no cell of this run has a score, so none is recommended. Give --cell.")
    best: dict[tuple[object, str], Cell] = {}
    for cell in sorted(cells, key=_get_priority, reverse=True):
        best.setdefault((cell.problem.dataset, cell.problem.classes), cell)
    candidates = [
        cell
        for (dataset, classes), cell in best.items()
        if classes == "multiclass" or (dataset, "multiclass") not in best
    ]
    if len(candidates) > 1:
        choices = (
            f"{cell.row} for {cell.problem.dataset.name} ({cell.problem.classes})"
            for cell in sorted(candidates, key=lambda cell: cell.row)
        )
        raise InputError(
            f"this run has {len(candidates)} problems to predict for. Choose one's recommended "
            f"cell with --cell: {listed(choices)}."
        )
    return candidates[0]


def _get_priority(cell: Cell) -> tuple[bool, int]:
    return cell.problem.scoring != "training", cell.problem.resamples[0].n_train


def _get_dataset_keys(run: RunData, cell: Cell) -> Mapping[str, Any]:
    """Return the suite's entry for the dataset of `cell`."""
    dataset = cell.problem.dataset
    entries = [entry for entry in run.record["suite"]["datasets"] if isinstance(entry, dict)]
    path = Path(dataset.file_name or "")
    matches = [entry for entry in entries if entry.get("name") == dataset.name]
    matches += [
        entry for entry in entries if "path" in entry and path.match(Path(entry["path"]).name)
    ]
    return next(iter(matches), {})


def _predict_rows(fitted: Fitted, X: Floats) -> tuple[Ints, Floats | None]:
    codes = fitted.predict(X)
    with suppress(Exception):  # as in a run, a failure of the probabilities keeps the predictions
        return codes, fitted.probabilities(X)
    return codes, None


def _describe_outliers(cell: Cell, fitted: Fitted, X: Floats) -> Iterator[str]:
    dataset = cell.problem.dataset
    indices = {feature.name: index for index, feature in enumerate(dataset.features)}
    for feature, values in zip(fitted.features, X.T, strict=True):
        training_values = dataset.X[cell.problem.rows, indices[feature.name]]
        if feature.categories is None and not np.isnan(training_values).all():
            low, high = np.nanmin(training_values), np.nanmax(training_values)
            margin = _RANGE_MARGIN * (high - low)
            if row_count := np.count_nonzero((values < low - margin) | (values > high + margin)):
                yield (
                    f"'{feature.name}' is far outside its training range ({low:g} to {high:g}) "
                    f"in {counted(int(row_count), 'row')}."
                )


def _make_unique(name: str, table: Table) -> str:
    """Number `name`, as in `predicted.1`, if `table` has a column of that name."""
    candidates = (f"{name}.{number}" if number else name for number in count())
    return next(candidate for candidate in candidates if candidate not in table.columns)


def _write_csv(file: BinaryIO, table: Table, new_columns: Mapping[str, pa.Array]) -> None:
    """Write the cells of `table` and then `new_columns`, one block of rows at a time."""
    names = [column.header for column in table.columns.values()]
    header = _escape_formulas(pa.array([*names, *new_columns]))
    encoded = (column.apply_labels().distinct_texts for column in table.columns.values())
    columns = [(_escape_formulas(texts), indices) for texts, indices in encoded]
    all_texts = [header, next(iter(new_columns.values())), *(texts for texts, _ in columns)]
    if not all(pc.all(pc.string_is_ascii(texts)).as_py() for texts in all_texts):
        file.write(BOM_UTF8)  # without it, Excel does not read the file as UTF-8
    block_size = max(_CELLS_PER_BLOCK // len(header), 1)
    for start in range(0, len(table.lines), block_size):
        rows = slice(start, start + block_size)
        block = [texts.take(indices[rows]) for texts, indices in columns]
        block += [values[rows] for values in new_columns.values()]
        writer = csv.writer(buffer := StringIO())
        writer.writerows([] if start else [header.to_pylist()])
        writer.writerows(zip(*(values.to_pylist() for values in block), strict=True))
        file.write(buffer.getvalue().encode())


def _escape_formulas(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would evaluate, but not before a number."""
    is_formula = pc.and_not(
        pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _SIGNED_NUMBER)
    )
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
