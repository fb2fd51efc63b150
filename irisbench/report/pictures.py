"""Any figure's body as charts. On the page a table of bars stays a table, which can be copied."""

from collections.abc import Sequence

from markupsafe import escape

from irisbench.report.chart import Chart, Panels
from irisbench.report.figure import Figure, Table
from irisbench.report.layout import row_height
from irisbench.report.palette import FILL, GREY, Key
from irisbench.report.scale import Bar, Scale

_WIDTH = 720


def charts_of(figure: Figure) -> Sequence[Sequence[Chart]]:
    """In rows."""
    body = figure.body
    if isinstance(body, Panels):
        return body.rows
    if isinstance(body, Chart):
        return [[body]]
    if isinstance(body, Table):
        return [[_of_bars(body)]]
    raise TypeError(f"Only a page can show the figure {figure.title!r}.")


def plain(value: object) -> str:
    """What a page would show of it, without links or swatches."""
    return escape(value).striptags()


def _of_bars(table: Table) -> Chart:
    """The last number before the bars is what they draw. Other columns join the row's name."""
    columns = {at: column for at, column in enumerate(table.columns) if column.heading}
    drawn, scale = next(
        (at, column.heading) for at, column in columns.items() if isinstance(column.heading, Scale)
    )
    value = max(at for at, column in columns.items() if at < drawn and "number" in column.kind)
    interval = [at for at, column in columns.items() if "range" in column.kind]
    others = [at for at in columns if at not in (0, drawn, value, *interval)]
    names, beside = [], []
    for row in table.rows:
        more = ", ".join(f"{plain(columns[at].heading)}: {plain(row[at])}" for at in others)
        names.append(plain(row[0]) + f" ({more})" * bool(more))
        beside.append(
            plain(row[value]) + "".join(f" ({plain(row[at])})" for at in interval if row[at])
        )
    chart = Chart(
        scale,
        Scale.of_names(names, downward=True),
        plain(columns[value].heading),
        "",
        _WIDTH,
        row_height(names, _WIDTH) * len(names),
        beside=dict(enumerate(beside)),
    )
    bars = {nth: row[drawn] for nth, row in enumerate(table.rows)}
    known = {nth: bar for nth, bar in bars.items() if isinstance(bar, Bar)}
    for at in {bar.reference for bar in known.values()}:
        upright = [(at, chart.y.low), (at, chart.y.high)]
        chart.line(Key("reference", GREY, dashed=True), upright, "whisker")
    for nth, bar in known.items():
        key = Key(names[nth], bar.colour or FILL)
        chart.line(key, [(bar.low, nth), (bar.high, nth)])
        chart.dots(key, [(bar.value, nth)], "hollow" if bar.hollow else "dots")
    return chart
