"""scikit-learn's searches and usual models, on irisbench's resamples, with joblib over those.

python search_peer.py PLAN SCORES
"""

import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

MODELS = {
    "k": lambda k: [GridSearchCV(KNeighborsClassifier(), {"n_neighbors": k})],
    "C": lambda C: [LogisticRegressionCV(alphas=1 / np.array(C), scoring="accuracy")],
    "forward": lambda n: [
        SequentialFeatureSelector(LogisticRegression(), n_features_to_select=n),
        LogisticRegression(),
    ],
    "forest": lambda **params: [RandomForestClassifier(random_state=0, **params)],
    "boosting": lambda **params: [HistGradientBoostingClassifier(random_state=0, **params)],
    "svm": lambda **params: [SVC(**params)],
    "logistic": lambda C=1.0, **params: [LogisticRegression(alpha=1 / C, **params)],
    "lda": lambda: [LinearDiscriminantAnalysis()],
    "knn": lambda k=3: [KNeighborsClassifier(k)],
}


def score(X, y, train, test, metric, name, params, best):
    warnings.simplefilter("ignore")
    steps = [StandardScaler()]
    if hasattr(X, "iloc"):
        numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
        categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        is_category = make_column_selector(dtype_include="category")
        steps = [make_column_transformer((categories, is_category), remainder=numbers)]
    rows = getattr(X, "iloc", X)
    model = make_pipeline(*steps, *[SelectKBest(k=best)] * bool(best), *MODELS[name](**params))
    return get_scorer(metric)(model.fit(rows[train], y[train]), rows[test], y[test])


def main(plan_file, scores_file):
    X, y, splits, metric, models = pickle.loads(Path(plan_file).read_bytes())
    fits = (delayed(score)(X, y, *split, metric, *model) for model in models for split in splits)
    np.save(scores_file, np.reshape(Parallel(n_jobs=-1)(fits), (len(models), -1)))


if __name__ == "__main__":
    main(*sys.argv[1:])
