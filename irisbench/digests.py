"""Ids made from content."""

import json
from hashlib import sha256
from typing import Any

import numpy as np


def digest(*parts: Any) -> str:
    """Of arrays and of anything that JSON can hold."""
    hasher = sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            hasher.update(json.dumps(part, sort_keys=True).encode())
        hasher.update(b"\0")
    return hasher.hexdigest()
