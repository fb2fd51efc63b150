import numpy as np

from irisbench import Metric, Section, hookimpl


class Centroid:
    def fit(self, X, y):
        self.means = np.array([X[y == code].mean(axis=0) for code in np.unique(y)])

    def predict(self, X):
        return ((X[:, None] - self.means) ** 2).sum(axis=2).argmin(axis=1)


@hookimpl
def irisbench_classifiers():
    return {"centroid": Centroid}


@hookimpl
def irisbench_metrics():
    return {"hits": Metric(lambda actual, predicted: np.mean(actual == predicted), bounds=(0, 1))}


@hookimpl
def irisbench_report_sections():
    return {"tally": Section("Tally", lambda run: f"<p>{len(run.summary)} cells in the tally.</p>")}
