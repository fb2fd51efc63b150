"""What is installed, for `irisbench list` and `irisbench schema`."""

import inspect
from dataclasses import dataclass, field
from typing import Any

from irisbench.errors import InputError
from irisbench.plan.lookup import find_class
from irisbench.registry import Kind, Registry
from irisbench.signatures import parameters, takes_any_parameter


@dataclass(frozen=True)
class Listing:
    name: str
    plugin: str
    about: str  # one line on what it is, or on why it cannot be used
    parameters: dict[str, Any] = field(default_factory=dict)
    takes_others: bool = True


def listings(kind: Kind, registry: Registry) -> list[Listing]:
    found = []
    for name, providers in registry.provided(kind).items():
        plugin = ", ".join(provider.plugin for provider in providers)
        try:
            found.append(_listing(kind, name, plugin, registry))
        except InputError as error:
            found.append(Listing(name, plugin, f"Cannot be used: {error}"))
    return found


def _listing(kind: Kind, name: str, plugin: str, registry: Registry) -> Listing:
    if kind == "classifier":
        cls = find_class(name, registry)
        return Listing(name, plugin, _first_line(cls), parameters(cls), takes_any_parameter(cls))
    if kind == "metric":
        metric = registry.metric(name)
        direction = f"{'Higher' if metric.higher_is_better else 'Lower'} is better."
        about = (metric.description or _first_line(metric.score)).removesuffix(direction)
        return Listing(name, plugin, f"{about.strip()} {direction}".strip())
    if kind == "splitter":
        splitter = registry.splitter(name)
        return Listing(name, plugin, splitter.description or _first_line(splitter.split))
    return Listing(name, plugin, _first_line(registry.get(kind, name)))


def _first_line(thing: object) -> str:
    return inspect.cleandoc(thing.__doc__ or "").partition("\n")[0]
