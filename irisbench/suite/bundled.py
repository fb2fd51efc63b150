"""The suites that come with irisbench."""

from pathlib import Path


def bundled_suites() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    # A wheel holds them inside the package; a checkout, beside it.
    folder = package / "suites" if (package / "suites").is_dir() else package.parent / "suites"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}
