"""What all the built-in classifiers share: parameters, inputs, imports and compiled kernels."""

import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import irisbench_plugins
import numpy as np
import pytest
import sklearn.datasets
from irisbench_plugins import datasets
from irisbench_plugins.forest import Forest
from irisbench_plugins.kmeans import KMeans
from irisbench_plugins.knn import KNN
from irisbench_plugins.logistic import Logistic
from irisbench_plugins.logistic_gd import LogisticGD
from irisbench_plugins.logistic_minibatch import LogisticMinibatch
from irisbench_plugins.perceptron import Perceptron
from sklearn import cluster
from sklearn.datasets import load_iris
from sklearn.preprocessing import scale

X, Y = load_iris(return_X_y=True)
LINEAR = [Perceptron, Logistic, LogisticGD, LogisticMinibatch]
EVERY = [*LINEAR, KNN, KMeans, Forest]


@pytest.mark.parametrize(
    ("cls", "name", "value"),
    [
        (Perceptron, "rate", 0),
        (Perceptron, "rate", "fast"),
        (Perceptron, "epochs", 2.5),
        (Perceptron, "shuffle", "no"),
        (Perceptron, "random_state", -1),
        (Logistic, "C", -1.0),
        (Logistic, "C", float("nan")),
        (LogisticGD, "iterations", 0),
        (LogisticMinibatch, "dropout", 1),
        (LogisticMinibatch, "batch_size", None),
        (Logistic, "class_weight", "balanced_subsample"),
        (Logistic, "class_weight", {0: -1}),
        (Forest, "max_features", "auto"),
        (Forest, "max_features", 1.5),
        (Forest, "min_samples_leaf", 0),
        (Forest, "min_samples_leaf", 1.0),
        (Forest, "max_depth", 2.5),
        (KNN, "k", True),
        (KNN, "k", [1, 3]),
    ],
)
def test_a_bad_parameter_is_named_with_its_value(cls, name, value):
    with pytest.raises(ValueError, match=f"^{name} must be ") as refusal:
        cls(**{name: value})
    assert str(refusal.value).endswith(f"not {value!r}")


@pytest.mark.parametrize("cls", EVERY)
def test_wrong_shapes_and_labels_never_reach_a_kernel(cls):
    with pytest.raises(ValueError, match="a row for each label"):
        cls().fit(X, Y[:-1])
    with pytest.raises(ValueError, match="class codes"):
        cls().fit(X, Y * 2)
    with pytest.raises(ValueError, match="4"):
        cls().fit(X, Y).predict(X[:, :3])


@pytest.mark.parametrize("cls", EVERY)
def test_the_arrays_layout_does_not_matter(cls):
    awkward = np.asfortranarray(X)
    awkward.flags.writeable = False
    expected = cls().fit(X, Y).predict(X)
    assert cls().fit(awkward, Y.astype(np.int8)).predict(awkward).tolist() == expected.tolist()


@pytest.mark.parametrize("cls", LINEAR)
@pytest.mark.parametrize(("rows", "lines"), [(100, 1), (150, 3)])
def test_the_coefficients_are_the_model(cls, rows, lines):
    model = cls().fit(X[:rows], Y[:rows])
    assert (model.coef_.shape, model.intercept_.shape) == ((lines, 4), (lines,))
    scores = (X @ model.coef_.T + model.intercept_).squeeze()
    np.testing.assert_allclose(model.decision_function(X), scores, atol=1e-9)
    assert np.array_equal(model.predict(X), scores >= 0 if lines == 1 else scores.argmax(axis=1))


@pytest.mark.parametrize("cls", [Perceptron, Logistic, LogisticGD, KNN])
@pytest.mark.parametrize("copies", [1, 100])
def test_overflow_is_an_error(cls, copies):
    huge, y = np.tile(X * 1e200, (copies, 1)), np.tile(Y, copies)
    with pytest.raises(ArithmeticError, match=r"[Ss]cale the features"):
        cls(**{LogisticGD: {"iterations": 9}}.get(cls, {})).fit(huge, y).predict(-huge[:20])


@pytest.mark.parametrize("cls", [KNN, Forest])
def test_no_answer_outlives_its_rows_or_its_fit(cls):
    model, rows = cls().fit(X, Y), X[[0, 149]]
    model.predict_proba(rows)[:] = 0
    assert model.predict(rows).tolist() == [0, 2]
    rows[:] = X[[149, 0]]
    assert model.predict(rows).tolist() == [2, 0]
    assert model.fit(X, 2 - Y).predict(rows).tolist() == [0, 2]


@pytest.mark.parametrize(
    "name",
    [
        "perceptron",
        "logistic",
        "logistic_gd",
        "logistic_minibatch",
        "knn",
        "forest",
        "boosting",
        "svm",
    ],
)
def test_both_ends_of_a_search_space_fit_a_small_table(name):
    cls = pkgutil.resolve_name(irisbench_plugins.irisbench_classifiers()[name])
    rows, y = scale(X)[::5], Y[::5]
    spaces = {
        key: space if isinstance(space, list) else next(iter(space.values()))
        for key, space in cls.search_space.items()
    }
    models = [cls(**{key: values[end] for key, values in spaces.items()}) for end in (0, -1)]
    assert max(np.mean(model.fit(rows, y).predict(rows) == y) for model in models) >= 0.9


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_a_bundled_dataset_is_scikit_learns(name):
    ours, theirs = getattr(datasets, name)(), getattr(sklearn.datasets, f"load_{name}")()
    labels = ours["data"].pop(ours["target"])
    assert np.array_equal(ours["data"], theirs.data)
    assert labels.tolist() == theirs.target_names[theirs.target].astype(str).tolist()
    names = [name.removesuffix(" (cm)").replace(" ", "_") for name in theirs.feature_names]
    assert list(ours["data"]) == names


def test_a_bundled_dataset_does_not_import_scikit_learn():
    code = "import sys, irisbench_plugins.datasets as d; d.iris(); print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_kmeans_names_each_cluster_by_most_of_its_rows():
    clusters = cluster.KMeans(3, n_init=10, random_state=7).fit_predict(X)
    names = np.array([np.bincount(Y[clusters == each]).argmax() for each in range(3)])
    predicted = KMeans(random_state=7).fit(X, Y).predict(X)
    assert predicted.tolist() == names[clusters].tolist()
    assert (predicted == Y).sum() == 134


def test_constructing_imports_nothing_heavy():
    code = """
import pkgutil, sys, irisbench_plugins
for name, path in irisbench_plugins.irisbench_classifiers().items():
    if name not in ("lda", "boosting", "svm"):
        pkgutil.resolve_name(path)()
print(sorted({"numba", "sklearn", "scipy"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_kernels_compile_once_outside_an_unwritable_package_and_follow_shared_code(tmp_path):
    package = tmp_path / "irisbench_plugins"
    source = Path(irisbench_plugins.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "kernels" / "__pycache__").touch()  # unlike permissions, this stops root as well
    (package / "kernels" / "shared.py").write_text(
        "from irisbench_plugins.kernels.jit import helper\n@helper\ndef part(): return 1\n"
    )
    (package / "kernels" / "probe.py").write_text(
        "from irisbench_plugins.kernels.jit import kernel\n"
        "from irisbench_plugins.kernels.shared import part\n"
        "@kernel()\ndef whole(): return part()\n"
    )
    code = (
        "import logging; logging.basicConfig(level=logging.INFO)\n"
        "from irisbench_plugins.kernels.probe import whole; print('gives', whole())"
    )
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "home"))
    environment = os.environ | home | {"NUMBA_CACHE_DIR": ""}

    def outputs(processes):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        command = [sys.executable, "-B", "-c", code]
        started = [
            subprocess.Popen(command, cwd=tmp_path, env=environment, **options)
            for _ in range(processes)
        ]
        return "".join(each.communicate(timeout=120)[0] for each in started)

    together = outputs(2)
    assert (together.count("Compiling"), together.count("gives 1")) == (1, 2), together
    shared = package / "kernels" / "shared.py"
    shared.write_text(shared.read_text().replace("return 1", "return 2"))
    assert "gives 2" in outputs(1)

    shutil.rmtree(tmp_path / "home")
    (tmp_path / "home").touch()  # now no folder at all can be written
    assert "gives 2" in outputs(1)
