"""Write a new plugin package that works as it is."""

import re
import shutil
from contextlib import ExitStack
from importlib.util import find_spec
from os.path import lexists
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from irisbench.errors import InputError
from irisbench.local_code import LocalCode
from irisbench.outputs import write_outputs
from irisbench.registry import Registry

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*")
_LONGEST_NAME = 40


def new_plugin(name: str, parent: Path) -> list[str]:
    """Create the package in `parent / name`, and return the lines that say what to do next."""
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise InputError(
            f"'{name}' cannot name a plugin. Start with a letter, and use up to {_LONGEST_NAME} "
            "letters and digits, with single - or _ between words, as in my_classifier."
        )
    # The prefix keeps the package and its module clear of libraries and of Python's keywords.
    words = re.split("[-_]", name.lower().removeprefix("irisbench-").removeprefix("irisbench_"))
    package, module = "-".join(["irisbench", *words]), "_".join(["irisbench", *words])
    _require_free(name, module)
    class_name = "".join(word.capitalize() for word in words).removesuffix("Classifier")
    names = {"name": name, "package": package, "module": module}
    names["class_name"] = f"{class_name}Classifier".lstrip("0123456789")

    templates = Environment(
        loader=PackageLoader(__name__), undefined=StrictUndefined, keep_trailing_newline=True
    )
    sources = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        "suite.yaml": "suite.yaml",
        f"{module}.py": "plugin.py",
        f"tests/test_{module}.py": "test_plugin.py",
    }
    files = {
        path: templates.get_template(f"{source}.jinja").render(names)
        for path, source in sources.items()
    }
    _write_package(parent / name, files)
    return [
        f"Wrote {parent / name}: {', '.join(files)}",
        f"The classifier is in {module}.py. Next:",
        f"  cd {parent / name}",
        '  pip install -e ".[test]"',
        f"  irisbench check {name}",
        "  irisbench run suite.yaml",
        "  pytest",
    ]


def _require_free(name: str, module: str) -> None:
    if providers := Registry(LocalCode()).provided("classifier").get(name):
        raise InputError(
            f"the classifier '{name}' is already provided by '{providers[0].plugin}'. "
            "Choose another name."
        )
    if find_spec(module):
        raise InputError(
            f"a plugin named '{name}' would hide the installed module '{module}'. "
            "Choose another name."
        )


def _write_package(directory: Path, files: dict[str, str]) -> None:
    if lexists(directory):
        raise InputError(f"'{directory}' already exists. Choose another name, or move it away.")
    with ExitStack() as rollback:
        rollback.callback(shutil.rmtree, directory, ignore_errors=True)
        write_outputs({directory / path: text.encode() for path, text in files.items()})
        rollback.pop_all()
