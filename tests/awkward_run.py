"""One run that has every kind of figure, with names that are long, alike, wide or markup."""

from functools import cache

import numpy as np
import pandas as pd

import irisbench

OXYGEN = "mean concentration of dissolved oxygen in the upper water column, station {} (mg per l)"
COLUMNS = [
    *map(OXYGEN.format, "AB"),
    "WWW_MAXIMUM_MEMORY_WORKLOAD_MEASUREMENT_$x^$_β≥",
    "平均溶存酸素濃度の上層水柱における測定値",
]
CLASSES = ["a rather long name for the first class $a^$", "_second <b>&</b>", "第三"]
NEIGHBOURS = {
    "use": "sklearn.neighbors.KNeighborsClassifier",
    "grid": {"metric": ["euclidean", "manhattan"], "n_neighbors": [1, 3, 15]},
}


def table(seed):
    rng, y = np.random.default_rng(seed), np.arange(60) % 3
    columns = {name: rng.normal(y) * 10.0 ** (2 * at - 1) for at, name in enumerate(COLUMNS)}
    return pd.DataFrame(columns | {"y": np.array(CLASSES)[y]})


@cache
def awkward_run(base):
    folder, datasets = base / "awkward", []
    folder.mkdir()
    for seed, name in enumerate(["north", "south", "west"]):
        table(seed).to_csv(folder / f"{name}.csv", index=False)
        datasets.append({"path": str(folder / f"{name}.csv"), "target": "y"})
    suite = {
        "datasets": datasets,
        "feature_subsets": ["full", COLUMNS[:2]],
        "classifiers": [
            "lda",
            {"use": "perceptron", "grid": {"rate": [1, 1e-5, 0.01]}},
            NEIGHBOURS,
        ],
        "splits": ["70/30", "50/50"],
        "repeats": 3,
    }
    return irisbench.run(suite, out=folder / "out", jobs=1)
