"""Searches, forward selection and the suite that `init` writes, each beside scikit-learn."""

import json
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from grids import ours
from sklearn.datasets import make_classification
from timing import Line, python

import irisbench

PEER = Path(__file__).with_name("search_peer.py")
DATA = Path(os.environ.get("IRISBENCH_TEST_DATA", "")).resolve()
TABLES = {
    "penguins.csv": "species",
    "pima.csv": "diabetes",
    "german.csv": "c21",
    "glass.data": "c11",
    "sonar.csv": "c61",
    "ecoli.data": "c9",
    "vote.arff": "Class",
    "colon.csv": "labels",
    "mammography.csv": "c7",
    "winequality-white.csv": "quality",
}


def _peer(folder, run, models):
    """Its cost, and each model's mean score in the run's first metric."""
    problem, metric = run.fits[0].problem, run.verdicts.metric[0]
    X, features = problem.dataset.X[problem.rows], problem.dataset.features
    if kinds := {at: "category" for at, each in enumerate(features) if each.categories}:
        X = pd.DataFrame(X).astype(kinds)
    splits = [(each.train, each.test) for each in problem.resamples]
    (folder / "plan").write_bytes(pickle.dumps((X, problem.y, splits, metric, models)))
    cost, _ = python(PEER, folder / "plan", folder / "scores.npy")
    return cost, np.load(folder / "scores.npy").mean(axis=1)


def _line(work, goal, folder, suite, model):
    """The two draw different inner folds, so their choices differ a little."""
    cost = ours(folder, suite, "--no-report")
    run = irisbench.load(folder / "out")
    theirs, [score] = _peer(folder, run, [(*model, None)])
    gap = abs(run.verdicts.score[0] - score)
    return Line(work, cost, theirs, goal, "NO: " * bool(gap > 0.02) + f"means within {gap:.4f}")


def _made_up(folder, rows, columns):
    X, y = make_classification(rows, columns, n_informative=columns - 2, random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet(folder / "table.parquet")
    return {"path": "table.parquet", "target": "y"}


def tuning(folder):
    for columns, use, name, values, goal in [
        (5, "knn", "k", list(range(1, 40, 2)), 8),
        (30, "logistic", "C", np.logspace(-3, 3, 20).tolist(), 3),
    ]:
        entry = {"use": use, "tune": {name: values}}
        suite = {"datasets": _made_up(folder, 5000, columns), "classifiers": entry}
        work = f"`tune` over 20 values of {name}, 5,000 x {columns}, 30 holdouts"
        yield _line(work, goal, folder, suite, (name, {name: values}))


def sharing(folder):
    for rows, use, name, values in [
        (5000, "knn", "k", list(range(1, 40, 2))),
        (1000, "forest", "n_estimators", [25, 50, 100, 200, 400]),
    ]:
        entry = {"use": use, "grid": {name: values}}
        suite = {"datasets": _made_up(folder, rows, 12), "classifiers": entry}
        cost = ours(folder, suite, "--no-report")
        run = irisbench.load(folder / "out")
        theirs, scores = _peer(folder, run, [(use, {name: each}, None) for each in values])
        gap = np.abs(run.summary.accuracy - scores).max()
        work = f"`grid` over {len(values)} values of {name}, {rows:,} x 12, 30 holdouts"
        yield Line(work, cost, theirs, 3, "NO: " * bool(gap > 0.01) + f"means within {gap:.4f}")


def forward(folder):
    if (DATA / "sonar.csv").exists():
        dataset = {"path": str(DATA / "sonar.csv"), "target": "c61", "groups": False}
        suite = {"datasets": dataset, "classifiers": "logistic", "feature_subsets": {"forward": 5}}
        work = "`{forward: 5}` on sonar with `logistic` and `groups: false`, 30 holdouts"
        yield _line(work, 15, folder, suite, ("forward", {"n": 5}))


def starter(folder):
    for file, target in TABLES.items() if (DATA / "sonar.csv").exists() else ():
        (folder / "first.yaml").unlink(missing_ok=True)
        python(
            "-m",
            "irisbench",
            "init",
            DATA / file,
            "--set=groups=false",  # the peer has no groups
            "--target",
            target,
            "--out",
            folder / "first.yaml",
        )
        cost = ours(folder, yaml.safe_load((folder / "first.yaml").read_text()))
        run = irisbench.load(folder / "out")
        models = {
            (c.classifier.name, c.classifier.params, c.subset.selection and c.subset.size)
            for c in run.fits[0].problem.candidates
        }
        theirs, scores = _peer(folder, run, [(name, json.loads(p), n) for name, p, n in models])
        mine, best = run.verdicts.score[0], scores.max()
        agreement = "NO: " * bool(mine < best - 0.01) + f"best {mine:.3f} and {best:.3f}"
        yield Line(f"`init`'s suite on {Path(file).stem}", cost, theirs, 1.3, agreement)
