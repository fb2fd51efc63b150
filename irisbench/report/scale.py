"""A range of values with round ticks, for interval bars and charts alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor, isfinite, log10, nan
from typing import Self


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: dict[float, str]
    is_named: bool = False

    @classmethod
    def around(cls, values: Iterable[float], steps: int = 4, whole: bool = False) -> Self:
        """From one round number to another, in about `steps` steps."""
        known = [value for value in values if isfinite(value)] or [0]
        low, high = min(known), max(known)
        if high - low <= abs(high) * 1e-9:
            low, high = (low - abs(low) / 10, high) if low else (0, 1)
        power = 10.0 ** floor(log10((high - low) / steps))
        step = next(n * power for n in (1, 2, 5, 10) if n * power * steps >= (high - low) * 0.8)
        step = max(step, 1) if whole else step
        marks = [n * step for n in range(floor(low / step + 1e-6), ceil(high / step - 1e-6) + 1)]
        marks = marks if len(marks) > 1 else [low, high]
        return cls(marks[0], marks[-1], {at: f"{at:,.10g}".replace("-", "−", 1) for at in marks})

    @classmethod
    def within(cls, values: Iterable[float], steps: int = 4) -> Self:
        """From the least value to the greatest, with the round numbers that lie between."""
        known = [value for value in values if isfinite(value)]
        wider = cls.around(known, steps)
        low, high = min(known, default=0), max(known, default=0)
        slack = (high - low) * 1e-6
        ticks = {at: text for at, text in wider.ticks.items() if low - slack <= at <= high + slack}
        if len(ticks) < 2 and steps < 10:  # one tick says nothing of the spread
            return cls.within(known, steps + 1)
        return cls(low, high, ticks) if high > low else wider

    @classmethod
    def of_shares(cls, most: float) -> Self:
        """From 0, in percent."""
        plain = cls.around([0, most], 2)
        return cls(0, plain.high, {at: f"{at * 100:g}%" for at in plain.ticks})

    @classmethod
    def of_names(cls, names: Sequence[str], downward: bool = False) -> Self:
        """The names at 0, 1, 2..."""
        low, high = sorted([-0.5, len(names) - 0.5], reverse=downward)
        return cls(low, high, dict(enumerate(names)), is_named=True)

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def bar(
        self,
        value: float,
        low: float = nan,
        high: float = nan,
        *,
        colour: str = "",
        hollow: bool = False,
        reference: float = nan,
    ) -> Bar:
        return Bar(self, value, low, high, colour, hollow, reference)

    def __html__(self) -> str:
        """The axis above a column of bars."""
        every = ceil(len(self.ticks) / 4)  # a narrow column has room for four
        kept = list(self.ticks).index(0) if 0 in self.ticks else len(self.ticks) - 1
        ticks = list(self.ticks.items())[kept % every :: every]
        marks = "".join(f'<b style="left:{self.share(at):.1%}">{text}</b>' for at, text in ticks)
        return f'<span class="unseen">Drawn</span><i class="axis" aria-hidden="true">{marks}</i>'


@dataclass(frozen=True)
class Bar:
    """A dot on its interval, and a dashed line at `reference`."""

    scale: Scale
    value: float
    low: float
    high: float
    colour: str
    hollow: bool
    reference: float

    def __html__(self) -> str:
        if not isfinite(self.value):
            return ""
        places = {"v": self.value, "l": self.low, "h": self.high, "r": self.reference}
        share = self.scale.share
        style = [f"--{name}:{share(at):.1%}" for name, at in places.items() if isfinite(at)]
        style += [f"--c:{self.colour}"] if self.colour else []
        return f'<i class="bar{" hollow" * self.hollow}" style="{";".join(style)}"></i>'
