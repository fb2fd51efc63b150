"""A small clean table, and what the tests of reading do with tables."""

from pathlib import Path

import numpy as np

from irisbench.data.load import load_dataset
from irisbench.suite.source import Source

INPUTS = Path(__file__).parent / "inputs"
CLEAN = (INPUTS / "clean.csv").read_text()
HEADER, *ROWS = CLEAN.splitlines()
BODY = "\n".join(ROWS) + "\n"


def load(path, target="grade", **keys):
    return load_dataset(Source(path=path, target=target, repeated_rows="keep", **keys))


def assert_same(dataset, expected):
    np.testing.assert_array_equal(dataset.X, expected.X)
    np.testing.assert_array_equal(dataset.y, expected.y)


def save_text(folder, text, name="table.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name
