"""Held-out predictions, curves, importances and subgroups, checked against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import irisbench
from irisbench.analysis.curves import Ranking
from irisbench.engine.shuffling import MOST_FEATURES

PLUGIN = """
import numpy as np
import irisbench

class FirstColumn:
    def fit(self, X, y):
        self.flip = X[y == 1, 0].mean() < 0
    def predict(self, X):
        return ((X[:, 0] > 0) != self.flip).astype(int)
    def predict_proba(self, X):
        raise RuntimeError("not today")

@irisbench.hookimpl
def irisbench_classifiers():
    return {"first": FirstColumn}

@irisbench.hookimpl
def irisbench_metrics():
    return {"wrong": irisbench.Metric(lambda y, given: (y != given).mean(), higher_is_better=False)}
"""


def patients(rows=600):
    """`marker` and `ward` matter, `twin` is nearly `level`, and the site C has random labels."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["marker", "level", "noise"])
    frame["twin"] = frame.level + rng.normal(0, 0.1, rows)
    frame["ward"] = rng.choice(list("pqrs"), rows)
    frame["site"], frame["sex"] = rng.choice(list("ABC"), rows), rng.choice(list("fm"), rows)
    risk = 3 * frame.marker + 2 * frame.level + 4 * frame.ward.isin(list("pq")) - 3
    risk[frame.site == "C"] = 0
    return frame.assign(ill=(rng.logistic(size=rows) < risk).astype(int))


def run_on(frame, out, dataset=(), report=False, **keys):
    suite = {"datasets": {"data": frame, "target": "ill", **dict(dataset)}} | keys
    return irisbench.run(suite, out, jobs=1, report=report)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    dataset = {"subgroups": ["site", "sex"], "ignore": ["site", "sex"]}
    keys = {"classifiers": ["logistic", "perceptron"], "repeats": 10}
    out = tmp_path_factory.mktemp("study")
    return irisbench.load(run_on(patients(), out, dataset, **keys).folder)


def test_predictions_hold_scores_that_no_metric_needed(study):
    table, frame = study.predictions(0), patients()
    assert list(table) == ["row", "repeat", "fold", "actual", "predicted", "score", "p_0", "p_1"]
    assert list(table.actual) == list(frame.ill[table.row].astype(str))
    right = (table.actual == table.predicted).groupby(table["repeat"]).mean()
    assert list(right) == pytest.approx(list(study.results.query("cell == 0").accuracy))
    assert ((table.p_1 >= 0.5) == (table.predicted == "1")).all()
    assert np.allclose(table.p_1, 1 / (1 + np.exp(-table.score)))
    assert list(study.predictions(1))[5:] == ["score"]  # a perceptron has no probabilities


def test_curves_agree_with_scikit_learn(study):
    table = study.predictions(0)
    actual, given = table.actual == "1", table.p_1
    [ranking] = Ranking.all_of(study.cells[0], 0)
    assert ranking.area == pytest.approx(metrics.roc_auc_score(actual, given))
    assert ranking.average_precision == pytest.approx(
        metrics.average_precision_score(actual, given)
    )
    theirs = {
        "roc": metrics.roc_curve(actual, given, drop_intermediate=False)[:2],
        "precision_recall": metrics.precision_recall_curve(actual, given)[1::-1],
        "calibration": calibration_curve(actual, given, n_bins=10, strategy="quantile")[::-1],
    }
    for name, points in theirs.items():
        [axes] = [each for each in study.figure(name).axes if each.lines]
        drawn = [line.get_xydata() for line in axes.lines if len(line.get_xydata()) >= 10][-1]
        apart = np.abs(drawn[:, None] - np.transpose(points)).sum(axis=2).min(axis=1)
        assert apart.max() < 1e-9, name
    curve = ranking.roc()
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(ranking.area, abs=0.002)
    inside = np.interp(curve.at, curve.x, curve.y)
    assert (curve.low <= inside).all() and (inside <= curve.high).all()
    assert 0.04 < (curve.high - curve.low)[10] < 0.3


def test_calibration_and_thresholds_are_those_of_the_predictions(study):
    table = study.predictions(0)
    actual = table.actual == "1"
    [line] = study.findings["calibration"].itertuples()
    fitted = LogisticRegression(alpha=0, tol=1e-8).fit(table[["score"]], actual)
    assert line.slope == pytest.approx(fitted.coef_[0, 0], abs=1e-3)
    assert line.slope_low < line.slope < line.slope_high
    shifted = 1 / (1 + np.exp(-table.score - line.intercept))
    assert shifted.mean() == pytest.approx(actual.mean(), abs=1e-5)
    for step in study.findings["thresholds"].iloc[9::20].itertuples():
        flagged = table.p_1 >= step.threshold
        assert step.sensitivity == pytest.approx(flagged[actual].mean())
        assert step.specificity == pytest.approx(1 - flagged[~actual].mean())
        assert step.ppv == pytest.approx(actual[flagged].mean())
        assert step.caught + step.missed == pytest.approx(table.row[actual].nunique())
        assert step.npv_low < step.npv < step.npv_high


def test_importance_agrees_with_scikit_learn_and_knows_noise(study):
    found, frame = study.findings["importance"].set_index("feature"), patients()
    assert found.index[0] == "marker" and found.low["ward"] > 0 and len(found) == 5
    assert found.low["noise"] < 0 < found.high["noise"]
    assert found.stand_ins.to_dict() == dict.fromkeys(found.index, "") | {
        "level": "twin",
        "twin": "level",
    }
    [pair] = study.findings["stand_ins"].itertuples()
    assert pair.features == "level + twin" and pair.low > 0
    assert pair.importance > found.importance[["level", "twin"]].max()

    X, theirs = frame[found.index], []
    for fit in map(study.detail, range(found.resamples.iloc[0])):
        columns = make_column_transformer((OneHotEncoder(), ["ward"]), remainder=StandardScaler())
        model = make_pipeline(columns, LogisticRegression())
        model.fit(X.iloc[fit.train_rows], frame.ill[fit.train_rows])
        test = X.iloc[fit.test_rows], frame.ill[fit.test_rows]
        theirs.append(permutation_importance(model, *test, random_state=0).importances_mean)
    assert list(found.importance) == pytest.approx(np.mean(theirs, axis=0), abs=0.02)


def test_a_planted_weak_subgroup_is_found(study):
    found, table = study.findings["subgroups"].set_index("level"), study.predictions(0)
    sites = patients().site[table.row].to_numpy()
    right = (table.actual == table.predicted).groupby(sites).mean()
    assert list(found.score[list("ABC")]) == pytest.approx(list(right))
    assert list(found.rows[list("ABC")]) == list(table.row.groupby(sites).nunique())
    assert found.high["C"] < found.low[["A", "B"]].min() and found.p_value["C"] < 0.001
    assert found.p_value["f"] > 0.05
    assert {"roc", "precision_recall", "calibration", "importance", "subgroups"} <= {*study.figures}


def test_broken_probabilities_cost_nothing_and_a_rerun_fits_nothing(tmp_path):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    keys = {"plugins": [str(tmp_path / "plugin.py")], "classifiers": "first", "metrics": "wrong"}
    frame = patients(200).assign(ill=lambda each: (each.marker > 0.2).astype(int))
    run = run_on(frame, tmp_path / "out", **keys)
    assert not run.record["failed"] and list(run.predictions(0))[-1] == "predicted"
    found = run.findings["importance"].set_index("feature").importance
    assert found["marker"] > 0.3 and not found.drop("marker").any()
    kept = set((run.folder / "irisbench-store/cache").iterdir())
    again = run_on(frame, tmp_path / "out", **keys)
    pd.testing.assert_frame_equal(again.findings["importance"], run.findings["importance"])
    assert set((run.folder / "irisbench-store/cache").iterdir()) == kept
    # What the cache holds of a fit serves a suite with other resamples too.
    fewer, fresh = (run_on(frame, tmp_path / out, repeats=2, **keys) for out in ("out", "new"))
    pd.testing.assert_frame_equal(fewer.findings["importance"], fresh.findings["importance"])


def test_splits_of_single_rows_and_of_training_rows(tmp_path):
    splits = ["leave_one_out", "train_all"]
    run = run_on(patients(90), tmp_path, classifiers="logistic", splits=splits, report=True)
    found = run.findings["importance"]
    assert set(found.problem) == {0} and found.feature[0] == "marker" and found.importance[0] > 0.03
    assert sorted(run.predictions(0).dropna().row) == list(range(90))
    assert (run.folder / "report.html").read_text().count('class="decision"') == 1


def test_a_wide_table_and_a_large_grid_keep_little(tmp_path):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(120, 400))).add_prefix("g")
    frame["ill"] = np.arange(120) % 2
    frame["g333"] += 4 * frame.ill
    wide = run_on(frame, tmp_path / "a", classifiers="logistic", repeats=5)
    found = wide.findings["importance"]
    assert MOST_FEATURES <= len(found) < 300 and found.feature[0] == "g333"
    keys = {"classifiers": "logistic", "repeats": 5, "feature_subsets": {"best": 3}, "report": True}
    page = (run_on(frame, tmp_path / "b", **keys).folder / "report.html").read_text()
    assert "The panel is unstable: 1 of its 3 places" in page

    suite = {"datasets": "iris", "class_pairs": "all", "feature_subsets": "all"}
    suite |= {"classifiers": [{"use": "knn", "grid": {"k": [1, 3, 5]}}], "repeats": 25}
    grid = irisbench.run(suite, tmp_path / "c", jobs=1, report=False)
    # Of 45 cells each. The third problem is past the run's first 3,000 fits.
    assert [fits.has("held_out").any(axis=1).sum() for fits in grid.fits] == [6, 6, 3]
    hardest = grid.verdicts.simplest[grid.verdicts.score.idxmin()]
    assert "score" in grid.predictions(hardest)


def test_a_page_without_rows_hides_levels_of_a_few(tmp_path):
    frame = patients(150)
    frame.loc[:2, "site"] = "Smallville"
    keys = {"classifiers": "logistic", "repeats": 3, "report_rows": False, "report": True}
    run = run_on(frame, tmp_path, {"subgroups": "site", "ignore": "site"}, **keys)
    page = (run.folder / "report.html").read_text()
    assert "Smallville" in set(run.findings["subgroups"].level)
    assert "Smallville" not in page and "Not shown: 1 level" in page


def test_a_wanted_sensitivity_holds_on_test_rows(real_data, tmp_path):
    suite = {"datasets": {"path": str(real_data / "pima.csv"), "target": "diabetes"}}
    suite |= {
        "classifiers": "logistic",
        "threshold": {"sensitivity": 0.9},
        "metrics": "sensitivity",
    }
    run = irisbench.run(suite, tmp_path, jobs=1, report=False)
    assert run.summary.sensitivity[0] == pytest.approx(0.9, abs=0.03)
    frame = pd.read_csv(real_data / "pima.csv")
    assert run.refit(0).predict(frame)[frame.diabetes == 1].mean() == pytest.approx(0.9, abs=0.03)
