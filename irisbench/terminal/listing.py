"""`irisbench list`."""

import yaml

from irisbench.catalogue import listings
from irisbench.registry import Registry
from irisbench.signatures import REQUIRED
from irisbench.suite.bundled import bundled_suites
from irisbench.terminal.output import paragraph, say, table


def show_installed(registry: Registry) -> None:
    say("Classifiers", "bold")
    for each in listings("classifier", registry):
        defaults = [
            name if default is REQUIRED else f"{name}={default!r}"
            for name, default in each.parameters.items()
        ]
        paragraph(f"{each.name}({', '.join(defaults)})  from {each.plugin}", "cyan")
        paragraph(each.about, indent=6)
    for kind in ("dataset", "metric", "splitter"):
        say(f"\n{kind.title()}s", "bold")
        rows = [(each.name, each.plugin, each.about) for each in listings(kind, registry)]
        table(["name", "from", ""], rows)
    say("\nSuites", "bold")
    suites = {name: yaml.safe_load(path.read_bytes()) for name, path in bundled_suites().items()}
    table(["", ""], [(name, suite["description"]) for name, suite in suites.items()])
    for why in registry.broken:
        say(f"\nNot loaded: {why}", "yellow")
