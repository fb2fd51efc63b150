"""A page holds no rare level under `report_rows: false`, and no stored active content."""

from dataclasses import replace
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import irisbench
from irisbench.data.dataset import Note
from irisbench.local_code import LocalCode
from irisbench.progress import Listener
from irisbench.registry import Registry
from irisbench.report.assemble import report_of
from irisbench.report.privacy import redact_notes
from irisbench.report.sanitizer import sanitize_html

PRIVATE_CSV = Path(__file__).parent / "inputs" / "runs" / "private.csv"


@pytest.fixture(scope="module")
def private_run(tmp_path_factory):
    dataset = {"path": str(PRIVATE_CSV), "target": "y", "subgroups": "doctor"}
    suite = {"datasets": dataset, "classifiers": "lda", "repeats": 5, "report_rows": False}
    return irisbench.run(suite, tmp_path_factory.mktemp("run"), jobs=1)


def render_page(run):
    return report_of(run, Registry(LocalCode()), Listener())


def count_levels():
    table = pd.read_csv(PRIVATE_CSV).drop(columns="y").select_dtypes(exclude="number")
    return pd.concat([table[name].value_counts() for name in table])


def test_page_names_only_levels_of_ten_rows_or_more(private_run):
    page, counts = (private_run.folder / "report.html").read_text(), count_levels()
    assert {level for level in counts.index if level in page} == set(counts.index[counts >= 10])
    suite = private_run.record["suite"] | {"report_rows": True}
    public_page = render_page(replace(private_run, record=private_run.record | {"suite": suite}))
    assert any(level in public_page for level in counts.index[counts == 1])


def test_notes_quote_no_rare_value(private_run):
    rare, common = count_levels().idxmin(), count_levels().idxmax()
    note = Note("any", f"'doctor' has '{common}', 'Smith's cell' and {rare} in 1 row's text.")
    [redacted] = redact_notes(replace(private_run.datasets[0], notes=(note,)))
    assert redacted.text == f"'doctor' has '{common}', [hidden] and [hidden] in 1 row's text."


@pytest.mark.parametrize(
    "html",
    [
        "<script>MARKER</script>",
        "<img src=x onerror=MARKER>",
        "<a href=' javascript:MARKER'>a</a>",
        "<a href='data:text/html,MARKER'>a</a>",
        "<svg onload=MARKER><a xlink:href='javascript:MARKER'><text>a</text></a></svg>",
        "<svg><a><set attributeName=href to='javascript:MARKER'/></a></svg>",
        "<svg><use href='data:image/svg+xml,MARKER'/></svg>",
        "<iframe srcdoc='MARKER'></iframe><object data=MARKER></object>",
        "<meta http-equiv=refresh content='0;url=MARKER'><base href=MARKER><form action=MARKER>",
        "<style>MARKER{}</style><p style='position:MARKER' data-problems=MARKER>",
    ],
)
def test_active_content_is_removed(html):
    assert "MARKER" not in sanitize_html(html)


def test_stored_section_keeps_its_content_and_loses_its_script(private_run):
    figure = Figure()
    figure.subplots().plot([0, 1], color="#123456")
    figure.savefig(svg := StringIO(), format="svg")
    content = '<p class="quiet">kept</p><img src="data:image/png;base64,AAAA" alt="dot">'
    html = f"{content}{svg.getvalue()}</section></main><script>MARKER</script>"
    section = {"name": "a", "title": "<script>MARKER", "position": 50, "html": html}
    page = render_page(replace(private_run, sections=[section]))
    assert "<script>MARKER" not in page and page.count("</main>") == 1
    assert content in page and "#123456" in page and '<use xlink:href="#' in page
