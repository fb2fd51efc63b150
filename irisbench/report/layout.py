"""Where each chart of a picture goes, and how its labels break. Both renderers follow this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from irisbench.report.chart import Chart
from irisbench.report.lettering import LINE, fitted, widest_word, width_of, wrapped

PAD = 6
_GAP = 8  # between charts
_MOST_LINES = 3
_NAMES_SHARE = 0.45  # of a chart's width, for the names of its rows
_TURNED_LENGTH = 120

Lines = list[str]


@dataclass
class Frame:
    """A chart's plotting area, in pixels from the picture's top left, and the text around it."""

    chart: Chart
    left: float = 0
    top: float = 0
    width: float = 0
    x_ticks: dict[float, Lines] = field(default_factory=dict)
    y_ticks: dict[float, Lines] = field(default_factory=dict)
    x_label: Lines = field(default_factory=list)
    y_label: Lines = field(default_factory=list)
    is_turned: bool = False  # the names along the bottom stand upright
    y_room: float = 0  # between the area and its y label

    def across(self, value: float) -> float:
        return round(self.left + self.chart.x.share(value) * self.width, 1)

    def up(self, value: float) -> float:
        return round(self.top + (1 - self.chart.y.share(value)) * self.chart.height, 1)

    @property
    def x_room(self) -> float:
        """Between the area and its x label."""
        ticks = self.x_ticks.values()
        deep = _widest(ticks) if self.is_turned else LINE * max(map(len, ticks), default=0)
        return deep + PAD if ticks else 0


class Layout(NamedTuple):
    width: float
    height: float
    frames: list[Frame]


def lay_out(charts: Sequence[Sequence[Chart]]) -> Layout:
    """All the areas are equally wide. Only the first column has room for labels at its left."""
    rows = [[Frame(chart) for chart in row] for row in charts]
    frames = [frame for row in rows for frame in row]
    labels = {label for each in frames for label in (each.chart.x_label, each.chart.y_label)}
    whole, columns = max(sum(chart.width for chart in row) for row in charts), max(map(len, rows))
    for frame in frames:
        frame.y_ticks = _y_ticks(frame.chart)
        frame.y_label = fitted(frame.chart.y_label, labels, frame.chart.height, _MOST_LINES)
    y_room = max(_widest(frame.y_ticks.values()) for frame in frames) + 2 * PAD
    left = y_room + LINE * max(len(frame.y_label) for frame in frames)
    right = max(_right_room(frame.chart) for frame in frames)
    width = (whole - left - right - _GAP * (columns - 1)) / columns
    y = float(_GAP)
    for row in rows:
        for column, frame in enumerate(row):
            frame.left, frame.width, frame.y_room = left + column * (width + _GAP), width, y_room
            _fit_x_ticks(frame, overhang=(left, right) if columns == 1 else (_GAP / 4, _GAP / 4))
            frame.x_label = fitted(frame.chart.x_label, labels, width, _MOST_LINES)
        x_room = max(frame.x_room + LINE * len(frame.x_label) for frame in row)
        for frame in row:
            frame.top = y + x_room * (frame.chart.frame == "top")
        y += max(frame.chart.height for frame in row) + x_room + _GAP
    return Layout(whole, round(y), frames)


def row_height(names: Iterable[str], width: int) -> int:
    """For a chart of this width with a row for each name."""
    lines = max(len(wrapped(name, width * _NAMES_SHARE)) for name in names)
    return LINE * max(1, min(lines, _MOST_LINES)) + PAD


def _widest(texts: Iterable[Lines]) -> float:
    return max((width_of(line) for lines in texts for line in lines), default=0)


def _right_room(chart: Chart) -> float:
    last = "" if chart.x.is_named else chart.x.ticks.get(chart.x.high, "")
    beside = (width_of(text) + 2 * PAD for text in chart.beside.values())
    return max(2 * PAD, width_of(last) / 2, *beside)


def _y_ticks(chart: Chart) -> dict[float, Lines]:
    ticks = chart.y.ticks
    if not chart.y.is_named:
        return {at: [text] for at, text in ticks.items()}
    most = max(1, min(_MOST_LINES, chart.height // len(ticks) // LINE))
    room = chart.width * _NAMES_SHARE
    return {at: fitted(name, ticks.values(), room, most) for at, name in ticks.items()}


def _fit_x_ticks(frame: Frame, overhang: tuple[float, float]) -> None:
    """Names are all shown, broken or turned. Of numbers, as many are shown as have room."""
    ticks = frame.chart.x.ticks
    if frame.chart.x.is_named:
        slot = frame.width / len(ticks) - 2
        frame.is_turned = max(map(widest_word, ticks.values())) > slot
        room, most = (_TURNED_LENGTH, int(slot // LINE)) if frame.is_turned else (slot, _MOST_LINES)
        most = max(1, min(most, _MOST_LINES))
        frame.x_ticks = {at: fitted(name, ticks.values(), room, most) for at, name in ticks.items()}
        return
    reach = {at: width_of(text) / 2 for at, text in ticks.items()}
    start, end = frame.left - overhang[0] - 1, frame.left + frame.width + overhang[1] + 1
    inside = [at for at in ticks if start + reach[at] <= frame.across(at) <= end - reach[at]]
    for step in range(1, len(inside) + 1):
        kept = inside[(inside.index(0) if 0 in inside else 0) % step :: step]
        gaps = (frame.across(b) - frame.across(a) - reach[a] - reach[b] for a, b in pairwise(kept))
        if all(gap >= PAD for gap in gaps):
            frame.x_ticks = {at: [ticks[at]] for at in kept}
            return
