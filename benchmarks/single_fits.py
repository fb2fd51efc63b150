"""One fit and predict of each of our classifiers, beside scikit-learn's fastest equal setting.

Each side has one thread, as in a worker, and a process of its own, whose memory is watched.
The time is the processor's.
"""

import json
import os
import sys
import time
import warnings
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from timing import ONE_THREAD, Cost, Line, python

OURS = {
    "perceptron": "irisbench_plugins.perceptron.Perceptron",
    "logistic": "irisbench_plugins.logistic.Logistic",
    "knn": "irisbench_plugins.knn.KNN",
    "forest": "irisbench_plugins.forest.Forest",
}
# The share of predictions that must be ours for a setting to give the same answer. Tied votes do
# not count: scikit-learn gives them to the first class, and we to the nearest.
SAME = {"logistic": 0.999, "knn": 0.99}
# The gap in accuracy that chance may leave between fits that draw different random numbers.
GAP = {"perceptron": 0.15, "forest": 0.03}


def settings(name, rows, columns, classes):
    if name == "perceptron":
        return "sklearn.linear_model.Perceptron", [{"eta0": 0.01, "max_iter": 50, "tol": None}]
    if name == "forest":
        return "sklearn.ensemble.RandomForestClassifier", [{"random_state": 0}]
    if name == "knn":
        searches = ["brute"] * (rows <= 50_000) + ["kd_tree"] * (columns <= 16)
        return "sklearn.neighbors.KNeighborsClassifier", [
            {"n_neighbors": 3, "algorithm": search} for search in searches
        ]
    solvers = ["lbfgs", "newton-cg"] + ["newton-cholesky"] * (columns * classes < 100)
    return "sklearn.linear_model.LogisticRegression", [
        {"solver": solver, "tol": tol, "max_iter": 1000}
        for solver in solvers
        for tol in (1e-4, 1e-6)
    ]


def _real(name):
    file = Path(os.environ.get("IRISBENCH_TEST_DATA", ""), name)
    return file if file.is_file() else None


def letter(folder):
    if file := _real("letter-recognition.data"):
        table = np.loadtxt(file, str, delimiter=",")
        X, y = table[:, 1:].astype(float), np.unique(table[:, 0], return_inverse=True)[1]
        yield from _lines(
            "letter recognition",
            folder,
            X,
            y,
            {"perceptron": 4, "logistic": 2, "knn": 2, "forest": 3},
        )


def shapes(folder):
    from sklearn.datasets import make_classification

    for shape, rows, columns, classes in [
        ("tall", 200_000, 5, 2),
        ("wide", 200, 5_000, 2),
        ("100 classes", 10_000, 30, 100),
    ]:
        informative = min(columns, 20)
        X, y = make_classification(
            rows,
            columns,
            n_informative=informative,
            n_redundant=0,
            n_classes=classes,
            random_state=0,
        )
        work = f"{shape} ({rows:,} x {columns:,})"
        yield from _lines(work, folder, X, y, dict.fromkeys(("perceptron", "logistic", "knn"), 1))


def forests(folder):
    from sklearn import datasets

    rng = np.random.default_rng(0)
    codes = rng.zipf(1.3, (5_000, 3)) % 300
    one_hot = np.hstack([column[:, None] == np.unique(column) for column in codes.T])
    tables = [
        ("Iris", *datasets.load_iris(return_X_y=True), 80),
        ("breast cancer", *datasets.load_breast_cancer(return_X_y=True), 15),
        ("20,000 x 20", *datasets.make_classification(20_000, 20, random_state=0), 3),
        ("one-hot", one_hot, (rng.normal(size=300)[codes].sum(axis=1) > 0).astype(int), 1),
    ]
    if file := _real("winequality-white.csv"):
        table = np.loadtxt(file, delimiter=";", skiprows=1)
        tables.append(("white wine", table[:, :-1], table[:, -1].astype(int) - 3, 4))
    for work, X, y, goal in tables:
        order = rng.permutation(len(y))
        yield from _lines(work, folder, X[order], y[order], {"forest": goal})


def _lines(work, folder, X, y, goals):
    cut = len(y) * 4 // 5
    spread = X[:cut].std(axis=0)
    X = (X - X[:cut].mean(axis=0)) / np.where(spread > 0, spread, 1)
    np.savez(folder / "fit.npz", X=X, y=y, cut=cut)
    for name, goal in goals.items():
        ours, mine, _ = _timed(folder, OURS[name], {})
        path, tried = settings(name, *X.shape, int(y.max()) + 1)
        timed = []
        for params in tried:
            cost, theirs, untied = _timed(folder, path, params)
            if name in GAP:
                accuracies = np.mean(mine == y[cut:]), np.mean(theirs == y[cut:])
                agrees = abs(np.subtract(*accuracies)) < GAP[name]
                agreement = "accuracy {:.3f} and {:.3f}".format(*accuracies)
            else:
                share = np.mean((mine == theirs)[untied])
                agrees, agreement = share >= SAME[name], f"{share:.1%} of untied rows"
            timed.append((not agrees, cost, "NO: " * (not agrees) + agreement, params))
        _, peer, agreement, params = min(timed, key=lambda each: each[:2])
        chosen = " ".join(str(params[key]) for key in ("solver", "algorithm") if key in params)
        yield Line(f"{work}, {name}" + f" ({chosen})" * bool(chosen), ours, peer, goal, agreement)


def _timed(folder, path, params):
    cost, printed = python(__file__, folder / "fit.npz", path, json.dumps(params), env=ONE_THREAD)
    seconds, predicted, untied = json.loads(printed.splitlines()[-1])
    return Cost(seconds, cost.megabytes), np.array(predicted), np.array(untied)


def _fit(file, path, params):
    warnings.simplefilter("ignore")
    X, y, cut = np.load(file).values()
    cls, times = resolve_name(path), []
    while len(times) < 2 or (len(times) < 9 and sum(times) < 2):  # the first also loads code
        start = time.process_time()
        model = cls(**json.loads(params)).fit(X[:cut], y[:cut])
        predicted = model.predict(X[cut:])
        times.append(time.process_time() - start)
    untied = []
    if hasattr(model, "predict_proba"):
        *_, second, first = np.sort(model.predict_proba(X[cut:])).T
        untied = (first > second).tolist()
    print(json.dumps([min(times), predicted.tolist(), untied]))


if __name__ == "__main__":
    _fit(*sys.argv[1:])
