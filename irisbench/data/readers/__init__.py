"""Selection of the reader for a source. A new format is a module here and an entry in a table."""

from collections.abc import Callable
from pathlib import Path

from irisbench.data import limits
from irisbench.data.readers.arff import is_arff, read_arff
from irisbench.data.readers.delimited import read_delimited
from irisbench.data.readers.files import DataFile, detect_encoding, get_file_stem, open_data_file
from irisbench.data.readers.frames import read_frame
from irisbench.data.readers.json_records import is_json, read_json
from irisbench.data.readers.libsvm import is_libsvm, read_libsvm
from irisbench.data.readers.parquet import read_parquet, read_parquet_directory
from irisbench.data.readers.statistical import FORMATS, read_statistical
from irisbench.data.readers.workbook import read_workbook
from irisbench.data.table import Table
from irisbench.errors import InputError
from irisbench.suite.source import Source

__all__ = ["get_file_stem", "read_table"]

Reader = Callable[[DataFile, Source], Table]

_BINARY_READERS: dict[str, Reader] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys(FORMATS, read_statistical),
}
# Any other file is text. Its extension or its first lines select the reader.
_TEXT_READERS: dict[str, Reader] = {
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], read_json),
    ".arff": read_arff,
}
_CONTENT_READERS = {is_json: read_json, is_arff: read_arff, is_libsvm: read_libsvm}
_UNSUPPORTED_FORMATS = {
    **dict.fromkeys([".rds", ".rdata", ".rda"], "an R data file"),
    **dict.fromkeys([".pkl", ".pickle"], "a Python pickle"),
    **dict.fromkeys([".feather", ".arrow"], "an Arrow file"),
}


def read_table(source: Source) -> Table:
    """Read the file or the DataFrame of `source`, which need not have a target."""
    table = read_frame(source.data) if source.path is None else _read_path(source.path, source)
    if source.columns is not None and not table.has_lines:
        table.rename_columns(source.columns)
    return table


def _read_path(path: Path, source: Source) -> Table:
    try:
        "a".encode(source.encoding or "utf-8")
    except LookupError:
        message = f"unknown encoding '{source.encoding}'. Try utf-8, cp1252 or shift_jis."
        raise InputError(message, key="encoding") from None
    try:
        if path.is_dir():
            return read_parquet_directory(path)
        file = open_data_file(path)
        if description := _UNSUPPORTED_FORMATS.get(file.extension):
            message = (
                f"{path.name} is {description}, which cannot be read. Save it as CSV or Parquet."
            )
            raise InputError(message, key="path")
        reader = _BINARY_READERS.get(file.extension, _read_text)
        if source.sheet is not None and reader is not read_workbook:
            raise InputError(f"{path.name} is not a workbook. Remove `sheet`.", key="sheet")
        return reader(file, source)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.", key="path") from None
    except UnicodeError:
        raise InputError(
            f"{path.name} is not in the encoding {source.encoding or 'that was detected'}. "
            "Set `encoding` to the one it was saved in, or save it as UTF-8.",
            key="encoding",
        ) from None


def _read_text(file: DataFile, source: Source) -> Table:
    limits.check_size(file.name, file.size, limits.MAX_FILE_MB)
    encoding, notes = (source.encoding, []) if source.encoding else detect_encoding(file)
    reader = _TEXT_READERS.get(file.extension)
    for matches_format, content_reader in _CONTENT_READERS.items():
        with file.open_text(encoding) as lines:
            reader = reader or (content_reader if matches_format(lines) else None)
    table = (reader or read_delimited)(file, source.model_copy(update={"encoding": encoding}))
    table.notes += notes
    return table
