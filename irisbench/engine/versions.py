"""The versions that a run's numbers depend on."""

from collections.abc import Callable, Iterable

CORE_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")


def version_reader() -> Callable[[Iterable[str]], dict[str, str]]:
    """A function that stands alone, so that it can be sent to a machine that lacks irisbench."""

    def read(names: Iterable[str]) -> dict[str, str]:
        import sys
        from importlib import metadata

        def version(name: str) -> str:
            try:
                if name == "irisbench":  # an editable install's metadata goes stale
                    import irisbench

                    return irisbench.__version__
                return (
                    "{}.{}".format(*sys.version_info)
                    if name == "python"
                    else metadata.version(name)
                )
            except ImportError:
                return "missing"

        return {name: version(name) for name in names}

    return read


def versions_here(libraries: Iterable[str]) -> dict[str, str]:
    names = {*CORE_LIBRARIES, *(name.replace("_", "-") for name in libraries)}
    return version_reader()(["irisbench", "python", *sorted(names)])
