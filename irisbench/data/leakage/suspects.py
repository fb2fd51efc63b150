"""Columns that are probably known only after the outcome. They may be genuine, so they stay."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from irisbench.arrays import Bools, Floats, Ints
from irisbench.data.dataset import Suspect
from irisbench.data.leakage.forest import cross_validate, measure_drop
from irisbench.data.leakage.sample import Sample, select_balanced

_MIN_ROWS = 20
_MAX_ROWS = 5_000
_MAX_LEVELS = 9  # a numeric column with more values is a measurement, and not a set of codes
_MAX_SUBTYPES = 60
_MIN_PURITY = 0.97
# A column's accuracy alone, from 0 for chance to 1.
_EXACT_SKILL = 0.97
_HIGH_SKILL = 0.84
_MIN_COVERAGE = 0.05
_MIN_DROP = 0.1
_MIN_SKILL_LOSS = 0.6
_MIN_SPLIT_ROWS = 10


class _Proposal(NamedTuple):
    name: str
    reason: str
    is_decided: Bools  # the rows whose label it gives
    strength: float
    is_exact: bool = True


def find_suspects(sample: Sample, groups: Ints | None) -> tuple[Suspect, ...]:
    """Name the columns that decide the label of rows which the other columns cannot predict.

    Exact ones are tested together, since each hides the others. `groups` is over the whole table.
    """
    if len(sample.y) > _MAX_ROWS:
        sample = sample.take(select_balanced(sample.y, _MAX_ROWS))
    if len(sample.y) < _MIN_ROWS or len(sample.names) < 2 or len(np.unique(sample.y)) < 2:
        return ()
    proposals = sorted(_list_proposals(sample), key=lambda proposal: -proposal.strength)
    if not proposals:
        return ()
    exact = [proposal for proposal in proposals if proposal.is_exact]
    inexact = [proposal for proposal in proposals if not proposal.is_exact]
    indices = select_balanced(sample.y)
    sample = sample.take(indices)
    units = np.arange(len(indices)) if groups is None else groups[sample.rows]
    before = cross_validate(sample.ranks, sample.y, units, _MIN_SPLIT_ROWS)
    for members in (exact, inexact[:1], proposals if inexact and proposals[1:] else []):
        others = sample.drop_columns([proposal.name for proposal in members])
        if not members or not others.names:
            continue
        after = cross_validate(others.ranks, sample.y, units, _MIN_SPLIT_ROWS)
        drop = measure_drop(sample.y, before, after, units)
        # A column that is merely the best predictor must matter more than one that is decisive.
        is_decisive = drop.before >= 0.98 or not members[0].is_decided.all()
        min_drop = _MIN_DROP / 2 if is_decisive else _MIN_DROP
        if members is proposals:  # several strong measurements, as of an iris's petals, are usual
            min_drop = _MIN_SKILL_LOSS * (drop.before - drop.chance)
        if drop.is_significant and drop.size >= min_drop:
            return tuple(
                Suspect(proposal.name, proposal.reason, drop.before, drop.after)
                for proposal in members
                if np.mean(~after[proposal.is_decided[indices]]) >= drop.size / 4
            )
    return ()


def _list_proposals(sample: Sample) -> Iterator[_Proposal]:
    y = np.unique(sample.y, return_inverse=True)[1]
    for index, name in enumerate(sample.names):
        values, ranks = sample.values[:, index], sample.ranks[:, index]
        codes = np.unique(ranks, return_inverse=True)[1]
        is_discrete = bool(sample.is_categorical[index] or codes.max() < _MAX_LEVELS)
        skill = _measure_skill(codes if is_discrete else _cut_between_classes(ranks, y), y)
        is_exact = bool(skill >= (_HIGH_SKILL if is_discrete else _EXACT_SKILL))
        if not is_exact and (proposal := _propose_by_state(name, values, codes, y)):
            yield proposal
        elif skill >= _HIGH_SKILL:
            reason = "it alone all but gives the label"
            yield _Proposal(name, reason, np.ones(len(y), bool), 1 + skill, is_exact)


def _propose_by_state(name: str, values: Floats, codes: Ints, y: Ints) -> _Proposal | None:
    """Propose a column that decides the label of the rows in which it has a certain state."""
    is_missing, is_mode = np.isnan(values), codes == np.bincount(codes).argmax()
    states = [("whether it is missing", is_missing)] if is_missing.any() else []
    # Such as an amount that is 0, or a reason that is "none", unless the event happened.
    if is_mode.mean() >= 0.2:
        states.append(("whether it has its commonest value", is_mode))
    decisions = [(subject, _mark_decided_rows(state * 1, y)) for subject, state in states]
    # Of many values, some have one label by chance; so all but the commonest must, as subtypes do.
    is_specific = ~is_mode & ~is_missing
    if codes.max() < _MAX_SUBTYPES and _have_one_label_each(codes[is_specific], y[is_specific], y):
        decisions.append(("its value", is_specific))
    # With several classes, being missing may rule some out without deciding among the others.
    rates = np.bincount(y, is_missing) / np.bincount(y)
    is_extreme, is_large = np.minimum(rates, 1 - rates) <= 0.02, np.bincount(y) >= _MIN_ROWS
    if is_large.any() and is_extreme[is_large].all() and np.ptp(rates[is_large]) > 0.9:
        return _Proposal(name, "whether it is missing follows from the label", is_large[y], 1)
    for subject, is_decided in decisions:
        if is_decided.any():
            subject = "its value" if codes.max() == 1 and not is_missing.any() else subject
            reason = f"{subject} decides the label of {is_decided.mean():.0%} of the rows"
            coverage = np.bincount(y, is_decided) / np.bincount(y)
            return _Proposal(name, reason, is_decided, float(coverage.max()))
    return None


def _have_one_label_each(codes: Ints, y: Ints, all_labels: Ints) -> bool:
    """Whether nearly all pairs of these rows that share a code share a label, beyond chance."""
    order = np.lexsort((np.random.default_rng(0).random(len(y)), codes))
    is_pair, labels = np.diff(codes[order]) == 0, y[order]
    shares = np.bincount(all_labels) / len(all_labels)
    expected = np.sum(1 - shares[labels[1:][is_pair]])
    differing = np.count_nonzero(np.diff(labels)[is_pair])
    return bool(is_pair.sum() >= len(codes) / 2 and expected >= 10 and differing <= expected / 15)


def _tabulate(codes: Ints, y: Ints) -> Ints:
    """Return the counts of shape (code_count, class_count)."""
    class_count = y.max() + 1
    counts = np.bincount(codes * class_count + y, minlength=(codes.max() + 1) * class_count)
    return counts.reshape(-1, class_count)


def _mark_decided_rows(codes: Ints, y: Ints) -> Bools:
    """Mark the rows of each code that has one label, and covers enough of that class."""
    counts, class_sizes = _tabulate(codes, y), np.bincount(y)
    labels, sizes = counts.argmax(axis=1), counts.sum(axis=1)
    # The chance that so many rows have this label, against a level of one in 100,000.
    is_surprising = sizes * np.log(len(y) / class_sizes[labels]) >= 11.5
    other_shares = (counts / class_sizes).sum(axis=1) - counts.max(axis=1) / class_sizes[labels]
    is_pure = counts.max(axis=1) >= _MIN_PURITY * sizes
    is_pure &= other_shares <= 0.1 * counts.max(axis=1) / class_sizes[labels]
    is_majority = class_sizes[labels] > 0.6 * len(y)  # which many harmless columns predict in part
    min_sizes = np.where(is_majority, 0.5, _MIN_COVERAGE) * class_sizes[labels]
    return (is_pure & is_surprising & (sizes >= min_sizes))[codes]


def _cut_between_classes(ranks: Floats, y: Ints) -> Ints:
    """Bin a numeric column at the best cut between each two classes whose medians are adjacent."""
    by_class = sorted((np.sort(ranks[y == code]) for code in range(y.max() + 1)), key=np.median)
    cuts = [0.0]  # missing values lie below it
    for lower, upper in pairwise(by_class):
        shares = [np.searchsorted(part, lower, "right") / len(part) for part in (lower, upper)]
        cuts.append(lower[np.argmax(shares[0] - shares[1])])
    return np.searchsorted(np.sort(cuts), ranks)


def _measure_skill(codes: Ints, y: Ints) -> float:
    """Return the leave-one-out balanced accuracy of the codes alone, scaled from chance to 1."""
    counts, class_sizes = _tabulate(codes, y), np.bincount(y)
    shares = counts / class_sizes
    ordered = np.sort(shares, axis=1)
    rivals = np.where(shares == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:])
    is_right = (counts - 1) / class_sizes > rivals
    chance = 1 / len(class_sizes)
    return float(((shares * is_right).sum() * chance - chance) / (1 - chance))
