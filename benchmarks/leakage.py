"""Plant each kind of leak in real tables, and count what the leakage checks miss or invent.

Usage: python benchmarks/leakage.py [--seed N] [--verbose] [FILE:TARGET ...]

The bundled datasets are always used. A leak's inflation is the built-in forest's balanced accuracy
on random folds, less that of an evaluation which knows what was planted.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from irisbench_plugins import datasets
from irisbench_plugins.forest import Forest
from numpy.random import Generator
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.neighbors import NearestNeighbors

from irisbench import InputError
from irisbench.data.load import load_dataset
from irisbench.suite.source import Source

MAX_ROWS = 1_000
MIN_INFLATION = 0.1


class Leak(NamedTuple):
    """A table with a planted leak, and what an honest evaluation does about it."""

    table: pd.DataFrame  # the target is `y`
    groups: np.ndarray | None = None  # to keep apart
    columns: tuple[str, ...] = ()  # to leave out
    original: pd.DataFrame | None = None  # to score in its place


def get_measurements(table: pd.DataFrame) -> list[str]:
    return [name for name in table.select_dtypes("number") if table[name].nunique() > 9]


def add_noise(table: pd.DataFrame, noise: np.ndarray) -> pd.DataFrame:
    """Add `noise`, in standard deviations, to the measurements."""
    names = get_measurements(table)
    values = table[names] + noise[:, : len(names)] * table[names].std().to_numpy()
    return table.assign(**dict(values.round(4).items()))


def weaken_labels(table: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """Shuffle 40% of the labels, so that even an easy table leaves room for inflation."""
    is_shuffled = rng.random(len(table)) < 0.4
    return table.assign(y=np.where(is_shuffled, rng.permutation(table["y"]), table["y"]))


def repeat_rows(table: pd.DataFrame, rng: Generator, count: int, spread: float) -> Leak:
    groups = np.repeat(
        np.arange(n := min(len(table), MAX_ROWS // count)), rng.poisson(count - 1, n) + 1
    )
    repeated = table.iloc[groups].reset_index(drop=True)
    return Leak(add_noise(repeated, rng.normal(0, spread, repeated.shape)), groups)


def plant_subjects(table: pd.DataFrame, rng: Generator, spread: float, form: str) -> Leak:
    repeated, groups, *_ = repeat_rows(table, rng, 5, spread)
    ids = pd.Series(rng.permutation(5_000)[groups] + 1_000)
    if form == "stem":
        ids = "K" + ids.astype(str) + "_" + ids.groupby(groups).cumcount().astype(str)
    elif form == "first row":
        ids = ids.where(~ids.duplicated())
    order = np.arange(len(ids)) if form == "first row" else rng.permutation(len(ids))
    return Leak(repeated.assign(z=ids).iloc[order], groups[order], ("z",))


def plant_windows(table: pd.DataFrame, rng: Generator, width: int) -> Leak:
    """Each row is the mean of `width` consecutive ones, and the label lasts as long."""
    smoothed = table[get_measurements(table)].rolling(width, min_periods=1).mean().round(4)
    rows = np.arange(len(table))
    labels = table["y"].to_numpy()[rows // width * width]
    return Leak(table.assign(**dict(smoothed.items()), y=labels), rows * 10 // len(rows))


def plant_drift(table: pd.DataFrame, rng: Generator, size: float) -> Leak:
    """Sessions of one class each, with their own offsets in the measurements."""
    sessions = (
        table.groupby("y").cumcount() // max(len(table) // 30, 4) * 100 + table["y"].factorize()[0]
    )
    sessions = rng.permutation(sessions.nunique())[sessions.factorize()[0]]
    shifted = add_noise(table, rng.normal(0, size, (sessions.max() + 1, table.shape[1]))[sessions])
    order = np.argsort(sessions, kind="stable")
    return Leak(shifted.iloc[order], sessions[order])


def plant_copies(table: pd.DataFrame, rng: Generator, share: float, form: str) -> Leak:
    rows = np.arange(len(table))
    if form == "rare class":
        rare_rows = rows[table["y"] == table["y"].value_counts().idxmin()]
        extra = rng.choice(rare_rows, int(3 * share * len(rare_rows)))
    else:
        extra = rows[: int(share * len(rows))]
    order = np.r_[rows, extra] if form == "block" else rng.permutation(np.r_[rows, extra])
    return Leak(table.iloc[order], original=table)


def plant_smote(table: pd.DataFrame, rng: Generator, share: float) -> Leak:
    rare = table[table["y"] == table["y"].value_counts().idxmin()]
    values = rare[get_measurements(table)].fillna(0)
    if values.empty:
        return Leak(table)
    neighbours = NearestNeighbors(n_neighbors=5).fit(values).kneighbors(return_distance=False)
    starts = rng.integers(len(rare), size=int(3 * share * len(rare)))
    first, second = (
        values.iloc[starts],
        values.iloc[neighbours[starts, rng.integers(5, size=len(starts))]],
    )
    mixed = (first + rng.random((len(starts), 1)) * (second.to_numpy() - first)).round(4)
    synthetic = rare.iloc[starts].assign(**{name: mixed[name].to_numpy() for name in mixed})
    return Leak(pd.concat([table, synthetic]).sample(frac=1, random_state=rng), original=table)


def plant_clusters(table: pd.DataFrame, rng: Generator, spread: float) -> Leak:
    """Rows of one class lie around each of about 40 centres."""
    clusters = (
        table.groupby("y").cumcount() // max(len(table) // 40, 3) * 100 + table["y"].factorize()[0]
    )
    clusters = clusters.factorize()[0]
    points = rng.random((clusters.max() + 1, 2))[clusters] + rng.normal(0, spread, (len(table), 2))
    return Leak(table.assign(u=points[:, 0].round(5), v=points[:, 1].round(5)), clusters)


def plant_repeats(table: pd.DataFrame, rng: Generator, spread: float) -> Leak:
    """Several measurements of each case, shuffled, with no id."""
    repeated, groups, *_ = repeat_rows(table, rng, 4, spread)
    order = rng.permutation(len(groups))
    return Leak(repeated.iloc[order], groups[order])


def plant_outcome_column(table: pd.DataFrame, rng: Generator, share: float, form: str) -> Leak:
    """A column that is filled in for `share` of one class's rows, after their label is known."""
    codes = table["y"].factorize()[0]
    is_filled = (table["y"] == table["y"].value_counts().idxmin()) & (
        rng.random(len(table)) < share
    )
    kinds = rng.integers(3, size=len(table))
    columns = {
        "flags": {f"z{kind}": (is_filled & (kinds == kind)) * 1 for kind in range(3)},
        "missing": {"z": np.where(is_filled, rng.normal(size=len(table)).round(2), np.nan)},
        "subtype": {"z": np.where(rng.random(len(table)) < share, 3 * codes + kinds + 1, 0)},
    }[form]
    return Leak(table.assign(**columns), columns=tuple(columns))


def plant_counter(table: pd.DataFrame, rng: Generator, step: int) -> Leak:
    """Numbers that were issued in a file sorted by class, which was then shuffled."""
    numbers = 10**6 * (step > 1) + rng.integers(1, step + 1, len(table)).cumsum()
    numbered = table.sort_values("y").assign(z=numbers)
    return Leak(numbered.sample(frac=1, random_state=rng), columns=("z",))


def list_plants() -> Iterator[tuple[str, Callable[[pd.DataFrame, Generator], Leak]]]:
    for spread in (0.1, 0.3, 0.6):
        for form in ("number", "stem", "first row"):
            yield "subjects", partial(plant_subjects, spread=spread, form=form)
    yield from (("consecutive rows", partial(plant_windows, width=width)) for width in (3, 8, 20))
    yield from (("consecutive rows", partial(plant_drift, size=size)) for size in (0.5, 1, 2))
    for share in (0.3, 0.6, 1):
        for form in ("shuffled", "block", "rare class"):
            yield "copies", partial(plant_copies, share=share, form=form)
        yield "interpolated rows", partial(plant_smote, share=share)
        for form in ("flags", "missing", "subtype"):
            yield "suspects", partial(plant_outcome_column, share=share, form=form)
    yield from (("clusters", partial(plant_clusters, spread=size)) for size in (0.001, 0.004, 0.01))
    yield from (("clusters", partial(plant_repeats, spread=size)) for size in (0.02, 0.05, 0.1))
    yield from (("identifiers", partial(plant_counter, step=step)) for step in (1, 500))


def score_forest(table: pd.DataFrame, groups: np.ndarray | None = None) -> float:
    y, features = table["y"].factorize()[0], table.drop(columns="y")
    X = features.rank().fillna(-1).to_numpy(float)
    predicted, units = np.empty_like(y), np.arange(len(y)) if groups is None else groups
    units = np.unique(units, return_inverse=True)[1] % 200 if groups is not None else units % 200
    for train, test in StratifiedGroupKFold(5, shuffle=True, random_state=0).split(X, y, units):
        model = Forest(n_estimators=60, class_weight="balanced", random_state=0)
        predicted[test] = model.fit(X[train], y[train]).predict(X[test])
    return float(balanced_accuracy_score(y, predicted))


def measure_inflation(leak: Leak) -> float:
    honest = leak.table.drop(columns=list(leak.columns)) if leak.original is None else leak.original
    return score_forest(leak.table) - score_forest(honest, leak.groups)


def list_findings(table: pd.DataFrame) -> list[str]:
    """Return what the checks do to `table`, whose columns are renamed so that no name helps."""
    features = table.drop(columns="y").reset_index(drop=True)
    features.columns = [f"x{index}" for index in range(features.shape[1])]
    try:
        dataset = load_dataset(Source(data=features.assign(y=table["y"].to_numpy()), target="y"))
    except InputError as error:
        return [f"stop ({error.key})"]
    findings = {
        "groups": dataset.groups is not None,
        "copies": len(dataset.y) < len(table),
        "suspects": bool(dataset.suspects),
        "identifiers": any(note.kind == "identifier" for note in dataset.notes),
    }
    return [name for name, is_found in findings.items() if is_found]


def load_tables(files: list[str], rng: Generator) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each table's features and `y`, shuffled, without copies or very small classes."""
    providers = datasets.iris, datasets.wine, datasets.breast_cancer, datasets.digits
    sources = [Source(name=provide.__name__, **provide()) for provide in providers]
    sources += [
        Source(path=Path(path), target=target)
        for path, target in (file.rsplit(":", 1) for file in files)
    ]
    for source in sources:
        dataset = load_dataset(source.model_copy(update={"groups": False, "repeated_rows": "keep"}))
        table = pd.DataFrame(dataset.X).add_prefix("f")
        for name, feature in zip(list(table), dataset.features, strict=True):
            if feature.categories:
                table[name] = [f"level {code:.0f}" for code in table[name]]
        table["y"] = np.array(dataset.labels)[dataset.y]
        table = table.drop_duplicates().sample(frac=1, random_state=rng)[:MAX_ROWS]
        table = table[table.groupby("y")["y"].transform("size") >= 25]
        if table["y"].nunique() > 1:
            yield dataset.name, table.reset_index(drop=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", metavar="FILE:TARGET")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="Print each miss and false alarm.")
    arguments = parser.parse_args()
    rng, planted, clean = np.random.default_rng(arguments.seed), [], []
    for name, table in load_tables(arguments.files, rng):
        orders = [
            table,
            table.sort_values("y"),
            *map(table.sort_values, rng.permutation(table.columns[:-1])[:3]),
        ]
        for kind, ordered in zip(
            ["shuffled", "sorted by class", *["sorted by a feature"] * 3], orders, strict=False
        ):
            clean.append({"kind": kind, "flagged": bool(findings := list_findings(ordered))})
            if findings and arguments.verbose:
                print("false:", name, kind, findings)
        for kind, plant in list_plants():
            leak = plant(weaken_labels(table, rng), rng)
            if (inflation := measure_inflation(leak)) >= MIN_INFLATION:
                planted.append({"kind": kind, "found": bool(list_findings(leak.table))})
                if arguments.verbose and not planted[-1]["found"]:
                    print(f"missed: {name} {plant.func.__name__} {plant.keywords} {inflation:.2f}")
    for records, outcome in ((planted, "found"), (clean, "flagged")):
        frame = pd.DataFrame(records)
        frame = pd.concat([frame, frame.assign(kind="all")])
        print(
            frame.groupby("kind", sort=False)[outcome]
            .agg(tables="size", count="sum", share="mean")
            .round(3),
            f"({outcome})\n",
        )


if __name__ == "__main__":
    main()
