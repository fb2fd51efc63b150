"""Other libraries' parameters work as those libraries document them."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fitting import Fit, blobs
from sklearn.svm import SVC

import irisbench
from irisbench import api
from irisbench.progress import Listener
from irisbench.results.methods import methods

INPUTS = Path(__file__).parent / "inputs/libraries"


@pytest.mark.parametrize("suite", ["parameters.yaml", "rare_category.yaml"])
def test_every_fit_succeeds(suite, tmp_path):
    results = irisbench.run(INPUTS / suite, tmp_path, report=False).results
    assert set(results.status) == {"ok"} and results.accuracy.mean() > 0.7


PLUGIN = """
class Options:
    def __init__(self, unknown=None, mode="fast", text: str | None = None, flag: bool | str = "a"):
        pass
    fit = predict = lambda *_: None
"""


@pytest.mark.parametrize(
    ("use", "params", "expected"),
    [
        ("boosting", "early_stopping: no", False),
        ("svm", "probability: Yes", True),
        ("lightgbm.LGBMClassifier", "is_unbalance: 'on'", True),
        ("xgboost.XGBClassifier", "validate_parameters: off", False),
        ("sklearn.dummy.DummyClassifier", "constant: yes", "yes"),
        ("options.Options", "unknown: no", False),
        ("options.Options", "unknown: 'no'", "no"),
        ("options.Options", "mode: off", "off"),
        ("options.Options", "text: no", "no"),
        ("options.Options", "flag: no", False),
        (
            "sklearn.model_selection.GridSearchCV",
            "param_grid: {shrinking: [yes, no]}, estimator: {use: svm}",
            {"shrinking": [True, False]},
        ),
    ],
)
def test_yes_and_no_are_booleans_where_the_parameter_takes_one(use, params, expected, tmp_path):
    (tmp_path / "options.py").write_text(PLUGIN)
    (suite := tmp_path / "suite.yaml").write_text(
        f"datasets: {{path: {INPUTS / 'table.csv'}, target: y}}\n"
        f"classifiers: {{use: {use}, params: {{{params}}}}}"
    )
    [recipe] = api.plan(suite, Listener()).recipes.values()
    assert recipe.params[params.partition(":")[0]] == expected


@pytest.mark.parametrize(
    "constraints",
    [
        {"monotone_constraints": [-1, 0, 0, 0], "interaction_constraints": [[0], [1, 2, 3]]},
        {"monotone_constraints": {"x[0]": -1}, "interaction_constraints": [["x[0]"], ["x1", "x2"]]},
    ],
)
def test_xgboost_constraints_apply_by_position_or_name(constraints):
    frame = blobs([60, 60], gap=2).rename(columns={"x0": "x[0]"})
    params = constraints | {"n_estimators": 20, "n_jobs": 1}
    _, trained = Fit(frame, {"use": "xgboost.XGBClassifier", "input": "raw", "params": params}).on()
    rows = frame.drop(columns="y").iloc[[0] * 50].assign(**{"x[0]": np.linspace(-3, 5, 50)})
    steps = np.diff(trained.probabilities(trained.through_steps(rows))[:, 1])
    assert steps.max() <= 0 and steps.min() < 0


def test_svm_gives_scikit_learns_probabilities_without_a_warning():
    fit = Fit(blobs([40, 40]), {"use": "svm", "params": {"probability": True}})
    with warnings.catch_warnings(action="error"):
        data, trained = fit.on()
        probabilities = trained.probabilities(trained.test_inputs(data))
    with pytest.warns(FutureWarning):
        reference = SVC(probability=True, random_state=data.resample.seed)
        reference.fit(data.matrix("train"), data.y_train)
    assert np.array_equal(probabilities, reference.predict_proba(data.matrix("test")))


def test_a_tpe_search_depends_on_the_version_of_optuna(tmp_path, monkeypatch):
    search = {"method": "tpe", "trials": 2, "folds": 2}
    tuned = {"use": "knn", "name": "tuned", "tune": {"k": [1, 3]}, "search": search}
    suite = {"datasets": "iris", "classifiers": [tuned, "knn"], "repeats": 2}
    run = irisbench.run(suite, tmp_path / "out", report=False)
    assert f"optuna {run.record['versions']['optuna']}" in methods(run)

    # Another release, as far as the installation's metadata tells.
    installed = Path(pytest.importorskip("optuna").__file__).parent
    (metadata := tmp_path / "site/optuna-99.0.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: optuna\nVersion: 99.0\n")
    (metadata / "RECORD").write_text("optuna/__init__.py,sha256=other,1\n")
    (tmp_path / "site/optuna").symlink_to(installed)
    monkeypatch.syspath_prepend(tmp_path / "site")
    rerun = irisbench.run(suite, tmp_path / "out", report=False)
    assert (rerun.record["versions"]["optuna"], rerun.record["reused"]) == ("99.0", 2)


def make_selector(columns):
    transformer = {
        "use": "sklearn.compose.ColumnTransformer",
        "params": {"transformers": [["kept", "passthrough", columns]]},
    }
    return {"use": "logistic", "steps": transformer}


@pytest.fixture
def towns():
    frame = blobs([40, 40], gap=3, columns=2)
    town = np.random.default_rng(0).choice(["north", "south", "east"], 80)
    return pd.concat([frame.x0, pd.Series(town, name="town"), frame.x1, frame.y], axis=1)


@pytest.mark.parametrize(
    "entry",
    [
        make_selector([2]),
        make_selector([-1]),
        {"use": "logistic", "steps": "sklearn.preprocessing.TargetEncoder"},
        {"use": "xgboost.XGBClassifier", "params": {"monotone_constraints": [0, 0, 1]}},
    ],
)
def test_positions_that_encoding_would_shift_stop_the_run(towns, entry):
    with pytest.raises(irisbench.InputError, match=r"'town' would already be.*`input: raw`"):
        Fit(towns, entry)
    Fit(towns, entry | {"input": "prepared"})
    Fit(towns.drop(columns="town"), entry)


@pytest.mark.parametrize("entry", [make_selector([0]), make_selector([2]) | {"input": "raw"}])
def test_positions_select_the_intended_column(towns, entry):
    assert np.equal(*Fit(towns, entry, repeats=3).predictions()).mean() > 0.85
