"""The built-in plugins. They are given by import path, so registering them imports nothing."""

from irisbench import hookimpl


def _within(module: str, *names: str) -> dict[str, str]:
    return {name: f"{module}.{name}" for name in names}


@hookimpl
def irisbench_classifiers() -> dict[str, str]:
    return {
        "perceptron": "irisbench_plugins.perceptron.Perceptron",
        "logistic": "irisbench_plugins.logistic.Logistic",
        "logistic_gd": "irisbench_plugins.logistic_gd.LogisticGD",
        "logistic_minibatch": "irisbench_plugins.logistic_minibatch.LogisticMinibatch",
        "knn": "irisbench_plugins.knn.KNN",
        "kmeans": "irisbench_plugins.kmeans.KMeans",
        "forest": "irisbench_plugins.forest.Forest",
        "boosting": "irisbench_plugins.boosting.Boosting",
        "svm": "irisbench_plugins.svm.SVM",
        "lda": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
    }


@hookimpl
def irisbench_datasets() -> dict[str, str]:
    return _within("irisbench_plugins.datasets", "iris", "wine", "breast_cancer", "digits")


@hookimpl
def irisbench_metrics() -> dict[str, str]:
    return _within(
        "irisbench_plugins.metrics",
        *("accuracy", "balanced_accuracy", "precision", "recall", "f1", "f1_macro", "mcc", "kappa"),
        *("sensitivity", "specificity", "ppv", "npv"),
        *("roc_auc", "average_precision", "log_loss", "brier", "epochs_to_converge"),
    )


@hookimpl
def irisbench_splitters() -> dict[str, str]:
    return _within(
        "irisbench_plugins.splitters",
        *("holdout", "folds", "leave_one_out", "predefined", "train_all"),
    )


@hookimpl
def irisbench_report_sections() -> dict[str, str]:
    return _within(
        "irisbench.report.sections",
        "verdicts",
        "use",
        "problems",
        "effects",
        "inside",
        "data",
        "reproduce",
    )
