"""`irisbench init`: read a file, say how it was understood, and write a suite for it."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from irisbench.data.cells import is_word
from irisbench.data.dataset import Dataset
from irisbench.data.load import load_dataset
from irisbench.data.parsing.categories import apply_value_labels, parse_categories
from irisbench.data.readers import get_file_stem, read_table
from irisbench.data.readers.dialect import SEPARATOR_NAMES
from irisbench.data.table import Column, Table
from irisbench.errors import InputError
from irisbench.outputs import write_outputs
from irisbench.starter.settings import add_settings_hint, checked, read_settings
from irisbench.starter.sizing import size_for
from irisbench.starter.template import check_enough_rows, starter_suite
from irisbench.text import counted, listed, printable

_PATHS = {"path", "test_path"}
_TARGET_NAMES = {"class", "label", "target", "y", "outcome", "species", "diagnosis", "category"}


def write_suite(
    data: Path, target: str | None, out: Path | None, settings: Sequence[str] = ()
) -> list[str]:
    """Write a suite for `data` without overwriting anything. Returns lines for the terminal.

    `settings` are dataset keys, each as `key=value`.
    """
    out = out or Path(f"{get_file_stem(data)}.yaml")
    if os.path.lexists(out):
        raise InputError(f"{out} already exists. Choose another name with --out, or remove it.")
    keys = {"path": str(data), **({"target": target} if target else {}), **read_settings(settings)}
    source = checked(keys)
    try:
        table = read_table(source)
        if source.target is None and table.target is None:
            raise _no_target(table)
        source = source.model_copy(update={"target": source.target or table.target})
        dataset = load_dataset(source, main=table)
        if not (source.has_test_rows or keys.keys() & {"splits", "class_pairs"}):
            check_enough_rows(dataset)
    except InputError as error:
        raise add_settings_hint(error, keys) from None

    found = [printable(line) for line in _how_it_was_read(dataset, table)]
    keys |= {"target": dataset.target}
    keys |= {key: _relative(Path(keys[key]), out.parent) for key in keys.keys() & _PATHS}
    size = size_for(dataset)
    found.append(f"The run should take {size.duration}.")
    text = starter_suite(dataset, size, keys, found)
    write_outputs({out: text.encode()})
    return [*found, f"Wrote {out}. Next: irisbench run {shlex.quote(str(out))}"]


def _relative(data: Path, folder: Path) -> str:
    file = data.expanduser().parent.resolve() / data.name
    if file.anchor != folder.resolve().anchor:
        return file.as_posix()
    relative = Path(os.path.relpath(file, folder.resolve())).as_posix()
    return f"./{relative}" if relative.startswith("~") else relative


def _no_target(table: Table) -> InputError:
    likely = []
    for position, column in enumerate(table.columns.values()):
        from_edge = min(position, len(table.columns) - 1 - position)
        well_named = column.name.casefold() in _TARGET_NAMES
        if (from_edge < 100 or well_named) and (labels := _class_labels(column)):
            signs = (well_named, any(map(is_word, labels)), from_edge == 0)
            likely.append((signs, f"{column.name} ({len(labels)} classes)"))
    likely.sort(key=lambda each: each[0], reverse=True)
    if likely:
        choices = f"Likely columns: {listed((text for _, text in likely), most=8)}."
    else:
        choices = f"No column looks like classes. The columns are {listed(table.columns)}."
    return InputError(
        f"{table.origin}: name the column that holds the classes with --target. {choices}",
        key="target",
    )


def _class_labels(column: Column) -> list[str]:
    """The column's values, if they could be classes."""
    most = min(100, len(column.values) / 2)
    if len(column.get_head(5_000).distinct_texts[0]) > most:
        return []
    categories = parse_categories(column, ())
    categories = apply_value_labels(categories, column.value_labels) or categories
    labels = [label for label in categories.levels if label is not None]
    numbers = len(labels) > 10 and not any(map(is_word, labels))
    measured = numbers and (len(labels) > 30 or not all(map(str.isdecimal, labels)))
    return labels if 1 < len(labels) <= most and not measured else []


def _how_it_was_read(dataset: Dataset, table: Table) -> Iterator[str]:
    form = (
        [f"{SEPARATOR_NAMES.get(table.separator, repr(table.separator))}-separated"]
        if table.separator
        else []
    )
    form += ["decimal commas"] * (dataset.schema.decimal_mark == ",") + ["no header"] * (
        not table.has_header
    )
    yield (
        f"Read {table.origin}{f' ({listed(form)})' if form else ''}: "
        f"{counted(len(dataset.y), 'row')}, {counted(len(dataset.features), 'feature')}, "
        f"target {dataset.target}."
    )
    numbers = [each.name for each in dataset.features if each.categories is None]
    categories = [
        f"{each.name} ({len(each.categories)})" for each in dataset.features if each.categories
    ]
    for kind, names in (("Numbers", numbers), ("Categories", categories)):
        if names:
            yield f"{kind}: {listed(names, most=12)}."
    for note in dataset.notes:
        yield note.text
        if note.kind == "groups" and dataset.time_dependence:
            column = dataset.time_dependence.column
            yield f"The suite splits by time, in the order of '{column}', in place of those blocks."
