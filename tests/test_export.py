import io
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from handmade_fits import cell, fitted, table
from irisbench_plugins import metrics
from latex import AWKWARD, compiles_and_fits, needs_latex

import irisbench
from irisbench.analysis.analyse import analyse
from irisbench.analysis.board import Options
from irisbench.errors import InputError
from irisbench.export import export
from irisbench.export.files import write_files
from irisbench.export.scores import score_table
from irisbench.export.tex import reference_tex, scores_tex
from irisbench.local_code import LocalCode
from irisbench.registry import Registry
from irisbench.report.latex import escaped, fitted_table

HERE = Path(__file__).parent


def run_of(fits, metric="accuracy", reference=None):
    used = getattr(metrics, metric)
    analysis = analyse(fits, {metric: used}, Options(reference=reference))
    record = {"metrics": {metric: {"higher_is_better": used.higher_is_better}}}
    return irisbench.Run(Path(), record, tuple(fits), **vars(analysis))


def collection(datasets, classifiers):
    rng = np.random.default_rng(0)
    names = [*AWKWARD, "HistGradientBoostingClassifier", *(f"method {n}" for n in range(20))]
    titles = [*AWKWARD, "GAMETES_Epistasis_2_Way_1000atts_0.4H_EDM_1", *map(str, range(90))]
    fits = [
        fitted(
            {cell(name): rng.choice(60, 3 + 2 * at) for at, name in enumerate(names[:classifiers])},
            np.array_split(np.arange(60 + number), 3),
            data=table(60 + number, name=title),
        )
        for number, title in enumerate(titles[:datasets])
    ]
    return run_of(fits, reference=names[0])


def read(scores):
    return pd.read_csv(io.BytesIO(scores.csv()), index_col="dataset", encoding="utf-8-sig")


def test_the_guide_runs(cli, tmp_path):
    (tmp_path / "tables").mkdir()
    for number in range(6):
        data = table(40 + number)
        frame = pd.DataFrame(data.X, columns=[*"abc"]).assign(kind=data.y)
        frame.to_csv(tmp_path / f"tables/t_{number}.csv", index=False)
    guide = (HERE.parent / "docs/paper.md").read_text("utf-8")
    for language, block in re.findall(r"```(\w+)\n(.*?)```", guide, re.S):
        if language == "sh":
            for line in block.splitlines():
                cli(*shlex.split(line)[1:])
        else:
            (tmp_path / block.split()[1]).write_text(block)
    run, out = irisbench.load(tmp_path / "runs/all"), tmp_path / "paper"
    for name in re.findall(r"`(\w+\.(?:tex|csv|pdf|svg|md))`", guide):
        assert (out / name).stat().st_size
    assert {each.stem for each in out.glob("*.pdf")} == set(run.figures)
    scores = pd.read_csv(out / "scores.csv", index_col="dataset")
    for each in run.summary.itertuples():
        assert scores[each.classifier][each.dataset] == pytest.approx(each.accuracy)
    assert len(pd.read_csv(out / "reference.csv")) == 4
    methods = (out / "methods.md").read_text("utf-8")
    assert methods.strip() == run.methods()
    for fact in ("6 datasets", "stratified 5-fold", "Friedman", "Holm", "2 runs were merged"):
        assert fact in methods
    assert "too few" in methods and f"numpy {np.__version__}" in methods
    if shutil.which("pdflatex"):
        body = r"\input{paper/scores}\input{paper/reference}\noindent"
        compiles_and_fits(body + r"\includegraphics[width=\linewidth]{paper/ranks}", tmp_path)


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_the_table_has_scores_spreads_marks_and_mean_ranks(metric):
    wrong = {cell("a"): range(0, 9, 3), cell("b"): range(1, 13, 3), cell("c"): range(60)}
    fits = [fitted(wrong), fitted(wrong, data=table(120, name="=x"), failed=[89])]
    run = run_of(fits, metric)
    found = read(score_table(run))
    assert list(found.index) == ["toy", "'=x", "mean rank"]
    assert list(found.loc["toy", ["a", "b", "c"]]) == pytest.approx(list(run.summary[metric][:3]))
    assert found["b sd"]["toy"] == pytest.approx(run.results[metric][30:60].std())
    best = run.summary.classifier[run.verdicts.best[0]]
    assert list(found.loc["toy", ["a mark", "b mark", "c mark"]].fillna("")) == [
        *(("best", "tied") if best == "a" else ("tied", "best")),
        "",
    ]
    ranks = run.findings["dataset_ranks"].set_index("label").mean_rank
    assert dict(found.loc["mean rank", ["a", "b", "c"]].dropna()) == dict(ranks)
    tex = scores_tex(score_table(run))
    assert rf"\textbf{{{found[best]['toy']:.3f}}}" in tex and tex.count(r"\underline") == 2


def test_one_test_gives_half_the_interval_and_equal_counts_are_both_best():
    run = run_of([fitted({cell("a"): [1], cell("b"): [2], cell("c"): range(30)}, [range(40)])])
    found, [a, *_] = read(score_table(run)), run.summary.itertuples()
    assert found["a half interval"]["toy"] == pytest.approx((a.accuracy_high - a.accuracy_low) / 2)
    assert list(found.loc["mean rank", [*"abc"]]) == [1.5, 1.5, 3]
    assert found["a mark"]["toy"] == found["b mark"]["toy"] == "best"


@needs_latex
@pytest.mark.parametrize(
    ("datasets", "classifiers", "pages"), [(30, 10, 1), (41, 2, 2), (2, 14, 1)]
)
def test_large_tables_with_awkward_names_fit_the_page(tmp_path, datasets, classifiers, pages):
    run = collection(datasets, classifiers)
    assert compiles_and_fits(scores_tex(score_table(run)), tmp_path) == pages
    compiles_and_fits(reference_tex(run.findings["reference"], "f1_macro", []), tmp_path)


@needs_latex
def test_any_sign_compiles(tmp_path):
    signs = "".join(map(chr, [*range(0x400), *range(0x2000, 0x2300), 0x1F600]))
    rows = [[escaped(signs[at : at + 50])] for at in range(0, len(signs), 50)]
    compiles_and_fits("\\noindent" + fitted_table("l", rows), tmp_path)


def test_another_metric_ranks_anew_and_an_old_folder_exports(tmp_path, monkeypatch):
    monkeypatch.setattr("irisbench.report.named.NAMES", ["effects"])  # drawing them all is slow
    run, registry = irisbench.load(HERE / "stored_runs/study/format-1"), Registry(LocalCode())
    with pytest.raises(InputError, match="Did you mean 'roc_auc'"):
        export(run, tmp_path, "rocauc", None, registry)
    export(run, tmp_path, None, None, registry)
    assert "Nadeau and Bengio" in (tmp_path / "methods.md").read_text("utf-8")
    export(run, tmp_path, "roc_auc", None, registry)
    summary = run.summary.query("classifier == 'logistic'")
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert scores.logistic[0] == pytest.approx(summary.roc_auc.mean())
    methods = (tmp_path / "methods.md").read_text("utf-8")
    assert "ranked by `roc_auc`" in methods and "went by `hits`" in methods


def test_export_replaces_only_what_it_wrote(tmp_path):
    (tmp_path / "main.tex").write_text("mine")
    write_files(tmp_path, {"scores.tex": b"1", "methods.md": b"1", "ranks.pdf": b"1"})
    write_files(tmp_path, {"scores.tex": b"2", "methods.md": b"2"})
    assert not (tmp_path / "ranks.pdf").exists()
    (tmp_path / "methods.md").write_text("edited")
    for name in "methods.md", "main.tex":
        with pytest.raises(InputError, match=name):
            write_files(tmp_path, {"scores.tex": b"3", name: b"3"})
    kept = [(tmp_path / name).read_text() for name in ("scores.tex", "methods.md", "main.tex")]
    assert kept == ["2", "edited", "mine"]
