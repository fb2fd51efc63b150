"""Collection of several input errors into one, so that a stop lists every cause."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from irisbench.errors import InputError

_MAX_MESSAGES = 20


class ErrorCollector:
    """The errors of independent steps."""

    def __init__(self) -> None:
        self.errors: list[InputError] = []

    @contextmanager
    def collect(self) -> Iterator[None]:
        """Record an InputError of the block, and continue after the block."""
        try:
            yield
        except InputError as error:
            self.errors.append(error)

    def raise_errors(self) -> None:
        """Raise one InputError with all the messages and settings, if there are any."""
        if not self.errors:
            return
        messages = list(dict.fromkeys(text for error in self.errors for text in error.messages))
        if (omitted_count := len(messages) - _MAX_MESSAGES) > 1:
            messages[_MAX_MESSAGES:] = [f"{omitted_count:,} more errors are not shown."]
        settings: dict[str, Any] = {}
        for error in self.errors:
            settings = merge_settings(settings, error.settings)
        raise InputError(*messages, key=self.errors[0].key, settings=settings)


def merge_settings(settings: Mapping[str, Any], additions: Mapping[str, Any]) -> dict[str, Any]:
    """Merge dataset keys: mappings by key and lists by concatenation. A scalar is replaced."""
    merged = dict(settings)
    for key, value in additions.items():
        if isinstance(merged.get(key), dict) and isinstance(value, dict):
            value = merge_settings(merged[key], value)
        elif key in merged and isinstance(value, list | dict):
            first, second = (
                item if isinstance(item, list) else [item] for item in (merged[key], value)
            )
            value = first + [item for item in second if item not in first]
        merged[key] = value
    return merged
