"""Write into a folder that may hold other files, such as a paper's, and replace none of them."""

import json
from collections.abc import Sequence
from hashlib import sha256
from os.path import lexists
from pathlib import Path

from irisbench.errors import InputError
from irisbench.outputs import InputFile, write_outputs
from irisbench.text import listed

_WRITTEN = ".irisbench-export.json"  # each file's name and digest


def write_files(folder: Path, contents: dict[str, bytes], inputs: Sequence[InputFile] = ()) -> None:
    """An earlier export's files are replaced or removed, unless they have since been edited."""
    ours = _unedited(folder)
    if theirs := [name for name in contents if lexists(folder / name) and name not in ours]:
        raise InputError(
            f"export would replace {listed(theirs)} in {folder}, which it did not write, or which "
            "has been edited. Nothing was written. Move them, or choose another folder with --out."
        )
    digests = {name: sha256(content).hexdigest() for name, content in contents.items()}
    files = contents | {_WRITTEN: f"{json.dumps(digests, indent=2)}\n".encode()}
    write_outputs({folder / name: content for name, content in files.items()}, inputs)
    for stale in (folder / name for name in ours if name not in contents):
        if not any(input_file.matches(stale) for input_file in inputs):
            stale.unlink()


def _unedited(folder: Path) -> list[str]:
    try:
        digests = dict(json.loads((folder / _WRITTEN).read_bytes()))
    except OSError, ValueError, TypeError:
        return []
    files = (each for each in folder.iterdir() if each.name in digests and each.is_file())
    return [f.name for f in files if sha256(f.read_bytes()).hexdigest() == digests[f.name]]
