"""How large a first suite can be, and still finish soon."""

from dataclasses import dataclass
from math import log2, sqrt

import numpy as np

from irisbench.data.dataset import Dataset
from irisbench.data.matrix import get_encoded_width
from irisbench.text import counted

WEIGHTED = ("boosting", "svm", "logistic")  # where classes are uneven; the rest get a threshold
_UNEVEN = 1.25  # the largest class's rows over the smallest's
_REPEATS = (30, 20, 10, 5, 3)
# Seconds of one core.
_AIM = 70
_MOST = 300  # for the fewest repeats, beyond which the slowest classifier is left out
_START = 5


@dataclass(frozen=True)
class Size:
    """What a first suite runs."""

    classifiers: tuple[str, ...]
    left_out: tuple[str, ...]
    best: tuple[int, ...]  # the sizes of its small subsets
    repeats: int  # or the folds of a split in time
    is_uneven: bool
    seconds: float  # of one core, for all the fits

    @property
    def duration(self) -> str:
        seconds = _START + self.seconds / 2
        if seconds < 50:
            return f"about {10 * max(1, round(seconds / 10))} seconds on two cores"
        return f"about {counted(max(1, round(seconds / 60)), 'minute')} on two cores"


def size_for(dataset: Dataset) -> Size:
    counts, (rows, features) = np.bincount(dataset.y), dataset.X.shape
    is_uneven = bool(counts.max() >= _UNEVEN * counts.min())
    best = (5, 20) if features >= 40 and features > rows / 10 else ()
    width = get_encoded_width(dataset.features)
    shapes = [(features, width), *((n, n * width / features) for n in best)]
    every = [_seconds(0.7 * rows, *shape, len(counts), is_uneven) for shape in shapes]
    costs = {name: sum(each[name] for each in every) for name in every[0]}
    choices: tuple[int, ...] = _REPEATS if dataset.in_test_file is None else (1,)
    if dataset.time_dependence:
        choices = dataset.time_dependence.max_folds, min(dataset.time_dependence.max_folds, 3)
    kept = dict(costs)
    while len(kept) > 2 and choices[-1] * sum(kept.values()) > _MOST:
        del kept[max(kept, key=kept.__getitem__)]
    once = sum(kept.values())
    repeats = next((count for count in choices if count * once <= _AIM), choices[-1])
    left_out = tuple(name for name in costs if name not in kept)
    return Size(tuple(kept), left_out, best, repeats, is_uneven, repeats * once)


def _seconds(
    rows: float, features: int, width: float, classes: int, is_uneven: bool
) -> dict[str, float]:
    """One fit and its predictions: rough rules, from timings on real tables."""
    scores, inner = classes if classes > 2 else 1, 5 if is_uneven else 1
    leaves = min(31, 2 + rows / 25)
    return {
        "forest": 0.002 + 8e-7 * rows * log2(rows) * sqrt(width),
        "boosting": 100 * scores * (leaves * (4.5e-5 + 2e-6 * features) + 8e-9 * rows * features),
        "svm": 0.002 + 8e-10 * rows**2 * (width + 20),
        "logistic": 2e-7 * rows * width * scores,
        "lda": inner * (0.002 + 5e-9 * rows * width * min(rows, width)),
        "knn": inner * 4e-11 * rows**2 * (width + 20),
    }
