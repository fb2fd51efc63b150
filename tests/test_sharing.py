"""Work that is shared or done early changes no answer."""

import numpy as np
import pandas as pd
import pytest
from support import logged, scores

import irisbench
from irisbench import foresight
from irisbench.analysis import analyse

PLUGIN = '''
import ctypes, time, warnings
import numpy as np

class Shrunk:
    """The nearest centroid. A line of its log holds the number of models in one call."""

    shared_parameters = ("by",)

    def __init__(self, by=0, log="log", other=0, fault=None):
        self.by, self.log, self.fault = by, log, fault

    def fit(self, X, y):
        self.fit_together([self], X, y)
        time.sleep(0.02 * (self.by == 3))

    @staticmethod
    def fit_together(models, X, y):
        with open(models[0].log, "a") as log:
            print(len(models), file=log)
        for model in models:
            model.means = np.array([X[y == c].mean(0) for c in np.unique(y)]) / (1 + model.by)
            if model.fault and model.by == 3 and X[0, 0] > 1:  # on some resamples, not the first
                {
                    "crash": lambda: ctypes.string_at(0),
                    "raise": lambda: 1 / 0,
                    "warn": lambda: warnings.warn("too far"),
                }[model.fault]()

    def predict(self, X):
        return ((X[:, None] - self.means) ** 2).sum(2).argmin(1)

class Alone(Shrunk):
    shared_parameters = ()
'''


@pytest.fixture
def run_shrunk(write_suite, run_suite, tmp_path):
    (tmp_path / "shrunk.py").write_text(PLUGIN)

    def run(cls, expect=0, **keys):
        entry = {"use": f"shrunk.{cls}", "name": "shrunk", "grid": {"by": [0, 1, 3]}} | keys
        write_suite(classifiers=[entry], repeats=30)
        (tmp_path / "log").unlink(missing_ok=True)
        return run_suite("--jobs", 1, out=cls, expect=expect)[0]

    return run


def test_a_grid_shares_its_fits_through_the_plugin_contract(run_shrunk, tmp_path):
    grid = {"by": [0, 1, 3], "other": [0, 1]}
    shared = run_shrunk("Shrunk", grid=grid)
    sizes = logged(tmp_path / "log")
    assert sizes.count(3) == 2 * 28 and max(sizes) == 3  # each is first timed alone
    assert scores(shared).equals(scores(run_shrunk("Alone", grid=grid)))
    assert max(logged(tmp_path / "log")) == 1
    is_slow = shared.results.params.str.contains('"by": 3')
    assert (shared.results.fit_seconds[is_slow] >= 0.02).all()


@pytest.mark.parametrize("fault", ["crash", "raise", "warn"])
def test_a_fault_in_a_shared_fit_stays_with_its_own_cell(run_shrunk, tmp_path, fault):
    options = {"params": {"fault": fault}, "expect": int(fault != "warn")}
    shared = run_shrunk("Shrunk", **options)
    assert 3 in logged(tmp_path / "log")
    alone = run_shrunk("Alone", **options)
    columns = ["params", "status", "message", "accuracy"]
    pd.testing.assert_frame_equal(shared.results[columns], alone.results[columns])
    warned = [run.fits[0].table["warnings"].to_pylist() for run in (shared, alone)]
    assert warned[0] == warned[1] and any(warned[0]) == (fault == "warn")


def test_the_built_in_grids_give_what_each_cell_gives_alone(tmp_path):
    suite = {"datasets": "wine", "metrics": ["accuracy", "brier"], "repeats": 6}
    suite |= {"feature_subsets": ["full", {"best": 2}], "scaling": ["standard", "none"]}
    values = {"knn": ("k", [1, 4, 15]), "forest": ("n_estimators", [3, 10, 40])}

    def run(part):
        entries = [{"use": use, "grid": {name: v[part]}} for use, (name, v) in values.items()]
        done = irisbench.run(suite | {"classifiers": entries}, tmp_path, report=False, cache=False)
        return scores(done, "brier")

    alone = pd.concat(run(slice(at, at + 1)) for at in range(3)).sort_index()
    assert run(slice(None)).equals(alone)


@pytest.mark.parametrize("guess", [0, 1, None])
def test_importances_do_not_depend_on_the_guess_at_the_leader(tmp_path, monkeypatch, guess):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(16_000, 6))).add_prefix("x")
    table["y"] = table.x0 * table.x1 > 0
    suite = {"datasets": {"data": table, "target": "y"}, "classifiers": ["logistic", "knn"]}
    guesses, best = [], foresight.Foresight._best

    def guessing(self, fits):
        guesses.append(best(self, fits) if guess is None else guess)
        return guesses[-1]

    monkeypatch.setattr(foresight.Foresight, "_best", guessing)
    guessed = irisbench.run(suite, tmp_path, report=False, cache=False)
    monkeypatch.setattr(foresight, "_MANY_ROWS", np.inf)
    plain = irisbench.run(suite, tmp_path, report=False, cache=False)
    assert guesses == [1 if guess is None else guess]
    assert scores(guessed).equals(scores(plain))
    pd.testing.assert_frame_equal(guessed.findings["importance"], plain.findings["importance"])


SLOW = """
import time

class Slow:
    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.is_high = X[y == 1, self.column].mean() > X[y == 0, self.column].mean()

    def predict(self, X):
        time.sleep(600 * (len(X) > 10_000))  # only shuffled rows are so many
        return ((X[:, self.column] > 0) == self.is_high) * 1
"""


@pytest.mark.parametrize("folds", [5, 10])
def test_a_time_out_on_importances_costs_no_score(write_suite, run_suite, tmp_path, folds):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30_000, 6))).add_prefix("x")
    table.assign(y=table.x0 > 0).to_parquet(tmp_path / "table.parquet")
    (tmp_path / "slow.py").write_text(SLOW)
    write_suite(
        datasets={"path": "table.parquet", "target": "y"},
        classifiers={"use": "slow.Slow", "grid": {"column": [0, 1]}},
        splits={"folds": folds},
        repeats=1,
        timeout=1.5,
    )
    run, _ = run_suite()
    assert set(run.results.status) == {"ok"} and list(run.summary["rank"]) == [1, 2]


def test_a_finished_problem_is_analysed_while_others_are_fitted(tmp_path, monkeypatch):
    done, seen, make_board = [], [], analyse.make_board

    class Counting(irisbench.progress.Listener):
        def advance(self, fits):
            done.append(fits)

    def noting(*arguments):
        seen.append(sum(done))
        return make_board(*arguments)

    monkeypatch.setattr(analyse, "make_board", noting)
    suite = {"datasets": ["iris", "digits"], "classifiers": "forest"}
    run = irisbench.run(suite, tmp_path, report=False, listener=Counting())
    assert 30 <= seen[0] < seen[1] == len(run.results)
