"""The bundled datasets: scikit-learn's files, read without the second that importing it takes."""

from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_WINE = (
    *("alcohol", "malic_acid", "ash", "alcalinity_of_ash", "magnesium", "total_phenols"),
    *("flavanoids", "nonflavanoid_phenols", "proanthocyanins", "color_intensity", "hue"),
    *("od280/od315_of_diluted_wines", "proline"),
)
_NUCLEUS = (
    *("radius", "texture", "perimeter", "area", "smoothness", "compactness", "concavity"),
    *("concave_points", "symmetry", "fractal_dimension"),
)


def iris() -> dict[str, Any]:
    """150 flowers of three species (Anderson; Fisher, 1936)."""
    names = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
    return _table("iris.csv", names, "species", ["setosa", "versicolor", "virginica"])


def wine() -> dict[str, Any]:
    """178 wines of three cultivars (Forina and others; UCI)."""
    return _table("wine_data.csv", [*_WINE], "cultivar", ["class_0", "class_1", "class_2"])


def breast_cancer() -> dict[str, Any]:
    """569 tumours, malignant or benign (Wolberg, Street and Mangasarian; UCI)."""
    names = [form.format(name) for form in ("mean_{}", "{}_error", "worst_{}") for name in _NUCLEUS]
    return _table("breast_cancer.csv", names, "diagnosis", ["malignant", "benign"])


def digits() -> dict[str, Any]:
    """1,797 handwritten digits of 8 x 8 pixels (Alpaydin and Kaynak; UCI)."""
    names = [f"pixel_{row}_{column}" for row, column in product(range(8), repeat=2)]
    return _table("digits.csv.gz", names, "digit", [*"0123456789"], header_lines=0)


def _table(
    file: str, names: list[str], target: str, labels: list[str], header_lines: int = 1
) -> dict[str, Any]:
    """Each line of `file` holds the features and then the class's code."""
    package: Any = find_spec("sklearn")
    path = Path(package.origin).parent / "datasets" / "data" / file
    values = np.loadtxt(path, delimiter=",", skiprows=header_lines)
    frame = pd.DataFrame(values[:, :-1], columns=names)
    frame[target] = np.array(labels)[values[:, -1].astype(int)]
    return {"data": frame, "target": target, "groups": False}  # as in the published results
