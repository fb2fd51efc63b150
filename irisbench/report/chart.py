"""What a picture holds, in data units. `svg` draws it for the page, and `canvas` in Matplotlib."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from math import isfinite
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from irisbench.report.palette import Key
from irisbench.report.scale import Scale

Points = Iterable[Iterable[float]]
LineKind = Literal["line", "whisker", "box", "join"]  # plain, thin, wide and faint, thick
DotKind = Literal["dots", "faint", "crowd", "speck", "hollow", "ring"]


class Mark(NamedTuple):
    kind: LineKind | DotKind | Literal["band", "text"]
    key: Key
    points: list[tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Chart:
    """One pair of axes. Marks are drawn in order, and points that are not finite are left out."""

    x: Scale
    y: Scale
    x_label: str
    y_label: str
    width: int = 460  # in pixels, with its labels
    height: int = 210  # without them
    _: KW_ONLY
    description: str = ""  # for screen readers, where the labels say too little
    frame: Literal["ruled", "boxed", "top"] = "ruled"  # "top" has only an axis above it
    backdrop: NDArray[np.uint8] | None = None  # RGBA from `y.low` on; no mark shows outside it
    beside: Mapping[float, str] = field(default_factory=dict)  # at its right, by height
    marks: list[Mark] = field(default_factory=list)

    def line(self, key: Key, points: Points, kind: LineKind = "line") -> None:
        self._add(Mark(kind, key, _finite(points)))

    def dots(self, key: Key, points: Points, kind: DotKind = "dots") -> None:
        self._add(Mark(kind, key, _finite(points)))

    def band(
        self, key: Key, x: Iterable[float], low: Iterable[float], high: Iterable[float]
    ) -> None:
        known = [each for each in zip(x, low, high, strict=True) if isfinite(sum(each))]
        outline = [(at, end) for at, end, _ in known] + [(at, end) for at, _, end in known[::-1]]
        self._add(Mark("band", key, outline))

    def text(self, key: Key, x: float, y: float) -> None:
        """The key's label, centred on a point."""
        self._add(Mark("text", key, _finite([(x, y)])))

    def enlarged(self, times: float) -> Self:
        return replace(self, width=round(self.width * times), height=round(self.height * times))

    def _add(self, mark: Mark) -> None:
        if mark.points:
            self.marks.append(mark)

    def __html__(self) -> str:
        description = self.description or f"{self.y_label} against {self.x_label}"
        return Panels([[self]], description).__html__()


@dataclass(frozen=True, eq=False)
class Panels:
    """Charts in rows, as one picture. A row may stop short."""

    rows: Sequence[Sequence[Chart]]
    description: str

    def __html__(self) -> str:
        from irisbench.report.svg import svg  # which knows these records

        return svg(self)


def _finite(points: Points) -> list[tuple[float, float]]:
    return [(x, y) for x, y in points if isfinite(x + y)]
