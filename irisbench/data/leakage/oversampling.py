"""Rows that were interpolated between others of their class, as by SMOTE (Chawla et al., 2002)."""

import numpy as np

from irisbench.arrays import Bools, Floats
from irisbench.data.leakage.records import LabelledTable
from irisbench.data.leakage.sample import Sample, find_neighbours
from irisbench.errors import InputError

_NEIGHBOUR_COUNT = 12
_ANGLES = (0.005, 0.015, 0.05, 0.12)  # from a straight line, in radians: rounding bends it
_MIN_DISTINCT_VALUES = 30
_MIN_COLUMNS = 3  # in a plane, points lie in line by chance
_MIN_SHARE = 0.15
_MIN_Z_SCORE = 4
_MAX_ROWS = 600
_MAX_CLASSES = 10


def reject_interpolated_rows(
    table: LabelledTable, sample: Sample, is_counted: Bools | None = None
) -> None:
    """Raise `InputError` if some classes, but not all, have rows that are mixtures of others.

    Such rows cannot all be identified once they are rounded, so they cannot be left out.
    `is_counted` selects the rows of `sample` that matter; the default is all.
    """
    counts = np.bincount(sample.y)
    codes = np.argsort(-counts, kind="stable")[:_MAX_CLASSES]
    is_counted = np.ones(len(sample.y), bool) if is_counted is None else is_counted
    is_large = np.bincount(sample.y, is_counted) > 2 * _NEIGHBOUR_COUNT
    masks = {int(code): sample.y == code for code in codes if is_large[code]}
    for evidence, measure_shares in (
        ("lie on a straight line between two others", _measure_collinear_shares),
        ("have more decimals than were measured", _measure_fractional_shares),
    ):
        shares = measure_shares(sample, list(masks.values()), is_counted) if len(masks) > 1 else [0]
        if max(shares) < _MIN_SHARE:
            continue
        # A class is oversampled towards the size of a real one, and not far past it.
        class_sizes, index = counts[list(masks)], int(np.argmax(shares))
        if max(shares) >= 5 * np.array(shares)[4 * class_sizes >= class_sizes[index]].min():
            label = table.labels[list(masks)[index]]
            raise InputError(
                f"{table.origin}: {max(shares):.0%} of the rows of the class '{label}' {evidence}, "
                "as after oversampling with SMOTE. A model would be tested on mixtures of its "
                "training rows. Use the table as it was before, and oversample inside each fit "
                "with the step imblearn.over_sampling.SMOTE. If the rows are real, set "
                "`repeated_rows: keep`.",
                key="repeated_rows",
                settings={"repeated_rows": "keep"},
            )


def _measure_fractional_shares(
    sample: Sample, masks: list[Bools], is_counted: Bools
) -> list[float]:
    """Return each class's share of rows with more decimals than another class has."""
    values = np.nan_to_num(sample.values)
    # Each column is scaled to the precision at which some class was measured.
    is_rounded = [np.abs(values - np.round(values, decimals)) < 1e-9 for decimals in range(3)]
    rounded_shares = np.array([[part[mask].mean(axis=0) for mask in masks] for part in is_rounded])
    values = values * 10.0 ** (rounded_shares.max(axis=1) >= 0.95).argmax(axis=0)
    is_whole = np.abs(values - np.round(values)) < 1e-6
    is_long = np.abs(values - np.round(values, 1)) > 1e-6
    whole_counts, known_counts = (
        np.array([(is_set & (values != 0))[mask].sum(axis=0) for mask in masks])
        for is_set in (is_whole, True)
    )
    is_count = (whole_counts >= np.maximum(0.95 * known_counts, 2 * _NEIGHBOUR_COUNT)).any(axis=0)
    for column in np.flatnonzero(is_count):  # an imputed mean is one fraction many times
        fractions = values[is_long[:, column], column]
        is_count[column] = len(np.unique(fractions)) > 0.8 * len(fractions)
    if is_count.sum() < 2:
        return [0]
    shares = []
    for mask in masks:  # a mixture lies within the range of its class's real rows
        real_values = values[mask & is_whole[:, is_count].all(axis=1)]
        is_inside = values > real_values.min(axis=0, initial=np.inf)
        is_inside &= values < real_values.max(axis=0, initial=-np.inf)
        is_mixture = (is_long & is_inside)[:, is_count].sum(axis=1) >= 2
        is_mixture &= ~(is_long & ~is_inside)[:, is_count].any(axis=1)
        shares.append(float(is_mixture[mask & is_counted].mean()))
    return shares


def _measure_collinear_shares(sample: Sample, masks: list[Bools], is_counted: Bools) -> list[float]:
    is_fine = [
        (values % 1 > 0).any() or len(np.unique(values)) >= _MIN_DISTINCT_VALUES
        for values in sample.values.T
    ]
    is_usable = np.array(is_fine, bool) & ~sample.is_categorical & ~np.isnan(sample.values).any(0)
    columns = np.flatnonzero(is_usable & (np.ptp(sample.ranks, axis=0) > 0))
    if len(columns) < _MIN_COLUMNS:
        return [0]
    # A column and its logarithm are one dimension.
    is_derived = np.triu(np.abs(np.corrcoef(sample.ranks[:, columns].T)) > 0.995, 1).any(axis=0)
    points = sample.values[:, columns[~is_derived]]
    points, scale = (points - points.mean(axis=0)) / points.std(axis=0), points.std(axis=0)
    # The program may have sought neighbours before scaling or after it.
    weightings = [np.ones(len(scale)), scale / scale.max()][: 1 + (scale.max() > 2 * scale.min())]
    return [
        max(
            _measure_collinear_share(points[mask], weights, is_counted[mask])
            for weights in weightings
        )
        for mask in masks
    ]


def _measure_collinear_share(points: Floats, weights: Floats, is_counted: Bools) -> float:
    """Return the share of points with two near neighbours in opposite directions, less chance."""
    # Of many points, those around one of them: a random sample would lose the neighbours.
    nearest = np.argsort(np.square((points - points[len(points) // 2]) * weights).sum(axis=1))
    points, is_counted = points[nearest[:_MAX_ROWS]], is_counted[nearest[:_MAX_ROWS]]
    offsets = points[find_neighbours(points * weights, _NEIGHBOUR_COUNT)] - points[:, None]
    # On a grid, rows that differ in few columns or by equal steps are in line without any cause.
    offsets[np.count_nonzero(offsets, axis=2) < max(_MIN_COLUMNS, points.shape[1] / 2)] = 0
    lengths = np.linalg.norm(offsets, axis=2, keepdims=True)
    directions = offsets / np.maximum(lengths, 1e-12)
    cosines = directions @ directions.transpose(0, 2, 1)
    cosines[np.isclose(lengths, lengths.transpose(0, 2, 1))] = 0
    angles = np.arccos(np.minimum(-cosines.min(axis=(1, 2)), 1))[is_counted]
    limits = np.array(_ANGLES[: max(points.shape[1] - 1, 2)])  # more columns allow wider ones
    inner, outer = ((angles[:, None] < factor * limits).sum(axis=0) for factor in (1, 2))
    # Points on a plane or a curve are as often nearly in line as exactly so.
    excess = 2 * inner - outer
    return float(np.max(excess * (excess >= _MIN_Z_SCORE * np.sqrt(outer))) / max(len(angles), 1))
