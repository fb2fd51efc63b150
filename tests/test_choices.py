"""Steps, searches, forward selection, early stopping and thresholds."""

import numpy as np
import pytest
from fitting import Fit, blobs
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.metrics import balanced_accuracy_score, recall_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import faulty, needs_imblearn

import irisbench

SMOTE_STEP = {"use": "imblearn.over_sampling.SMOTE", "params": {"k_neighbors": 2}}
PCA_STEP = {"use": "sklearn.decomposition.PCA", "tune": {"n_components": [1, 3]}}
TREES = {"n_estimators": 8, "early_stopping_rounds": 2}
CHOOSERS = {
    "steps": ({"use": "knn", "steps": [SMOTE_STEP, PCA_STEP], "search": {"folds": 2}}, {}),
    "search": (
        {"use": "logistic", "tune": {"C": {"log": [1e-3, 10]}}, "search": {"trials": 4}},
        {},
    ),
    "tpe": (
        {"use": "knn", "tune": {"k": {"int": [1, 9]}}, "search": {"method": "tpe", "trials": 3}},
        {},
    ),
    "forward": ("logistic", {"feature_subsets": {"forward": 2}}),
    "stopping": ({"use": "xgboost.XGBClassifier", "params": TREES, "validation": 0.2}, {}),
    "threshold": ("logistic", {"threshold": "balanced"}),
    "out of bag": (
        {"use": "forest", "params": {"n_estimators": 20}},
        {"threshold": {"sensitivity": 0.8}},
    ),
}
CHOOSER_NAMES = [
    pytest.param(name, marks=[needs_imblearn] if name == "steps" else []) for name in CHOOSERS
]


@pytest.mark.parametrize("name", CHOOSER_NAMES)
@given(seed=st.integers(0, 2**31))
@settings(max_examples=3)
def test_test_rows_never_change_what_a_fit_chooses(name, seed):
    classifier, keys = CHOOSERS[name]
    fit, rng = (
        Fit(blobs([40, 20], seed=seed), classifier, repeats=1, **keys),
        np.random.default_rng(seed),
    )
    probes, test = rng.normal(size=(4, 200)), fit.problem.resamples[0].test
    X, y = fit.problem.dataset.X.copy(), fit.problem.y.copy()
    X[test], y[test] = rng.normal(50, 9, size=(len(test), 4)), 1 - y[test]

    def learned(data, trained):
        rows = trained.inputs(data.only(trained.features).preparation, probes[[*trained.features]])
        return trained.params, trained.features, trained.threshold, trained.scores(rows).tolist()

    assert learned(*fit.on()) == learned(*fit.on(X=X, y=y))


@pytest.mark.parametrize("name", CHOOSER_NAMES)
def test_no_choice_beats_chance_on_noise(name):
    classifier, keys = CHOOSERS[name]
    noise = (blobs([60, 30], gap=0, columns=8, seed=seed) for seed in range(12))
    scores = [
        balanced_accuracy_score(*Fit(each, classifier, splits=0.5, repeats=1, **keys).predictions())
        for each in noise
    ]
    assert np.mean(scores) < 0.5 + 2.5 * np.std(scores) / len(scores) ** 0.5 + 1e-9


def inner_folds(fit, data):
    place = np.argsort(np.r_[data.train, data.resample.test])
    return [(place[f.train], place[f.resample.test]) for f in fit.inner.folds(data, fit.recipe)]


@needs_imblearn
def test_a_pipeline_with_a_search_predicts_as_scikit_learns():
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline

    entry = {"use": "svm", "steps": [SMOTE_STEP, PCA_STEP], "tune": {"C": [0.1, 10]}}
    fit = Fit(blobs([70, 20], gap=1.5), entry | {"search": {"folds": 3}}, repeats=3)
    for nth, resample in enumerate(fit.problem.resamples):
        data, trained = fit.on(nth)
        X, y, seed = fit.problem.dataset.X, fit.problem.y, resample.seed
        pipeline = make_pipeline(
            StandardScaler(), SMOTE(k_neighbors=2, random_state=seed), PCA(), SVC()
        )
        space = {"svc__C": [0.1, 10], "pca__n_components": [1, 3]}
        search = GridSearchCV(pipeline, space, cv=inner_folds(fit, data)).fit(
            X[data.train], y[data.train]
        )
        theirs = search.decision_function(X[resample.test])
        assert trained.scores(trained.test_inputs(data)) == pytest.approx(theirs, abs=1e-6)


def test_forward_selection_is_scikit_learns():
    fit = Fit(
        blobs([60, 60, 60], columns=6),
        "sklearn.naive_bayes.GaussianNB",
        feature_subsets={"forward": 3},
    )
    data, trained = fit.on()
    selector = SequentialFeatureSelector(
        GaussianNB(), n_features_to_select=3, cv=inner_folds(fit, data)
    )
    selector.fit(data.matrix("train"), data.y_train)
    assert trained.features == tuple(selector.get_support(indices=True)) == (0, 1, 2)


def test_sharing_work_changes_no_choice():
    fit = Fit(
        blobs([12, 12]), {"use": "knn", "tune": "default"}, repeats=4
    )  # 15 and 21 are too many
    with pytest.warns(UserWarning, match="could not try"):
        assert fit.recipe.fits_together
        shared = [fit.on(nth)[1].params for nth in range(4)]
        vars(fit.recipe)["fits_together"] = False
        assert shared == [fit.on(nth)[1].params for nth in range(4)]


@pytest.mark.parametrize("use", ["logistic", "forest", "svm", "knn"])
@pytest.mark.parametrize("sizes", [[400, 40], [300, 40, 40]])
def test_a_balanced_threshold_finds_the_rare_classes(use, sizes):
    frame = blobs(sizes, gap=1.5)
    plain, balanced = (
        balanced_accuracy_score(*Fit(frame, use, repeats=6, threshold=level).predictions())
        for level in ("default", "balanced")
    )
    assert balanced > plain + 0.03


def test_two_class_thresholds_meet_their_aims():
    frame = blobs([700, 300])

    def recalls(use, threshold):
        return recall_score(
            *Fit(frame, use, repeats=4, threshold=threshold).predictions(), average=None
        )

    assert recalls("logistic", {"sensitivity": 0.9})[1] == pytest.approx(0.9, abs=0.04)
    assert recalls("forest", {"specificity": 0.95})[0] == pytest.approx(0.95, abs=0.03)
    by_costs = recalls("logistic", {"costs": {"missed": 4, "false_alarm": 1}})
    assert by_costs == pytest.approx(recalls("logistic", 0.2), abs=0.04)
    assert by_costs == pytest.approx(recalls("sklearn.svm.LinearSVC", 0.2), abs=0.04)
    data, trained = Fit(frame, "logistic", threshold=0.3).on()
    X = trained.test_inputs(data)
    assert list(trained.predict(X)) == list(trained.model.predict_proba(X)[:, 1] >= 0.3)


def test_thresholds_share_a_fit_and_a_refit_keeps_its_own(write_suite, run_suite, tmp_path):
    frame = blobs([150, 30])
    frame.to_csv(tmp_path / "data.csv", index=False)
    counted = faulty("none", log=str(tmp_path / "log"))
    write_suite(
        datasets={"path": "data.csv", "target": "y"},
        classifiers=[counted | {"threshold": [0.2, 0.4, 0.6]}, "logistic"],
        threshold=["default", {"sensitivity": 0.95}],
        repeats=6,
    )
    run, _ = run_suite("--jobs", 1)
    assert list(run.summary.threshold) == ["0.2", "0.4", "0.6", "default", "sensitivity 0.95"]
    assert len((tmp_path / "log").read_text().split()) < 2 * 6
    found = [
        (run.refit(cell).predict(frame)[frame.y == 1].astype(int) == 1).mean() for cell in (3, 4)
    ]
    assert found[0] < 0.6 and found[1] >= 0.9
    fit = run.detail(len(run.results) - 1)
    values = frame.iloc[fit.test_rows, :4] @ fit.coefficients[0] + fit.intercept + fit.offsets
    assert [fit.classes[int(each >= 0)] for each in values] == fit.predicted


def test_the_time_limit_is_for_each_inner_fit(write_suite, run_suite):
    slow = faulty("none", pause=0.25) | {"tune": {"log": [None, ""]}, "search": {"folds": 9}}
    write_suite(classifiers=slow, repeats=1, timeout=4)
    assert run_suite()[0].results.fit_seconds[0] > 4


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"tune": {"C": {"log": [0, 1]}}}, "must start above 0"),
        ({"tune": {"C": {"lg": [1, 2]}}}, "Did you mean 'log'"),
        ({"tune": {"C": {"uniform": [2, 1]}}}, "from low to high"),
        ({"tune": {"C": {"int": [1, 2.5]}}}, "two whole numbers"),
        ({"tune": {"C": {"uniform": [-1, 2]}}}, "C must be"),
        ({"grid": {"C": {"log": [1, 2]}}}, "a range needs 'tune'"),
        ({"tune": {"C": {"log": [1, 2]}}, "search": {"method": "grid"}}, "use `random`"),
        ({"search": {"trials": 3}}, "nothing to search"),
        ({"use": "lda", "tune": "default"}, "declares no `search_space`"),
        ({"steps": "lda"}, "is not a step"),
        ({"steps": {"use": "sklearn.decomposition.PCA", "params": {"n": 1}}}, "unknown parameter"),
        ({"steps": "sklearn.decomposition.PCA", "tune": {"pca__whitn": [1]}}, "mean 'whiten'"),
        ({"use": "svm", "tune": {"pca__whiten": [True]}}, "unknown parameter"),
        ({"use": "svm", "tune": {"C": {"uniform": [-2, -1]}}}, "'C' parameter"),
        ({"validation": 0.1}, "takes no validation rows"),
        ({"threshold": 0.3}, "is for two classes, and iris has 3"),
        ({"threshold": {"sensitivity": 90}}, "between 0 and 1"),
        ({"use": "kmeans", "threshold": "balanced"}, "gives no scores"),
        ({"use": "boosting", "scaling": "minmax"}, "never scaled"),
        ({"use": "lightgbm.LGBMClassifier", "grid": {"depth": [1, 8]}}, "Did you mean 'max_depth'"),
        ({"use": "xgboost.XGBClassifier", "params": TREES}, "`validation: 0.1`"),
        (
            {"use": "svm", "tune": dict.fromkeys(["C", "gamma", "tol", "coef0"], range(1, 101))},
            "15,000,000,000 inner fits",
        ),
    ],
)
def test_a_malformed_entry_is_a_mistake_in_the_suite(keys, words):
    with pytest.raises(irisbench.InputError) as raised:
        irisbench.api.plan({"datasets": "iris", "classifiers": {"use": "logistic"} | keys}, None)
    assert words in str(raised.value) and str(raised.value).startswith("suite['classifiers']")


def test_a_fit_chooses_at_its_own_threshold():
    frame = blobs([2400, 100], columns=4).iloc[:, ::-1]  # the telling columns come last
    keys = {"threshold": "balanced", "metrics": "balanced_accuracy", "repeats": 1}
    assert Fit(frame, {"use": "knn", "tune": {"k": [1, 75]}}, **keys).on()[1].params == {"k": 75}
    fit = Fit(frame, {"use": "knn", "params": {"k": 50}}, feature_subsets={"forward": 2}, **keys)
    assert fit.on()[1].features == (2, 3)


@pytest.mark.parametrize("metric", ["roc_auc", "balanced_accuracy"])
@pytest.mark.parametrize(
    "classifier",
    [
        {
            "use": "logistic",
            "steps": {"use": "sklearn.decomposition.PCA", "tune": {"n_components": [2]}},
        },
        {
            "use": "sklearn.ensemble.VotingClassifier",
            "params": {"estimators": [["a", {"use": "logistic"}], ["b", {"use": "lda"}]]},
        },
        pytest.param(
            {
                "use": "boosting",
                "steps": SMOTE_STEP,
                "params": {"max_iter": 5, "min_samples_leaf": 5},
            },
            marks=needs_imblearn,
        ),
    ],
)
def test_selection_thresholds_steps_and_votes_go_together(classifier, metric):
    frame = blobs([60, 30], gap=2.5, columns=3)
    frame.loc[::9, "x2"] = None
    keys = {"feature_subsets": {"forward": 2}, "threshold": "balanced", "metrics": metric}
    fit = Fit(frame, classifier | {"search": {"folds": 2}}, repeats=1, **keys)
    assert balanced_accuracy_score(*fit.predictions()) > 0.8
