"""The critical-difference diagram: mean ranks on one axis, with bars over those that are tied."""

from collections.abc import Mapping, Sequence

from irisbench.report import words
from irisbench.report.chart import Chart
from irisbench.report.context import Record
from irisbench.report.layout import row_height
from irisbench.report.palette import INK, Key
from irisbench.report.scale import Scale

_WIDTH = 500
_BAR_ROOM = 9  # pixels


def rank_diagram(ranked: Sequence[Record], total: int, colours: Mapping[str, str]) -> Chart:
    """`ranked` is the first rows of the finding `dataset_ranks`, which has `total`."""
    labels = [words.without_paths(each["label"]) for each in ranked]
    ranks = [each["mean_rank"] for each in ranked]
    bars = [(each["mean_rank"], each["bar_to"]) for each in ranked if each["bar_to"] is not None]
    row = row_height(labels, _WIDTH)
    head = _BAR_ROOM * (len(bars) + 1)
    marked = Scale.within([1, total], 6).ticks
    chart = Chart(
        Scale(1, total, {1: "1"} | {at: text for at, text in marked.items() if at == round(at)}),
        Scale(len(ranked) - 0.5, -0.5 - head / row, dict(enumerate(labels)), is_named=True),
        "mean rank",
        "",
        _WIDTH,
        head + row * len(ranked),
        description=f"Mean ranks, from the best: {', '.join(labels)}.",
        frame="top",
        beside={nth: f"{rank:.2f}" for nth, rank in enumerate(ranks)},
    )
    for nth, (each, rank) in enumerate(zip(ranked, ranks, strict=True)):
        key = Key(labels[nth], colours[each["classifier"]])
        chart.line(key, [(rank, chart.y.high), (rank, nth), (1, nth)])
    for nth, (first, last) in enumerate(bars, 1):
        y = chart.y.high + nth * _BAR_ROOM / row
        chart.line(Key("tied", INK), [(first, y), (ranks[min(last, len(ranks) - 1)], y)], "join")
    return chart
