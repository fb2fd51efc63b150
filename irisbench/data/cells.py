"""Formatting, normalisation and classification of single cell values."""

import json
import re
import unicodedata
from datetime import timedelta
from decimal import Decimal
from typing import Any

lazy import pandas as pd

# Apply unless the dataset sets `missing`. An empty cell is always missing.
DEFAULT_MISSING_MARKERS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?")

# Missing among numbers only, whatever `missing` lists. SAS and Stata write `.` and `.a` to `.z`.
DOT_MARKER = r"^\.[a-zA-Z]?$"

ORANGE_PREFIX = re.compile(r"^(?:[cmiw][CDST]?|[CDST][cmiw]?)#(?=\S)")  # as in `cD#species`

_QUOTED = re.compile(r"""^(?:'((?:[^'\\]|\\.)*)'|"([^"]*)")$""")
_SPECIAL_CHARACTER = re.compile(r"[^!#-&(-~]")
_NUMBER = re.compile(r"[-+−(]?[$€£¥]?[.,]?\d[\d.,]*( \d{3}[\d.,]*)*([eE][-+]?\d+)? ?[-)%€]?")


def format_value(value: object) -> str:
    """Format a typed value without loss: 1.0 as `1`, None and NaN as the empty string."""
    match value:
        case str():
            return value
        case float():
            return "" if value != value else repr(float(value) + 0.0).removesuffix(".0")
        case Decimal():
            return re.sub(r"\.0*$|(\.\d*?)0+$", r"\1", f"{value:f}")
        case timedelta():
            return str(pd.Timedelta(value))
        case bytes():
            text = value.decode(errors="replace")
            return value.hex() if "\ufffd" in text or not text.isprintable() else text
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def normalize_text(text: str) -> str:
    """Remove padding and enclosing quotes, collapse whitespace, and apply Unicode NFC."""
    if is_normalized(text):
        return text
    text = " ".join(unicodedata.normalize("NFC", text).split()).strip("\ufeff\u200b\x00")
    return _QUOTED.sub(r"\1\2", text).strip() if text.endswith(("'", '"')) else text


def is_normalized(text: str) -> bool:
    """Test a sufficient condition: `text` is printable ASCII with no space or quote."""
    return _SPECIAL_CHARACTER.search(text) is None


def normalize_name(name: str | None) -> str:
    """Return the key under which column names match: normalised and case-folded."""
    return normalize_text(name or "").casefold()


def is_number_like(text: str) -> bool:
    """Test `text` against an approximate number pattern that accepts either decimal mark."""
    return _NUMBER.fullmatch(text) is not None


def is_word(text: str) -> bool:
    return text not in ("", ".", *DEFAULT_MISSING_MARKERS) and not is_number_like(text)


def quote_value(text: str) -> str:
    """Quote `text` for a message, on one line and truncated to 60 characters."""
    text = normalize_text(text)
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"


def format_yaml(value: Any) -> str:
    """Format a scalar, list or dict in YAML flow style, so that a suite reads it back as is."""
    if isinstance(value, dict):
        pairs = (f"{format_yaml(key)}: {format_yaml(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_yaml, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_reserved = value.casefold() in {"null", "true", "false", "yes", "no", "on", "off"}
    if re.fullmatch(r"[A-Za-z_][\w./-]*|0|-?[1-9]\d*", value, re.ASCII) and not is_reserved:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)
