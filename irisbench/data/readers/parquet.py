"""Parquet files, and directories of them with Hive partitions."""

from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow.parquet import ParquetFile

from irisbench.data import limits
from irisbench.data.readers.files import DataFile, open_data_file
from irisbench.data.readers.frames import STORED_INDEX, build_column
from irisbench.data.table import Table, build_table
from irisbench.errors import InputError
from irisbench.suite.source import Source
from irisbench.text import natural_key


def read_parquet(file: DataFile, source: Source) -> Table:
    return _read_parts(file.name, [(file, {})])


def read_parquet_directory(directory: Path) -> Table:
    """Concatenate the Parquet files under `directory`. A subdirectory `key=value` adds a column."""
    parts = []
    for path in sorted(directory.rglob("*"), key=lambda path: natural_key(path.as_posix())):
        names = path.relative_to(directory).parts
        is_hidden = any(name.startswith((".", "_")) for name in names)
        if path.suffix.lower() in (".parquet", ".pq") and path.is_file() and not is_hidden:
            pairs = (name.split("=", 1) for name in names[:-1] if "=" in name)
            parts.append(
                (open_data_file(path), {unquote(key): unquote(value) for key, value in pairs})
            )
    if not parts:
        message = f"{directory} is a directory with no Parquet files. Give the file with the table."
        raise InputError(message, key="path")
    return _read_parts(directory.name, parts)


def _read_parts(origin: str, parts: list[tuple[DataFile, dict[str, str]]]) -> Table:
    tables, row_count = [], 0
    try:
        for file, partition in parts:
            parquet_file = ParquetFile(file.open_binary())
            row_count += parquet_file.metadata.num_rows
            limits.check_shape(origin, row_count, parquet_file.metadata.num_columns)
            cell_count = parquet_file.metadata.num_rows * parquet_file.metadata.num_columns
            limits.check_expansion(file.name, cell_count, file.size)  # at least one byte each
            _check_text_size(file, parquet_file)
            table = parquet_file.read()
            for key in [key for key in partition if key not in table.column_names]:
                value = partition[key].replace("__HIVE_DEFAULT_PARTITION__", "")
                table = table.append_column(key, pa.repeat(value, len(table)))
            tables.append(table)
        table = pa.concat_tables(tables, promote_options="permissive") if tables[1:] else tables[0]
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OSError) as error:
        message = f"{origin} cannot be read as Parquet ({error}). Export it again."
        raise InputError(message, key="path") from None
    index_names = (table.schema.pandas_metadata or {}).get("index_columns", [])
    columns = [
        build_column(name, values, index, exclusion=STORED_INDEX if name in index_names else None)
        for index, (name, values) in enumerate(zip(table.column_names, table.columns, strict=True))
    ]
    return build_table(origin, columns)


def _check_text_size(file: DataFile, parquet_file: ParquetFile) -> None:
    """Check the decoded size of the text columns, without expanding their dictionaries."""
    metadata = parquet_file.metadata
    chunks = [
        metadata.row_group(group).column(index)
        for index in range(metadata.num_columns)
        if metadata.schema.column(index).physical_type == "BYTE_ARRAY"
        for group in range(metadata.num_row_groups)
    ]
    page_byte_count = sum(chunk.total_uncompressed_size for chunk in chunks)
    limits.check_expansion(file.name, page_byte_count, file.size)
    # Arrow cannot read a delta-encoded column as a dictionary, so it is read in small batches.
    is_delta = any("DELTA" in "".join(chunk.encodings) for chunk in chunks)
    names = list({chunk.path_in_schema for chunk in chunks})
    reader = ParquetFile(file.open_binary(), read_dictionary=None if is_delta else names)
    byte_count = 0
    for batch in reader.iter_batches(256 if is_delta else 2**18, columns=names):
        byte_count += sum(map(_count_decoded_bytes, batch.columns))
        limits.check_expansion(file.name, byte_count, file.size)


def _count_decoded_bytes(values: pa.Array) -> int:
    if pa.types.is_dictionary(values.type):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    if pa.types.is_struct(values.type):
        return sum(map(_count_decoded_bytes, values.flatten()))
    is_list = pa.types.is_nested(values.type)
    return _count_decoded_bytes(values.values) if is_list else int(values.nbytes)
