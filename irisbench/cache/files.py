"""Finished fits on disk, a file for each job, written as the work goes on.

A file is named by the digest of its content, so one that is torn is seen to be and passed over.
"""

from collections import defaultdict
from hashlib import sha256
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irisbench.arrays import Ints
from irisbench.cache import keys
from irisbench.cache.classifier_keys import ClassifierKeys
from irisbench.cache.ledger import Ledger
from irisbench.engine.arrow_bytes import from_bytes, to_bytes
from irisbench.plan.problem import Problem
from irisbench.progress import Listener


class Cache:
    def __init__(
        self, folder: Path, problems: list[Problem], code: ClassifierKeys, listener: Listener
    ) -> None:
        self._folder, self._problems, self._listener = folder, problems, listener
        self.ledger = Ledger(folder / "ledger.json", code.keys)
        self._is_writable = True
        self._names = [keys.problem_key(problem)[:24] for problem in problems]
        self._cells = [keys.cell_keys(problem, code) for problem in problems]
        self._resamples = [keys.resample_keys(problem) for problem in problems]

    def read(self) -> dict[int, pa.Table]:
        """Each problem's fits from earlier runs, numbered as in this one, with their `batch`."""
        files, found = defaultdict(list), defaultdict(list)
        for file in sorted(
            self._folder.glob("*-*.arrow"), key=lambda each: each.lstat().st_mtime_ns
        ):
            files[file.name.partition("-")[0]].append(file)
        for problem, name in enumerate(self._names):
            for file in files[name]:
                content = file.read_bytes() if file.is_file() else b""
                is_whole = file.stem.endswith(_checksum(content))
                if is_whole and len(table := self._in_this_run(from_bytes(content), problem)):
                    found[problem].append(table)
        return {problem: pa.concat_tables(tables) for problem, tables in found.items()}

    def _in_this_run(self, fits: pa.Table, problem: int) -> pa.Table:
        of_cell, cells = _matches(fits["cell"], self._cells[problem])
        of_both, resamples = _matches(fits["resample"].take(of_cell), self._resamples[problem])
        return self.ledger.stands(_numbered(fits.take(of_cell[of_both]), cells[of_both], resamples))

    def write(self, problem: int, fits: pa.Table) -> None:
        cells = self._cells[problem][fits["cell"].to_numpy()]
        resamples = self._resamples[problem][fits["resample"].to_numpy()]
        # A failure is tried again next time.
        kept = np.asarray(pc.equal(fits["status"], "ok")) & (cells != 0)
        if not self._is_writable or not kept.any():
            return
        candidates, ledger = self._problems[problem].candidates, self.ledger
        own = [candidates[cell].classifier for cell in fits["cell"].to_numpy()[kept]]
        batches = pa.array([ledger.growing[ledger.keys[each]] for each in own])
        numbered = _numbered(fits, cells, resamples).filter(kept)
        content = to_bytes(numbered.append_column("batch", batches))
        try:
            name = f"{self._names[problem]}-{_checksum(content)}.arrow"
            (self._folder / name).write_bytes(content)
        except OSError as error:
            self._is_writable = False
            self._listener.note(
                f"The cache cannot be written ({error.strerror}). The run goes on without it.",
                warning=True,
            )


def _checksum(content: bytes) -> str:
    return sha256(content).hexdigest()[:24]


def _numbered(fits: pa.Table, cells: Ints | keys.Keys, resamples: Ints | keys.Keys) -> pa.Table:
    return fits.set_column(0, "cell", pa.array(cells)).set_column(
        1, "resample", pa.array(resamples)
    )


def _matches(stored: pa.ChunkedArray, wanted: keys.Keys) -> tuple[Ints, Ints]:
    """Every pair of a stored and a wanted position with one key. Two names may share a key."""
    order = np.argsort(wanted)
    first = np.searchsorted(wanted, stored.to_numpy(), "left", order)
    counts = np.searchsorted(wanted, stored.to_numpy(), "right", order) - first
    rows = np.repeat(np.arange(len(first)), counts)
    nth = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    return rows, order[first[rows] + nth].astype(np.int32)
