"""Look up what a suite names. This needs no data, so a plain typing mistake is reported at once."""

import re
from pathlib import Path

from irisbench.errors import InputError
from irisbench.local_code import LocalCode
from irisbench.plan.lookup import is_import_path
from irisbench.registry import Registry
from irisbench.suite.axes import AXES
from irisbench.suite.read import Suite
from irisbench.suite.tree import SuiteErrors

_COLUMNS = {
    *("dataset", "classes", "split", "features", "classifier", "params", "problem"),
    *("repeat", "fold", "n_train", "n_validation", "n_test", "status", "message", "cell", "choice"),
    *("cut", "cut_scale"),
    *("fit_seconds", "fits", "failed", "rank", "p_value", "tied_with_best", "n_features", "note"),
}


def load_plugins(suite: Suite, code: LocalCode, errors: SuiteErrors) -> Registry:
    files = {node: suite.folder / Path(str(node.text)).expanduser() for node in suite.plugins}
    code.folders[:] = dict.fromkeys(
        str(each.resolve())
        for each in [suite.folder, *(f.resolve().parent for f in files.values())]
    )
    registry = Registry(code)
    for node, file in files.items():
        with errors.collecting(node):
            registry.add_file(file)
    return registry


def check_names(suite: Suite, registry: Registry, errors: SuiteErrors) -> None:
    """Check every name that can be checked without importing what it names."""
    for node in suite.metrics:
        with errors.collecting(node):
            registry.find("metric", str(node.text))
            if node.text in _COLUMNS | AXES.keys():
                raise InputError(f"'{node.text}' is a column of every table. Rename the metric.")
    for classifier in suite.classifiers:
        if classifier.use.text is not None and not is_import_path(classifier.use.text, registry):
            with errors.collecting(classifier.use):
                registry.find("classifier", classifier.use.text)
    for entry in suite.datasets:
        if (use := entry.form.use) is not None:
            with errors.collecting(entry.node):
                find_dataset(use, registry)
        for split in entry.splits:
            with errors.collecting(split.node):
                registry.find("splitter", split.use)


def find_dataset(use: str, registry: Registry) -> None:
    if Path(use).suffix and use not in registry.provided("dataset"):
        raise InputError(f"a file needs its target: write {{path: {use}, target: COLUMN}}.")
    registry.find("dataset", use)


def likely_classes(suite: Suite, registry: Registry) -> list[str]:
    """The import paths that a worker will need, as far as they are known without importing."""
    paths = []
    for use in filter(None, (each.use.text for each in suite.classifiers)):
        paths += [each.value for each in registry.provided("classifier").get(use, [])] or [use]
    return [
        path
        for path in paths
        if isinstance(path, str) and not registry.code.find_spec(re.split("[.:]", path)[0])
    ]


def needs_data_to_check(suite: Suite) -> bool:
    """Whether the suite names parameters, columns or classes, which take longer to check."""
    return any(
        each.params or each.grid or each.tune or each.steps or "." in str(each.use.text)
        for each in suite.classifiers
    ) or any(
        any(each.names for each in entry.class_pairs)
        or any(each.names for each in entry.feature_subsets)
        for entry in suite.datasets
    )
