"""The run folder: one writer at a time, and never half of a run.

A run is one archive, which `run.json` names. Replacing `run.json` is the step that switches from
the old run to the new. The other files at the top are copies for people and other programs.
"""

import errno
import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile

import pandas as pd
from filelock import FileLock, Timeout

from irisbench.errors import InputError, RunError, is_disk_full
from irisbench.outputs import PRINTED, RECORD, REPORT, RUN_FILES, STORE, replace_files, sync_file
from irisbench.progress import Listener
from irisbench.results.run import RunData
from irisbench.store.members import read_document, results_parquet, write_document
from irisbench.store.migrations import migrated
from irisbench.store.record import check_record
from irisbench.store.schema import FORMAT, run_of, stored_run
from irisbench.text import spreadsheet_safe

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EINVAL)
_WORKING_FILE = re.compile(r"[0-9a-f]{32}\.(zip|part)")


def load_run(folder: Path) -> RunData:
    record = read_record(folder)
    if record is None:
        raise InputError(
            f"{folder} holds no finished run: it has no readable run.json. "
            "Give the folder that `irisbench run` wrote, or run the suite again."
        )
    try:
        check_record(record)
        stored = read_document(folder / STORE / Path(record["archive"]).name)
        for name in record["metrics"].keys() - stored["summary"].columns.tolist():
            raise ValueError(f"run.json names a metric, '{name}', that the run lacks")
        return run_of(migrated(stored, record["format_version"], folder), folder, record)
    except (OSError, BadZipFile, KeyError, ValueError, TypeError) as error:
        raise InputError(
            f"the run in {folder} is damaged or incomplete ({error}). "
            "Copy the whole folder, or run the suite again."
        ) from error


def read_record(folder: Path) -> dict[str, Any] | None:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        is_newer = record["format_version"] > FORMAT
    except OSError, ValueError, KeyError, TypeError:
        return None
    if is_newer:
        raise InputError(
            f"{folder} holds a run in format {record['format_version']}, written by a newer "
            f"irisbench. This one reads up to format {FORMAT}. Upgrade irisbench."
        )
    return dict(record)


@contextmanager
def writing_to(path: Path, listener: Listener) -> Iterator[Folder]:
    if not read_record(path) and not (path / STORE).is_dir():
        for name in RUN_FILES:
            if os.path.lexists(path / name):
                raise InputError(
                    f"{path / name} was not written by irisbench, and a run would replace it. "
                    "Move it, or choose another folder with --out."
                )
    lock = FileLock(path / STORE / "lock", timeout=0)
    try:
        (path / STORE).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(
            f"another run is still writing to {path}. Wait for it, or choose another --out."
        ) from None
    except (OSError, NotImplementedError) as error:
        if is_disk_full(error):
            raise
        if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
            raise InputError(
                f"cannot write to {path}: {error.strerror}. Choose another folder with --out."
            ) from None
        listener.note(
            f"The file system of {path} has no locks. Start no other run into it meanwhile.",
            warning=True,
        )
    try:
        yield Folder(path, listener)
    finally:
        lock.release()


class Folder:
    """A run folder that this process has locked."""

    def __init__(self, path: Path, listener: Listener) -> None:
        self.path = path
        self.cache = path / STORE / "cache"
        self._listener = listener
        self._written = path / STORE / "written.txt"  # the digest of each file put at the top

    def publish(self, run: RunData, report: str | None, printed: str) -> None:
        archive = self.path / STORE / run.record["archive"]
        with self._saving():
            write_document(stored_run(run), archive)
            sync_file(archive)
            texts = {
                REPORT: report,
                PRINTED: printed,
                RECORD: json.dumps(run.record, indent=2, ensure_ascii=False) + "\n",
            }
            self._replace(
                {"results.parquet": results_parquet(archive), "summary.csv": csv_bytes(run.summary)}
                | {name: text.encode() if text else None for name, text in texts.items()}
            )

    def publish_report(self, report: str) -> None:
        with self._saving(), replace_files([self.path / REPORT]) as [staged]:
            staged.write_bytes(content := report.encode())
            self._set_aside_edited({REPORT: content})

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(
                f"Could not save to {self.path}: {error.strerror}. Free some space or close what "
                "has its files open, then run the same command: cached fits will be reused."
            ) from error
        finally:
            in_use = (read_record(self.path) or {}).get("archive")
            for file in (self.path / STORE).iterdir():
                if _WORKING_FILE.fullmatch(file.name) and file.name != in_use:
                    with suppress(OSError):
                        file.unlink()

    def _replace(self, contents: dict[str, bytes | None]) -> None:
        """Write every file aside first, then move them all into place. None removes one."""
        staged = {}
        for name, content in contents.items():
            if content is not None:
                staged[name] = self._working_file()
                staged[name].write_bytes(content)
                sync_file(staged[name])
        old = self._set_aside_edited(contents)
        # Every old copy goes before any new one comes, so that a kill never leaves a mixture.
        with ExitStack() as undo:
            for file in old:
                if file.name != RECORD:
                    undo.callback(file.rename(self._working_file()).rename, file)
            if RECORD in staged:
                staged.pop(RECORD).replace(self.path / RECORD)
            undo.pop_all()
        for name, file in staged.items():
            file.replace(self.path / name)

    def _set_aside_edited(self, contents: dict[str, bytes | None]) -> list[Path]:
        """Rename the edited files that `contents` would replace, and return the unedited ones."""
        with self._written.open("a") as written:
            written.writelines(
                f"\n{sha256(content).hexdigest()}" for content in contents.values() if content
            )
        digests = self._written.read_text(errors="replace").split()
        unedited = []
        for name, content in contents.items():
            file = self.path / name
            if file.is_file() and sha256(file.read_bytes()).hexdigest() in digests:
                unedited.append(file)
            elif file.exists() and content is not None:
                self._set_aside(file)
        return unedited

    def _working_file(self) -> Path:
        return self.path / STORE / f"{uuid4().hex}.part"

    def _set_aside(self, file: Path) -> None:
        names = (file.with_stem(f"{file.stem}.yours-{number}") for number in count(1))
        kept = file.rename(next(name for name in names if not name.exists()))
        self._listener.note(
            f"{file.name} was not as irisbench wrote it, so it is kept as {kept.name}.",
            warning=True,
        )


def csv_bytes(table: pd.DataFrame) -> bytes:
    texts = [name for name in table if pd.api.types.is_string_dtype(table[name])]
    safe = table.assign(
        **{name: table[name].map(spreadsheet_safe, na_action="ignore") for name in texts}
    )
    # The mark at the start makes Excel read the file as UTF-8.
    text = safe.rename(columns=spreadsheet_safe).to_csv(index=False, lineterminator="\r\n")
    return str(text).encode("utf-8" if text.isascii() else "utf-8-sig")
