"""The sentences that open the terminal and the page, and the details behind them."""

import numpy as np
import pandas as pd
import pytest
from test_report import text_of

import irisbench


@pytest.fixture
def run(tmp_path):
    def run(rows=None, report=False, **keys):
        datasets = "iris" if rows is None else {"data": rows, "target": "y"}
        suite = {"datasets": datasets, "repeats": 10, "classifiers": ["lda", "knn"]} | keys
        return irisbench.run(suite, tmp_path / "out", report=report)

    return run


def page_of(run):
    return text_of((run.folder / "report.html").read_text("utf-8"))


def two_classes(rows=120, **apart):
    """Each column's classes lie so many standard deviations apart."""
    rng, is_ill = np.random.default_rng(0), np.arange(rows) % 3 == 0
    columns = {name: rng.normal(gap * is_ill) for name, gap in apart.items()}
    return pd.DataFrame(columns | {"y": np.where(is_ill, "ill", "well")})


def test_iris_gets_one_answer_for_all_its_problems(write_suite, run_suite):
    classifiers = ["perceptron", "lda"]
    write_suite(feature_subsets="all", splits=[0.25, 0.5], classifiers=classifiers, repeats=15)
    run, printed = run_suite()
    answer, verdict = run.answer(), run.verdicts.loc[0]
    assert answer.cell == verdict.simplest and answer.headline == "Use lda on all 4 features."
    assert f"Expect accuracy {verdict.expected:.3f} on new rows" in answer.by_topic["Score"]
    assert answer.by_topic["Features"].startswith("You need petal_length or petal_width")
    assert "One feature is nearly enough: lda on petal_" in answer.by_topic["Features"]
    assert answer.by_topic["Ruled out"].startswith("Avoid perceptron")
    assert f"about {verdict.rows_needed:,} rows" in answer.by_topic["Not settled"]
    assert str(answer) in " ".join(printed.split())
    assert [str(run.answer(problem)) for problem in (0, 1)] == list(run.verdicts.text)


def test_noise_gets_no_recommendation(run):
    answer = run(two_classes(a=0, b=0, c=0), feature_subsets="all").answer()
    assert answer.headline == "No cell is shown to beat guessing."
    assert "Features" not in answer.by_topic and "The positive class is ill" in str(answer)


@pytest.mark.parametrize(
    ("subset", "is_said"), [(["a", "leak"], True), ({"best": 1}, True), (["a", "b"], False)]
)
def test_a_giveaway_is_named_only_if_the_cell_uses_it(run, subset, is_said):
    text = run(two_classes(a=2, b=1, leak=20), feature_subsets=[subset]).verdicts.text[0]
    assert ("The score rests on leak" in text) == is_said


def test_with_no_subsets_to_compare_the_weightiest_feature_is_named(run):
    found = run(two_classes(a=0, b=3, c=0))
    assert "The feature that it uses most is b:" in found.answer().by_topic["Relies on"]
    assert str(found.answer()).startswith(found.verdicts.text[0])


def test_too_few_resamples_come_with_the_remedy(run):
    assert "too few to tell, so set repeats: 30" in run(repeats=2).verdicts.text[0]


def test_datasets_name_the_test_and_who_is_left_out(run):
    tables = [two_classes(60 + 30 * nth, a=2, b=0, c=0, d=0) for nth in range(7)]
    datasets = [{"data": each, "target": "y", "name": f"d{len(each)}"} for each in tables]
    knn = {"use": "knn", "grid": {"k": [1, 50]}}
    found = run(datasets=datasets, classifiers=["lda", knn], reference="lda", report=True)
    answer = found.answer()
    assert answer.headline == "Use lda." and "Wilcoxon's test" in answer.by_topic["Ruled out"]
    assert "leave out knn (k=50): it has no score on d60" in answer.by_topic["Caution"]
    assert answer.by_topic["Compared"].startswith("The reference, lda, really beats knn (k=1)")
    page = page_of(found)
    assert "knn (k=50) raised an error in 10 fits of 1 cell on d60" in page
    assert "Each classifier against lda" in page


def test_an_effect_says_what_it_depends_on(run):
    rows = two_classes(300, a=4, b=0).assign(b=lambda rows: 1000 * rows.b)
    keys = {"feature_subsets": "all", "scaling": ["standard", "none"], "classifiers": "knn"}
    page = page_of(run(rows, report=True, **keys))
    assert "What standard is worth depends on the features: +0.3" in page


def test_details_and_marks_tell_how_a_cell_fared(run):
    classifiers = [
        {"use": "knn", "tune": {"k": [3, 5]}},
        {"use": "sklearn.linear_model.LogisticRegression", "params": {"max_iter": 1}},
    ]
    found = run(classifiers=classifiers, repeats=2, report=True)
    page, cell = page_of(found), found.summary.loc[0]
    interval = f"{cell.accuracy_low:.3f} to {cell.accuracy_high:.3f}"
    assert f"accuracy {cell.accuracy:.3f} ({interval})" in page
    assert "Rank 1 of 2, the leader" in page
    assert "knn recommended tuned" in page and "LogisticRegression unconverged" in page


def test_only_a_row_with_values_that_the_leader_misses_is_doubted(run):
    rows = two_classes(a=12, b=12, c=12)
    rows.loc[0, ["a", "b", "c"]] = np.nan
    assert "reason to check" not in page_of(run(rows, report=True))
    rows.loc[4, "y"] = "ill"
    page = page_of(run(rows, report=True))
    assert "Row 4 is labelled ill" in page and "The leader also misses the first, which" in page


def test_the_chosen_few_of_many_columns_have_their_coefficients(run):
    rows = two_classes(**dict.fromkeys(map("g{}".format, range(90)), 0), last=3, other=2)
    keys = {"feature_subsets": ["full", {"best": 2}], "classifiers": "logistic", "repeats": 2}
    found = run(rows, report=True, **keys)
    weight, spread = found.detail(2).coefficients[0, 0], rows["last"].std(ddof=0)
    assert f"last {weight:.4f} {spread:.4f} {weight * spread:.4f}" in page_of(found)


def test_a_classifier_that_is_ruled_out_is_named_once(run):
    rows = two_classes(3000, signal=1.5, **{f"noise_{n}": 0 for n in range(25)})
    done = run(rows, classifiers=["lda", {"use": "knn", "grid": {"k": [1, 5, 9]}}])
    assert done.answer().by_topic["Ruled out"].startswith("Avoid knn: it scores at best")
