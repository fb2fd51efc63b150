"""Arrow tables to bytes and back."""

from typing import Any

import pyarrow as pa


def write_to(sink: Any, table: pa.Table, compression: str = "zstd") -> None:
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with pa.ipc.new_file(sink, table.schema, options=options) as writer:
        writer.write_table(table)


def to_bytes(table: pa.Table) -> bytes:
    """Compressed lightly, as a worker is waiting."""
    write_to(sink := pa.BufferOutputStream(), table, "lz4")
    return bytes(sink.getvalue())


def from_bytes(content: bytes) -> pa.Table:
    return pa.ipc.open_file(content).read_all()
