import numpy as np
import pandas as pd

import irisbench


def test_methods_tell_of_each_key_and_of_nothing_else(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 3)), columns=["a", "b", "`c`<i>"])
    frame = frame.assign(colour=rng.choice(["red", "blue"], 60), ward=np.arange(60) // 3)
    frame.loc[3, "a"] = np.nan
    frame.assign(ill=["no", "yes"] * 30).to_csv(tmp_path / "visits.csv", index=False)
    suite = {
        "datasets": {"path": str(tmp_path / "visits.csv"), "target": "ill", "groups": "ward"},
        "splits": {"folds": 2, "repeats": 2},
        "feature_subsets": [["a", "`c`<i>"], {"forward": 1}],
        "threshold": ["default", {"costs": {"missed": 5, "false_alarm": 1}}],
        "classifiers": [
            {"use": "boosting", "params": {"max_iter": 2}, "threshold": 0.3},
            {"use": "knn", "name": "near", "grid": {"k": [1, 99]}, "scaling": "minmax"},
            {
                "use": "logistic",
                "steps": ["sklearn.decomposition.PCA"],
                "tune": {"C": {"log": [0.1, 10]}},
                "search": {"trials": 2, "folds": 3},
            },
        ],
        "exclude": {"classifier": "boosting", "features": "forward 1"},
        "reference": "near",
        "seed": 7,
    }
    text = irisbench.run(suite, tmp_path / "out", jobs=1, report=False).methods()
    for fact in (
        "60 rows, 4 features, 2 classes, positive class `yes`, 20 groups by `ward`",
        "stratified 2-fold cross-validation, repeated 2 times, keeping groups whole",
        "`near` (`knn`, as 2 candidates: `k=1` and `k=99`)",
        "`` a + `c`<i> `` and 1 feature by forward selection",
        "`boosting` got the raw columns",
        "training median",
        "scaled to [0, 1] for `near`; standardised for `logistic`",
        "`logistic` was tuned by a random search of 2 trials",
        "3 (for `logistic`) or 5 (for `near`) folds",
        "at a probability of 0.3 for `boosting`",
        "costs of 5 for a miss and 1 for a false alarm",
        "Some of these combinations were not run",
        "did not finish (`near`)",
        "compared with `near (k=1)` by a paired t-test",
        "Hsu's",
        "seed 7",
    ):
        assert fact in text
    for untrue in "Friedman", "Wilcoxon", "ANOVA", "grid search", "merged", str(tmp_path):
        assert untrue not in text
