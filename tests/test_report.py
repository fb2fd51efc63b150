"""What the page says, read without a browser."""

import re
import shutil
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import irisbench
from irisbench.report.scale import Scale
from irisbench.report.words import without_paths

INPUTS = Path(__file__).parent / "inputs"

PLUGIN = """
import warnings
import numpy as np
from irisbench import hookimpl

class Broken:
    def __init__(self, file=None): ...
    def fit(self, X, y):
        raise ValueError(f"cannot read '{__file__}' for the row {abs(X[0]).tolist()}")
    def predict(self, X): ...

class Noisy:
    def fit(self, X, y):
        warnings.warn("did not settle")
    def predict(self, X):
        return np.zeros(len(X), int)

@hookimpl
def irisbench_classifiers():
    return {"broken": Broken, "noisy": Noisy}

@hookimpl
def irisbench_report_sections():
    return {"Mine": lambda run: f"<p>{len(run.summary)} of my own</p>", "Faulty": faulty}

def faulty(run):
    open(__file__ + ".absent")
"""


@pytest.fixture
def report(cli, tmp_path):
    """Run a suite, given by name or by its keys, and return the page."""

    def run(name=None, *options, expect=0, **keys):
        (tmp_path / "plugin.py").write_text(PLUGIN)
        (tmp_path / "suite.yaml").write_text(yaml.safe_dump({"datasets": "iris"} | keys))
        said = cli("run", name or "suite.yaml", "--out", "out", *options, expect=expect)
        assert "plugins" in keys or "incomplete" not in said
        return (tmp_path / "out/report.html").read_text("utf-8")

    return run


def text_of(page):
    body = page.partition("<body")[2].partition("<script")[0]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_every_subset_has_its_mistakes_by_epoch(report):
    text = text_of(report("perceptron-features"))
    assert len(re.findall("Weight updates: ", text)) == 15
    assert "Weight updates: 0 from epoch 2 perceptron on sepal_width + petal_width" in text
    assert "Weight updates: 3 at epoch 10 perceptron on sepal_length ;" in text


def test_boundaries_come_with_their_equations_even_where_they_do_not_lead(report):
    text = text_of(report("decision-boundaries"))
    assert "−7.3063 + 3.0787 sepal_length − 3.0220 sepal_width = 0" in text
    assert "virginica: −9.7583 + 2.0962 sepal_length − 0.7534 sepal_width = 0" in text
    assert "Right on 123 of 150 training rows" in text


def test_the_weightiest_feature_does_not_depend_on_units(report, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    columns = {"noise": rng.normal(0, 0.001, 200), "grams": 1000 * rng.normal(y, 0.1), "y": y}
    frame = pd.DataFrame(columns | {"more": rng.normal(size=200)})
    frame.to_csv(tmp_path / "data.csv", index=False)
    page = report(datasets={"path": "data.csv", "target": "y"}, classifiers="logistic", repeats=9)
    assert "grams weighs most" in page
    assert "100% of the marks lie nearest to one of their own class" in page
    assert "The baseline, 0.500, lies far off the scale" in page


def test_counts_and_coefficients_are_shown_for_a_cell_that_loses(report):
    keys = {"class_pairs": "one_vs_rest", "splits": "train_all", "scaling": "none"}
    text = text_of(report(classifiers=["logistic_gd", "knn"], **keys))
    cell = "rest vs versicolor · train_all logistic_gd on all 4 features"
    assert f"{cell} 150 106 11 33" in text
    assert "At worst 29.3% of the rows are wrong: logistic_gd" in text
    assert "The training rows are fitted best by knn" in text
    assert "knn on all 4 features 0.960 training score 0.707 0.960" in text  # in the overview
    assert "versicolor SD Weight Intercept 0.8321 sepal_length 0.6141 0.8253 0.5068" in text


def test_what_mattered_covers_parameters_training_size_and_choices(report, tmp_path):
    tuned = {"use": "knn", "name": "tuned", "tune": {"k": [1, 5]}}
    classifiers = [{"use": "knn", "grid": {"k": [1, 3, 9]}}, tuned]
    text = text_of(report(splits=[0.25, 0.8], repeats=4, classifiers=classifiers))
    run = irisbench.load(tmp_path / "out")
    many, few = run.verdicts["score"]
    assert f"is {few:.3f} with 30 training rows, and {many:.3f} with 112" in text
    assert "As knn's k changes" in text
    assert f"was chosen in {run.findings['choices']['share'][0]:.0%} of fits" in text
    assert all(verdict in text for verdict in run.verdicts["text"])


def test_failures_are_grouped_and_no_path_is_shown(report, tmp_path):
    broken = {"use": "broken", "grid": {"file": [str(tmp_path / "a"), str(tmp_path / "b")]}}
    page = report(plugins="plugin.py", classifiers=["knn", broken, "noisy"], repeats=3, expect=1)
    text = text_of(page)
    assert "6 of 12 fits did not finish" in text
    assert "broken raised an error in 6 fits of 2 cells: ValueError: cannot read '…/plugin" in text
    assert text.count("Traceback (most recent") == text.count("noisy gave a warning") == 1
    assert text.count("Error ValueError: cannot read") == 2  # in the details of each cell
    assert "Mine 4 of my own" in text
    assert "This section could not be drawn" in text
    assert tmp_path.name not in page


def test_a_run_in_which_everything_failed_says_so(report):
    text = text_of(
        report(plugins="plugin.py", classifiers="broken", splits=[0.3, 0.5], repeats=2, expect=1)
    )
    assert "None of the 2 problems has a leader" in text
    assert text.count("could not be drawn") == 1  # the plugin's own faulty section
    assert not re.search(r"\bnan\b|What mattered", text)


def test_one_setting_leaves_out_every_row(report):
    keys = {"feature_subsets": {"size": 2}, "repeats": 3, "plugins": "plugin.py", "expect": 1}
    traces = ["data-at=", "Pair plot", "Decision regions", "often taken for", "for the row ["]
    with_rows = report(classifiers=["knn", "broken"], **keys)
    without = report(classifiers=["knn", "broken"], report_rows=False, **keys)
    assert [trace for trace in traces if trace in with_rows] == traces
    assert [trace for trace in traces if trace in without] == []
    assert "18 reused from the cache" in without


def test_a_moved_folder_is_drawn_again_without_its_data(cli, tmp_path):
    frame = pd.read_csv(INPUTS / "label_markup.csv").assign(id=lambda rows: rows.index)
    frame.to_csv(tmp_path / "data.csv", index=False)
    suite = "{datasets: {path: data.csv, target: grade}, classifiers: knn, repeats: 1}"
    (tmp_path / "suite.yaml").write_text(suite)
    cli("run", "suite.yaml", "--out", "out", "--no-report")
    shutil.move(tmp_path / "out", tmp_path / "moved")
    (tmp_path / "data.csv").unlink()
    cli("report", "moved")
    text = text_of((tmp_path / "moved/report.html").read_text("utf-8"))
    assert "The only cell is knn" in text
    assert "a row counter" in text
    assert "Run the suite again without --no-report" in text


def test_several_datasets_are_ranked_and_many_classes_are_bounded(report, tmp_path):
    datasets, rng = [], np.random.default_rng(0)
    for nth, classes in enumerate([2, 2, 3, 3, 4, 40]):
        y = np.arange(200) % classes
        frame = pd.DataFrame({"a": y + rng.normal(0, 0.5, 200), "y": [f"c{each}" for each in y]})
        frame.to_csv(tmp_path / f"d{nth}.csv", index=False)
        datasets.append({"path": f"d{nth}.csv", "target": "y"})
    text = text_of(report(datasets=datasets, classifiers=["knn", "perceptron"], repeats=2))
    assert "knn has the best mean rank over 6 datasets" in text
    assert "Friedman's test" in text
    assert "The classes that are missed most" in text


def test_a_large_grid_says_what_it_leaves_out(report):
    page = report(datasets="wine", feature_subsets={"size": 4}, classifiers="knn", repeats=1)
    assert "Listed: 250 of 715 cells" in page
    assert page.count(' id="cell-') == 250


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("no file '/home/Jo Smith/data/x.csv'", "no file '…/x.csv'"),
        (r"no file C:\Users\jo\x.csv here", "no file …/x.csv here"),
        ("file=/srv/models/a.bin, k=3", "file=…/a.bin, k=3"),
        ("see https://example.org/a/b", "see https://example.org/a/b"),
        ("70/20/10, a/b/c and 1 / 2 / 3", "70/20/10, a/b/c and 1 / 2 / 3"),
    ],
)
def test_only_absolute_paths_are_cut(text, shown):
    assert without_paths(text) == shown


@pytest.mark.parametrize("values", [[1, 1], [0, 0], [-3, -3], [0.33, 1], [-1e-7, 5e9], [2, np.nan]])
def test_a_scale_holds_its_values(values):
    scale = Scale.around(values)
    assert all(-1e-6 <= scale.share(value) <= 1 for value in values if not np.isnan(value))
    assert 2 <= len(set(scale.ticks.values())) <= 8
