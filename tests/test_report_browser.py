"""The page as a reader uses it, in a browser."""

import csv
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from browser import browser, chromium_only, visit  # noqa: F401
from playwright.sync_api import expect

import irisbench

# ruff: noqa: F811

INPUTS = Path(__file__).parent / "inputs"
GRID = """
datasets: iris
class_pairs: [multiclass, [versicolor, virginica]]
feature_subsets: all
classifiers: [perceptron, logistic, knn]
repeats: 4
"""
ODD_TEXT = """
datasets: {path: data.csv, target: grade}
feature_subsets: all
classifiers: [logistic, {use: knn, name: <i>近傍</i>}]
repeats: 3
"""
SPARE = """
datasets: {path: data.csv, target: y}
feature_subsets: [full, drop_one]
classifiers: [{use: knn, grid: {k: [1, 15]}}, logistic]
repeats: 2
"""
LABELS = ["_[/bold]{{7*7}}", "<img src=x onerror=alert(1)>", "=1+1"]


def run_suite(folder, suite):
    (folder / "suite.yaml").write_text(suite, "utf-8")
    command = [sys.executable, "-P", "-m", "irisbench", "run", "suite.yaml", "--out", "out"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    assert not done.stderr, done.stderr
    return irisbench.load(folder / "out")


@pytest.fixture(scope="session")
def grid(tmp_path_factory):
    return run_suite(tmp_path_factory.mktemp("grid"), GRID)


@pytest.fixture(scope="session")
def odd_text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd_text")
    frame = pd.read_csv(INPUTS / "label_markup.csv")
    frame.assign(花弁の幅=frame.index % 5).to_csv(folder / "data.csv", index=False)
    return run_suite(folder, ODD_TEXT)


@pytest.fixture(scope="session")
def spare(tmp_path_factory):
    """Many classes with long names, and features whose names hold one another."""
    folder, rng = tmp_path_factory.mktemp("spare"), np.random.default_rng(0)
    y = np.arange(260) % 13
    columns = {name: rng.normal(y) for name in ("x1", "x10", "mean radius", "radius", "k")}
    frame = pd.DataFrame(columns | {"y": [f"a_class_with_a_long_name_{each}" for each in y]})
    frame.to_csv(folder / "data.csv", index=False)
    return run_suite(folder, SPARE)


def listed_cells(page):
    rows = page.locator(".leaderboard tbody tr:visible")
    return rows.evaluate_all("rows => rows.map(row => Number(row.dataset.cell))")


def copied(page, figure, form):
    figure.get_by_role("button", name=form).click()
    expect(page.locator("#status")).to_have_text(f"Copied as {form}")
    return page.evaluate("navigator.clipboard.readText()")


def test_the_leaderboard_sorts_filters_and_switches_metric(visit, grid):
    page, summary = visit(grid), grid.summary
    board = page.locator(".leaderboard:visible")
    assert listed_cells(page)[0] == grid.verdicts["best"][0]

    board.get_by_role("button", name="accuracy").click()
    board.get_by_role("button", name="accuracy").click()
    assert summary["accuracy"][listed_cells(page)].round(3).is_monotonic_increasing

    board.get_by_label("Metric").select_option("f1_macro")
    assert summary["f1_macro"][listed_cells(page)].round(3).is_monotonic_decreasing
    in_map = page.locator('.map [data-cell="3"]:visible')
    assert in_map.inner_text() == f"{summary['f1_macro'][3]:.3f}" != f"{summary['accuracy'][3]:.3f}"

    board.get_by_label("Filter").fill("KNN")
    wanted = summary.query("problem == 0 and classifier == 'knn'")
    assert sorted(listed_cells(page)) == list(wanted.index)


def test_a_chosen_cell_shows_its_own_confusion_matrix(visit, grid):
    page = visit(grid)
    page.locator('.map [data-cell="3"] a:visible').click()
    fits = [grid.detail(row) for row in grid.results.query("cell == 3").index]
    actual = [label for fit in fits for label in fit.actual]
    predicted = [label for fit in fits for label in fit.predicted]
    wanted = pd.crosstab(pd.Series(actual), pd.Series(predicted))
    shown = page.locator(".cell:visible .matrix td").all_inner_texts()
    assert [int(count) for count in shown] == wanted.to_numpy().ravel().tolist()


def test_a_view_has_an_address_and_a_way_back(visit, grid):
    page = visit(grid)
    page.locator(".overview").get_by_role("link", name="versicolor vs virginica").click()
    page.locator(".leaderboard:visible").get_by_label("Filter").fill("perceptron")
    page.locator(".leaderboard tbody tr:visible a").nth(2).press("Enter")
    cells = listed_cells(page)

    shared = visit(grid, "#" + page.url.partition("#")[2])
    assert listed_cells(shared) == cells
    assert set(grid.summary["problem"][cells]) == {1}
    expect(shared.locator(f"#cell-{cells[2]}")).to_be_in_viewport()

    page.evaluate("history.go(-2)")
    expect(page.locator("#problem-0")).to_be_visible()
    page.locator("nav select").select_option("1")
    expect(page.locator("#problem-0")).to_be_hidden()


def test_the_filter_knows_features_numbers_and_the_answers_words(visit, spare):
    page, summary = visit(spare), spare.summary
    features = summary["features"].str.split("+")
    is_k1 = summary["params"].str.contains('"k": 1}')

    def found(words):
        page.get_by_label("Filter").fill(words)
        return sorted(listed_cells(page))

    for name in "x1", "mean radius", "radius":
        uses = features.map(lambda names, name=name: name in names)
        assert found(name) == list(summary.index[uses]) and uses.sum() == 15
        assert found(f"k=1 without {name}") == list(summary.index[~uses & is_k1])
    assert found("k=1") == list(summary.index[is_k1])
    assert len(found("all features but x10")) == 3
    for row in 0, len(summary) - 1:
        assert found(f"Use {spare.tables.problems[0].name(row)}.") == [row]


@pytest.mark.parametrize("width", [1280, 390])
def test_a_choice_comes_into_view(visit, grid, width):
    last = int(grid.summary.query("problem == 1")["rank"].idxmax())
    page = visit(grid, f"#cell-{last}", viewport={"width": width, "height": 800})
    expect(page.locator(f'.leaderboard [data-cell="{last}"]')).to_be_in_viewport(ratio=0.9)
    page.evaluate("scrollTo(0, 0)")
    page.locator("nav select").select_option("0")
    expect(page.locator("#problem-0 > h3")).to_be_in_viewport()


def test_choosing_a_row_leaves_the_page_still_and_one_key_leads_back(visit, grid):
    page = visit(grid)
    link = page.locator(".leaderboard tbody tr:visible a").nth(1)
    link.evaluate("link => link.scrollIntoView({block: 'center'})")
    before = page.evaluate("scrollY")
    for key in "Shift+Tab", "Escape":
        link.click()
        assert page.evaluate("scrollY") == before
        expect(page.locator(link.get_attribute("href"))).to_be_focused()
        page.keyboard.press(key)
        expect(link).to_be_focused()


def test_another_cells_curve_opens_from_its_details(visit, grid):
    row = grid.summary.query("problem == 0 and classifier == 'perceptron'")["rank"].idxmin()
    page = visit(grid, f"#cell-{row}")
    curve = page.locator(f'figure[data-cell="{row}"]', has_text="epoch")
    expect(curve).to_be_hidden()
    page.locator(f"#cell-{row}").get_by_role("link", name="curves").click()
    expect(curve).to_be_in_viewport()


def test_a_scrolled_table_keeps_its_row_names(visit, spare):
    page = visit(spare, viewport={"width": 390, "height": 800})
    table = page.locator(".scroll:visible", has=page.locator(".matrix"))
    assert table.evaluate("table => (table.scrollLeft = 500, table.scrollLeft)") == 500
    assert table.locator("tbody th").first.bounding_box()["x"] >= 0


def test_print_keeps_every_column_and_says_what_is_filtered(visit, spare, chromium_only):
    page = visit(spare, "#&filter=logistic", viewport={"width": 718, "height": 1000})
    page.locator(".fold").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    page.emulate_media(media="print")
    expect(page.get_by_text("6 of 18 match the filter “logistic”")).to_be_visible()
    ends = "cells => cells.map(cell => cell.getBoundingClientRect().right)"
    assert 600 < max(page.locator("th:visible, td:visible").evaluate_all(ends)) <= 719


def test_print_unfolds_the_alerts(visit, tmp_path, chromium_only):
    failing = [{"use": "knn", "name": name, "params": {"k": 999}} for name in "abcd"]
    suite = {"datasets": "iris", "classifiers": failing, "repeats": 1}
    page = visit(irisbench.run(suite, tmp_path))
    last = page.locator(".more li")
    assert last.evaluate("last => last.checkVisibility()") is False
    page.emulate_media(media="print")
    assert last.evaluate("last => last.checkVisibility()") is True


def test_the_scatter_turns(visit, grid):
    page = visit(grid)
    point = page.locator(".cloud [data-at]").first.element_handle()
    before = point.get_attribute("transform")
    page.get_by_label("Turn").fill("60")
    assert point.get_attribute("transform") != before


@pytest.mark.parametrize(("width", "scheme"), [(1440, "light"), (390, "dark")])
def test_the_page_fits_and_is_accessible(visit, odd_text, width, scheme):
    page = visit(odd_text, viewport={"width": width, "height": 900}, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    found = Axe().run(page).response["violations"]
    assert [each for each in found if each["impact"] in ("serious", "critical")] == []


def test_on_a_phone_an_axis_stays_above_its_bars(visit, tmp_path):
    suite = (
        "{datasets: iris, classifiers: knn, repeats: 2, splits: [0.3, 0.5],"
        " scaling: [none, standard], metrics: [balanced_accuracy]}"
    )
    page = visit(run_suite(tmp_path, suite), viewport={"width": 390, "height": 900})
    for table in ".overview", ".leaderboard":
        boxes = [each.bounding_box() for each in page.locator(f"{table} .drawn i:visible").all()]
        assert len(boxes) == 3
        assert len({(round(box["x"]), round(box["width"])) for box in boxes}) == 1


def test_verdicts_and_leaders_show_without_javascript(visit, grid, chromium_only):
    page = visit(grid, java_script_enabled=False)
    shown = [" ".join(each.split()) for each in page.locator(".answer:visible").all_inner_texts()]
    assert shown == [str(grid.answer()), *grid.verdicts["text"]]
    for leader in grid.verdicts["best"]:
        expect(page.locator(f"#cell-{leader}")).to_be_visible()


def test_users_text_stays_text_in_the_page_and_in_copies(visit, odd_text):
    page = visit(odd_text)
    assert page.locator("main img, main td b, main th i:not(.swatch, .axis)").count() == 0
    pair_plot = page.get_by_role("img", name="Pair plot").locator("text").all_text_contents()
    assert {"$a_$", "</script><b>w", "花弁の幅"} <= set(pair_plot)

    classes = page.locator("figure", has_text="The class is in the column")
    names = [row[0] for row in csv.reader(copied(page, classes, "CSV").splitlines())]
    assert sorted(names[1:]) == sorted([*LABELS[:2], "'=1+1"])
    assert r"| \<img src=x onerror=alert(1)\> |" in copied(page, classes, "Markdown")
    assert r"\_{[}/bold]\{\{7{*}7\}\} &" in copied(page, classes, "LaTeX")


def test_a_saved_picture_is_svg_with_its_legend(visit, odd_text, chromium_only):
    page = visit(odd_text)
    for kind in "Decision regions", "Pair plot":
        figure = page.locator("figure", has=page.get_by_role("img", name=kind)).first
        with page.expect_download() as saving:
            figure.get_by_role("button", name="Save SVG").click()
        texts = {
            text.strip() for text in ElementTree.parse(saving.value.path()).getroot().itertext()
        }
        assert set(LABELS) <= texts
