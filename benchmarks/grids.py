"""Whole runs of the command line, each beside the same fits in a scikit-learn loop."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn.datasets import make_classification
from sklearn.preprocessing import StandardScaler
from timing import ONE_THREAD, Cost, Line, median, python

import irisbench

PEER = Path(__file__).with_name("peer.py")
OWN = ["perceptron", "logistic", "knn"]
# Each with the gap in mean accuracy that is allowed. The perceptrons shuffle differently, and
# scikit-learn stops short of the logistic optimum and breaks kNN's ties in its own way.
EQUIVALENTS = {
    "perceptron": (
        "sklearn.linear_model.Perceptron",
        {"eta0": 0.01, "max_iter": 50, "tol": None},
        0.03,
    ),
    "logistic": ("sklearn.linear_model.LogisticRegression", {}, 0.002),
    "knn": ("sklearn.neighbors.KNeighborsClassifier", {"n_neighbors": 3}, 0.06),
    "lda": ("sklearn.discriminant_analysis.LinearDiscriminantAnalysis", {}, 1e-4),
}
IMPORTED = [
    "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
    "sklearn.naive_bayes.GaussianNB",
    "sklearn.linear_model.LogisticRegression",
    "sklearn.svm.SVC",
]
IRIS = {
    "datasets": "iris",
    "class_pairs": ["all", "multiclass"],
    "feature_subsets": "all",
    "splits": [0.25, 0.5, 0.9],
    "metrics": ["accuracy", "f1_macro"],
}


def ours(folder, suite, *flags):
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "suite.yaml").write_text(yaml.safe_dump(suite))
    return python("-m", "irisbench", "run", "suite.yaml", "--out", "out", *flags, cwd=folder)[0]


def peer(folder, how, repeats=None):
    """The loop over the last run's fits. Given `repeats`, it runs those, and its loop is scaled."""
    run, plan = irisbench.load(folder / "out"), []
    for fits in run.fits:
        problem, file = fits.problem, fits.problem.dataset.file_name
        splits = [(each.train, each.test) for each in problem.resamples[:repeats]]
        cells = [(c.subset.columns, *_equivalent(c.classifier.use)[:2]) for c in problem.candidates]
        rows = (folder / file, problem.y, splits) if file else _scaled(problem, splits)
        plan.append((*rows, cells))
    (folder / "plan").write_bytes(pickle.dumps(plan))
    environment = ONE_THREAD if how == "bare" else None
    cost, _ = python(PEER, how, folder / "plan", folder / "scores.npz", env=environment)
    theirs = np.load(folder / "scores.npz")
    loop, times = float(theirs["seconds"]), len(run.results) / theirs["scores"].size
    seconds = loop if how == "bare" else cost.seconds + loop * (times - 1)
    return Cost(seconds, cost.megabytes), _agreement(run, theirs["scores"])


def _scaled(problem, splits):
    """The peer is not charged for scaling."""
    X = problem.dataset.X[problem.rows]
    blocks = [StandardScaler().fit(X[train]).transform(X) for train, _ in splits]
    shifted = [(train + n * len(X), test + n * len(X)) for n, (train, test) in enumerate(splits)]
    return np.concatenate(blocks), np.tile(problem.y, len(splits)), shifted


def _equivalent(use):
    return EQUIVALENTS.get(use, (use, {}, 1e-4))


def _agreement(run, theirs):
    mine = run.results.accuracy.to_numpy().reshape(len(theirs), -1)[:, : theirs.shape[1]]
    uses = np.array([c.classifier.use for fits in run.fits for c in fits.problem.candidates])
    gaps = {use: abs((mine - theirs)[uses == use].mean()) for use in set(uses)}
    for use, gap in gaps.items():
        if not gap <= _equivalent(use)[2]:
            return f"NO: {use} differs by {gap:.4f}"
    return f"means within {max(gaps.values()):.4f}"


def _line(work, goal, folder, suite, *flags, how="parallel", tries=3, repeats=None):
    mine = median(ours(folder, suite, *flags) for _ in range(tries))
    theirs = [peer(folder, how, repeats) for _ in range(tries if how == "plain" else 1)]
    return Line(work, mine, median(cost for cost, _ in theirs), goal, theirs[0][1])


def iris(folder):
    yield _line("Iris grid, four classifiers, 21,600 fits", 1, folder, IRIS)
    suite = IRIS | {"repeats": 100}
    yield _line("Iris grid, four classifiers, 72,000 fits", 15, folder, suite, repeats=25)


def own(folder):
    suite = IRIS | {"repeats": 500, "classifiers": OWN}
    yield _line("Iris grid, our three, 270,000 fits", 80, folder, suite, repeats=30)


def imported(folder):
    suite = IRIS | {"repeats": 20, "classifiers": IMPORTED}
    yield _line("Iris grid, classes by import path, 14,400 fits", 2, folder, suite)
    cost = ours(folder, suite, "--jobs", 1, "--no-report")
    engine = Cost(irisbench.load(folder / "out").record["seconds"], cost.megabytes)
    theirs, agreement = peer(folder, "bare")
    yield Line(
        "the same on one core, beside bare fit + predict", engine, theirs, 1 / 1.15, agreement
    )


def small(folder):
    suite = IRIS | {"repeats": 1}
    yield _line("Iris grid, one repeat, 720 fits", 1, folder, suite, how="plain", tries=5)


def tables(folder):
    for rows, columns, classes in [(10_000, 100, 5), (30_000, 30, 10), (100_000, 10, 2)]:
        X, y = make_classification(
            rows, columns, n_informative=columns // 2, n_classes=classes, random_state=rows
        )
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet(folder / "table.parquet")
        suite = {
            "datasets": {"path": "table.parquet", "target": "y"},
            "classifiers": OWN,
            "metrics": IRIS["metrics"],
        }
        work = f"our three on {rows:,} x {columns}, {classes} classes, 90 fits, no report"
        yield _line(work, 2, folder, suite, "--no-report", tries=1)


def start(folder):
    (folder / "misspelt.yaml").write_text("datasets: iris\nclasifiers: [knn]\n")
    theirs = median(python("-c", "import sklearn.linear_model")[0] for _ in range(9))
    for work, args, code in [
        ("--help", ["--help"], 0),
        ("a misspelt key", ["run", "misspelt.yaml"], 2),
    ]:
        mine = median(
            python("-m", "irisbench", *args, cwd=folder, expect=code)[0] for _ in range(9)
        )
        yield Line(f"{work}, beside importing scikit-learn", mine, theirs, 3, "")
    mine = median(ours(folder, {"datasets": "iris"}) for _ in range(5))
    yield Line("`datasets: iris` with its report, beside the same", mine, theirs, 1 / 1.5, "")
