"""`init --set key=value`: dataset keys from the command line, and as the suite spells them."""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from irisbench.data.cells import format_yaml
from irisbench.data.diagnostics import merge_settings
from irisbench.errors import InputError
from irisbench.suite.forms import DatasetForm
from irisbench.suite.read import read_suite
from irisbench.suite.tree import SuiteErrors

_ORIGINS = ("path", "data", "use", "openml")


def read_settings(settings: Iterable[str]) -> dict[str, Any]:
    """A value is text as typed, unless it is a list, a mapping or in quotes.

    Lists and mappings that are given for one key several times are merged.
    """
    keys: dict[str, Any] = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        key = key.strip()
        if not equals or not text:
            raise InputError(f"--set takes key=value, as in --set sheet=Train, not '{setting}'.")
        if key in _ORIGINS:
            raise InputError(f"`init` reads the file that it is given. Remove --set {key}.")
        value = _parse_value(key, text) if text[0] in "[{'\"" else text
        if key in keys and isinstance(value, str) and value != keys[key]:
            raise InputError(f"--set {key} is given twice. Give a list, as in '{key}=[a, b]'.")
        keys = merge_settings(keys, {key: value})
    return keys


def _parse_value(key: str, text: str) -> Any:
    try:
        # Bare, the `?` of `missing=[?]` would start a mapping.
        return yaml.load(re.sub(r"(?<=[\[,]) *\? *(?=[,\]])", '"?"', text), yaml.BaseLoader)
    except yaml.YAMLError:
        raise InputError(
            f"--set {key}: '{text}' is not valid YAML. Close each bracket and quote."
        ) from None


def checked(keys: dict[str, Any]) -> DatasetForm:
    """The keys as a suite would read them. The target may still be missing."""
    errors = SuiteErrors()
    suite = read_suite({"datasets": {"target": {"position": -1}, **keys}}, errors)
    if errors.messages:
        location = r"^suite\['datasets'\](?:\['(.*?)'\])?\S*:"
        raise InputError(*(re.sub(location, r"--set \1:", message) for message in errors.messages))
    form = suite.datasets[0].form
    test_path = form.test_path and form.test_path.expanduser()
    return form.model_copy(
        update={"test_path": test_path, "target": form.target if "target" in keys else None}
    )


def as_yaml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{format_yaml(k)}: {as_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    is_bare = re.fullmatch(r"true|false|-?(0|[1-9]\d*)(\.\d*[1-9])?", str(value))
    return str(value) if is_bare else format_yaml(value)


def add_settings_hint(error: InputError, keys: Mapping[str, Any]) -> InputError:
    """Append the --set options that resolve `error`. `keys` are those of the failed command."""
    if not error.settings:
        is_about_key = error.key not in (None, "path", "target", "test_path")
        hints = ["On the command line, a dataset key is given with --set."] if is_about_key else []
        return InputError(*error.messages, *hints, key=error.key)
    settings = merge_settings(keys, error.settings)
    options = (
        f"--set {shlex.quote(f'{key}={_format_setting(settings[key])}')}" for key in error.settings
    )
    hint = f"Suggested options: {' '.join(options)}"
    return InputError(*error.messages, hint, key=error.key)


def _format_setting(value: Any) -> str:
    is_plain = isinstance(value, str) and value.isprintable() and value[:1] not in "[{'\""
    return value if is_plain else as_yaml(value)
