"""Find the plugins, and look up what they provide by name."""

import sys
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, get_args

import pluggy

from irisbench import hooks
from irisbench.errors import InputError
from irisbench.forks import exiting_forked_children
from irisbench.hooks import Metric, Section, Splitter
from irisbench.installed_code import Provider
from irisbench.local_code import LocalCode
from irisbench.text import unknown

BUILT_IN_PACKAGE = "irisbench_plugins"
Kind = Literal["classifier", "dataset", "metric", "splitter", "report_section"]
HOOKS: dict[str, Kind] = {f"irisbench_{kind}s": kind for kind in get_args(Kind)}


@dataclass(frozen=True)
class Provided:
    value: Any  # the thing, or its import path
    plugin: str  # the package or file, for people
    module: str
    import_path: str  # of the object that has the hooks
    version: str | None  # of the distribution, where it is installed


class Registry:
    """What the installed plugins provide, and any files added to them."""

    def __init__(self, code: LocalCode, recorded: Mapping[str, Provider] | None = None) -> None:
        """With a run's `recorded` providers, a plugin is loaded only when a name needs it."""
        self.code = code
        self.used: dict[str, Provided] = {}  # all that `find` has returned, by "kind:name"
        self.loaded: dict[str, str] = {}  # module -> plugin
        self.broken: list[str] = []  # installed plugins that would not load, and why
        self._provided: dict[Kind, dict[str, list[Provided]]] = defaultdict(dict)
        self._modules: set[object] = set()
        self._recorded = recorded
        if recorded is None:
            self._add_all()

    def add_file(self, path: Path) -> None:
        if not path.is_file() or path.suffix != ".py":
            raise InputError(f"the plugin '{path}' is not a .py file that exists. Check its path.")
        self._add(path.name, f"{self.code.add_plugin(path.resolve())}:")

    def has_name(self, kind: Kind, name: str) -> bool:
        return name in self._provided[kind] or f"{kind}:{name}" in (self._recorded or ())

    def provided(self, kind: Kind) -> dict[str, list[Provided]]:
        return self._provided[kind]

    def find(self, kind: Kind, name: str) -> Provided:
        """The one provider of a name. This does not import the value that it provides."""
        if self._recorded is not None:
            if provider := self._recorded.get(f"{kind}:{name}"):
                self._add(*provider)
            else:
                self._recorded = None
                self._add_all()
        providers = self._provided[kind].get(name)
        if not providers:
            hint = "".join(f" Perhaps it is missing because {why}" for why in self.broken)
            if kind == "classifier":
                hint = f" So is any class's import path, such as sklearn.svm.SVC.{hint}"
            raise InputError(unknown(kind, name, self._provided[kind]) + hint)
        if len(providers) > 1:
            plugins = " and ".join(f"'{each.plugin}'" for each in providers)
            raise InputError(
                f"the plugins {plugins} both provide the {kind} '{name}'. Rename or remove one."
            )
        self.used[f"{kind}:{name}"] = providers[0]
        return providers[0]

    def get(self, kind: Kind, name: str) -> Any:
        found = self.find(kind, name)
        if not isinstance(found.value, str):
            return found.value
        with running(f"the {kind} '{name}' of the plugin '{found.plugin}'"):
            return resolve_name(found.value)

    def metric(self, name: str) -> Metric:
        return self._described("metric", name, Metric, Metric)

    def splitter(self, name: str) -> Splitter:
        return self._described("splitter", name, Splitter, Splitter)

    def section(self, name: str) -> Section:
        return self._described("report_section", name, Section, partial(Section, name))

    def _described[T](self, kind: Kind, name: str, form: type[T], wrap: Callable[[Any], T]) -> T:
        value = self.get(kind, name)
        if isinstance(value, form):
            return value
        if callable(value):
            return wrap(value)
        raise InputError(
            f"the {kind} '{name}' of the plugin '{self.find(kind, name).plugin}' must be a "
            f"function or an irisbench.{form.__name__}, not {type(value).__name__}."
        )

    def _add_all(self) -> None:
        for point in entry_points(group="irisbench"):
            name, version = (
                (point.dist.name, point.dist.version) if point.dist else (point.name, None)
            )
            try:
                self._add(name, f"{point.module}:{point.attr or ''}", version)
            except InputError as error:
                self.broken.extend(error.messages)
        for module, path in self.code.plugins.items():
            self._add(Path(path).name, f"{module}:")

    def _add(self, plugin: str, import_path: str, version: str | None = None) -> None:
        module, _, attribute = import_path.partition(":")
        with running(f"the plugin '{plugin}'"):
            loaded = resolve_name(import_path) if attribute else import_module(module)
            if loaded in self._modules:
                return
            offers = _call_hooks(plugin, loaded)
        self._modules.add(loaded)
        self.loaded[module] = plugin
        for kind, offer in offers.items():
            for name, value in offer.items():
                provided = Provided(value, plugin, module, import_path, version)
                self._provided[kind].setdefault(str(name), []).append(provided)


def _call_hooks(plugin: str, loaded: object) -> dict[Kind, Mapping[str, Any]]:
    # A manager for each plugin, so that one plugin's fault cannot take the others down.
    manager = pluggy.PluginManager("irisbench")
    manager.add_hookspecs(hooks)
    manager.register(loaded, plugin)
    marked = {caller.name for caller in manager.get_hookcallers(loaded) or ()}
    for name in sorted(marked - HOOKS.keys()):
        raise InputError(f"the plugin '{plugin}' has an {unknown('hook', name, HOOKS)}")
    for name in sorted((HOOKS.keys() & dir(loaded)) - marked):
        raise InputError(
            f"the plugin '{plugin}' defines {name} without its mark. "
            "Put @hookimpl (from irisbench) on the line above it."
        )
    offers = {}
    for name in sorted(marked):
        offer = next(iter(getattr(manager.hook, name)()), None)
        if not isinstance(offer, Mapping):
            raise InputError(
                f"{name} of the plugin '{plugin}' must return a dict by name, "
                f"not {type(offer).__name__}."
            )
        offers[HOOKS[name]] = offer
    return offers


@contextmanager
def running(what: str) -> Iterator[None]:
    """Run other people's code, and turn its failure into a message that names `what`."""
    try:
        with redirect_stdout(sys.stderr), exiting_forked_children():  # stdout may carry JSON
            yield
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(
            f"{what} needs the module '{error.name}', which was not found. "
            "Install it, or check its spelling."
        ) from error
    except (Exception, SystemExit) as error:
        hint = ". Write `import helper`, with no dot." * ("relative import" in str(error))
        raise InputError(
            f"{what} failed{_where(error)}: {type(error).__name__}: {error}{hint}"
        ) from error


def _where(error: BaseException) -> str:
    if isinstance(error, SyntaxError):  # its own text gives the place
        return ""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f" at {Path(frame.filename).name}, line {frame.lineno}"
