"""The loop that people write by hand. It is given irisbench's resamples, so its answers compare.

    python peer.py HOW PLAN SCORES

HOW is `parallel` (joblib over cross_validate), `plain` (the same on one core) or `bare` (fit and
predict alone, on one core). Rows come scaled, each resample's in a block of its own, unless they
are in a file.
"""

import pickle
import sys
import time
import warnings
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from joblib import Parallel, delayed
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def accuracies(X, y, splits, path, params, is_scaled):
    warnings.simplefilter("ignore")
    model = resolve_name(path)(**params)
    model = model if is_scaled else make_pipeline(StandardScaler(), model)
    return cross_validate(model, X, y, cv=splits, scoring=["accuracy", "f1_macro"])["test_accuracy"]


def bare(X, y, splits, path, params, _):
    cls, scores, seconds = resolve_name(path), [], 0.0
    for train, test in splits:
        X_train, y_train, X_test = X[train], y[train], X[test]
        start = time.perf_counter()
        predicted = cls(**params).fit(X_train, y_train).predict(X_test)
        seconds += time.perf_counter() - start
        scores.append(np.mean(predicted == y[test]))
    return scores, seconds


def cells(plan):
    for X, y, splits, candidates in plan:
        is_scaled = not isinstance(X, Path)
        if not is_scaled:
            import pandas as pd

            X = pd.read_parquet(X).drop(columns="y").to_numpy()
        for columns, path, params in candidates:
            yield X[:, columns], y, splits, path, params, is_scaled


def main(how, plan_file, scores_file):
    every = cells(pickle.loads(Path(plan_file).read_bytes()))
    if how == "bare":
        scores, seconds = zip(*(bare(*cell) for cell in every), strict=True)
    else:
        loop = Parallel(n_jobs=-1 if how == "parallel" else 1, return_as="generator")
        answers = loop(delayed(accuracies)(*cell) for cell in every)
        first, start = next(answers), time.perf_counter()  # by now its workers have started
        scores, seconds = [first, *answers], [time.perf_counter() - start]
    np.savez(scores_file, scores=np.array(scores), seconds=sum(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
