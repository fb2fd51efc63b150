"""Access to a file's bytes and text, independent of its format and its compression."""

import bz2
import gzip
import lzma
import mmap
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from io import TextIOWrapper
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import chardet
import pyarrow as pa

from irisbench.data import limits
from irisbench.data.cells import quote_value
from irisbench.data.dataset import Note
from irisbench.errors import InputError
from irisbench.text import listed

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_COMPRESSED_EXTENSIONS = {*_OPENERS, ".zip"}
# zipfile raises RuntimeError for a password or an unsupported compression method.
_DECOMPRESSION_ERRORS = (OSError, EOFError, RuntimeError, BadZipFile, zlib.error, lzma.LZMAError)
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
# Latin scripts have isolated non-ASCII bytes. Other scripts have runs of them.
_NON_LATIN_BYTES = re.compile(rb"([\x80-\xff])(?!\1)[\x80-\xff]{3}")


class DataFile(NamedTuple):
    """The uncompressed content of a file."""

    name: str
    extension: str  # of the uncompressed file, in lower case
    size: int
    content: Path | pa.Buffer

    def open_binary(self) -> Any:
        return pa.input_stream(self.content, compression=None)

    def open_text(self, encoding: str | None) -> TextIOWrapper:
        return TextIOWrapper(self.open_binary(), encoding)

    def read_text(self, encoding: str | None) -> str:
        limits.check_size(self.name, self.size, limits.MAX_PARSED_MB)
        with self.open_text(encoding) as stream:
            return stream.read().removeprefix("\ufeff")

    def iter_blocks(self) -> Iterator[bytes]:
        with self.open_binary() as stream:
            yield from iter(lambda: stream.read(2**18), b"")


def get_file_stem(path: Path) -> str:
    """Return the name without its format and compression extensions: `a` for `a.tsv.gz`."""
    return Path(path.stem).stem if path.suffix.lower() in _COMPRESSED_EXTENSIONS else path.stem


def open_data_file(path: Path) -> DataFile:
    if not path.exists():
        matches = get_close_matches(path.name, [file.name for file in path.parent.glob("*")], n=1)
        hint = f"Did you mean '{matches[0]}'?" if matches else "Check the path."
        raise InputError(f"There is no file {path}. {hint}", key="path")
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the file that holds the table.", key="path")
    file = DataFile(path.name, path.suffix.lower(), path.stat().st_size, path)
    if file.size and file.extension in _COMPRESSED_EXTENSIONS:
        try:
            file = _decompress_file(path)
        except _DECOMPRESSION_ERRORS as error:
            cause = "it has a password" if "password" in str(error) else error
            raise InputError(
                f"{path.name} cannot be unpacked ({cause}). Fetch it again, or unpack it yourself. "
                f"If it is not compressed, remove {path.suffix} from its name.",
                key="path",
            ) from None
    if not file.size:
        raise InputError(f"{path.name} is empty.", key="path")
    return file


def _decompress_file(path: Path) -> DataFile:
    """Decompress into a temporary file that has no name, so no signal can leave it behind."""
    opener = _OPENERS.get(path.suffix.lower())
    name, stream = (path.stem, opener(path)) if opener else _open_zip_member(path)
    with stream, TemporaryFile() as output:
        while block := stream.read(2**22):
            output.write(block)
            limits.check_expansion(path.name, output.tell(), path.stat().st_size)
        output.flush()
        content = mmap.mmap(output.fileno(), 0, access=mmap.ACCESS_READ) if output.tell() else b""
        return DataFile(path.name, Path(name).suffix.lower(), output.tell(), pa.py_buffer(content))


def _open_zip_member(path: Path) -> tuple[str, IO[bytes]]:
    with ZipFile(path) as archive:
        names = [
            name
            for name in archive.namelist()
            if not name.endswith("/")
            and not name.startswith("__MACOSX/")
            and not PurePosixPath(name).name.startswith(".")
        ]
        if len(names) != 1:
            content = f"several files: {listed(names)}" if names else "no file"
            message = f"{path.name} holds {content}. Unpack it, and give the file with the table."
            raise InputError(message, key="path")
        return names[0], archive.open(names[0])


def detect_encoding(file: DataFile) -> tuple[str, list[Note]]:
    """Return the encoding, and a note if it is a single-byte one, which the bytes cannot prove."""
    blocks = file.iter_blocks()
    sample = next((block for block in blocks if not block.isascii() or 0 in block), b"")
    sample += next(blocks, b"")
    encoding = chardet.detect(sample, max_bytes=2**19, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            f"{file.name} is not plain text: it has control characters or binary data. Unpack it, "
            "or save it as CSV, xlsx or Parquet. If it is text, set `encoding`, such as utf-8.",
            key="path",
        )
    if encoding.lower().startswith("utf") or sample.isascii():
        return encoding, []
    if _NON_LATIN_BYTES.search(sample):
        raise InputError(
            f"{file.name} is not in UTF-8, and its letters do not look Western European. Set "
            "`encoding` to the one it was saved in, such as gbk (Chinese), shift_jis (Japanese), "
            "cp949 (Korean), cp1251 (Cyrillic) or cp1252 (Western), or save it as UTF-8.",
            key="encoding",
        )
    words = Counter(
        word for word in re.findall(rb"[A-Za-z\x80-\xff]+", sample) if not word.isascii()
    )
    examples = (quote_value(word.decode(encoding, "replace")) for word, _ in words.most_common(3))
    text = (
        f"{file.name} is not in UTF-8, and was read as Windows-1252 (cp1252), which gives "
        f"{listed(examples)}. If that is garbled, set `encoding`, such as cp1250 or cp1254."
    )
    return encoding, [Note("encoding", text)]
