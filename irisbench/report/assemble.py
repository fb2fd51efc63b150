"""Draw the plugins' sections, and put them on the page."""

from dataclasses import replace
from html import escape
from importlib import import_module
from threading import Thread
from typing import Any

from irisbench.errors import InputError
from irisbench.progress import Listener
from irisbench.registry import Registry, running
from irisbench.report.sanitizer import sanitize_html
from irisbench.report.words import without_paths
from irisbench.results.run import RunData
lazy from irisbench.report.page import render


def with_file_sections(run: RunData, registry: Registry, listener: Listener) -> RunData:
    """The sections of the suite's plugin files are stored, so that no redraw runs those files."""
    return replace(run, sections=_draw(run, registry, listener, from_files=True))


def start_loading() -> None:
    """Import the sections and compile their templates, while this process waits for the fits."""

    def load() -> None:
        import_module("irisbench.report.sections")
        import_module("irisbench.report.templating").compile_all()

    Thread(target=load, daemon=True).start()


def report_of(run: RunData, registry: Registry, listener: Listener) -> str:
    stored = [section | {"html": sanitize_html(str(section["html"]))} for section in run.sections]
    sections = [*_draw(run, registry, listener, from_files=False), *stored]
    return render(run, sorted(sections, key=lambda section: section["position"]))


def _draw(
    run: RunData, registry: Registry, listener: Listener, from_files: bool
) -> list[dict[str, Any]]:
    """Each section that has something to say: its name, title, position and html."""
    drawn = []
    for name, providers in registry.provided("report_section").items():
        if (providers[-1].module in registry.code.plugins) != from_files:
            continue
        title, position = name, 50
        try:
            section = registry.section(name)
            title, position = section.title, section.position
            with running(f"the report section '{name}' of the plugin '{providers[-1].plugin}'"):
                html = section.render(run)
        except InputError as error:
            listener.note(f"The report is incomplete: {error}", warning=True)
            html = f"<p>This section could not be drawn: {escape(without_paths(str(error)))}</p>"
        if html:
            drawn.append({"name": name, "title": title, "position": position, "html": str(html)})
    return drawn
