"""Tight clusters of rows that no column names: places, or repeated measurements of one thing."""

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components
lazy from scipy.spatial import KDTree

from irisbench.arrays import Bools, Floats, Ints
from irisbench.data.leakage.duplicates import hash_rows
from irisbench.data.leakage.forest import ScoreDrop, measure_group_drop
from irisbench.data.leakage.records import Grouping, LabelledTable
from irisbench.data.leakage.sample import (
    Sample,
    measure_agreement,
    measure_roughness,
    select_groups,
)
from irisbench.text import listed

_MIN_ROWS = 60
_MAX_ROWS = 1_000
_MIN_CLUSTERS = 12
_MIN_DISTINCT_VALUES = 15
_MAX_WITHIN_VARIANCE = 0.15  # of standardised values
_MIN_SEPARATION = 3  # the distance between clusters over that within them


def find_clusters(table: LabelledTable, sample: Sample) -> Grouping | None:
    """Look for clusters in the few columns whose close values share a label, then in all."""
    varying = np.flatnonzero(np.fmax.reduce(sample.values) > np.fmin.reduce(sample.values)).tolist()
    roughness = {
        column: measure_roughness(sample.values[:, column], sample.y)
        for column in varying
        if not sample.is_categorical[column]
        and len(np.unique(sample.ranks[:, column])) >= _MIN_DISTINCT_VALUES
    }
    if len(sample.y) < _MIN_ROWS or len(roughness) < 2:
        return None
    continuous = sorted(roughness, key=lambda column: -roughness[column])
    min_roughness = max(0.08, 2 / np.sqrt(len(sample.y)))
    rough = [column for column in continuous if roughness[column] > min_roughness]
    discrete = [column for column in varying if column not in roughness]
    for subspace in dict.fromkeys(map(tuple, (rough[:2], rough[:4], continuous + discrete))):
        if len(subspace) > 1 and (grouping := _test_subspace(table, sample, list(subspace))):
            return grouping
    return None


def _test_subspace(table: LabelledTable, sample: Sample, columns: list[int]) -> Grouping | None:
    """The first two `columns` are continuous."""
    values = sample.values[:, columns]
    centre, scale = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    points = np.nan_to_num((values - centre) / scale)
    # Slices of one column hold whole clusters, which random rows would not.
    indices = select_groups(np.argsort(points[:, 0], kind="stable").argsort() // 20, _MAX_ROWS)
    order, lengths = _grow_spanning_tree(points[indices])
    # Equal values are no closer than the precision to which they were rounded.
    resolution = max(np.median(np.diff(np.unique(column))) for column in points.T[:2])
    indices, lengths = indices[order], np.maximum(lengths, resolution)
    y, ascending = sample.y[indices], np.argsort(lengths, kind="stable")
    # The edges part into short and long where their lengths change most, or where their labels do.
    cuts = [_find_change(values[ascending]) for values in (np.log(lengths), np.diff(y) != 0)]
    for radius in dict.fromkeys(lengths[ascending[[cut, cut + 1]]].mean() for cut in cuts):
        if drop := _test_radius(sample.take(indices), points[indices], lengths, radius):
            break
    else:
        return None
    names = [sample.names[column] for column in columns]
    index_of = {feature.name: index for index, feature in enumerate(table.features)}
    all_points = np.nan_to_num((table.X[:, [index_of[name] for name in names]] - centre) / scale)
    return Grouping(
        "clusters",
        _link_points(all_points, radius),
        f"rows that nearly agree in {listed(sorted(names, key=index_of.__getitem__), most=4)}",
        f"they form tight clusters, and when those are kept apart, {drop}",
    )


def _find_change(values: Floats | Bools) -> int:
    """Return the index after which the mean of `values` rises most clearly (Otsu, 1979)."""
    counts = np.arange(1, len(values))
    sums = np.cumsum(values - values.mean())[:-1]
    return int(np.argmin(sums / np.sqrt(counts * counts[::-1])))


def _test_radius(
    sample: Sample, points: Floats, lengths: Floats, radius: float
) -> ScoreDrop | None:
    """Return the drop if the clusters at `radius` leak. Rows are in the spanning tree's order."""
    # Prim's algorithm finishes each single-linkage cluster before it enters the next.
    codes = np.cumsum(np.append(False, lengths > radius))
    sizes, y = np.bincount(codes), sample.y
    is_clustered = np.count_nonzero(sizes > 1) >= _MIN_CLUSTERS and np.mean(sizes[codes] > 1) >= 0.6
    # A few large clusters among many small ones are the classes themselves.
    if not is_clustered or len(codes) ** 2 / (sizes @ sizes) < _MIN_CLUSTERS:
        return None
    # Rows that only share their categories are not close in the continuous columns.
    spreads = [values - (np.bincount(codes, values) / sizes)[codes] for values in points.T[:2]]
    if np.var(spreads) > _MAX_WITHIN_VARIANCE:
        return None
    links, breaks = np.flatnonzero(lengths <= radius), np.flatnonzero(lengths > radius)
    separation = np.exp(np.log(lengths[breaks]).mean() - np.log(lengths[links]).mean())
    within, between = (measure_agreement(y, edges, edges + 1) for edges in (links, breaks))
    if separation < _MIN_SEPARATION or within - between < 0.3:
        return None
    drop = measure_group_drop(sample.ranks, y, codes)
    is_clear = separation >= 2 * _MIN_SEPARATION or drop.size >= 0.1
    return drop if drop.is_significant and is_clear else None


def _grow_spanning_tree(points: Floats) -> tuple[Ints, Floats]:
    """Return the points in the order of Prim's algorithm, and the edge that leads to each next."""
    points = points - points.mean(axis=0)
    norms = np.square(points).sum(axis=1)
    distances = norms + norms[:, None] - 2 * points @ points.T
    nearest, is_linked = np.full(len(points), np.inf), np.zeros(len(points), bool)
    order, lengths = np.zeros(len(points), np.intp), np.empty(len(points) - 1)
    for step in range(len(lengths)):
        is_linked[order[step]] = True
        np.minimum(nearest, distances[order[step]], out=nearest)
        nearest[is_linked] = np.inf
        order[step + 1], lengths[step] = nearest.argmin(), nearest.min()
    return order, np.sqrt(np.maximum(lengths, 0))


def _link_points(points: Floats, radius: float) -> Ints:
    """Return the single-linkage clusters at `radius`, linking one point of each small grid cell."""
    cells = np.floor(points / radius * 2 * np.sqrt(points.shape[1]))
    hashes = hash_rows(cells, np.zeros(len(cells), np.intp), range(cells.shape[1]))
    _, first, cell_codes = np.unique(hashes, return_index=True, return_inverse=True)
    count = min(len(first), 16)
    distances, neighbours = KDTree(points[first]).query(
        points[first], range(1, count + 1), distance_upper_bound=radius
    )
    sources, ranks = np.nonzero(np.isfinite(distances))
    graph = coo_array(
        (np.ones(len(sources)), (sources, neighbours[sources, ranks])), (len(first),) * 2
    )
    codes: Ints = connected_components(graph, directed=False)[1][cell_codes].astype(np.intp)
    return codes
