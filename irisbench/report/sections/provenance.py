"""How the run was made."""

from math import inf

import yaml

from irisbench.report.templating import fill
from irisbench.results.run import RunData
from irisbench.suite.axes import AXES


def render(run: RunData) -> str:
    suite = yaml.safe_dump(
        run.record["suite"], sort_keys=False, allow_unicode=True, default_flow_style=None, width=inf
    )
    levels = {axis: run.summary[axis].unique() for axis in AXES}
    return fill("provenance.html", record=run.record, suite=suite, levels=levels)
