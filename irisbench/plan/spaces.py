"""What `tune` searches: for each parameter, a list of values or a range {kind: [low, high]}."""

from dataclasses import dataclass
from itertools import count, product
from math import prod
from typing import Any

import numpy as np

Point = dict[str, Any]
DEFAULT_TRIALS = 30


@dataclass(frozen=True)
class Search:
    """A space, with the keys of `search`."""

    space: dict[str, Any]
    trials: int | None = None
    folds: int = 5
    method: str | None = None

    @property
    def has_ranges(self) -> bool:
        return any(isinstance(values, dict) for values in self.space.values())

    @property
    def size(self) -> int:
        """How many points are tried."""
        if not self.space:
            return 0
        if self.has_ranges or self.method == "tpe":
            return self.trials or DEFAULT_TRIALS
        most = self.trials or (DEFAULT_TRIALS if self.method == "random" else self._grid_size)
        return min(most, self._grid_size)

    def points(self, seed: int) -> list[Point]:
        """The whole grid, or else random points. Those of a grid are all different."""
        if not self.has_ranges and self.size == self._grid_size:
            return combinations(self.space)
        rng = np.random.default_rng(seed)
        names, drawn = sorted(self.space), dict[tuple[Any, ...], None]()
        for _ in range(self.size) if self.has_ranges else count():
            drawn[tuple(_draw(self.space[name], rng) for name in names)] = None
            if len(drawn) == self.size:
                break
        return [self.point(dict(zip(names, each, strict=True))) for each in drawn]

    def point(self, drawn: Point) -> Point:
        """`drawn` has a range's value, or a position in a list."""
        space = self.space
        return {k: at if isinstance(space[k], dict) else space[k][at] for k, at in drawn.items()}

    def samples(self) -> list[Point]:
        """A few points that between them hold each listed value, and both ends of each range."""
        listed = {name: _listed(values) for name, values in self.space.items()}
        first = {name: values[0] for name, values in listed.items()}
        return [first | {name: each} for name in listed for each in listed[name]] or [{}]

    @property
    def _grid_size(self) -> int:
        return prod(map(len, self.space.values()))


def _listed(values: Any) -> list[Any]:
    match values:
        case {"uniform": [low, high]}:  # its very ends are never drawn, and may be forbidden
            return [low + (high - low) * 1e-9, high - (high - low) * 1e-9]
        case {"log": ends} | {"int": ends}:
            return list(ends)
    return list(values)


def _draw(values: Any, rng: np.random.Generator) -> float:
    match values:
        case {"log": [low, high]}:
            return float(np.exp(rng.uniform(np.log(low), np.log(high))).clip(low, high))
        case {"uniform": [low, high]}:
            return float(rng.uniform(low, high))
        case {"int": [low, high]}:
            return int(rng.integers(low, high, endpoint=True))
    return int(rng.integers(len(values)))


def combinations(values: dict[str, list[Any]]) -> list[Point]:
    names = sorted(values)
    return [
        dict(zip(names, each, strict=True)) for each in product(*(values[name] for name in names))
    ]
