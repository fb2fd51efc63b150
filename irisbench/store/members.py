"""A document in a zip file: JSON, with a member of its own for each array, table or file."""

import json
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa

from irisbench.engine.arrow_bytes import from_bytes, write_to

Document = dict[str, Any]
TABLES = ("results", "summary", "verdicts")  # members under their own names, for other programs
_MEMBER = "zip member"


def write_document(document: Document, path: Path) -> None:
    with ZipFile(path, "x") as file:
        for name in TABLES:
            file.writestr(f"{name}.parquet", document[name].to_parquet(compression="zstd"))
        rest = {key: value for key, value in document.items() if key not in TABLES}
        file.writestr("contents.json", json.dumps(rest, default=partial(_put_member, file)))


def read_document(path: Path) -> Document:
    with ZipFile(path) as file:
        rest = json.loads(file.read("contents.json"), object_hook=partial(_get_member, file))
        return {name: _get_member(file, {_MEMBER: f"{name}.parquet"}) for name in TABLES} | dict(
            rest
        )


def results_parquet(path: Path) -> bytes:
    with ZipFile(path) as file:
        return file.read("results.parquet")


def _put_member(file: ZipFile, value: Any) -> Any:
    suffix = {np.ndarray: "npy", pa.Table: "arrow", pd.DataFrame: "parquet", bytes: "bytes"}
    name = f"{len(file.filelist)}.{suffix[type(value)]}"
    with file.open(name, "w", force_zip64=True) as member:
        if isinstance(value, np.ndarray):
            np.save(member, value, allow_pickle=False)
        elif isinstance(value, pa.Table):
            write_to(member, value)
        else:
            member.write(value if isinstance(value, bytes) else value.to_parquet())
    return {_MEMBER: name}


def _get_member(file: ZipFile, stored: Document) -> Any:
    if list(stored) != [_MEMBER] or not isinstance(name := stored[_MEMBER], str):
        return stored
    if name.endswith(".npy"):
        with file.open(name) as member:
            return np.load(member, allow_pickle=False)
    content = file.read(name)
    if name.endswith(".parquet"):
        return pd.read_parquet(BytesIO(content))
    return from_bytes(content) if name.endswith(".arrow") else content
