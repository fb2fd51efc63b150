"""The target column: which rows have a label, and whether the labels are classes."""

import numpy as np

from irisbench.arrays import Ints
from irisbench.data import limits
from irisbench.data.cells import DEFAULT_MISSING_MARKERS, format_yaml, normalize_text
from irisbench.data.dataset import Dataset
from irisbench.data.inference import ColumnOptions, InferredColumn, infer_categorical
from irisbench.data.parsing.categories import Categories, fold_case, parse_categories
from irisbench.data.parsing.numbers import are_integers, parse_numbers
from irisbench.data.role_columns import RoleReader
from irisbench.data.roles import Roles
from irisbench.data.schema import ColumnKind
from irisbench.data.table import Column
from irisbench.errors import InputError
from irisbench.text import counted, unknown


def find_labelled_rows(target: Column, roles: Roles) -> Ints:
    """Return the labelled rows. Raises InputError for a label that is a default marker (`NA`)."""
    column_markers = roles.markers.get(roles.target)
    has_defaults = roles.source.markers is None
    markers = (column_markers or ()) if has_defaults else roles.get_options(roles.target).markers
    categories = parse_categories(target, markers)
    labels = [target.value_labels.get(level or "", level) for level in categories.levels]
    ambiguous = [label for label in labels if label in DEFAULT_MISSING_MARKERS]
    if ambiguous and has_defaults and column_markers != ():
        is_ambiguous = np.isin(labels, ambiguous)[categories.codes]  # type: ignore[arg-type]
        raise InputError(
            f"{target.describe_cell(int(is_ambiguous.argmax()))} "
            f"({counted(int(is_ambiguous.sum()), 'row')}) may be a class or a missing label. Set "
            f"`missing: {format_yaml({roles.target: ambiguous})}` to leave those rows out, or "
            f"`missing: {format_yaml({roles.target: []})}` if it is a class.",
            key="missing",
            settings={"missing": {roles.target: ambiguous}},
        )
    if categories.is_missing.all():
        message = f"{target.origin}: no row has a label in the column '{target.name}'."
        raise InputError(message, key="target")
    return np.flatnonzero(~categories.is_missing)


def read_classes(reader: RoleReader) -> tuple[InferredColumn, Categories]:
    """Return the inferred target of the main table, and the classes of the rows of all tables."""
    main, roles = reader.tables[0], reader.roles
    target = main.columns[roles.target]
    options = ColumnOptions((), letter_case=roles.source.letter_case, has_default_markers=False)
    inferred = infer_categorical(target, options)
    classes = reader.read_categories(inferred)
    subject, class_count = f"{main.origin}: the target '{target.name}'", len(classes.levels)
    if class_count == 1:
        message = f"{subject} has only one class, '{classes.levels[0]}'. At least two are needed."
        raise InputError(message, key="target")
    is_declared = target.name in roles.categorical or target.kind == ColumnKind.CATEGORICAL
    is_declared |= bool(inferred.schema.value_labels)
    if not is_declared and (
        description := _describe_non_classes(target, classes, reader.decimal_mark)
    ):
        raise InputError(
            f"{subject} looks {description}: {class_count:,} different values in "
            f"{len(classes.codes):,} rows. irisbench compares classifiers, so choose a column of "
            "classes or group the values into a few. If they are classes, set "
            f"`categorical: {format_yaml([target.name])}`.",
            key="target",
        )
    if class_count > limits.MAX_CLASSES:
        raise InputError(
            f"{subject} has {class_count:,} classes, and the limit is {limits.MAX_CLASSES:,}. "
            "Combine or drop the rarer ones.",
            key="target",
        )
    test_codes = classes.codes[len(main.lines) :]
    if len(test_codes) and test_codes.min() >= len(inferred.schema.levels):
        raise InputError(
            f"{reader.tables[1].origin} has none of the classes of {main.origin}: its first label "
            f"is '{classes.levels[test_codes[0]]}', not one such as '{classes.levels[0]}'. Spell "
            "the labels the same way in both files.",
            key="test_path",
        )
    return inferred, classes


def get_class_code(dataset: Dataset, name: str, key: str | None = None) -> int:
    """Return the code of the class `name`, in another spelling if the dataset merges spellings."""
    label = normalize_text(name)
    if label in dataset.labels:
        return dataset.labels.index(label)
    folded_labels = list(map(fold_case, dataset.labels))
    if dataset.schema.letter_case == "keep" or fold_case(label) not in folded_labels:
        raise InputError(f"in {dataset.name}, {unknown('class', name, dataset.labels)}", key=key)
    return folded_labels.index(fold_case(label))


def _describe_non_classes(target: Column, classes: Categories, decimal_mark: str) -> str | None:
    """Return what the target looks like, or None if it looks like classes."""
    class_count = len(classes.levels)
    if class_count <= 10:
        return None
    numbers = parse_numbers(target, (), decimal_mark)
    if numbers.is_invalid.mean() > 0.5:
        return "like an identifier" if class_count > max(20, len(classes.codes) / 2) else None
    rare_share = np.mean(classes.counts < 3)
    if class_count > 20:
        return "continuous" if rare_share > 0.25 or not are_integers(numbers.values) else None
    return "continuous" if rare_share > 0.5 else None
