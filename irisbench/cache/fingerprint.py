"""Digests of all the code that a fit can run, found by following imports."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import resolve_name
from pathlib import Path

from irisbench.cache.libraries import Libraries
from irisbench.digests import digest
from irisbench.local_code import LocalCode, PinnedCode, find_module_spec
from irisbench.registry import BUILT_IN_PACKAGE

_COMMENT = re.compile(rb"(?m)^ *#.*\n|  # .*")
_ROOT = Path(__file__).parents[1]
# The packages and modules of irisbench that determine a fit.
_FIT_SOURCES = ("engine", "plan", "scoring", "suite", "arrays.py", "signatures.py")


class Scanner:
    """Scanning also puts each local file into the snapshot that workers import from."""

    def __init__(self, code: LocalCode, plugin_packages: Iterable[str]) -> None:
        self._code = code
        self._plugin_packages = set(plugin_packages)  # read file by file, even where installed
        self._libraries = Libraries()
        self.libraries: set[str] = set()  # all that were met
        self.pinned = PinnedCode({})
        self.installed: dict[str, tuple[str, bytes]] = {}  # the user's modules that are not local
        self._spec, self._visit = cache(find_module_spec), cache(self._read)
        self.digest = cache(self._digest)

    def _digest(self, roots: frozenset[str]) -> str | None:
        """Of these modules and all that they import, or None if one is in no file."""
        waiting = [module for module in roots if not _is_given(module)]
        if not all(map(self._spec, waiting)):
            return None
        found = {}
        while waiting:
            if (module := waiting.pop()) not in found and not _is_given(module):
                found[module], imports = self._visit(module)
                waiting += imports
        return digest(found)

    def _read(self, module: str) -> tuple[str, list[str]]:
        """One module's digest, and the modules that it leads to."""
        top, parent = module.partition(".")[0], module.rpartition(".")[0]
        if not (root := self._spec(top)):
            return "", []
        places = root.submodule_search_locations or [root.origin or ""]
        owners = [name for place in places for name in self._libraries.owners(Path(place))]
        self.libraries.update(owners)
        if owners and top not in self._plugin_packages:
            return ("", [top]) if parent else (digest(self._libraries.digests(owners)), [])
        if (spec := self._spec(module)) and spec.has_location and spec.origin:
            with suppress(OSError):
                is_local = root.loader_state is self._code
                source = (self._code if is_local else LocalCode()).read(spec.origin)
                if not is_local and not owners:
                    self.pinned.files[module] = spec.origin, source
                if not is_local and top != BUILT_IN_PACKAGE:
                    self.installed[module] = spec.origin, source
                package = module if spec.submodule_search_locations else parent
                return sha256(source).hexdigest(), [parent, *_imports(source, package)]
        return "", [parent]


def engine_digest() -> str:
    """The digest of every file in `_FIT_SOURCES`, without its comments."""
    digests = {}
    for name in _FIT_SOURCES:
        files = [*_ROOT.glob(name if name.endswith(".py") else f"{name}/**/*.py")]
        if not files:
            raise FileNotFoundError(f"The cache key needs Python source at {_ROOT / name}.")
        for file in files:
            source = _COMMENT.sub(b"", file.read_bytes()).strip()
            digests[file.relative_to(_ROOT).as_posix()] = sha256(source).hexdigest()
    return digest(sorted(digests.items()))


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Every name that may be a module, in functions too. Compiled or broken code has none."""
    with suppress(SyntaxError, ValueError):
        for node in _statements(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """At any depth. `ast.walk` would visit every expression too, ten times as many nodes."""
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for each in getattr(node, block, ()):
            yield each
            yield from _statements(each)


def _is_given(module: str) -> bool:
    """Python and irisbench are in every key already."""
    top = module.partition(".")[0]
    return top in ("", "irisbench") or (top in sys.stdlib_module_names and top != "__main__")
