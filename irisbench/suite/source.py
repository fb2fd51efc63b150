"""The keys that say where a dataset is and how to read it."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    WrapValidator,
    field_validator,
)
from pydantic_core import PydanticCustomError

_CONFIG = ConfigDict(extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True)


def _should_be(forms: str) -> WrapValidator:
    """One message for a key with several forms, in place of a message for each form."""

    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise PydanticCustomError("form", "should be {forms}", {"forms": forms}) from None

    return WrapValidator(validate)


_ONE_OR_MANY = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
_FALSE_AS_TYPED = BeforeValidator(lambda value: str(value).casefold() != "false" and value)


class Position(BaseModel):
    """A column by its position: 0 is the first, and -1 the last."""

    model_config = _CONFIG
    position: int


class BlocksForm(BaseModel):
    """Groups that are blocks of consecutive rows."""

    model_config = _CONFIG
    blocks: int = Field(ge=2, description="The number of blocks.")


class GroupsForm(BaseModel):
    """Groups that are a part of a column's values: the first bracket of `pattern`."""

    model_config = _CONFIG
    column: str = Field(description="The column that holds the ids.")
    pattern: str | None = None

    @field_validator("pattern")
    @classmethod
    def _has_bracket(cls, pattern: str | None) -> str | None:
        try:
            if pattern is None or re.compile(pattern).groups:
                return pattern
        except re.error:
            pass
        raise ValueError("not a regular expression with a bracket")


Target = Annotated[str | Position, _should_be("a column's name, or {position: -1} for the last")]
Groups = Annotated[
    Literal[False] | str | GroupsForm | BlocksForm,
    _FALSE_AS_TYPED,
    _should_be(
        "a column, false, {blocks: 10}, or {column: name, pattern: '(.*)_\\d+'}, where the "
        "pattern is a regular expression with a bracket around the group"
    ),
]
Markers = Annotated[
    tuple[str | dict[str, Annotated[tuple[str, ...], _ONE_OR_MANY]], ...],
    _ONE_OR_MANY,
    _should_be("markers such as [NA, -999], or a column's own, as in {bmi: [0]}"),
]
Subgroups = Annotated[
    tuple[str | dict[str, Annotated[tuple[FiniteFloat, ...], _ONE_OR_MANY]], ...],
    _ONE_OR_MANY,
    _should_be("columns, the numeric ones with their cut points, as in [sex, {age: [50, 70]}]"),
]


class Source(BaseModel):
    """A table and how to read it. By then, one of `path` and `data` is set."""

    model_config = _CONFIG

    name: str | None = Field(
        default=None, description="The name in tables. Default: the file's stem."
    )
    path: Path | None = Field(
        default=None, description="A file that holds a table, or a pattern such as tables/*.csv."
    )
    data: Any = Field(default=None, description="A DataFrame, in place of a path (Python only).")
    target: Target | None = Field(default=None, description="The column that holds the classes.")
    positive: str | None = Field(default=None, description="The positive class, of two.")
    test_path: Path | None = Field(
        default=None, description="The test rows of the split `predefined`."
    )
    sheet: str | None = Field(default=None, description="The workbook's sheet.")
    test_sheet: str | None = Field(default=None, description="The sheet that holds the test rows.")
    columns: tuple[str, ...] | None = Field(
        default=None, description="Names for a file with no header."
    )
    ignore: tuple[str, ...] = Field(default=(), description="Columns that are not features.")
    keep: tuple[str, ...] = Field(default=(), description="Columns to use that would be left out.")
    categorical: tuple[str, ...] = Field(
        default=(), description="Columns whose values are categories."
    )
    groups: Groups | None = Field(
        default=None, description="What no split separates: a column, {blocks: n}, or false."
    )
    repeated_rows: Literal["once", "keep"] | None = Field(
        default=None, description="What to do with copies. Default: once, unless they are chance."
    )
    subgroups: Subgroups = Field(default=(), description="Columns by which scores are broken down.")
    missing: Markers | None = Field(
        default=None, description="The markers of a missing value, or a column's own."
    )
    letter_case: Literal["merge", "keep"] | None = Field(
        default=None, description="What to do with values that differ only in letter case."
    )
    separator: str | None = Field(default=None, description="What stands between fields.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    encoding: str | None = Field(default=None, description="The text's encoding.")
    header: bool | int | tuple[int, ...] | None = Field(
        default=None,
        description="Whether the table has a header, its line (from 1), or a list of its lines.",
    )

    @property
    def header_lines(self) -> tuple[int, ...]:
        """The line numbers in `header`, in ascending order. Empty if it is a boolean or unset."""
        if self.header is None or isinstance(self.header, bool):
            return ()
        return (self.header,) if isinstance(self.header, int) else tuple(sorted(self.header))

    @property
    def target_name(self) -> str | None:
        """The target, where it is given by name."""
        return self.target if isinstance(self.target, str) else None

    @property
    def group_column(self) -> str | None:
        if isinstance(self.groups, GroupsForm):
            return self.groups.column
        return self.groups or None if isinstance(self.groups, str) else None

    @property
    def markers(self) -> tuple[str, ...] | None:
        """The missing markers of every column, or None for the default ones."""
        general = tuple(entry for entry in self.missing or () if isinstance(entry, str))
        return general if general or self.missing == () else None

    @property
    def column_markers(self) -> list[tuple[str, tuple[str, ...]]]:
        """The entries of `missing` for single columns, as (column, markers)."""
        mappings = (entry for entry in self.missing or () if isinstance(entry, dict))
        return [item for mapping in mappings for item in mapping.items()]

    @property
    def has_test_rows(self) -> bool:
        return self.test_path is not None or self.test_sheet is not None
