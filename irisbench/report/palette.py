"""Colours and shapes. Both sets of colours stay apart for colour-blind readers."""

import re
from typing import NamedTuple

import numpy as np

from irisbench.data.dataset import Dataset
from irisbench.plan.problem import Problem

GREY = "#8c8c8c"
FILL = "#3f8fd2"  # of what belongs to no class or classifier
INK = "inherit"  # the colour of the text, light or dark
CLASS_COLOURS = ("#1b80c4", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#a89b00")
CLASSIFIER_COLOURS = ("#4a82c0", "#ee6677", "#2a9140", "#bba52e", "#4fb9dd", "#b53d85", "#999999")

_MARKERS = "os^DvPX"  # as Matplotlib names them
# Each is an SVG path around the current point.
SHAPES = {
    "o": "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
    "s": "m-3.5-3.5h7v7h-7z",
    "^": "m0-4.8 4.6 8.3h-9.2z",
    "D": "m0-5 5 5-5 5-5-5z",
    "v": "m0 4.8 4.6-8.3h-9.2z",
    "P": "m-1.7-5h3.4v3.3h3.3v3.4h-3.3v3.3h-3.4v-3.3h-3.3v-3.4h3.3z",
    "X": "m0-2.3 2.3-2.3 2.3 2.3-2.3 2.3 2.3 2.3-2.3 2.3-2.3-2.3-2.3 2.3-2.3-2.3 2.3-2.3-2.3-2.3 "
    "2.3-2.3z",
    "ring": "m-7.5 0a7.5 7.5 0 1 0 15 0a7.5 7.5 0 1 0-15 0z",
}


class Key(NamedTuple):
    """What a series looks like, and its entry in a legend."""

    label: str
    colour: str
    marker: str = "o"  # or "" for a plain line
    dashed: bool = False

    @property
    def shape(self) -> str:
        return SHAPES.get(self.marker, "")

    @property
    def small_shape(self) -> str:
        """Half the size. An arc's turn and flags are no lengths, and are all 0 or 1."""
        lengths = r"\d+\.\d+|[2-9]"
        return re.sub(lengths, lambda found: f"{float(found[0]) / 2:g}", self.shape)


def rgba(colour: str, opacity: float) -> list[int]:
    return [*bytes.fromhex(colour[1:]), round(255 * opacity)]


def marker(number: int) -> str:
    """Each round starts one further on, so that a colour comes back with another shape."""
    return _MARKERS[sum(divmod(number, len(_MARKERS))) % len(_MARKERS)]


def dataset_keys(dataset: Dataset) -> list[Key]:
    """By class code. Colours go round by size, so the largest classes never share one."""
    places = np.argsort(np.argsort(-np.bincount(dataset.y), kind="stable")).tolist()
    return [
        Key(label, CLASS_COLOURS[place % len(CLASS_COLOURS)], marker(place))
        for label, place in zip(dataset.labels, places, strict=True)
    ]


def class_keys(problem: Problem) -> list[Key]:
    """By the problem's codes. A class looks the same in every problem of its dataset."""
    keys = {key.label: key for key in dataset_keys(problem.dataset)}
    return [keys.get(label, Key(label, GREY, "v")) for label in problem.labels]
