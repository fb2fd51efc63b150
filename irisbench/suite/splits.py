"""The entries of `splits`, each as a splitter with its parameters."""

import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from irisbench.suite.forms import FoldsForm, HoldoutForm, OrderedForm, SplitterForm, read_form
from irisbench.suite.tree import Node, SuiteErrors

_NUMBER = r"(?:\d{1,12}\.?\d{0,20}|\.\d{1,20})(?:[eE]-\d{1,2})?"
_FORMS = "a test share (0.25), a ratio (75/25 or 70/20/10), {test: 33}, {folds: 10}, or a name"


@dataclass(frozen=True)
class SplitEntry:
    node: Node = field(compare=False)
    label: str
    use: str
    params: dict[str, Any] = field(default_factory=dict)
    repeats: int = 1
    order_by: str | None = None
    folds: int = 1  # in each repeat, as far as the suite says


def read_split(node: Node, repeats: int, errors: SuiteErrors) -> SplitEntry:
    """`repeats` is for a holdout that sets none."""
    if "use" in node.keys:
        form = read_form(SplitterForm, node, errors)
        params = node.keys["params"].plain() if form.params else {}
        shown = " ".join(f"{name}={value}" for name, value in sorted(params.items()))
        return SplitEntry(node, f"{form.use} {shown}".strip(), form.use, params, form.repeats)
    if node.keys.keys() & {"folds", "fold"} or node.keys.keys() & {"order_by", "test"} == {
        "order_by"
    }:
        folds = read_form(FoldsForm, node, errors)
        params = {"folds": folds.folds, "stratify": folds.stratify}
        label = f"{folds.folds} folds" + _unless(folds.stratify or bool(folds.order_by))
        entry = SplitEntry(node, label, "folds", params, folds.repeats, folds=folds.folds)
        return _apply_order(entry, folds)
    if node.keys:
        holdout = read_form(HoldoutForm, node, errors)
        validation = _size(node.keys["validation"]) if holdout.validation else 0
        test = _size(node.keys["test"])
        repeats = holdout.repeats or (1 if holdout.order_by else repeats)
        stratify = holdout.stratify or bool(holdout.order_by)
        return _apply_order(_holdout(node, test, validation, repeats, stratify), holdout)
    text = node.name(_FORMS).strip()
    if re.fullmatch(rf"{_NUMBER}%?(\s*[/:]\s*{_NUMBER}%?){{1,2}}", text):
        parts = [Fraction(part) for part in re.findall(_NUMBER, text)]
        if not all(parts):
            raise node.error(
                f"each part of '{text}' must be above 0. To test on the training rows: train_all."
            )
        if re.fullmatch(r"\d ?/ ?(\d|10)", text) and parts[0] < parts[1] != 10 - parts[0]:
            raise node.error(
                f"'{text}' may be a test share or a ratio of training to test rows. Write "
                f"{parts[1] - parts[0]}:{parts[0]} for the share, "
                f"or {parts[0]}:{parts[1]} for the ratio."
            )
        shares = [part / sum(parts) for part in parts]
        return _holdout(node, shares[-1], shares[1] if len(parts) == 3 else 0, repeats)
    if re.match(r"[^\W\d]", text):
        return SplitEntry(node, text, text)
    if isinstance(test := _size(node), int):
        raise node.error(
            f"'{text}' is not a test share between 0 and 1. Write it as 0.25 or 75/25; "
            f"for a number of rows, {{test: {test}}}; for folds, {{folds: {test}}}."
        )
    return _holdout(node, test, 0, repeats)


def _size(node: Node) -> Fraction | int:
    """A share, or a number of rows."""
    text = node.name("a number").strip()
    if re.fullmatch(rf"{_NUMBER}\s*%?", text):
        size = Fraction(text.rstrip("% ")) / (100 if text.endswith("%") else 1)
        size = size.limit_denominator(10**9)  # Python's 1 - 0.7 means 0.3
        if 0 < size < 1:
            return size
        if size >= 1 and text.isdigit():
            return int(size)
    raise node.error(f"'{text}' is not a share between 0 and 1. Allowed: {_FORMS}.")


def _holdout(
    node: Node,
    test: Fraction | int,
    validation: Fraction | int,
    repeats: int,
    stratify: bool = True,
) -> SplitEntry:
    held_out = [size for size in (validation, test) if size]
    if all(size < 1 for size in held_out):
        if sum(held_out) >= 1:
            raise node.error("these shares leave no rows to train on. Lower them.")
        label = "/".join(_percent(share) for share in (1 - sum(held_out), *held_out))
    else:
        label = ", ".join(
            f"{_percent(size)}% {part}" if size < 1 else f"{size} {part} rows"
            for part, size in (("validation", validation), ("test", test))
            if size
        )
    params = {"test": test, "validation": validation, "stratify": stratify}
    return SplitEntry(node, label + _unless(stratify), "holdout", params, repeats)


def _apply_order(entry: SplitEntry, form: OrderedForm) -> SplitEntry:
    """Make `entry` a split in time, if `form` has `order_by`."""
    if form.order_by is None:
        if form.gap:
            raise entry.node.keys["gap"].error("'gap' needs 'order_by': the column of times.")
        return entry
    if entry.repeats > 1:
        raise entry.node.keys["repeats"].error(
            "a split in time order is the same on every repeat. Remove 'repeats'."
        )
    label = f"{entry.label} by {form.order_by}" + (f", gap {form.gap:g}" if form.gap else "")
    params = {name: value for name, value in entry.params.items() if name != "stratify"}
    params |= {"gap": form.gap} if form.gap else {}
    return replace(entry, label=label, params=params, order_by=form.order_by)


def _percent(share: Fraction | int) -> str:
    return f"{float(share * 100):.4g}"


def _unless(stratified: bool) -> str:
    return "" if stratified else " unstratified"
