import json
import subprocess
import sys
from io import BytesIO
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from awkward_run import CLASSES, awkward_run
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

import irisbench
from irisbench.report.chart import Chart
from irisbench.report.drawings.boundary import _borders
from irisbench.report.lettering import fitted, width_of
from irisbench.report.scale import Scale

NAMES = [
    *("ranks", "leaderboard", "effects", "parameters", "training_size", "time"),
    *("pairs", "confusion", "training_curves", "boundary"),
    *("roc", "precision_recall", "calibration", "importance"),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return awkward_run(tmp_path_factory.getbasetemp())


def texts(artists):
    return [each.get_text().replace("\n", " ") for each in artists]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_a_figures_text_is_all_in_view_and_none_covers_another(run, name):
    assert name in run.figures
    figure = run.figure(name)
    assert isinstance(figure, Figure)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    shown = [each for each in figure.findobj(Text) if each.get_visible() and each.get_text()]
    with pytest.MonkeyPatch.context() as patch:  # measuring, unlike drawing, warns of glyphs
        patch.setattr("warnings.warn", lambda *_, **__: None)
        boxes = {each: each.get_window_extent(canvas.get_renderer()).padded(-1) for each in shown}
    assert len(boxes) > 5
    for text, box in boxes.items():
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), text
    for first, second in combinations(boxes, 2):
        assert not boxes[first].overlaps(boxes[second]), (first, second)


def test_the_leaderboard_draws_the_summarys_scores_and_intervals(run):
    [axes] = run.figure("leaderboard", problem=2).axes
    drawn = [line.get_xdata() for line in axes.lines if line.get_label() != "reference"]
    cells = run.summary.query("problem == 2")
    assert len(drawn) == 2 * 15 < 2 * len(cells)
    known = cells[["accuracy", "accuracy_low", "accuracy_high"]].to_numpy().tolist()
    assert all([*dot, *ends] in known for ends, dot in zip(drawn[::2], drawn[1::2], strict=True))
    assert drawn[1][0] == cells.accuracy.max()


def test_the_confusion_matrix_counts_the_chosen_cells_predictions(run):
    cell = 21
    [axes] = run.figure("confusion", cell=cell).axes
    fits = [run.detail(row) for row in run.results.query("cell == @cell").index]
    labels = texts(axes.get_yticklabels())
    assert sorted(labels) == sorted(CLASSES) and len(axes.texts) == 9
    for text in axes.texts:
        predicted, actual = (labels[int(at)] for at in text.get_position())
        counts = (
            (np.array(fit.actual) == actual) & (np.array(fit.predicted) == predicted)
            for fit in fits
        )
        assert int(text.get_text()) == sum(each.sum() for each in counts)


def test_a_parameters_values_run_in_order_of_size(run):
    [axes] = [each for each in run.figure("parameters").axes if each.get_xlabel() == "rate"]
    assert texts(axes.get_xticklabels()) == ["1e-05", "0.01", "1"]


def test_the_rank_diagram_keeps_what_tells_names_apart(run):
    [axes] = run.figure("ranks").axes
    ranks = run.findings["dataset_ranks"]
    assert texts(axes.get_yticklabels()) == list(ranks.label)
    assert [line.get_xdata()[0] for line in axes.lines[: len(ranks)]] == list(ranks.mean_rank)


@pytest.mark.filterwarnings("error")
def test_users_text_stays_text_in_saved_files_whatever_their_settings(run):
    with matplotlib.rc_context({"text.usetex": True}):
        before, svg, pdf = dict(matplotlib.rcParams), BytesIO(), BytesIO()
        figure = run.figure("boundary")
        figure.savefig(svg, format="svg")
        figure.savefig(pdf, format="pdf")
        assert dict(matplotlib.rcParams) == before
    assert set(CLASSES) <= set(ElementTree.fromstring(svg.getvalue()).itertext())
    assert b"/Type3" not in pdf.getvalue()  # which journals refuse


def test_a_problem_is_chosen_by_row_or_by_name(run):
    def note(**choice):
        return texts(run.figure("leaderboard", **choice).texts)[1]

    assert note(problem=3).startswith("south · all 3 classes · 50/50")
    assert note(problem="west").startswith("west")
    assert note(problem=run.verdicts.index[-1]) == note(problem=-1)


@pytest.mark.parametrize(
    ("name", "choice", "message"),
    [
        ("leaderbord", {}, "Did you mean 'leaderboard'"),
        ("leaderboard", {"problem": 6}, "rows are 0 to 5"),
        ("leaderboard", {"problem": "wets"}, "Did you mean 'west'"),
        ("leaderboard", {"cell": 0}, "not of one cell"),
        ("confusion", {"cell": 0, "problem": 1}, "is of problem 0"),
        ("training_curves", {"cell": 0}, "Cell 0 has no figure"),
    ],
)
def test_a_figure_that_is_not_there_is_explained(run, name, choice, message):
    with pytest.raises(irisbench.InputError, match=message):
        run.figure(name, **choice)


def test_a_released_folder_draws_its_figures():
    run = irisbench.load(Path(__file__).parent / "stored_runs/format-1")
    assert {"leaderboard", "confusion", "pairs", "boundary"} <= set(run.figures)
    assert all(run.figure(name).axes for name in run.figures)


SCRIPT = """
import json, sys, irisbench
suite = {"datasets": "iris", "classifiers": ["lda", "knn"], "repeats": 2, "plugins": ["own.py"],
         "feature_subsets": [["petal_length", "petal_width"]], "report_rows": False}
private = irisbench.run(suite, out="private", jobs=1)
public = irisbench.run(suite | {"report_rows": True}, out="public", jobs=1)
for_pages = "matplotlib" in sys.modules
public.figure("pairs").savefig("pairs.png")
print(json.dumps([private.figures, public.figures, for_pages, "matplotlib.pyplot" in sys.modules]))
"""
PLUGIN = """
from irisbench import Run, Section, hookimpl

def render(run):
    return f"<p>{isinstance(run, Run)} {'confusion' in run.figures}</p>"

@hookimpl
def irisbench_report_sections():
    return {"own": Section("Own", render)}
"""


def test_a_script_prints_nothing_and_its_pages_need_no_matplotlib(tmp_path):
    (tmp_path / "own.py").write_text(PLUGIN)
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True)
    assert not done.stderr
    private, public, for_pages, has_pyplot = json.loads(done.stdout)
    assert set(public) - set(private) == {"pairs", "boundary"}
    assert not for_pages and not has_pyplot
    page = (tmp_path / "public" / "report.html").read_text("utf-8")
    assert "Decision regions of" in page and "Pair plot of" in page and "<p>True True</p>" in page
    with pytest.raises(irisbench.InputError, match="report_rows: false"):
        irisbench.load(tmp_path / "private").figure("pairs")


@given(st.text(max_size=200), st.lists(st.text()), st.integers(30, 300), st.integers(1, 3))
def test_any_name_fits_its_room(name, others, width, most):
    lines = fitted(name, others, width, most)
    assert len(lines) <= most and all(width_of(line) <= width for line in lines)


@given(st.integers(0, 19), st.sampled_from(" _"), st.integers(90, 300))
def test_long_names_that_differ_anywhere_still_differ(place, between, width):
    words = [f"word{nth}" for nth in range(20)]
    names = [between.join([*words[:place], own, *words[place + 1 :]]) for own in ("left", "right")]
    first, second = (fitted(name, names, width, 2) for name in names)
    assert "left" in "".join(first) and "right" in "".join(second)


def test_borders_run_where_the_two_highest_scores_are_equal():
    chart = Chart(Scale(-1, 1, {}), Scale(-1, 1, {}), "x", "y")
    _borders(chart, np.array([[0.0, 0, 0], [0, 1, 0], [0, 0, 1]]))  # the scores 0, x and y
    wanted = [[(0, -1), (0, 0)], [(-1, 0), (0, 0)], [(0, 0), (1, 1)]]
    assert np.allclose([sorted(mark.points) for mark in chart.marks], wanted, atol=0.01)
