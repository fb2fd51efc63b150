"""The page's LaTeX button."""

from importlib.resources import files

from awkward_run import awkward_run
from browser import browser, chromium_only, visit  # noqa: F401
from latex import AWKWARD, compiles_and_fits, needs_latex
from test_report_browser import copied

from irisbench.report.latex import RULES_TEXT, escaped

# ruff: noqa: F811


def scripted(browser):
    page = browser.new_page()
    script = (files("irisbench.report") / "static/latex.js").read_text("utf-8")
    page.add_script_tag(content=f"const LATEX = {RULES_TEXT};\n{script}")
    return page


def test_the_page_escapes_as_export_does(browser):
    texts = [*AWKWARD, *(c for c in map(chr, range(0x2300)) if not c.isspace()), "\U0001f600"]
    found = scripted(browser).evaluate("texts => texts.map(latexText)", texts)
    assert found == list(map(escaped, texts))


@needs_latex
def test_copied_tables_compile_and_fit(browser, chromium_only, visit, tmp_path_factory, tmp_path):
    page = visit(awkward_run(tmp_path_factory.getbasetemp()))
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    figures = page.locator("figure:visible", has=page.get_by_role("button", name="LaTeX")).all()
    tables = [copied(page, figure, "LaTeX") for figure in figures[:8]]
    assert len(tables) > 3
    long = [[*AWKWARD, "petal_length + petal_width + sepal_length + sepal_width"]] * 120
    tables.append(scripted(browser).evaluate("rows => latexTable(rows)", long))
    assert compiles_and_fits("\n\n".join(tables), tmp_path) > 3
