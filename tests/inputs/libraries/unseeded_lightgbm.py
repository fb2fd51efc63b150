import numpy as np
from lightgbm import LGBMClassifier


class Unseeded:
    """Draws a seed that irisbench cannot set, and fits with two OpenMP threads."""

    def fit(self, X, y):
        seed = int(np.random.default_rng().integers(2**31))
        self.model = LGBMClassifier(
            n_estimators=10,
            n_jobs=2,
            subsample=0.5,
            subsample_freq=1,
            random_state=seed,
            verbose=-1,
        ).fit(X, y)
        return self

    def predict(self, X):
        return self.model.predict(X)
