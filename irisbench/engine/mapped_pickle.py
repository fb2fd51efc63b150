"""A value in a file, whose large arrays every process on the machine maps rather than copies.

joblib does this too, but pickles in Python and maps every array, however small. A workload has tens
of thousands of small objects, and a worker would have to import joblib.
"""

import mmap
import pickle
from pathlib import Path
from typing import Any

_LARGE = 64 * 1024
_ALIGNMENT = 64


def put(value: Any, path: Path) -> None:
    spans = []
    with path.open("wb") as file:

        def keep_in_pickle(buffer: pickle.PickleBuffer) -> bool:
            raw = buffer.raw()
            if raw.nbytes >= _LARGE:
                start = file.seek(-file.tell() % _ALIGNMENT, 1)
                spans.append((start, start + file.write(raw)))
            return raw.nbytes < _LARGE

        pickled = pickle.dumps(value, protocol=5, buffer_callback=keep_in_pickle)
        index_at = file.tell()
        pickle.dump((spans, pickled), file)
        file.write(index_at.to_bytes(8))


def get(path: Path) -> Any:
    with path.open("rb") as file:
        view = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    spans, pickled = pickle.loads(view[int.from_bytes(view[-8:]) : -8])
    return pickle.loads(pickled, buffers=[view[start:stop] for start, stop in spans])
