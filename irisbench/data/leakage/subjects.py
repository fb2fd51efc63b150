"""Subjects: a column, or a part of its values, that marks rows which depend on each other."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irisbench.arrays import Floats, Ints
from irisbench.data.leakage.forest import ScoreDrop, cross_validate, measure_drop
from irisbench.data.leakage.names import NameHint, get_name_hints
from irisbench.data.leakage.records import Grouping, LabelledTable
from irisbench.data.leakage.sample import Sample, measure_agreement, select_groups

_SEPARATORS = r"-_./\\ :#"
# Each removes one part of an id: `_3` or `.wav`, the `T2` of `P01T2`, or a leading `take3_`.
_LAST_PART = rf"[{_SEPARATORS}]+[^{_SEPARATORS}]*$|(\d)[A-Za-z]+\d*$"
_FIRST_PART = rf"^()[^{_SEPARATORS}]*[{_SEPARATORS}]+"
_STEM = "the stem of "
_MAX_PARTS = 4
_MIN_SUBJECTS = 5
_SEVERAL_SUBJECTS = 10
_MANY_SUBJECTS = 15
_FEW_ROWS = 6  # for each value; a category has more
_MAX_MODEL_TESTS = 3
_MAX_OTHER_COLUMNS = 20

type KeyFunction = Callable[[pa.Array], pa.Array]


@dataclass(frozen=True, eq=False)
class SubjectCandidate:
    """One way to divide the rows of `sample` into subjects, with the evidence for it."""

    sample: Sample
    column: str
    codes: Ints  # of a numeric column, in the order of its values; a missing value has its own
    is_numeric: bool = False
    description: str = ""  # of what is derived from the column: "the stem of "
    derive_keys: KeyFunction = lambda keys: keys

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    @cached_property
    def count(self) -> int:
        """The number of values that several rows have."""
        return int(np.count_nonzero(self.sizes > 1))

    @cached_property
    def _order(self) -> Ints:
        return np.lexsort((np.random.default_rng(0).random(len(self.codes)), self.codes))

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """Pairs of rows that share a value."""
        is_pair = np.diff(self.codes[self._order]) == 0
        return self._order[:-1][is_pair][:: self._stride], self._order[1:][is_pair][:: self._stride]

    @property
    def _stride(self) -> int:
        return 1 + (len(self.codes) - len(self.sizes)) // 3_000

    @cached_property
    def _control_pairs(self) -> tuple[Ints, Ints]:
        """The same rows, each with a random row: for a numeric column, one of the next value.

        A measurement's equal values are hardly more alike than its adjacent ones; an id's are.
        """
        first, rng = self.pairs[0], np.random.default_rng(0)
        if not self.is_numeric:
            return first, rng.integers(len(self.codes), size=len(first))
        codes = (self.codes[first] + 1) % len(self.sizes)
        return first, self._order[self.sizes.cumsum()[codes] - 1 - rng.integers(self.sizes[codes])]

    @cached_property
    def agreement(self) -> float:
        """How often rows that share a value share their label: 0 by chance, and 1 if always."""
        return measure_agreement(self.sample.y, *self.pairs)

    @cached_property
    def excess_agreement(self) -> float:
        return self.agreement - measure_agreement(self.sample.y, *self._control_pairs)

    @cached_property
    def similarity(self) -> float:
        """How much closer such rows are than the controls, in the half of the features most so."""
        within = self.sample.measure_distances(*self.pairs)
        between = self.sample.measure_distances(*self._control_pairs)
        is_other = np.array(self.sample.names, object) != self.column
        gains = np.sort(((between - within) / np.maximum(between, 0.05))[is_other])
        return float(gains[len(gains) // 2 :].mean()) if len(gains) else 0

    @property
    def is_alike(self) -> bool:
        return bool(self.similarity >= max(0.3, 2 / np.sqrt(len(self.pairs[0]))))

    @cached_property
    def is_contiguous(self) -> bool:
        """Whether each value's rows are adjacent in the file."""
        breaks = np.count_nonzero(np.diff(self.codes)) + 1 - len(self.sizes)
        return bool(breaks <= 0.1 * min(len(self.codes) - len(self.sizes), 2 * len(self.sizes)))

    @property
    def is_even(self) -> bool:
        """Whether most values have the same number of rows, as a measurement's would not."""
        return bool(np.bincount(self.sizes)[2:].max() >= 0.6 * len(self.sizes))

    @property
    def is_numerous(self) -> bool:
        """Whether the values are so many that new rows would bring new ones."""
        effective_count = len(self.codes) ** 2 / (self.sizes @ self.sizes)
        return bool(effective_count >= max(_MANY_SUBJECTS, 0.8 * np.sqrt(len(self.codes))))

    @cached_property
    def hints(self) -> NameHint:
        return get_name_hints(self.column)

    @property
    def is_named(self) -> bool:
        """Whether the values have the form of a subject's id, and the name breaks the tie."""
        if NameHint.SUBJECT not in self.hints or self.description == _STEM:
            return False
        has_few_rows_each = len(self.codes) <= _FEW_ROWS * len(self.sizes)
        if len(self.sizes) < _MANY_SUBJECTS:
            return self.is_contiguous or (self.is_alike and self.drop.is_significant)
        return self.is_contiguous or has_few_rows_each or self.is_even or self.is_proposed

    @property
    def may_leak_itself(self) -> bool:
        """Whether what a model learns from the column's own values would not hold for new rows."""
        is_id = bool(self.hints & (NameHint.IDENTIFIER | NameHint.SUBJECT))
        if self.is_numerous and is_id:
            return True
        if self.agreement >= 0.9 and self.count >= _SEVERAL_SUBJECTS:
            is_many = self.is_numerous or (self.is_even and self.count >= _MANY_SUBJECTS)
            return is_many or self.is_contiguous or self.is_alike
        return self.is_contiguous and (self.count >= _MANY_SUBJECTS or is_id)

    @property
    def is_proposed(self) -> bool:
        """Whether the cheap statistics show a dependence that a model should confirm."""
        noise = 1 / np.sqrt(len(self.pairs[0]))
        if self.may_leak_itself:
            # Where subjects were numbered class by class, adjacent numbers agree too.
            agreement = (
                self.agreement if self.is_contiguous and self.is_even else self.excess_agreement
            )
            return bool(self.is_alike or agreement >= max(0.15, 3 * noise))
        return self.is_alike and (self.count >= _MANY_SUBJECTS or self.is_contiguous)

    @cached_property
    def drop(self) -> ScoreDrop:
        shared_rows = np.flatnonzero(self.sizes[self.codes] > 1)
        rows = shared_rows[select_groups(self.codes[shared_rows])]
        sample, groups = self.sample.take(rows), self.codes[rows]
        others = sample.drop_columns([self.column]).ranks
        before = sample.ranks if self.may_leak_itself else others
        # A measurement by which the file is sorted keeps its effect on new values.
        may_be_measurement = self.is_numeric and not self.is_even and self.agreement < 0.9
        after = before if may_be_measurement else others
        results = cross_validate(before, sample.y), cross_validate(after, sample.y, groups)
        return measure_drop(sample.y, *results, groups)

    @property
    def is_confirmed(self) -> bool:
        """Subjects that each have one label need less: they are the few units of the test."""
        has_fixed_label = self.may_leak_itself and self.agreement >= 0.9
        return self.drop.is_significant or (has_fixed_label and self.drop.size >= 0.08)

    def is_within(self, other: SubjectCandidate) -> bool:
        return bool(np.mean(other.codes[self.pairs[0]] == other.codes[self.pairs[1]]) >= 0.95)


def find_subjects(
    table: LabelledTable, sample: Sample, skipped_columns: Collection[str]
) -> list[SubjectCandidate]:
    """Return the subjects, if any, followed by the finer ids within them."""
    candidates = [
        candidate
        for candidate in _list_candidates(table, sample)
        if candidate.column not in skipped_columns
        and candidate.count >= _MIN_SUBJECTS
        and candidate.sizes.max() <= len(sample.y) / 3
    ]
    proposed = sorted(
        (candidate for candidate in candidates if candidate.is_proposed),
        key=lambda candidate: (
            -candidate.similarity - candidate.excess_agreement - candidate.is_contiguous
        ),
    )
    accepted = [candidate for candidate in candidates if candidate.is_named]
    accepted.sort(key=lambda candidate: (not candidate.drop.is_significant, len(candidate.sizes)))
    accepted += [candidate for candidate in proposed[:_MAX_MODEL_TESTS] if candidate.is_confirmed]
    if not accepted:
        return []
    best = accepted[0]
    for candidate in accepted:  # a coarser grouping must lower the score further
        margin = max(0.05, 2 * candidate.drop.standard_error)
        is_attribute = candidate.is_numeric and not (candidate.is_contiguous or candidate.is_named)
        is_coarser = best.is_within(candidate) and not is_attribute  # such as the subject's age
        if is_coarser and candidate.drop.after < best.drop.after - margin:
            best = candidate
    finer = (
        candidate
        for candidate in candidates
        if candidate.column != best.column
        and candidate.is_within(best)
        and candidate.hints & (NameHint.IDENTIFIER | NameHint.SUBJECT)
    )
    return [best, *finer]


def group_by_subject(table: LabelledTable, subjects: SubjectCandidate) -> Grouping:
    """Extend `subjects` from its sample to every row of `table`."""
    keys = subjects.derive_keys(read_keys(table, subjects.column, np.arange(len(table.y))))
    evidence = f"when they are kept apart, {subjects.drop}"
    if not subjects.is_confirmed:
        evidence = "its values repeat as a subject's id does, and it is named as one"
    description = f"{subjects.description}'{subjects.column}'"
    source = subjects.column, keys, subjects.derive_keys
    return Grouping("subjects", encode_keys(keys), description, evidence, *source)


def read_keys(table: LabelledTable, name: str, rows: Ints) -> pa.Array:
    """Return a column's values as strings, with null for a missing one."""
    if name in table.other_columns:
        return table.other_columns[name].read_text(rows)
    index = [feature.name for feature in table.features].index(name)
    values, categories = table.X[rows, index], table.features[index].categories
    if categories is not None:
        return pa.array(categories, pa.string()).take(values.astype(np.intp))
    numbers = pa.array(values, from_pandas=True)
    if not (values > np.floor(values)).any():  # Arrow writes a large float with an exponent
        numbers = numbers.cast(pa.int64(), safe=False)
    return numbers.cast(pa.string())


def encode_keys(keys: pa.Array) -> Ints:
    """Code the keys. Each null gets a code of its own; `p1` is `P1`, and `01` is `1.0`."""
    keys = pc.replace_substring_regex(pc.utf8_lower(keys), r"^0*(\d+)(?:\.0+)?$", r"\1")
    encoded = keys.dictionary_encode()
    codes = np.array(pc.fill_null(encoded.indices, -1), np.intp)
    codes[codes < 0] = len(encoded.dictionary) + np.arange(keys.null_count)
    return codes


def _list_candidates(table: LabelledTable, sample: Sample) -> Iterator[SubjectCandidate]:
    text_names = [name for name, column in table.other_columns.items() if not column.read_days]
    text_names = text_names[:_MAX_OTHER_COLUMNS]
    for index, name in enumerate(sample.names):
        values = sample.values[:, index]
        if sample.is_categorical[index]:
            text_names.append(name)
        elif (values > np.floor(values)).any():  # rounding makes some measurements equal
            if len(np.unique(values)) <= len(values) / 3:
                candidate = SubjectCandidate(sample, name, _encode_numbers(values), is_numeric=True)
                yield from [candidate] if candidate.count and candidate.agreement >= 0.9 else []
        else:
            yield SubjectCandidate(sample, name, _encode_numbers(values), is_numeric=True)
            if np.isnan(values).mean() > 0.3:
                yield from _list_filled(sample, name, read_keys(table, name, sample.rows))
    for name in text_names:
        keys = read_keys(table, name, sample.rows)
        whole = SubjectCandidate(sample, name, encode_keys(keys))
        yield whole
        yield from _list_filled(sample, name, keys)
        if len(whole.sizes) > len(keys) / 4:
            yield from _list_stems(whole, keys)


def _encode_numbers(values: Floats) -> Ints:
    codes: Ints = np.unique(values, return_inverse=True, equal_nan=False)[1]
    return codes


def _list_filled(sample: Sample, name: str, keys: pa.Array) -> Iterator[SubjectCandidate]:
    """An id may be written on its subject's first row alone."""
    known_count = len(keys) - keys.null_count
    is_sparse = keys.null_count > 0.3 * len(keys) and keys[0].is_valid
    if is_sparse and pc.count_distinct(keys).as_py() >= 0.9 * known_count:
        codes = encode_keys(pc.fill_null_forward(keys))
        yield SubjectCandidate(sample, name, codes, False, "the filled-down ", pc.fill_null_forward)


def _list_stems(whole: SubjectCandidate, keys: pa.Array) -> Iterator[SubjectCandidate]:
    """Yield what remains of the values as parts are removed from either end."""
    for pattern in (_LAST_PART, _FIRST_PART):
        stems, count = keys, len(whole.sizes)
        for part_count in range(1, _MAX_PARTS + 1):
            longer, stems = stems, _remove_part(stems, pattern)
            if stems.equals(longer):
                break
            derive_keys = partial(reduce, _remove_part, [pattern] * part_count)
            codes = encode_keys(stems)
            if codes.max() + 1 < count - min(count / 5, 50):
                yield SubjectCandidate(whole.sample, whole.column, codes, False, _STEM, derive_keys)
            count = int(codes.max()) + 1


def _remove_part(keys: pa.Array, pattern: str) -> pa.Array:
    return pc.replace_substring_regex(keys, pattern, r"\1", max_replacements=1)
