"""cloudpickle, extended to functions whose globals hold unresolved lazy imports."""

import io
import sys
from annotationlib import Format, get_annotations
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn

import cloudpickle


def serialize_object(value: Any) -> bytes:
    """As `cloudpickle.dumps`. The lazy imports of code that is pickled by value are resolved."""
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return buffer.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        try:
            reduction = super().reducer_override(value)
        except NameError, ImportError:  # cloudpickle evaluates a function's deferred annotations
            value.__annotations__ = get_annotations(value, format=Format.STRING)
            reduction = super().reducer_override(value)
        if isinstance(value, FunctionType) and reduction is not NotImplemented:
            _resolve_lazy_globals(value)
            return super().reducer_override(value)
        if type(value).__name__ == "lazy_import":  # its import failed, and may never be needed
            return _UnresolvedImport, (repr(value),)
        return reduction


class _UnresolvedImport:
    def __init__(self, description: str) -> None:
        self._description = description

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ImportError(f"{self._description} could not be imported.")

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self()


def _resolve_lazy_globals(function: FunctionType) -> None:
    namespace, names = function.__globals__, set(_list_names(function.__code__))
    for name in names & namespace.keys():
        with suppress(ImportError):
            # Evaluating a name resolves a lazy import and rebinds it; a dict lookup does neither.
            if isinstance(value := eval(name, namespace), ModuleType):
                _import_lazy_submodules(value.__name__, names)


def _import_lazy_submodules(package: str, names: set[str]) -> None:
    """After `lazy import a.b`, resolving `a` leaves `a.b` pending, and a worker would lack it."""
    for module in list(sys.lazy_modules):
        if module.startswith(f"{package}.") and names >= {*module[len(package) + 1 :].split(".")}:
            with suppress(ImportError):  # `lazy from a import b` lists `a.b`, module or not
                import_module(module)


def _list_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _list_names(constant)
