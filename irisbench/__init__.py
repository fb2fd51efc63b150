"""Benchmark classifiers from a YAML suite, and learn which differences are real."""

__version__ = "0.3.0"

from irisbench.errors import InputError
from irisbench.hooks import Counts, Metric, Rows, Section, Split, Splitter, hookimpl
lazy from irisbench.api import load, run
lazy from irisbench.finished import Run

__all__ = [
    "Counts",
    "InputError",
    "Metric",
    "Rows",
    "Run",
    "Section",
    "Split",
    "Splitter",
    "hookimpl",
    "load",
    "run",
]
