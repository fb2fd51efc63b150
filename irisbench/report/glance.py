"""A run at a glance, as a notebook shows it: plain HTML that takes the notebook's own style."""

from irisbench.analysis.failures import failures
from irisbench.notebook import AS_TEXT
from irisbench.report.context import ReportContext
from irisbench.report.drawings.standings import leading_cells
from irisbench.report.templating import fill


def glance(report: ReportContext) -> str:
    view = report.featured
    page = fill(
        "glance.html",
        classes=AS_TEXT,
        run=report.run,
        answer=report.run.answer(),
        failures=failures(report.run.cells_by_problem),
        view=view,
        cells=leading_cells(view),
    )
    return str(page)
