"""What `tune` and `{best: n}` chose inside each fit, and how often."""

import json
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from irisbench.analysis.board import Board, Columns
from irisbench.arrays import Ints
from irisbench.engine.fits import Fits
from irisbench.plan.naming import shown


def named_choices(fits: Fits) -> tuple[list[str], Ints]:
    """The distinct choices as JSON, with features by name, and which of them each fit made."""
    coded = pc.dictionary_encode(fits.table["choice"].combine_chunks())
    features, texts = fits.problem.dataset.features, []
    for text in coded.dictionary.to_pylist():
        choice = {key: value for key, value in json.loads(text or "{}").items() if value}
        if "features" in choice:
            choice["features"] = [features[column].name for column in choice["features"]]
        texts.append(json.dumps(choice, ensure_ascii=False) if choice else "")
    return texts, np.asarray(coded.indices)


def choice_counts(board: Board) -> Iterator[Columns]:
    texts, which = named_choices(board.fits)
    if not any(texts):
        return
    parts = [_parts(text) for text in texts]
    for cell, made in zip(board.cells, which.reshape(board.fits.shape).tolist(), strict=True):
        times = Counter(part for each in made for part in parts[each])
        choosing = sum(bool(parts[each]) for each in made)
        for (kind, name, value), count in times.most_common():
            yield board.keys | {
                "cell": cell.row,
                "kind": kind,
                "name": name,
                "value": value,
                "times": count,
                "share": count / choosing,
            }


def _parts(text: str) -> list[tuple[str, str, str]]:
    choice = json.loads(text or "{}")
    params = [("parameter", name, shown(value)) for name, value in choice.get("params", {}).items()]
    return params + [("feature", name, "") for name in choice.get("features", [])]
