"""Findings, from predictions written by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from handmade_fits import SPLITS, analysed, cell, fitted, holdouts, table
from sklearn import metrics as sk
from sklearn.feature_selection import f_classif

from irisbench.analysis.confusion import class_scores, confusion_matrices


def test_effects_compare_like_with_like():
    # `knn` ran only where the data is easy, so its mean is the higher though it is the worse.
    wrong = {
        cell("lda", (0,)): range(40),
        cell("lda", (0, 1)): range(4),
        cell("lda", (0, 1), "standard"): range(1),
        cell("knn", (0, 1), k=1): range(12),
        cell("knn", (0, 1), k=3): range(8),
    }
    effects = analysed(fitted(wrong, **SPLITS["leave-one-out"])).findings["effects"]
    assert effects["level"].tolist() == ["lda", "knn", "b", "standard", "none", "3", "1"]
    assert effects["effect"].tolist() == pytest.approx(
        [0.06, -0.06, 0.36, 0.03, -0.03, 0.04, -0.04]
    )
    assert effects["low"][2] > 0 and effects["low"][3] < 0


def test_an_effect_is_that_of_the_cells_one_would_use():
    wrong = {cell(scaling="standard"): range(2), cell(): range(16)}
    for column in range(3):
        wrong |= {cell("model", (column,), scaling): range(40) for scaling in ("none", "standard")}
    effects = analysed(fitted(wrong, **SPLITS["leave-one-out"])).findings["effects"]
    standard, none = effects.to_dict("records")
    assert [standard[name] for name in ("effect", "overall", "weakest", "strongest")] == (
        pytest.approx([0.14, 0.035, 0, 0.14])
    )
    assert (standard["depends_on"], standard["strongest_at"]) == ("features", "all 3 features")
    assert (standard["advice"], none["advice"], none["ruled_out"]) == ("use", "avoid", True)


def test_an_effect_has_its_range_over_the_usable_settings():
    wrong = {cell("a", (0,)): [1], cell("b", (0,)): range(4), cell("a", (1,)): [2]}
    effects = analysed(fitted(wrong | {cell("b", (1,)): range(9)}, **SPLITS["leave-one-out"]))
    first = effects.findings["effects"].loc[0, ["least", "effect", "most"]]
    assert first.tolist() == pytest.approx([0.03, 0.055, 0.08])


def test_a_feature_is_not_needed_just_because_smaller_cells_lack_it():
    singles = {cell(columns=(column,)): range(40) for column in range(3)}
    without = {cell(columns=(0, 1)): range(30), cell(columns=(0, 2)): range(3)}
    assert "needed_features" not in analysed(fitted({cell(): []} | singles)).findings
    findings = analysed(fitted({cell(): []} | singles | without)).findings
    assert findings["needed_features"][["features", "cells", "best"]].values.tolist() == [
        ["c", 3, 4]
    ]
    assert findings["feature_counts"]["tied"].tolist() == [False, True, True]


def test_findings_about_rows_classes_and_features():
    data = table(90, 3, source_rows=np.arange(90) + 5, lines=np.arange(90) + 7)
    fits = fitted({cell("a"): [4, 9], cell("b"): [4, 9, 20], cell("c"): [4, 30, 31]}, data=data)
    findings = analysed(fits).findings
    hardest = findings["hardest_rows"][["row", "line", "label", "taken_for"]]
    assert hardest.to_numpy().tolist() == [[9, 11, "q", "r"], [14, 16, "p", "q"]]
    assert set(findings["confusions"]["first"] + findings["confusions"]["second"]) == {"pq", "qr"}
    assert findings["separation"]["feature"].tolist() == ["b", "c", "a"]
    np.testing.assert_allclose(findings["separation"]["f"], f_classif(data.X, data.y)[0][[1, 2, 0]])
    assert not {"class_pairs", "split_leaders", "choices", "dataset_ranks"} & set(findings)


def test_confusion_matrices_and_class_scores_equal_scikit_learns():
    fits = fitted({cell("a"): range(9), cell("b"): range(5, 30)}, data=table(90, 3), failed=[0])
    y, matrices = fits.problem.y[fits.problem.tested], confusion_matrices(fits, [1, 0])
    np.testing.assert_array_equal(matrices[0], sk.confusion_matrix(y, fits.predicted[1]))
    assert matrices[1].sum() == 29 * 27
    theirs = sk.precision_recall_fscore_support(y, fits.predicted[1])
    np.testing.assert_allclose(np.array(class_scores(matrices))[:, 0], theirs)


def test_the_leader_changes_with_the_split():
    data = table()
    much = fitted({cell("a"): [], cell("b"): range(9)}, [range(20)], data=data)
    little = fitted({cell("a"): range(20), cell("b"): []}, [range(80)], data=data)
    leaders = analysed(little, much).findings["split_leaders"]
    columns = ["n_train", "best", "changed", "really_changed"]
    assert leaders[columns].to_numpy().tolist() == [[80, 2, False, False], [20, 1, True, True]]


def test_a_table_listed_twice_is_one_dataset():
    wrong = {cell("a"): [], cell("b"): range(9)}
    tables = table(), table(name="again"), table(120, name="another")
    ranks = analysed(*(fitted(wrong, data=each) for each in tables)).findings["dataset_ranks"]
    assert ranks[["label", "mean_rank", "datasets"]].to_numpy().tolist() == [
        ["a", 1, 2],
        ["b", 2, 2],
    ]


def test_choices_are_named_and_counted_and_every_table_survives_parquet(tmp_path):
    choice = [json.dumps({"params": {"k": k}, "features": [2]}) for k in (1, 5, 5)] + [""] * 3
    fits = fitted({cell("a"): [1], cell("b"): [1]}, holdouts(repeats=3), choice=choice)
    analysis = analysed(fits, fitted({cell(): []}, failed=range(30)))
    assert json.loads(analysis.results["choice"][0]) == {"params": {"k": 1}, "features": ["c"]}
    counted = analysis.findings["choices"][["name", "value", "times"]].to_numpy().tolist()
    assert counted == [["c", "", 3], ["k", "5", 2], ["k", "1", 1]]
    for frame in analysis.results, analysis.summary, analysis.verdicts, *analysis.findings.values():
        frame.to_parquet(tmp_path / "table.parquet")
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "table.parquet"), frame)
