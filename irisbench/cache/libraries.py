"""The installed libraries: which one owns a module, and what exactly is installed."""

import re
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from irisbench.digests import digest

_SHARED = re.compile(r"\.\.|[^/]*\.dist-info/")  # scripts and notes differ between equal installs


class Libraries:
    def __init__(self) -> None:
        self._records = {
            _normal(file.parent.name.partition("-")[0]): (file, "\n" + file.read_text("utf-8"))
            for folder in reversed(sys.path)
            for file in Path(folder).absolute().glob("*.dist-info/RECORD")
        }
        self.owners, self._read = cache(self._owners), cache(self._describe)

    def _owners(self, top_level: Path) -> list[str]:
        """The libraries that installed this package folder or module file."""
        starts = (f"\n{top_level.name}/", f"\n{top_level.name},")
        return [
            name
            for name, (file, record) in self._records.items()
            if file.parents[1] == top_level.parent and any(start in record for start in starts)
        ]

    def digests(self, names: list[str]) -> dict[str, str]:
        """These libraries and all that they need, each by the recorded hashes of its files."""
        found, waiting = {}, list(names)
        while waiting:
            if (name := waiting.pop()) in self._records and name not in found:
                found[name], needs = self._read(name)
                waiting += needs
        return found

    def _describe(self, name: str) -> tuple[str, list[str]]:
        file, record = self._records[name]
        hashed = [line for line in record.split() if "sha256=" in line and not _SHARED.match(line)]
        needs = [
            n for n in metadata.PathDistribution(file.parent).requires or () if "extra ==" not in n
        ]
        return digest(file.parent.name, sorted(hashed)), [*map(_normal, needs)]


def _normal(requirement: str) -> str:
    return re.sub(r"[-_.]+", "_", re.split(r"[^\w.-]", requirement)[0]).lower()
