"""The user's code from outside the suite's directory, such as an editable plugin, as a run saw it.

A refit imports the recorded source where the installed files have changed since.
"""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, Self

lazy import psutil

from irisbench.local_code import LocalCode, find_module_spec


class RecordedModule(NamedTuple):
    file_name: str
    sha256: str
    source: bytes | None  # None where it cannot be restored, as in a package with compiled modules


class Provider(NamedTuple):
    plugin: str  # the distribution's or the file's name
    import_path: str  # of the object that has the hooks


@dataclass(frozen=True)
class InstalledCode:
    modules: dict[str, RecordedModule] = field(default_factory=dict)  # by module name
    providers: dict[str, Provider] = field(default_factory=dict)  # by "kind:name"

    @classmethod
    def from_files(
        cls, files: Mapping[str, tuple[str, bytes]], providers: dict[str, Provider]
    ) -> Self:
        """`files` has each module's path and content."""
        compiled = _get_packages(name for name in files if not files[name][0].endswith(".py"))
        modules = {
            name: RecordedModule(
                Path(path).name,
                sha256(content).hexdigest(),
                None if name.partition(".")[0] in compiled else content,
            )
            for name, (path, content) in sorted(files.items())
        }
        return cls(modules, providers)

    def restore_modules(self, code: LocalCode) -> LocalCode:
        """Return a copy of `code` that also imports the recorded modules, if any has changed.

        Unchanged modules are then imported again too, since they may refer to a changed one. The
        copy has imported nothing, so a plugin file keeps no state from one refit to the next.
        """
        paths = {name: _find_file(name) for name in self.modules}
        changed = _get_packages(name for name in paths if not self._is_current(name, paths[name]))
        if not changed:
            return replace(code)
        unrestorable = _get_packages(name for name in paths if self.modules[name].source is None)
        overrides: dict[str, str | None] = dict.fromkeys(unrestorable & changed)
        sources = dict(code.sources)
        for name, module in self.modules.items():
            if module.source is not None and name.partition(".")[0] not in unrestorable:
                path = paths[name]
                if not path or path.name != module.file_name:
                    path = Path("(recorded)", name, module.file_name)
                overrides[name], sources[str(path)] = str(path), module.source
        return LocalCode(code.folders, code.plugins, sources, overrides)

    def _is_current(self, name: str, path: Path | None) -> bool:
        module = self.modules[name]
        if not path or sha256(path.read_bytes()).hexdigest() != module.sha256:
            return False
        # A long-lived process, such as a notebook's, may have imported it before an edit.
        may_be_stale = name in sys.modules and path.stat().st_mtime > psutil.Process().create_time()
        return module.source is None or not may_be_stale


def _get_packages(module_names: Iterable[str]) -> set[str]:
    return {name.partition(".")[0] for name in module_names}


def _find_file(module_name: str) -> Path | None:
    spec = find_module_spec(module_name)
    return Path(spec.origin) if spec and spec.origin and Path(spec.origin).is_file() else None
