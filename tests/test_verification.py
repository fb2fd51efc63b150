"""Cached fits are repeated before they are trusted, and state kept between fits is found out."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from support import faulty, logged, scores

import irisbench
from irisbench import foresight, gathering
from irisbench.cache import fingerprint
from irisbench.progress import Listener

PLUGIN = """
import os, subprocess
from pathlib import Path
import numpy as np
from irisbench import hookimpl

HERE = Path(os.environ["FOLDER"])
SOURCES = {
    "variable": lambda: int(os.environ["K"]),
    "memmap": lambda: int(np.memmap(HERE / "k.bin", np.uint8)[0]),
    "subprocess": lambda: int(subprocess.check_output(["cat", HERE / "k.txt"])),
    "new_file": lambda: 3 if (HERE / "config").exists() else 1,
    "computed_import": lambda: __import__("oth" + "er").K,
    "steady": lambda: 1,
}

class Near:
    def __init__(self, source="steady", k=None):
        self.source, self.k = source, k

    def read_labels(self, y):
        return y

    def fit(self, X, y):
        self.X, self.y = X, self.read_labels(y)
        return self

    def predict(self, X):
        order = ((X[:, None] - self.X) ** 2).sum(axis=2).argsort(axis=1)
        nearest = self.y[order[:, : self.k or SOURCES[self.source]()]]
        return np.array([np.bincount(each).argmax() for each in nearest])

class Remembers(Near):
    seen = []

    def fit(self, X, y):
        self.seen.append((X, y))
        return super().fit(*map(np.concatenate, zip(*self.seen)))

class RemembersAtRandom(Remembers):
    seen = []

    def predict_proba(self, X):
        return np.random.default_rng().dirichlet([1, 1], len(X))

class RemembersInFile(Near):
    def fit(self, X, y):
        with open(HERE / "rows", "ab") as file:
            np.column_stack([X, y]).tofile(file)
        rows = np.fromfile(HERE / "rows").reshape(-1, X.shape[1] + 1)
        return super().fit(rows[:, :-1], rows[:, -1].astype(int))

class KeepsFirst(Near):
    models = {}

    def __init__(self, by_shape=True):
        super().__init__()
        self.by_shape = by_shape

    def fit(self, X, y):
        return super().fit(*self.models.setdefault(self.by_shape and X.shape, (X, y)))

class PerDataset(Near):
    def fit(self, X, y):
        self.k = int(os.environ[f"K{X.shape[1]}"])
        return super().fit(X, y)

class Unseeded(Near):
    def fit(self, X, y):
        self.weights = np.random.default_rng().normal(size=(X.shape[1], y.max() + 1))

    def predict_proba(self, X):
        odds = np.exp(X @ self.weights)
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)

class LooksUp(Near):
    labels = {}

    def fit(self, X, y):
        self.labels.update(zip(map(bytes, X), y))
        return self

    def predict(self, X):
        return np.array([self.labels.get(bytes(row), 0) for row in X])

@hookimpl
def irisbench_classifiers():
    classes = Near, Remembers, RemembersAtRandom, RemembersInFile, LooksUp
    classes += KeepsFirst, PerDataset, Unseeded
    return {each.__name__: each for each in classes}

@hookimpl
def irisbench_metrics():
    return {"mine": "my_metric:metric"}
"""
METRIC = "import irisbench, shares\nmetric = irisbench.Metric(shares.{})"
SHARES = "right = lambda y, p: (y == p).mean()\nwrong = lambda y, p: (y != p).mean()"


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "near.py").write_text(PLUGIN)
    shutil.copy(Path(__file__).with_name("faulty.py"), tmp_path)
    monkeypatch.setenv("FOLDER", str(tmp_path))

    def run(listener=None, cache=True, **keys):
        plugins = [tmp_path / "near.py", tmp_path / "faulty.py"]
        suite = {"datasets": "iris", "plugins": plugins, "splits": 0.3, "repeats": 3} | keys
        return irisbench.run(suite, tmp_path / "out", 1, False, cache, listener=listener)

    return run


@pytest.fixture
def noise(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=[*"abc"]).assign(y=["no", "yes"] * 30)
    table.to_csv(tmp_path / "noise.csv", index=False)
    return {"path": tmp_path / "noise.csv", "target": "y"}


def near(source):
    return {"use": "Near", "name": source, "params": {"source": source}}


def test_a_change_in_anything_that_is_read_is_seen(run, tmp_path, monkeypatch):
    changing = ["variable", "memmap", "subprocess", "new_file", "computed_import"]
    exact = {"use": "Near", "name": "three", "params": {"k": 3}}
    classifiers = [*map(near, changing), near("steady"), exact]

    def with_k(k, **keys):
        monkeypatch.setenv("K", str(k))
        (tmp_path / "k.bin").write_bytes(bytes([k]))
        (tmp_path / "k.txt").write_text(str(k))
        (tmp_path / "other.py").write_text(f"K = {k}")
        notes, listener = [], Listener()
        listener.note = lambda text, warning=False: notes.append(text)
        done = run(listener, classifiers=classifiers, **keys)
        return done, [note.split()[0] for note in notes if "is fitted again" in note]

    with_k(1)
    (tmp_path / "config").touch()
    after, refitted = with_k(3)
    assert sorted(refitted) == sorted(changing) and after.record["reused"] == 6
    by_name = after.results.groupby("classifier").accuracy.apply(list)
    assert all(by_name[name] == by_name["three"] != by_name["steady"] for name in changing)

    # Fits made where there was none to verify must not vouch for the earlier ones.
    with_k(1, splits=0.5)
    both, refitted = with_k(1, splits=[0.3, 0.5])
    by_name = both.results.groupby("classifier").accuracy.apply(list)
    assert by_name["variable"] == by_name["steady"] and len(refitted) == 4
    assert both.record["reused"] == 4 * 3 + 3 * 6


def test_an_edited_metric_refits_only_the_cells_that_it_tunes(run, tmp_path):
    classifiers = [{"use": "Near", "name": "tuned", "tune": {"k": [1, 80]}}, "Near"]
    (tmp_path / "shares.py").write_text(SHARES)
    for metric, reused, k in [("right", 0, 1), ("wrong", 3, 80)]:
        (tmp_path / "my_metric.py").write_text(METRIC.format(metric))
        done = run(classifiers=classifiers, metrics="mine")
        assert (done.record["reused"], done.fits[0].choice(0, 0)["params"]) == (reused, {"k": k})


def test_a_column_that_a_cell_does_not_use_does_not_refit_it(run, noise):
    suite = {"datasets": noise, "classifiers": "Near", "feature_subsets": [["a", "b"], ["c"]]}
    run(**suite)
    table = pd.read_csv(noise["path"], dtype=str)
    table.insert(0, "new", table.a[::-1].to_numpy())
    table.assign(c=table.c[::-1].to_numpy()).to_csv(noise["path"], index=False)
    assert run(**suite).record["reused"] == 3


def test_estimator_objects_and_nested_estimators_are_cached(run):
    nested = {"estimator": {"use": "sklearn.tree.DecisionTreeClassifier"}}
    outer = {"use": "sklearn.multiclass.OneVsRestClassifier", "params": nested}
    run(classifiers=[DecisionTreeClassifier(max_depth=2), outer])
    stump = {"use": DecisionTreeClassifier(max_depth=1), "name": "stump"}
    again = run(classifiers=[DecisionTreeClassifier(max_depth=2), outer, stump])
    assert again.record["reused"] == 6


def test_verifying_repeats_one_fit_and_a_twentieth_of_the_time_at_most(run, tmp_path):
    log = tmp_path / "log"
    suite = {"classifiers": faulty("none", log=str(log)), "repeats": 100}
    run(**suite)
    before = len(logged(log))
    assert run(**suite).record["reused"] == 100
    assert 1 <= len(logged(log)) - before <= 1 + 5


def test_comments_and_modules_that_make_no_fit_are_not_in_the_key(tmp_path, monkeypatch):
    copy = shutil.copytree(Path(irisbench.__file__).parent, tmp_path / "irisbench")
    before = fingerprint.engine_digest()
    monkeypatch.setattr(fingerprint, "_ROOT", copy)
    edits = [("report/page", "X = 1"), ("engine/training", "# Note"), ("plan/new_module", "X = 1")]
    kept = []
    for module, line in edits:
        with (copy / f"{module}.py").open("a") as file:
            print(line, file=file)
        kept.append(fingerprint.engine_digest() == before)
    assert kept == [True, True, False]
    (copy / "engine").rename(copy / "execution")
    with pytest.raises(FileNotFoundError, match="engine"):
        fingerprint.engine_digest()


@pytest.mark.parametrize("cache", [True, False])
def test_a_classifier_that_remembers_rows_gets_its_true_score_or_fails(run, noise, tmp_path, cache):
    names = ["Near", "Remembers", "RemembersAtRandom", "RemembersInFile"]
    suite = {"datasets": noise, "classifiers": names, "splits": {"folds": 5}, "repeats": 1}
    for reused in (0, 10) if cache else (0,):
        done = run(cache=cache, **suite)
        by_name = done.results.groupby("classifier").accuracy.apply(list)
        assert by_name["Near"] == by_name["Remembers"] == by_name["RemembersAtRandom"]
        assert done.record["reused"] == reused
        said = [done.fits[0].text("warnings", cell, 4) for cell in range(3)]
        assert said[0] == "" and "keeps state" in said[1] and "from run to run" in said[2]
        failed = done.results[done.results.status != "ok"]
        assert list(failed.classifier) == ["RemembersInFile"] * 5
        assert failed.message.str.contains("keeps state").all()


def test_remembering_is_found_where_the_first_fit_tests_one_row_and_is_right(run, noise):
    done = run(
        datasets=noise, classifiers="LooksUp", splits="leave_one_out", scaling="none", repeats=1
    )
    assert done.results.accuracy[0] == 1 and done.results.accuracy.mean() == 0.5


def test_a_classifier_that_never_repeats_itself_resumes_and_is_then_fitted_afresh(run):
    class Stop(Listener):
        done = 0

        def advance(self, fits):
            self.done += fits
            if self.done > 6:
                raise KeyboardInterrupt

    suite = {"classifiers": faulty("unseeded"), "repeats": 20}
    with pytest.raises(KeyboardInterrupt):
        run(Stop(), **suite)
    resumed, again = run(**suite), run(**suite)
    assert 0 < resumed.record["reused"] < 20 and again.record["reused"] == 0
    assert not scores(again).equals(scores(resumed))


def test_a_setting_that_changes_for_any_one_dataset_is_seen(run, noise, monkeypatch):
    suite = {"datasets": [noise, "iris", "wine"], "classifiers": "PerDataset", "repeats": 8}
    for variable in ("K3", "K4", "K13"):
        monkeypatch.setenv(variable, "1")
    run(**suite)
    for variable, dataset in [("K13", "wine"), ("K4", "iris"), ("K3", "noise")]:
        monkeypatch.setenv(variable, "400")  # all the training rows
        assert run(**suite).summary.set_index("dataset").accuracy[dataset] <= 0.5


def test_fits_of_an_unverified_dataset_do_not_vouch_for_its_older_fits(run, monkeypatch):
    def run_splits(k, *wine_splits):
        monkeypatch.setenv("K4", "1")
        monkeypatch.setenv("K13", k)
        datasets = ["iris", {"use": "wine", "splits": wine_splits}]
        return run(datasets=datasets, classifiers="PerDataset").summary

    run_splits("1", 0.3)
    run_splits("400", 0.5)
    assert run_splits("400", 0.5, 0.3).query("dataset == 'wine'").accuracy.max() < 0.5


@pytest.mark.parametrize("by_shape", [True, False])
def test_a_classifier_that_keeps_its_first_model_gets_its_true_score(run, noise, by_shape):
    keeper = {"use": "KeepsFirst", "params": {"by_shape": by_shape}}
    done = run(datasets=noise, classifiers=[keeper, "Near"], splits={"folds": 7}, repeats=1)
    by_name = done.results.groupby("classifier").accuracy.apply(list)
    assert by_name["KeepsFirst"] == by_name["Near"]
    assert "keeps state" in done.fits[0].text("warnings", 0, 0)


def test_a_run_interrupted_before_the_state_check_leaves_no_wrong_fit(run, noise, monkeypatch):
    def interrupt(scheduler):
        raise KeyboardInterrupt

    suite = {"datasets": noise, "classifiers": ["KeepsFirst", "Near"]}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(gathering, "check_later_fits", interrupt)
        run(**suite)
    by_name = run(**suite).results.groupby("classifier").accuracy.apply(list)
    assert by_name["KeepsFirst"] == by_name["Near"]


@pytest.mark.parametrize("limit", ["_MOST_FITS", "_MOST_VALUES"])
def test_probabilities_come_from_the_fit_that_gave_the_predictions(run, monkeypatch, limit):
    monkeypatch.setattr(foresight, limit, 0)
    predictions = run(classifiers="Unseeded").predictions(0)
    probabilities = predictions.filter(like="p_")
    if limit == "_MOST_VALUES":  # no memory to keep them, and a refit's would differ
        assert probabilities.empty
    else:
        assert list(probabilities.idxmax(axis=1).str[2:]) == list(predictions.predicted)
