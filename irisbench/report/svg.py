"""Charts as SVG for the page. A report holds a hundred, so each must cost very little."""

from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray
lazy from PIL import Image

from irisbench.report.layout import PAD, Frame, Lines, lay_out
from irisbench.report.lettering import LINE
from irisbench.report.palette import SHAPES
from irisbench.report.templating import fill

if TYPE_CHECKING:
    from irisbench.report.chart import Mark, Panels

_BASELINE = 12  # below the top of a line


class Text(NamedTuple):
    text: str
    x: float
    y: float
    anchor: str
    is_turned: bool


def svg(panels: Panels) -> Markup:
    return fill(
        "chart.svg",
        layout=lay_out(panels.rows),
        description=panels.description,
        texts=_texts,
        path=_path,
        png=_png,
    )


def _texts(frame: Frame) -> Iterator[Text]:
    chart = frame.chart
    for at, lines in frame.y_ticks.items():
        yield from _block(lines, frame.left - PAD, frame.up(at), "end")
    for at, text in chart.beside.items():
        yield from _block([text], frame.left + frame.width + 2 * PAD, frame.up(at), "start")
    x = frame.left - frame.y_room - LINE * len(frame.y_label) / 2
    yield from _block(frame.y_label, x, frame.top + chart.height / 2, is_turned=True)

    edge, outward = (frame.top, -1) if chart.frame == "top" else (frame.top + chart.height, 1)
    for at, lines in frame.x_ticks.items():
        if frame.is_turned:
            yield from _block(lines, frame.across(at), edge + PAD, "end", is_turned=True)
        else:
            y = edge + outward * (PAD + 1 + LINE * len(lines) / 2)
            yield from _block(lines, frame.across(at), y)
    y = edge + outward * (frame.x_room + 2 + LINE * len(frame.x_label) / 2)
    yield from _block(frame.x_label, frame.left + frame.width / 2, y)


def _block(
    lines: Lines, x: float, y: float, anchor: str = "middle", is_turned: bool = False
) -> Iterator[Text]:
    """Lines stacked evenly about a point."""
    for nth, line in enumerate(lines):
        shift = (nth - len(lines) / 2) * LINE + _BASELINE
        place = (x + shift, y) if is_turned else (x, y + shift)
        yield Text(line, round(place[0], 1), round(place[1], 1), anchor, is_turned)


def _path(frame: Frame, mark: Mark) -> str:
    places = [f"{frame.across(x):g} {frame.up(y):g}" for x, y in mark.points]
    if mark.kind in ("line", "whisker", "box", "join", "band"):
        return f"M{'L'.join(places)}h0"  # so that a single point shows too
    shape = SHAPES["ring"] if mark.kind == "ring" else mark.key.shape
    shape = mark.key.small_shape if mark.kind == "speck" else shape
    return "".join(f"M{place}{shape}" for place in places)


def _png(pixels: NDArray[np.uint8]) -> str:
    file = BytesIO()
    Image.fromarray(pixels[::-1]).save(file, "png")
    return f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"
