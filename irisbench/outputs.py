"""Atomic output files. A write completes or changes nothing, and never replaces a run's input."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, Self
from uuid import uuid4

from irisbench.errors import InputError, RunError, is_disk_full

STORE = "irisbench-store"
REPORT = "report.html"
PRINTED = "printed.log"
RECORD = "run.json"
RUN_FILES = ("results.parquet", "summary.csv", REPORT, PRINTED, RECORD)
_HASHED_BYTES = 1 << 20


@dataclass(frozen=True)
class InputFile:
    """A file that no output may replace, identified by hashes so that no path is stored.

    A file matches by its absolute path, its path relative to `base_directory`, or its content,
    so it is still recognised after it is edited or moved. Without `fingerprints`, as in a run
    that recorded none, it matches by `name`.
    """

    role: str  # such as "suite", "data file" or "plugin file"
    name: str
    fingerprints: Sequence[str] = ()
    base_directory: Path = Path()

    @classmethod
    def from_path(cls, role: str, path: Path, base_directory: Path = Path()) -> Self:
        fingerprints = [*_hash_locations(path, base_directory), *_hash_content(path)]
        return cls(role, path.name, fingerprints, base_directory)

    def has_location(self, path: Path) -> bool:
        if not self.fingerprints:
            return self.name in (path.name, path.resolve().name)
        return not {*self.fingerprints}.isdisjoint(_hash_locations(path, self.base_directory))

    def matches(self, path: Path) -> bool:
        return self.has_location(path) or not {*self.fingerprints}.isdisjoint(_hash_content(path))


def check_output(path: Path, inputs: Iterable[InputFile] = ()) -> None:
    """Raise InputError if `path` is one of `inputs`, or is a file of any run directory."""
    target = path.resolve()
    is_run_file = target.name.casefold() in RUN_FILES and (target.parent / STORE).is_dir()
    if is_run_file or STORE in target.parts:
        raise InputError(f"{path} belongs to a run directory. Choose another path with --out.")
    check_not_input(path, inputs)


def check_not_input(path: Path, inputs: Iterable[InputFile]) -> None:
    """Raise InputError if `path` exists and is one of `inputs`."""
    for input_file in inputs if path.is_file() else ():
        if input_file.matches(path):
            raise InputError(
                f"writing {path} would replace the {input_file.role} {input_file.name}. "
                "Choose another path with --out."
            )


@contextmanager
def open_output(path: Path, inputs: Iterable[InputFile] = ()) -> Iterator[BinaryIO]:
    """Open a binary stream that replaces `path` only if the block ends without an exception."""
    check_output(path, inputs)
    with translate_write_errors(path), replace_files([path]) as [staged], staged.open("wb") as file:
        yield file


def write_outputs(contents: Mapping[Path, bytes], inputs: Sequence[InputFile] = ()) -> None:
    """Write all of the files in `contents`, or none."""
    for path in contents:
        check_output(path, inputs)
    location = Path(os.path.commonpath(contents))
    with translate_write_errors(location), replace_files(list(contents)) as staged_paths:
        for staged, content in zip(staged_paths, contents.values(), strict=True):
            staged.write_bytes(content)


@contextmanager
def replace_files(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Yield a temporary path for each of `paths`, and rename them all when the block succeeds.

    Symbolic links are followed and permissions are kept. A device or pipe cannot be replaced, so
    its own path is yielded.
    """
    with ExitStack() as cleanup:

        def create_temporary_path(target: Path) -> Path:
            temporary = target.with_name(f".irisbench-{uuid4().hex}.part")
            cleanup.callback(_remove_file, temporary)
            return temporary

        staged: dict[Path, Path] = {}
        for path in paths:
            if path.is_file() and not os.access(path, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
            if path.is_file() or not path.exists():
                path.resolve().parent.mkdir(parents=True, exist_ok=True)
                staged[path] = create_temporary_path(path.resolve())
        yield [staged.get(path, path) for path in paths]
        renames = [(temporary, path.resolve()) for path, temporary in staged.items()]
        for temporary, target in renames:
            sync_file(temporary)
            with suppress(OSError):  # `target` is new, or the file system has no permissions
                shutil.copymode(target, temporary)
        with ExitStack() as rollback:
            for temporary, target in renames:
                if len(renames) > 1 and target.exists():
                    rollback.callback(target.rename(create_temporary_path(target)).replace, target)
                temporary.replace(target)
                rollback.callback(target.unlink)
            rollback.pop_all()


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert an OSError to RunError if the disk is full, and to InputError otherwise."""
    try:
        yield
    except OSError as error:
        message = f"cannot write {path}: {error.strerror or error}. No file was changed."
        if is_disk_full(error):
            raise RunError(f"{message} Free some disk space.") from error
        raise InputError(f"{message} Choose a writable location.") from error


def sync_file(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _remove_file(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _hash_locations(path: Path, base_directory: Path) -> Iterator[str]:
    yield _hash_bytes(os.fsencode(os.path.normcase(path.resolve())))
    with suppress(ValueError):  # on another Windows drive
        relative = Path(os.path.relpath(path.resolve(), base_directory.resolve()))
        yield _hash_bytes(os.fsencode(relative.as_posix()))


def _hash_content(path: Path) -> Iterator[str]:
    """Yield a hash of the size and the first `_HASHED_BYTES` of a readable, non-empty file."""
    if path.is_file() and (size := path.stat().st_size):
        with suppress(OSError), path.open("rb") as file:
            yield _hash_bytes(b"%d\0%b" % (size, file.read(_HASHED_BYTES)))


def _hash_bytes(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]
