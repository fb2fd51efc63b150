"""Scoring new rows: `irisbench predict`, and `refit`'s model among scikit-learn's tools."""

import csv
import pickle
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import is_classifier
from sklearn.inspection import permutation_importance
from sklearn.metrics import RocCurveDisplay, get_scorer, log_loss

import irisbench
from irisbench.predict import predict_file
from irisbench.starter.settings import checked

HERE = Path(__file__).parent


def customers(rows=120):
    rng = np.random.default_rng(0)
    left = np.arange(rows) % 3 == 0
    return pd.DataFrame(
        {
            "spend": (rng.normal(size=rows) + 5 * left).round(2),
            "plan": rng.choice(["basic", "plus"], rows),
            "churn": np.where(left, "=left", "stayed"),
        }
    )


def run_on(out, classifiers="logistic", **dataset):
    suite = {"datasets": {"target": "churn"} | dataset, "classifiers": classifiers, "repeats": 2}
    return irisbench.run(suite, out, jobs=1, report=False)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_on(tmp_path_factory.mktemp("churn"), ["logistic", "perceptron"], data=customers())


@pytest.fixture
def predict(tmp_path, monkeypatch):
    """The command, without a new process. Gives the rows written, and what was said."""
    monkeypatch.chdir(tmp_path)

    def call(run, data, cell=None, **keys):
        said = predict_file(run, checked({"path": data, **keys}), cell, Path("out.csv"))
        return list(csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines())), "\n".join(
            said
        )

    return call


def test_the_model_is_a_scikit_learn_classifier_though_the_positive_class_sorts_first(run):
    model, frame = pickle.loads(pickle.dumps(run.refit(0))), customers()
    X, y = frame[["spend", "plan"]], frame.churn
    assert is_classifier(model) and model.positive == "=left"
    assert list(model.classes_) == model.classes == ["=left", "stayed"]
    assert model.score(X, y) > 0.95 and log_loss(y, model.predict_proba(X)) < 0.2
    assert get_scorer("roc_auc")(model, X, y) > 0.99
    assert ((model.decision_function(X) > 0) == (model.predict(X) == "stayed")).all()
    for options in {}, {"pos_label": model.positive}, {"response_method": "decision_function"}:
        drawn = RocCurveDisplay.from_estimator(model, X, y, ax=Figure().subplots(), **options)
        assert drawn.roc_auc > 0.99
    spend, plan = permutation_importance(model, X, y, random_state=0).importances_mean
    assert spend > 0.3 and abs(plan) < 0.05
    assert list(model.predict(X.to_numpy())) == list(model.predict(frame))
    assert model.predict_proba(X[:0]).shape == (0, 2)
    assert not hasattr(run.refit(1), "predict_proba")
    with pytest.raises(TypeError, match="fitted already"):
        model.fit(X, y)


@pytest.mark.parametrize(
    "labels", [(10, 9), (1.0, 2.0), (True, False), ("01", "02"), ("01", "1"), ("True", "False")]
)
def test_labels_equal_the_users_own(labels, tmp_path):
    frame = customers().assign(churn=lambda each: [labels[int(c == "stayed")] for c in each.churn])
    frame.to_csv(tmp_path / "data.csv", index=False)
    of_frame = run_on(tmp_path / "out", data=frame)
    of_frame = irisbench.load(of_frame.folder).refit(0)
    assert of_frame.score(frame.drop(columns="churn"), frame.churn) > 0.95
    assert list(of_frame.classes_) == sorted(labels)
    of_file = run_on(tmp_path / "out", path=str(tmp_path / "data.csv")).refit(0)
    as_text = pd.read_csv(tmp_path / "data.csv", dtype={"churn": str})
    assert (of_file.predict(as_text) == as_text.churn).mean() > 0.95
    if (read := pd.read_csv(tmp_path / "data.csv")).churn.nunique() == 2:
        assert (of_file.predict(read) == read.churn).mean() > 0.95
        assert list(of_file.classes_) == sorted(set((as_text if "01" in labels else read).churn))


def test_every_row_and_column_is_kept_and_text_stays_text(run, predict):
    rows = [
        ["id", "plan", "@note", "spend", "predicted"],
        ["007", "plus", "=1+1", "5.10", "x"],
        ["008", "gold", "é, ü", "-0.5", ""],
        ["008", "gold", "é, ü", "-0.5", ""],
        ["009", "", "-2+3", "900", "y"],
        ["010", "basic", "", "NA", "z"],
    ]
    with Path("new.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    written, said = predict(run, "new.csv", 0)
    rows[0][2], rows[1][2], rows[4][2] = "'@note", "'=1+1", "'-2+3"
    assert [row[:5] for row in written] == rows
    assert written[0][5:] == ["predicted.1", "p_stayed", "p_=left"]
    assert [row[5] for row in written[1:5]] == ["'=left", "stayed", "stayed", "'=left"]
    with pytest.warns(UserWarning, match="plan"):
        expected = run.refit(0).predict_proba(pd.read_csv("new.csv"))[:, 0]
    assert [float(row[7]) for row in written[1:]] == pytest.approx(list(expected))
    assert re.search(r"'plan' has .* in 3 rows", said) and re.search(
        r"'spend' is far .* 1 row", said
    )


def test_any_format_gives_the_same_answers(run, predict):
    new = customers(12).drop(columns="churn")
    new.to_csv("a.csv", index=False)
    new.to_csv("b.csv", index=False, sep=";", decimal=",")
    new.to_parquet("c.parquet")
    with pd.ExcelWriter("d.xlsx") as book:
        new[:3].to_excel(book, sheet_name="April", index=False)
        new.to_excel(book, sheet_name="May", index=False)
    answers = [row[2:] for row in predict(run, "a.csv")[0]]
    for name, keys in {"b.csv": {}, "c.parquet": {}, "d.xlsx": {"sheet": "May"}}.items():
        assert [row[2:] for row in predict(run, name, **keys)[0]] == answers


def test_a_file_without_a_header_or_its_target_is_matched_by_position(predict):
    frame = customers()[["churn", "spend", "plan"]]
    frame.to_csv("old.csv", index=False, header=False)
    frame[:9].drop(columns="churn").to_csv("new.csv", index=False, header=False)
    frame[:9][["spend"]].assign(a=1, b=2, c=3).to_csv("wide.csv", index=False, header=False)
    run = run_on("out", path="old.csv", target="c1")
    written, _ = predict(run, "new.csv")
    assert written[0][:3] == ["c2", "c3", "predicted"]
    assert [row[2].lstrip("'") for row in written[1:]] == list(frame.churn[:9])
    with pytest.raises(irisbench.InputError, match="has 4 columns"):
        predict(run, "wide.csv")


def test_column_names_may_be_numbers(predict):
    frame = customers().drop(columns="plan").rename(columns={"spend": "400"})
    frame.assign(**{"402": frame["400"][::-1].to_numpy()}).to_csv("old.csv", index=False)
    Path("new.csv").write_text("400,402\n6,0\n-1,0\n")
    written, _ = predict(run_on("out", path="old.csv"), "new.csv")
    assert [row[2] for row in written] == ["predicted", "'=left", "stayed"]


def test_the_order_of_day_and_month_is_remembered(predict):
    days = pd.date_range("2024-01-01", periods=120, freq="3D")
    frame = pd.DataFrame({"seen": days.strftime("%d/%m/%Y"), "churn": days.month > 6})
    frame.to_csv("old.csv", index=False)
    Path("new.csv").write_text("seen,who\n01/11/2024,a\n11/01/2024,b\n")
    run = irisbench.load(run_on("out", path="old.csv", keep=["seen"]).folder)
    assert [row[2] for row in predict(run, "new.csv")[0][1:]] == ["True", "False"]


def test_bad_input_is_named_and_nothing_is_overwritten(run, cli, tmp_path, predict):
    customers(6).to_csv("new.csv", index=False)
    customers(6).drop(columns="plan").to_csv("short.csv", index=False)
    Path("new-predicted.csv").write_text("mine")
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    assert "--out" in cli("predict", run.folder, "new.csv", expect=2)
    with pytest.raises(irisbench.InputError, match="itself"):
        predict_file(run, checked({"path": "new.csv"}), None, tmp_path / "new.csv")
    with pytest.raises(irisbench.InputError, match="lacks the column 'plan'"):
        predict(run, "short.csv")
    with pytest.raises(irisbench.InputError, match="from 0 to 1"):
        predict(run, "new.csv", 2)
    assert before == {each: each.read_bytes() for each in tmp_path.iterdir()}


def test_several_problems_need_a_choice_unless_one_has_every_class(predict):
    suite = {"datasets": "iris", "classifiers": "knn", "repeats": 2, "class_pairs": ["all"]}
    Path("new.csv").write_text("sepal_length,sepal_width,petal_length,petal_width\n7,3,6,2.2\n")
    with pytest.raises(irisbench.InputError, match=r"--cell: 0 for iris \(setosa vs"):
        predict(irisbench.run(suite, "out", report=False), "new.csv")
    suite |= {"class_pairs": ["all", "multiclass"], "splits": ["train_all", 0.3]}
    written, said = predict(irisbench.run(suite, "out", report=False), "new.csv")
    assert written[1][4] == "virginica" and "multiclass / 70/30" in said


def test_the_tutorial_goes_from_a_raw_table_to_a_scored_file(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (HERE.parent / "docs/predict.md").read_text().partition("\n## The command")[0]
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if kind == "python":
            exec(block, {})
        elif kind == "yaml":
            Path(block.split("\n")[0].removeprefix("# ")).write_text(block)
        elif kind == "sh":
            for line in block.splitlines():
                cli(*shlex.split(line, comments=True)[1:])
    scored, new = pd.read_csv("scored.csv"), pd.read_csv("next_month.csv")
    pd.testing.assert_frame_equal(scored[new.columns], new)
    assert list(scored)[len(new.columns) :] == ["predicted", "p_no", "p_yes"]
    model = irisbench.load("reports/campaign").refit(0)
    assert list(scored.predicted) == list(model.predict(new))
    assert (scored.predicted == "yes").sum() > (scored.p_yes >= 0.5).sum() > 0
