"""The rows in three dimensions. The page's script turns them."""

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench.report.drawings.sample import Sample
from irisbench.report.figure import Figure
from irisbench.report.lettering import width_of
from irisbench.report.palette import GREY
from irisbench.report.templating import fill

_LONGEST_NAME = 110  # pixels. Axes with longer names are lettered, so that none can meet another.
_RAMP = (  # viridis, without its darkest end
    *("#482475", "#443983", "#3c4f8a", "#33638d", "#2b758e", "#24878e"),
    *("#1f998a", "#25ac82", "#44bf70", "#70cf57", "#b5de2b", "#fde725"),
)


def cloud(sample: Sample) -> Figure:
    low, high = sample.values.min(axis=1), sample.values.max(axis=1)
    shares = (sample.values.T - low) / np.where(high > low, high - low, 1)
    keys, legend = [sample.keys[code] for code in sample.y.tolist()], list(sample.keys.values())
    ramp = _RAMP if len(sample.names) > 3 else ()
    note = "Drag it, or use the sliders, to turn it. Shape is the class"
    if ramp:
        shades = (shares[:, 3] * (len(ramp) - 1)).round().astype(int)
        keys = [key._replace(colour=ramp[at]) for key, at in zip(keys, shades, strict=True)]
        legend = [key._replace(colour=GREY) for key in legend]
        note += f", and colour is {sample.names[3]}"
    places = [" ".join(f"{at:.2f}" for at in row) for row in (shares[:, :3] * 2 - 1).tolist()]
    reaches = [f"{least:,.4g} to {most:,.4g}" for least, most in zip(low, high, strict=True)]
    lines = [f"{name}: {reach}" for name, reach in zip(sample.names, reaches, strict=True)]
    labels = sample.names
    if max(map(width_of, labels)) > _LONGEST_NAME:
        labels = list("ABCD")
        lines = [f"{letter} is {line}" for letter, line in zip(labels, lines, strict=False)]
    points = zip(keys, places, strict=True)
    body = fill("cloud.html", points=points, names=sample.names, labels=labels, ramp=ramp)
    alike = _share_beside_own_class(shares[:, :3], sample.y)
    title = f"In this box, {alike:.0%} of the marks lie nearest to one of their own class"
    return Figure(title, f"{note}.{sample.note}", body, legend, lines)


def _share_beside_own_class(points: Floats, y: Ints) -> float:
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(distances, np.inf)
    return float(np.mean(y[distances.argmin(axis=1)] == y))
