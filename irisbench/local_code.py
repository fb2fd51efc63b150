"""The Python files beside a suite, imported from one snapshot.

Each file is read once. Workers, the cache key and the run folder all get those bytes, so neither
an edit during the run, nor stale bytecode, nor a machine without the files can change a result.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from irisbench.errors import InputError

_OWN_MODULE = re.compile(r"irisbench(_plugins)?(\.|$)|irisbench_file_")


@dataclass(eq=False)
class LocalCode(MetaPathFinder):
    folders: list[str] = field(default_factory=list)
    plugins: dict[str, str] = field(default_factory=dict)  # module name -> path
    sources: dict[str, bytes] = field(default_factory=dict)  # path -> content
    # Installed modules to import from `sources`: name -> path, or None to refuse the import.
    overrides: dict[str, str | None] = field(default_factory=dict)
    _modules: dict[str, ModuleType] = field(default_factory=dict, init=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalCode, (self.folders, self.plugins, self.sources, self.overrides)

    def add_plugin(self, path: Path) -> str:
        """Make a file importable under a name that no library has, and return that name."""
        name = "irisbench_file_" + path.stem.replace(".", "_")
        while self.plugins.setdefault(name, str(path)) != str(path):
            name += "_"
        if str(path.parent) not in self.folders:
            self.folders.append(str(path.parent))
        return name

    def read(self, path: str) -> bytes:
        if path not in self.sources:
            self.sources[path] = Path(path).read_bytes()
        return self.sources[path]

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Let `import` find these files, and leave no trace for another suite's to collide with."""
        # The user's own imports of these files may be older than the snapshot.
        theirs = {
            name: module
            for name, module in list(sys.modules.items())
            if name != "__main__"
            and (self._is_copy(module) or name.partition(".")[0] in self.overrides)
        }
        for name in theirs:
            del sys.modules[name]
        sys.meta_path.insert(0, self)
        sys.modules.update(self._modules)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            for name in self._modules:
                if name in sys.modules:
                    self._modules[name] = sys.modules.pop(name)
            sys.modules.update(theirs)

    def list_imported_files(self) -> dict[str, str]:
        """The file name of each module that has been imported from `sources`."""
        files = {name: getattr(module, "__file__", None) for name, module in self._modules.items()}
        return {name: Path(file).name for name, file in files.items() if file}

    @property
    def has_other_copies(self) -> bool:
        """Whether this process imported any of the files by itself, perhaps before an edit."""
        return any(map(self._is_copy, list(sys.modules.values())))

    def _is_copy(self, module: ModuleType) -> bool:
        spec = vars(module).get("__spec__") if type(module) is ModuleType else None
        is_foreign = spec and spec.loader_state is not self and not _OWN_MODULE.match(spec.name)
        return bool(is_foreign and spec and spec.origin in self.sources)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self.overrides:
            if not (file := self.overrides[name]):
                raise InputError(
                    f"the installed package '{name}' differs from the one that this run used, and "
                    "the run holds no usable copy. Install that version, or run the suite again."
                )
            return self._spec(name, Path(file))
        if name in self.plugins:
            return self._spec(name, Path(self.plugins[name]))
        if path is not None:
            package = sys.modules.get(name.partition(".")[0])
            is_ours = getattr(getattr(package, "__spec__", None), "loader_state", None) is self
            return self._search(name, path) if is_ours else None
        ours = None if name in sys.stdlib_module_names else self._search(name, self.folders)
        usual = ours and PathFinder.find_spec(name)
        # An installed library wins over a file of its name, and any module over a mere folder.
        if ours and usual and usual.origin and (not ours.origin or "-packages" in usual.origin):
            return None
        return ours

    def _search(self, name: str, folders: Sequence[str]) -> ModuleSpec | None:
        places = [Path(folder, name.rpartition(".")[2]) for folder in folders]
        forms = ([place / "__init__.py", place.with_suffix(".py")] for place in places)
        files = [found[0] for each in forms if (found := list(filter(self._exists, each)))]
        if len(files) > 1 and len({self.read(str(file)) for file in files}) > 1:
            raise InputError(
                f"'{name}' could be either of {files[0]} and {files[1]}. A run imports only one "
                "module of a name, so rename one of them."
            )
        if files:
            return self._spec(name, files[0])
        for place in places:
            if any(place in Path(file).parents for file in self.sources) or any(place.glob("*.py")):
                namespace = ModuleSpec(name, None, loader_state=self, is_package=True)
                namespace.submodule_search_locations = [str(place)]
                return namespace
        return None

    def _exists(self, file: Path) -> bool:
        return str(file) in self.sources or file.is_file()

    def _spec(self, name: str, file: Path) -> ModuleSpec:
        spec = _Loader(self, str(file)).create_spec(name)
        spec.loader_state = self
        return spec


@dataclass
class PinnedCode(MetaPathFinder):
    """For workers: the user's code that lies elsewhere, as it was when the run began."""

    files: dict[str, tuple[str, bytes]]  # module -> path and content

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        file, content = self.files.get(name, ("", b""))
        if not file.endswith(".py") or not Path(file).is_file():
            return None
        return _Loader(LocalCode([], {}, {file: content}), file).create_spec(name)


def find_afresh(top_level: str) -> ModuleSpec | None:
    """Where a new process would find a module, whatever this one has imported."""
    return next(filter(None, (each.find_spec(top_level, None) for each in sys.meta_path)), None)


def find_module_spec(module: str) -> ModuleSpec | None:
    """As `find_afresh`, for submodules too, without running any of their packages."""
    parent, _, name = module.rpartition(".")
    if not parent:
        return None if module == "__main__" else find_afresh(module)
    package = find_module_spec(parent)
    directories = package and package.submodule_search_locations
    return PathFinder.find_spec(name, list(directories)) if directories else None


@dataclass
class _Loader(SourceLoader):
    code: LocalCode
    path: str

    def create_spec(self, name: str) -> ModuleSpec:
        # typeshed still requires `load_module`, which Python 3.15 removed.
        spec = spec_from_file_location(name, self.path, loader=self)  # type: ignore[arg-type]
        assert spec
        return spec

    def get_filename(self, fullname: str) -> str:
        return self.path

    def get_data(self, path: str) -> bytes:
        return self.code.read(path)

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        # Its packages too: one without an __init__.py has no loader to note it.
        name = module.__name__
        while name:
            self.code._modules[name] = sys.modules[name]
            name = name.rpartition(".")[0]
