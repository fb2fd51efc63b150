"""The inputs and the result of the leakage checks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import pyarrow as pa

from irisbench.arrays import Bools, Floats, Ints
from irisbench.data.dataset import Feature, Note, Suspect, TimeDependence


class OtherColumn(NamedTuple):
    """A column that is no feature, read on demand for an array of row indices."""

    read_text: Callable[[Ints], pa.Array]  # trimmed strings, and null for a missing value
    read_days: Callable[[Ints], Floats] | None = None  # for a datetime column


@dataclass(frozen=True, eq=False)
class LabelledTable:
    """The labelled rows of a dataset's main file, with every numeric and categorical column."""

    origin: str  # the file, as messages name it
    features: tuple[Feature, ...]
    X: Floats
    y: Ints
    labels: tuple[str, ...]
    # Text, dates and the ignored columns.
    other_columns: Mapping[str, OtherColumn] = field(default_factory=dict)
    first_column: str = ""  # of the file
    unnamed_columns: frozenset[str] = frozenset()  # those with an empty header cell


@dataclass(frozen=True)
class LeakageOptions:
    """The keys of the suite that overrule a check, and the kinds of its splits."""

    kept_columns: frozenset[str] = frozenset()  # `keep` and `categorical`
    subgroup_columns: frozenset[str] = frozenset()
    groups: Ints | None = None  # the codes of a column that `groups` names
    block_count: int | None = None  # `groups: {blocks: n}`
    detects_groups: bool = True  # `groups` is unset
    repeated_rows: Literal["once", "keep"] | None = None
    has_random_split: bool = True  # some split divides the main rows, and not in time order
    has_time_split: bool = False
    uses_test_file: bool = False  # there is one, and some split tests on it


@dataclass(frozen=True, eq=False)
class Grouping:
    """Rows that depend on each other, and so stay on one side of every split."""

    kind: Literal["subjects", "blocks", "clusters"]
    codes: Ints  # for each row of the main file
    description: str  # such as "'patient'" or "blocks of consecutive rows"
    evidence: str
    column: str | None = None  # of the subjects
    keys: pa.Array | None = None  # each row's subject, as text
    # Maps the text of `column`, in any file, to such keys.
    derive_keys: Callable[[pa.Array], pa.Array] | None = None


@dataclass(eq=False)
class LeakageReport:
    """Every decision of the checks. Row masks are over the main file."""

    is_duplicate: Bools
    excluded_columns: dict[str, str] = field(default_factory=dict)  # name -> reason
    # The text of the columns that are no features, to match with a test file's.
    id_keys: dict[str, pa.Array] = field(default_factory=dict)
    grouping: Grouping | None = None
    time_dependence: TimeDependence | None = None
    suspects: tuple[Suspect, ...] = ()
    notes: list[Note] = field(default_factory=list)
