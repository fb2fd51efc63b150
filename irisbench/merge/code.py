"""The parts' plugin files, kept side by side for `refit`. Nothing here imports them."""

import os
from collections.abc import Sequence
from pathlib import Path

from irisbench.installed_code import InstalledCode, Provider, RecordedModule
from irisbench.local_code import LocalCode
from irisbench.progress import Listener
from irisbench.results.run import RunData
from irisbench.text import listed


def join_installed_code(parts: Sequence[RunData]) -> InstalledCode:
    """What the parts agree on. A module of which they used different versions cannot be refitted.

    Plugin files get new module names in `joined_code`, so their providers are dropped.
    """
    modules, providers = dict[str, RecordedModule](), dict[str, set[Provider]]()
    for part in parts:
        for name, module in part.installed.modules.items():
            if modules.setdefault(name, module).sha256 != module.sha256:
                modules[name] = module._replace(sha256="", source=None)
        for key, provider in part.installed.providers.items():
            providers.setdefault(key, set()).add(provider)
    files = {f"{module}:" for part in parts for module in part.code.plugins}
    agreed = {key: choices.pop() for key, choices in providers.items() if len(choices) == 1}
    return InstalledCode(
        modules, {key: agreed[key] for key in agreed if agreed[key].import_path not in files}
    )


def joined_code(parts: Sequence[RunData], out: Path, listener: Listener) -> LocalCode:
    """Each part's files get a folder of their own, as two may differ under one name.

    A refit then meets the same checks as a suite with all these plugins would: a classifier that
    two different files provide is refused, and any other is found.
    """
    joined, contents = LocalCode(), dict[str, set[bytes]]()
    for number, code in enumerate((part.code for part in parts), 1):
        if not code.sources:
            continue
        root = os.path.commonpath([*code.folders, *map(os.path.dirname, code.sources)])
        moved = {
            path: out.resolve() / f"part-{number}" / Path(path).relative_to(root)
            for path in (*code.folders, *code.sources)
        }
        joined.folders += [str(moved[folder]) for folder in code.folders]
        joined.sources |= {str(moved[path]): content for path, content in code.sources.items()}
        for path in code.plugins.values():
            if code.sources[path] not in map(joined.read, joined.plugins.values()):
                joined.add_plugin(moved[path])
        for path, content in code.sources.items():
            contents.setdefault(os.path.relpath(path, root), set()).add(content)
    if differing := [name for name, versions in contents.items() if len(versions) > 1]:
        listener.note(
            f"The runs used different versions of {listed(differing)}. If a classifier of one name "
            "comes from both, it is ranked as one, and can be refitted only from its own run.",
            warning=True,
        )
    return joined
