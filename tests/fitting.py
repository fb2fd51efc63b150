"""One fit at a time in this process, which is far quicker than a run."""

from dataclasses import replace

import numpy as np
import pandas as pd

from irisbench import api
from irisbench.engine.inner import InnerEvaluator
from irisbench.engine.prepared import PreparedData
from irisbench.engine.training import train
from irisbench.local_code import LocalCode
from irisbench.progress import Listener
from irisbench.registry import Registry

REGISTRY = Registry(LocalCode())


class Fit:
    """The first cell of a suite, on one resample."""

    def __init__(self, frame, classifier, groups=None, **keys):
        dataset = {"data": frame, "target": "y", "repeated_rows": "keep"}
        dataset |= {"groups": groups} if groups else {}
        self.grid = api.plan({"datasets": dataset, "classifiers": classifier} | keys, Listener())
        [self.problem] = self.grid.problems()
        self.candidate = self.problem.candidates[0]
        self.recipe = self.grid.recipes[self.candidate.classifier]
        self.inner = InnerEvaluator.of(next(iter(self.grid.metrics)), REGISTRY)

    def on(self, nth=0, X=None, y=None):
        """The prepared rows and what was trained on them, if need be with other values."""
        problem = self.problem
        if X is not None:
            problem = replace(problem, dataset=replace(problem.dataset, X=X), y=y)
        features = tuple(range(len(problem.dataset.features)))
        scaling = self.candidate.level("scaling")
        data = PreparedData(problem, problem.resamples[nth], scaling, features)
        return data, train(data, self.candidate, self.recipe, self.inner)

    def predictions(self):
        """The true and the predicted codes of all the resamples."""
        fits = map(self.on, range(len(self.problem.resamples)))
        given = [trained.predict(trained.test_inputs(data)) for data, trained in fits]
        return self.problem.y[self.problem.tested], np.concatenate(given)


def blobs(sizes, gap=1.0, columns=4, seed=0, labels=None):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = rng.normal(size=(len(y), columns)) + gap * np.eye(len(sizes), columns)[y]
    return pd.DataFrame(X).add_prefix("x").assign(y=y if labels is None else np.array(labels)[y])
