"""Figures in Matplotlib, for notebooks and papers. Nothing here touches pyplot or its settings."""

import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from io import BytesIO
from itertools import accumulate
from math import ceil
from typing import Any, NamedTuple

import matplotlib.figure
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.text import Text

from irisbench.report.chart import Mark
from irisbench.report.figure import Figure
from irisbench.report.layout import PAD, Frame, Layout, Lines, lay_out
from irisbench.report.lettering import LINE, fitted, width_of, wrapped
from irisbench.report.palette import INK, Key
from irisbench.report.pictures import charts_of, plain

_PIXELS = 106  # in an inch, at which the type is about as wide as the layout expects
_TYPE = 8.5  # points
_INK, _QUIET, _RULE = "#1d2127", "#585f69", "#dedbd3"
_MARGIN = 12
_LEAST_WIDTH = 360  # a page's smallest charts are widened to this
_MOST_WIDTH = 1100  # for figures side by side
_HANDLE = 36  # the room for a key's mark
# For the scripts that Matplotlib's own font lacks, where the machine has one.
_FALLBACKS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS"),
    *("Microsoft YaHei", "WenQuanYi Zen Hei"),
)
_DOT = {"linestyle": "none", "markersize": 5.5, "markeredgewidth": 0}
_STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.35},
    "whisker": {"linewidth": 0.75, "alpha": 0.7},
    "box": {"linewidth": 5, "alpha": 0.35, "solid_capstyle": "butt"},
    "join": {"linewidth": 3, "solid_capstyle": "round"},
    "dots": _DOT | {"markersize": 6.5, "markeredgewidth": 0.5, "markeredgecolor": "white"},
    "faint": _DOT | {"alpha": 0.38},
    "crowd": _DOT | {"alpha": 0.8},
    "speck": _DOT | {"markersize": 3, "alpha": 0.7},
    "hollow": _DOT | {"markeredgewidth": 1.2, "markerfacecolor": "white"},
    "ring": _DOT | {"markersize": 11, "markeredgewidth": 0.7, "markerfacecolor": "none"},
}


class Canvas(matplotlib.figure.Figure):
    """A figure that shows in a notebook without pyplot, and whose saved text can be edited."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        settings: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none"}
        with rc_context(settings), _quiet_about_glyphs():
            super().savefig(*args, **kwargs)

    def draw(self, renderer: RendererBase) -> None:
        with _quiet_about_glyphs():
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        file = BytesIO()
        self.savefig(file, format="png", dpi=2 * _PIXELS)
        return file.getvalue(), {"width": round(self.get_figwidth() * _PIXELS * 1.1)}


def _quiet_about_glyphs() -> AbstractContextManager[None]:
    return warnings.catch_warnings(action="ignore", category=UserWarning)


class _Block(NamedTuple):
    """One figure: from the top its title, its note, its picture, its key and its last lines."""

    width: float
    title: Lines
    note: Lines
    layout: Layout
    keys: list[Key]
    key_columns: int
    lines: Lines

    @property
    def heights(self) -> list[float]:
        key_lines = max((key.label.count("\n") + 1 for key in self.keys), default=0)
        return [
            (LINE + 3) * len(self.title) + 2,
            (LINE - 1) * len(self.note) + PAD,
            self.layout.height + PAD,
            (LINE + 1) * key_lines * ceil(len(self.keys) / self.key_columns) + PAD,
            (LINE - 1) * len(self.lines),
        ]


def draw(figures: Sequence[Figure]) -> Canvas:
    """Several stand side by side, in rows."""
    blocks = [_block(figure) for figure in figures]
    width = max(block.width for block in blocks) + 2 * _MARGIN
    columns = max(1, min(len(blocks), int(_MOST_WIDTH // width)))
    rows = [blocks[at : at + columns] for at in range(0, len(blocks), columns)]
    # The pictures of a row start level, however long their captions.
    heads = [max(sum(block.heights[:2]) for block in row) for row in rows]
    bodies = [max(sum(block.heights[2:]) for block in row) + 2 * _MARGIN for row in rows]
    tops = list(accumulate(map(sum, zip(heads, bodies, strict=True)), initial=0.0))
    size = width * columns / _PIXELS, tops[-1] / _PIXELS
    canvas = Canvas(size, facecolor="white")
    canvas.set_layout_engine("none")
    for row, top, head in zip(rows, tops, heads, strict=False):
        for column, block in enumerate(row):
            _draw_block(canvas, block, column * width + _MARGIN, top + _MARGIN, head)
    installed = set(font_manager.get_font_names())
    families = ["DejaVu Sans", *(name for name in _FALLBACKS if name in installed)]
    for text in canvas.findobj(Text):
        text.set(parse_math=False, usetex=False, fontfamily=families)
    return canvas


def _block(figure: Figure) -> _Block:
    rows = charts_of(figure)
    zoom = max(1, _LEAST_WIDTH / max(sum(chart.width for chart in row) for row in rows))
    layout = lay_out([[chart.enlarged(zoom) for chart in row] for row in rows])
    width = layout.width
    labels = [key.label for key in figure.legend]
    keys = [
        key._replace(label="\n".join(fitted(key.label, labels, width - _HANDLE, 2)))
        for key in figure.legend
    ]
    entry = max(map(width_of, labels), default=0) + _HANDLE
    # A title's type is wider than the layout's, and a note's is narrower.
    return _Block(
        width,
        wrapped(figure.title, width * 0.86),
        wrapped(plain(figure.note), width * 1.2),
        layout,
        keys,
        max(1, int(width // entry)),
        [part for line in figure.lines for part in wrapped(line, width * 1.2)],
    )


def _draw_block(canvas: Canvas, block: _Block, left: float, top: float, head: float) -> None:
    wide, tall = canvas.get_size_inches() * _PIXELS

    def place(x: float, y: float) -> tuple[float, float]:
        return (left + x) / wide, 1 - (top + y) / tall

    def write(lines: Lines, y: float, **style: Any) -> None:
        if lines:
            canvas.text(*place(0, y), "\n".join(lines), va="top", linespacing=1.3, **style)

    title, _, picture, key, _ = block.heights
    write(block.title, 0, size=_TYPE + 1, weight="bold", color=_INK)
    write(block.note, title, size=_TYPE - 1, color=_QUIET)
    for frame in block.layout.frames:
        corner = place(frame.left, head + frame.top + frame.chart.height)
        _draw_chart(
            canvas.add_axes((*corner, frame.width / wide, frame.chart.height / tall)), frame
        )
    if block.keys:
        canvas.legend(
            [_handle(each) for each in block.keys],
            [each.label for each in block.keys],
            loc="upper left",
            bbox_to_anchor=place(0, head + picture),
            ncols=block.key_columns,
            fontsize=_TYPE,
            labelcolor=_INK,
            frameon=False,
            borderaxespad=0,
            borderpad=0,
            labelspacing=0.35,
            handlelength=1.6,
            handletextpad=0.4,
            columnspacing=1,
        )
    write(block.lines, head + picture + key, size=_TYPE - 1, color=_QUIET)


def _draw_chart(axes: Axes, frame: Frame) -> None:
    chart, is_top = frame.chart, frame.chart.frame == "top"
    if chart.backdrop is not None:
        extent = chart.x.low, chart.x.high, chart.y.low, chart.y.high
        axes.imshow(
            chart.backdrop, extent=extent, origin="lower", aspect="auto", interpolation="none"
        )
    for mark in chart.marks:
        _draw_mark(axes, mark, is_clipped=chart.backdrop is not None)
    for axis, ticks, label in (
        (axes.xaxis, frame.x_ticks, frame.x_label),
        (axes.yaxis, frame.y_ticks, frame.y_label),
    ):
        axis.set_ticks(list(ticks), ["\n".join(lines) for lines in ticks.values()])
        axis.set_label_text("\n".join(label), size=_TYPE, color=_INK)
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high), facecolor="none")
    axes.tick_params(labelsize=_TYPE, labelcolor=_INK, color=_QUIET, width=0.6, length=3)
    axes.tick_params("x", labelrotation=90 * frame.is_turned)
    axes.tick_params("y", left=chart.frame == "boxed" and not chart.y.is_named)
    axes.yaxis.set_label_coords(-frame.y_room / frame.width, 0.5)
    if is_top:
        axes.xaxis.tick_top()
        axes.xaxis.set_label_position("top")
    for side, spine in axes.spines.items():
        is_shown = chart.frame == "boxed" or side == ("top" if is_top else "bottom")
        spine.set(visible=is_shown, color=_QUIET, linewidth=0.6)
    axes.grid(False)
    if chart.frame == "ruled":
        axes.grid(True, axis="y", color=_RULE, linewidth=0.6)
        axes.set_axisbelow(True)
    for at, text in chart.beside.items():
        x, transform = 1 + 2 * PAD / frame.width, axes.get_yaxis_transform()
        axes.text(x, at, text, transform=transform, va="center", size=_TYPE, color=_INK)


def _draw_mark(axes: Axes, mark: Mark, is_clipped: bool) -> None:
    x, y = zip(*mark.points, strict=True)
    colour = _colour(mark.key)
    if mark.kind == "text":
        axes.text(x[0], y[0], mark.key.label, ha="center", va="center", size=_TYPE, color=colour)
    elif mark.kind == "band":
        axes.fill(x, y, color=colour, alpha=0.2, linewidth=0)
    else:
        style = _STYLES[mark.kind]
        if "markersize" in style:
            style = style | {"marker": mark.key.marker}
        elif mark.key.dashed:
            style = style | {"linestyle": (0, (3, 3))}
        axes.add_line(Line2D(x, y, color=colour, label=mark.key.label, clip_on=is_clipped, **style))


def _handle(key: Key) -> Line2D:
    if key.marker:
        return Line2D([], [], color=_colour(key), marker=key.marker, **_STYLES["dots"])
    return Line2D([], [], color=_colour(key), linestyle="--" if key.dashed else "-")


def _colour(key: Key) -> str:
    return _INK if key.colour == INK else key.colour
