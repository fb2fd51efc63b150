"""A small seeded part of `benchmarks/calibration.py`."""

from importlib import import_module
from pathlib import Path

import pytest
from irisbench_plugins import metrics


@pytest.mark.parametrize("split", ["75/25", "10/90"])
def test_intervals_and_ties_keep_their_promise(split, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    calibration, samples = import_module("calibration"), import_module("samples")
    drawn = samples.samples(samples.gaussian(), 100, calibration.HOLDOUTS[split], count=150, seed=0)
    line, met = calibration.judged([calibration.rates(drawn, metrics.accuracy)])
    assert met, line
