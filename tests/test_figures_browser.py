"""The page's pictures as a reader sees, saves and copies them."""

import re
from pathlib import Path

import pytest
from awkward_run import CLASSES, COLUMNS, awkward_run
from browser import browser, chromium_only, visit  # noqa: F401
from playwright.sync_api import expect

# ruff: noqa: F811

PHONE, DESKTOP = {"width": 390, "height": 800}, {"width": 1300, "height": 800}
# The texts of these pictures that leave their picture or the screen, or lie on one another.
FAULTS = """pictures => pictures.flatMap(svg => {
  const edge = svg.getBoundingClientRect(), slack = 2 * svg.getScreenCTM().a;
  const right = Math.min(edge.right, document.documentElement.clientWidth);
  const left = Math.max(edge.left, 0), {top, bottom} = edge;
  const texts = [...svg.querySelectorAll("text")]
    .map(text => [text.textContent, text.getBoundingClientRect()]);
  const beyond = b => Math.max(left - b.left, b.right - right, top - b.top, b.bottom - bottom);
  const meet = (a, b) =>
    Math.min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top) > slack;
  return texts.flatMap(([text, box], at) => [
    ...(beyond(box) > slack ? [`${text} is out`] : []),
    ...texts.slice(0, at).filter(([, b]) => meet(box, b)).map(([other]) => `${text} on ${other}`),
  ]);
})"""


@pytest.fixture(scope="module")
def run(browser, tmp_path_factory):
    return awkward_run(tmp_path_factory.getbasetemp())


def opened(visit, run, **options):
    page = visit(run, **options)
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    return page


def figure_of(page, picture):
    return page.locator("figure:visible", has=page.get_by_role("img", name=picture)).first


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP])
def test_no_text_of_a_picture_is_out_of_view_or_covered(visit, run, viewport, browser):
    if viewport is PHONE and browser.browser_type.name == "firefox":
        pytest.skip("Firefox pads the box of SVG text by more than a phone's labels are apart")
    page = opened(visit, run, viewport=viewport)
    for kind in "Mean ranks", "Pair plot", "Decision regions", "three dimensions", "by epoch":
        expect(figure_of(page, kind)).to_be_visible()
    pictures = page.locator("svg.chart:visible")
    assert pictures.evaluate_all(FAULTS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]

    page.add_style_tag(content="svg.chart text { font-size: 30px !important }")
    faults = pictures.evaluate_all(FAULTS)
    assert any(" on " in each for each in faults) and any(" is out" in each for each in faults)


def test_the_scatters_labels_stay_apart_however_it_is_turned(visit, run):
    scatter = figure_of(opened(visit, run, viewport=PHONE), "three dimensions")
    assert all(name in scatter.inner_text() for name in COLUMNS)
    svg = scatter.locator("svg.cloud")
    svg.locator(".points").evaluate("points => points.replaceChildren()")  # to turn it quickly
    # As long as a name that is not replaced by a letter can be.
    svg.locator(".axis-name").evaluate_all(
        "all => all.forEach(t => t.textContent = 'bandage_deeps')"
    )
    turning = f"""svg => {{
      const [turn, tilt] = svg.parentElement.querySelectorAll("input"), faults = [];
      for (let across = -180; across < 180; across += 15) for (let up = -90; up <= 90; up += 15) {{
        [turn.value, tilt.value] = [across, up];
        turn.dispatchEvent(new Event("input"));
        faults.push(...({FAULTS})([svg]).map(fault => `${{fault}} at ${{across}}, ${{up}}`));
      }}
      return faults;
    }}"""
    assert svg.evaluate(turning) == []


@pytest.mark.parametrize(
    ("picture", "words"),
    [
        ("Decision regions", [*CLASSES, "a ring is a mistake", "the first of 3 fits"]),
        ("three dimensions", [*CLASSES, *COLUMNS, "Shape is the class"]),
        ("Mean ranks", ["1 is the best", "metric=manhattan"]),
    ],
)
def test_a_saved_picture_keeps_its_key_and_notes_in_view(visit, run, picture, words, chromium_only):
    page = opened(visit, run)
    with page.expect_download() as saving:
        figure_of(page, picture).get_by_role("button", name="Save SVG").click()
    page.set_content(Path(saving.value.path()).read_text("utf-8"))
    sheet = page.locator("body > svg")
    text = re.sub(r"\s", "", sheet.text_content())
    assert [each for each in words if each.replace(" ", "") not in text] == []
    assert sheet.evaluate_all(FAULTS) == []


def test_a_table_is_copied_without_the_clipboard_api_or_the_page_says_not(visit, run):
    page = visit(run)
    page.evaluate("""() => {
      Object.defineProperty(navigator, "clipboard", {value: undefined});
      addEventListener("copy", event => window.copied = event.clipboardData.getData("text/plain"));
    }""")
    classes = page.locator("figure:visible", has_text="Every class has 20 rows").first
    classes.get_by_role("button", name="CSV").click()
    expect(page.locator("#status")).to_have_text("Copied as CSV")
    assert f"{CLASSES[2]},20" in page.evaluate("copied").splitlines()

    page.evaluate("() => { document.execCommand = () => false }")
    classes.get_by_role("button", name="CSV").click()
    expect(page.locator("#status")).to_have_text("The browser did not allow copying")
