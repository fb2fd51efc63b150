"""The errors that reach the user as plain messages."""

import errno
from collections.abc import Mapping
from typing import Any


class InputError(Exception):
    """Mistakes in what the user gave. Each message names the place, the cause and the way out.

    `key` is the dataset key at fault, where there is one, so that the suite's line can be given.
    `settings` maps dataset keys to values that resolve the error; `init` prints them as `--set`.
    """

    def __init__(
        self, *messages: str, key: str | None = None, settings: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__("\n".join(messages))
        self.messages = messages
        self.key = key
        self.settings = dict(settings or {})


class RunError(Exception):
    """Something other than the input stopped a run: a full disk, or a cluster that went away."""


def is_disk_full(error: BaseException) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
