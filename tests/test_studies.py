"""The bundled studies give the classic results."""

import json

import numpy as np
import pytest

import irisbench

SEPALS, PETALS = "sepal_length+sepal_width", "petal_length+petal_width"
ALL = f"{SEPALS}+{PETALS}"


@pytest.fixture
def study(cli, tmp_path):
    def run(name):
        cli("run", name)
        assert (tmp_path / "reports" / name / "report.html").is_file()
        return irisbench.load(tmp_path / "reports" / name)

    return run


def only(table, **values):
    (index,) = table.index[np.logical_and.reduce([table[k] == v for k, v in values.items()])]
    return index


def check_fit_on_all_rows(run, intercept, coefficients, right, **cell):
    fit = run.detail(only(run.results, split="train_all", **cell))
    assert fit.intercept == pytest.approx(intercept, abs=1e-3)
    assert fit.coefficients.ravel() == pytest.approx(coefficients, abs=1e-3)
    assert np.sum(np.array(fit.predicted) == fit.actual) == right


def test_perceptron_features(study):
    run = study("perceptron-features")
    for features, mistakes, epoch in [
        (f"{SEPALS}+petal_length", [2, 2, 2, 2, 1, 0, 0, 0, 0, 0], 6),
        (f"sepal_width+{PETALS}", [2, 2, 1, 0, 0, 0, 0, 0, 0, 0], 4),
        (f"sepal_length+{PETALS}", [2, 2, 3, 1, 0, 0, 0, 0, 0, 0], 5),
        (f"{SEPALS}+petal_width", [2, 2, 2, 2, 3, 2, 2, 1, 0, 0], 9),
    ]:
        row = only(run.results, features=features)
        assert run.detail(row).history["mistakes"] == mistakes
        assert run.results.epochs_to_converge[row] == epoch
    best = run.summary.loc[run.verdicts.best[0]]
    assert (best.features, best.epochs_to_converge) == ("sepal_width+petal_width", 2)
    assert run.answer().headline == "Use perceptron on sepal_width + petal_width."
    unconverged = run.summary.loc[only(run.summary, features="sepal_length")]
    assert np.isnan(unconverged.epochs_to_converge) and unconverged.failed == 0


def test_petal_features(study):
    run = study("petal-features")
    means = run.summary.groupby("features").accuracy.mean()
    assert means[PETALS] >= 0.9 and means[ALL] >= 0.9
    assert run.answer().headline.endswith("on petal_length + petal_width.")
    fit = run.detail(0)
    assert [len(fit.train_rows), len(fit.validation_rows), len(fit.test_rows)] == [105, 30, 15]
    assert set(fit.history) == {"loss", "validation_loss", "validation_accuracy"}


def test_one_vs_rest(study):
    run = study("one-vs-rest")
    for species, intercept, coefficients, right, mean in [
        ("setosa", 0.3366, [0.5286, 1.8120, -2.8306, -1.2806], 150, 1.0),
        ("versicolor", 0.8321, [0.6141, -1.7981, 0.5366, -1.5155], 106, 0.69),
        ("virginica", -1.2008, [-2.1081, -1.8773, 3.0762, 2.8544], 147, 0.98),
    ]:
        cell = {"classes": f"rest vs {species}", "classifier": "logistic_gd"}
        check_fit_on_all_rows(run, [intercept], coefficients, right, **cell)
        held_out = only(run.summary, split="33 test rows", **cell)
        assert run.summary.accuracy[held_out] == pytest.approx(mean, abs=0.015)
    avoid = run.answer().by_topic["Ruled out"]
    assert avoid.startswith("Avoid logistic_gd for rest vs versicolor: it scores at best 0.69")
    assert "<s>0.69" in (run.folder / "report.html").read_text("utf-8")


def test_few_labels(study):
    run = study("few-labels")
    knn = run.results[run.results.classifier == "knn"]
    k = knn.params.map(lambda params: json.loads(params)["k"])
    found = knn.groupby([k, "n_train"]).accuracy.agg(["mean", "std"])
    for cell, mean, sd in [
        ((1, 112), 0.957, 0.027),
        ((3, 112), 0.962, 0.025),
        ((16, 112), 0.959, 0.034),
        ((3, 75), 0.957, 0.019),
        ((3, 15), 0.896, 0.076),
    ]:
        # Three standard errors of the gap between two means of 500.
        assert found["mean"][cell] == pytest.approx(mean, abs=3 * sd * (2 / 500) ** 0.5)
        assert found["std"][cell] == pytest.approx(sd, rel=0.25)
    assert (16, 15) not in found.index
    assert run.summary.query("problem == 0 and classifier == 'knn'").tied_with_best.all()
    assert "The choice of k is not shown to matter" in str(run.answer())
    assert "For the split 10/90 unstratified, use knn (k=1)" in str(run.answer())


def test_decision_boundaries(study):
    run = study("decision-boundaries")
    pair = {"classes": "setosa vs versicolor", "features": SEPALS}
    check_fit_on_all_rows(run, [-7.3063], [3.0787, -3.0220], 100, **pair)
    lines = [-2.7089, 2.3240, 0.6127, -1.5706, 2.0962, -0.7534]
    three = {"classes": "multiclass", "features": SEPALS}
    check_fit_on_all_rows(run, [7.9133, 1.8450, -9.7583], lines, 123, **three)
    lines = [-0.4235, 0.9674, -2.5172, -1.0793, 0.5345, -0.3216, -0.2064, -0.9443]
    lines += [-0.1110, -0.6458, 2.7235, 2.0236]
    check_fit_on_all_rows(run, [9.8496, 2.2372, -12.0868], lines, 146, **three | {"features": ALL})
    assert "You need petal_length or petal_width for all 3 classes" in str(run.answer())
    drawn = run.cells[only(run.summary, split="train_all", **three)]
    assert drawn.fits.has("regions")[drawn.position, 0]


def test_leave_one_out_misses_the_known_rows(write_suite, run_suite):
    nearest = {"use": "knn", "params": {"k": 1}}
    write_suite(splits="leave_one_out", scaling="none", classifiers=["lda", nearest])
    run, _ = run_suite()
    missed = run.results[run.results.accuracy == 0].groupby("classifier").groups
    rows = {name: [run.detail(i).test_rows[0] for i in fits] for name, fits in missed.items()}
    assert rows == {"lda": [70, 83, 133], "knn": [70, 72, 83, 106, 119, 133]}
