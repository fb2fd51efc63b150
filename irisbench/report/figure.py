"""A picture or a table with its title, which is what the sections are made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from markupsafe import Markup

from irisbench.report.palette import Key
from irisbench.report.scale import Scale
from irisbench.report.templating import fill


@dataclass(frozen=True)
class Figure:
    title: str  # its finding
    note: object  # how to read it
    body: object  # a Chart, Panels or a Table; or HTML, which only a page can show
    legend: Sequence[Key] = ()
    lines: Sequence[str] = ()  # under the legend
    problems: Sequence[int] = ()  # it is shown while one of these is chosen; if none, always
    cell: int | None = None  # it is marked while this cell is chosen
    wide: bool = False


class Group(NamedTuple):
    heading: str
    figures: Sequence[Figure]
    note: str = ""
    size: Literal["large", "medium", "small"] = "large"
    anchor: str = ""
    if_empty: str = ""  # why it has no figures; with no reason, it is absent


class Column(NamedTuple):
    heading: object
    kind: str = (
        ""  # CSS classes: "name", "number", "drawn", and "extra" for what a phone leaves out
    )


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Sequence[object]]

    def __html__(self) -> str:
        shown = [(at, column) for at, column in enumerate(self.columns) if column.heading]
        return fill("table.html", columns=shown, rows=self.rows)


def number(heading: str) -> Column:
    return Column(heading, "number")


def interval_columns(heading: str, scale: Scale, has_intervals: bool = True) -> list[Column]:
    """For a value, its interval in words, and its bar."""
    interval = Column("95% interval" if has_intervals else "", "range extra")
    return [number(heading), interval, Column(scale, "drawn")]


def table(columns: Sequence[Column | str], rows: Iterable[Sequence[object]]) -> Table:
    """The first value of a row names it. A column with no heading is left out."""
    every = [each if isinstance(each, Column) else Column(each) for each in columns]
    return Table(every, list(rows))


def swatch(colour: str, label: str) -> Markup:
    return Markup('<i class="swatch" style="--c:{}"></i>{}').format(colour, label)


def groups_html(groups: Iterable[Group]) -> Markup:
    return fill(
        "groups.html", groups=[group for group in groups if group.figures or group.if_empty]
    )
