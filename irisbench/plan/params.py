"""Parameter values: as a suite gives them, as tables show them, and as a run folder keeps them."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

lazy import joblib


def as_json(value: Any) -> str:
    return json.dumps(_jsonable(value), sort_keys=True, ensure_ascii=False)


def _jsonable(value: Any) -> Any:
    if isinstance(value, dict):
        hidden = ("seeded", "built") if "use" in value else ()
        return {str(key): _jsonable(each) for key, each in value.items() if key not in hidden}
    if isinstance(value, list | tuple):
        return [_jsonable(each) for each in value]
    if isinstance(value, str | int | float | None):
        return value
    # Libraries shorten and round what they print, so a digest tells two such objects apart.
    shown = " ".join(re.sub(r" at 0x\w+", "", repr(value)).split())
    return f"{shown} #{_digest(value)[:6]}"


def _digest(value: Any) -> str:
    with suppress(Exception):
        return str(joblib.hash(value))
    return str(joblib.hash(id(value)))  # it cannot be pickled, as a lambda cannot


def as_literal(value: Any) -> str | None:
    """Exact text for plain values, which JSON is not: it has no tuples and no numbers as keys."""
    text = re.sub(r"(?<=[ \[(-])inf(?=[,\])}])", "1e999", repr(value))
    with suppress(ValueError, SyntaxError):
        if ast.literal_eval(text) == value:
            return text
    return None
