"""Which batches of each classifier's cached fits still stand, and whether it is isolated.

A batch is fits known to come from the same behaviour, so that repeating one vouches for the rest.
A run adds to a batch that it has verified, or else starts one.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from secrets import randbits

import numpy as np
import pyarrow as pa

from irisbench.engine.isolation import Cause
from irisbench.plan.candidate import Classifier


class Ledger:
    def __init__(self, file: Path, keys: dict[Classifier, str]) -> None:
        self._file, self.keys = file, keys
        self._batches: dict[str, list[int]] = {}
        self._causes: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):
            self._batches, self._causes = json.loads(file.read_bytes())
        self.growing = {key: randbits(62) for key in keys.values()}

    def stands(self, fits: pa.Table) -> pa.Table:
        batches = [batch for each in self._batches.values() for batch in each]
        is_standing = np.isin(fits["batch"].to_numpy(), batches)
        return fits if is_standing.all() else fits.filter(is_standing)

    @property
    def isolated(self) -> dict[Classifier, Cause]:
        return {c: Cause(self._causes[key]) for c, key in self.keys.items() if key in self._causes}

    def strike(self, key: str, batch: int) -> None:
        self._batches[key].remove(batch)
        self.growing[key] = randbits(62)

    def start_over(self, causes: Mapping[Classifier, Cause | None]) -> None:
        for each in causes.keys() & self.keys:
            self._batches[key := self.keys[each]], self.growing[key] = [], randbits(62)
            self._causes[key] = causes[each] or ""
        self.save()

    def save(self) -> None:
        for key, batch in self.growing.items():
            self._batches[key] = [*{*self._batches.get(key, ()), batch}]
        self._causes = {key: cause for key, cause in self._causes.items() if cause}
        with suppress(OSError):  # writing the fits will fail too, and say so
            self._file.parent.mkdir(exist_ok=True)
            self._file.write_text(json.dumps([self._batches, self._causes]))
