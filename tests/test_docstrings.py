import doctest
from importlib import import_module

import numpy
import pandas
import pytest

import irisbench


@pytest.mark.parametrize("name", ["hooks", "results.run", "results.detail", "results.model"])
def test_the_examples_that_help_shows_are_true(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"irisbench": irisbench, "numpy": numpy, "pandas": pandas}
    failed, tried = doctest.testmod(import_module(f"irisbench.{name}"), extraglobs=names)
    assert tried and not failed
