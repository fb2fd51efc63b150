"""The entries of `datasets` -> datasets."""

import glob
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from os.path import commonpath
from pathlib import Path
from typing import Any

from irisbench.data.dataset import Dataset, Note
from irisbench.data.load import load_dataset
from irisbench.data.readers import get_file_stem
from irisbench.data.readers.openml import read_openml
from irisbench.data.roles import SplitPlan
from irisbench.errors import InputError
from irisbench.plan.names import find_dataset
from irisbench.registry import Registry, running
from irisbench.suite.read import DatasetEntry, Suite
from irisbench.suite.source import Source
from irisbench.suite.tree import SuiteErrors

Keys = dict[str, Any]


def load_datasets(
    suite: Suite, registry: Registry, errors: SuiteErrors
) -> dict[Dataset, list[DatasetEntry]]:
    """Each dataset with the entries that name it. Those that cannot be read are left out."""
    by_source: dict[str, tuple[Keys, list[DatasetEntry]]] = {}
    for entry in suite.datasets:
        with errors.collecting(entry.node):
            for keys in _source_keys(entry, suite.folder):
                identity = sorted((keys | {"data": id(entry.form.data)}).items())
                source = repr((entry.form.use, entry.form.openml, identity))
                by_source.setdefault(source, (keys, []))[1].append(entry)
    found: dict[Dataset, list[DatasetEntry]] = {}
    for keys, entries in by_source.values():
        with errors.collecting(entries[0].node):
            dataset = _load(keys, entries, registry)
            if dataset.name in [other.name for other in found]:
                raise InputError(f"two datasets are called '{dataset.name}'. Give each a 'name'.")
            found[dataset] = entries
    return found


def list_data_files(suite: Suite) -> list[Path]:
    """Return the training and test files of `suite`, with patterns expanded."""
    sources = [keys for entry in suite.datasets for keys in _source_keys(entry, suite.folder)]
    paths = (keys.get(key) for keys in sources for key in ("path", "test_path"))
    return list(dict.fromkeys(filter(None, paths)))


def _source_keys(entry: DatasetEntry, folder: Path) -> Iterator[Keys]:
    """Those of each source that the entry stands for."""
    given = entry.form.model_fields_set & Source.model_fields.keys()
    keys = {key: getattr(entry.form, key) for key in given}
    keys |= {key: folder / keys[key].expanduser() for key in given & {"path", "test_path"}}
    pattern = entry.form.path
    if pattern is None or glob.escape(str(pattern)) == str(pattern) or keys["path"].exists():
        yield keys
        return
    for name, file in _matches(pattern, folder).items():
        yield keys | {"path": file, "name": f"{keys['name']}/{name}" if "name" in keys else name}


def _matches(pattern: Path, folder: Path) -> dict[str, Path]:
    """The files by their stems, or by their paths where they share a stem."""
    # Unlike Path.glob, this takes absolute patterns and passes over hidden files.
    matched = glob.glob(str(pattern.expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    files = [folder / each for each in sorted(matched)]
    files = [each for each in files if each.is_file() and not each.name.startswith("~$")]
    if not files:
        raise InputError(
            f"no file matches '{pattern}' in {folder.resolve()}. Check the pattern.", key="path"
        )
    uses, top = Counter(map(get_file_stem, files)), commonpath(files)
    return {
        stem if uses[stem := get_file_stem(file)] == 1 else file.relative_to(top).as_posix(): file
        for file in files
    }


def _load(keys: Keys, entries: list[DatasetEntry], registry: Registry) -> Dataset:
    form, origin = entries[0].form, None
    table = None
    if form.use is not None:
        source = _provided(form.use, keys, registry)
    elif form.openml:
        table, source, origin = read_openml(form.openml, keys)
    else:
        source = Source(**keys)
    dataset = load_dataset(source, _split_plan(entries, registry), table)
    notes = [Note("origin", f"From {origin}.")] if origin else []
    # A pair that is written out names its own positive class.
    forms = {each.form for entry in entries for each in entry.class_pairs}
    is_unused = forms <= {"pair", "one_vs_rest"}
    notes += [note for note in dataset.notes if not (is_unused and note.kind == "positive")]
    return replace(dataset, origin=origin, notes=tuple(notes))


def _split_plan(entries: list[DatasetEntry], registry: Registry) -> SplitPlan:
    splits = [split for entry in entries for split in entry.splits]
    uses_test_file = has_random_split = False
    for split in splits:
        with suppress(InputError):  # it is reported with the split's own line
            splitter = registry.splitter(split.use)
            uses_test_file |= splitter.uses_test_file
            has_random_split |= not (
                splitter.uses_test_file or split.order_by or splitter.scoring == "training"
            )
    order_by = sorted({split.order_by for split in splits if split.order_by})
    return SplitPlan(tuple(order_by), has_random_split, uses_test_file)


def _provided(use: str, keys: Keys, registry: Registry) -> Source:
    find_dataset(use, registry)
    provide = registry.get("dataset", use)
    with running(f"the dataset '{use}'"):
        provided = provide()
        if not isinstance(provided, Mapping) or "target" not in provided:
            raise InputError(
                f"the function of the dataset '{use}' must return a dict such as "
                '{"data": frame, "target": "species"}.'
            )
        return Source(**{"name": use, **provided, **keys})
