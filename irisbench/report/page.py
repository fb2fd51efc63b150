"""The page around the sections."""

from datetime import datetime
from importlib.resources import files
from typing import Any

from markupsafe import Markup

from irisbench.report.context import context_of
from irisbench.report.latex import RULES_TEXT
from irisbench.report.templating import fill
from irisbench.results.run import RunData

_STYLES = ("page.css", "tables.css", "figures.css", "answer.css", "threshold.css", "media.css")
_SCRIPTS = (
    "filter.js",
    "leaderboard.js",
    "latex.js",
    "export.js",
    "cloud.js",
    "threshold.js",
    "view.js",
)


def render(run: RunData, sections: list[dict[str, Any]]) -> str:
    report = context_of(run)
    context_of.cache_clear()
    page = fill(
        "page.html",
        report=report,
        record=run.record,
        created=datetime.fromisoformat(run.record["created"]),
        sections=sections,
        style=_joined(_STYLES),
        script=Markup(f"const LATEX = {RULES_TEXT};\n") + _joined(_SCRIPTS),
    )
    return str(page)


def _joined(names: tuple[str, ...]) -> Markup:
    folder = files("irisbench.report") / "static"
    return Markup("\n".join((folder / name).read_text("utf-8") for name in names))
