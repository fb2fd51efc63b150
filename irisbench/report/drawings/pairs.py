"""The pair plot: each feature against each other, with densities on the diagonal."""

import numpy as np

from irisbench.arrays import Floats
from irisbench.report.chart import Chart, Panels
from irisbench.report.drawings.sample import Sample
from irisbench.report.figure import Figure
from irisbench.report.scale import Scale

_WIDTH, _HEIGHT = 500, 420


def pair_plot(sample: Sample) -> Figure:
    count = len(sample.names)
    title = f"The classes along {sample.names[0]}"
    if count > 1:
        title = f"The classes lie furthest apart along {sample.names[0]} and {sample.names[1]}"
    rows = [[_panel(sample, row, column) for column in range(row + 1)] for row in range(count)]
    panels = Panels(rows, f"Pair plot of {', '.join(sample.names)}. {title}.")
    note = "Each mark is a row. The curves show where each class's values are most common."
    return Figure(title, note + sample.note, panels, legend=list(sample.keys.values()))


def _panel(sample: Sample, row: int, column: int) -> Chart:
    across, up, count = sample.values[column], sample.values[row], len(sample.names)
    x, x_label = _axis(across, sample.names[column], is_marked=row == count - 1)
    y, y_label = _axis(up, sample.names[row], is_marked=column == 0)
    size = _WIDTH // count, _HEIGHT // max(count, 2)
    if row != column:
        chart = Chart(x, y, x_label, y_label, *size, frame="boxed")
        for code, key in sample.keys.items():
            chart.dots(key, np.column_stack([across, up])[sample.y == code].tolist(), "speck")
        return chart
    places = np.linspace(x.low, x.high, 60)
    curves = {key: _density(across[sample.y == code], places) for code, key in sample.keys.items()}
    y = Scale(0, 1.05 * max(map(np.max, curves.values())), {})
    chart = Chart(x, y, x_label, "density" * (column == 0), *size, frame="boxed")
    for key, heights in curves.items():
        chart.band(key, places.tolist(), [0] * len(places), heights.tolist())
        chart.line(key, np.column_stack([places, heights]).tolist(), "whisker")
    return chart


def _axis(values: Floats, name: str, is_marked: bool) -> tuple[Scale, str]:
    margin = np.ptp(values) * 0.1 or 0.5
    low, high = float(values.min() - margin), float(values.max() + margin)
    return (Scale.within([low, high], 3), name) if is_marked else (Scale(low, high, {}), "")


def _density(values: Floats, places: Floats) -> Floats:
    """A Gaussian kernel of Scott's width, kept wide enough to show between two places."""
    width = max(values.std() * len(values) ** -0.2, places[1] - places[0])
    return np.asarray(np.exp(-0.5 * ((places[:, None] - values) / width) ** 2).mean(1) / width)
