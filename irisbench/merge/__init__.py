"""`irisbench merge`: one run from several, with no refit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from irisbench.errors import InputError
from irisbench.finished import Run
from irisbench.merge.code import join_installed_code, joined_code
from irisbench.merge.fits import joined_fits
from irisbench.merge.record import joined_record, with_tally
from irisbench.progress import Listener
from irisbench.reanalysis import reanalysed
from irisbench.registry import Registry
from irisbench.report.assemble import report_of, with_file_sections
from irisbench.store.folder import load_run, read_record, writing_to
from irisbench.text import listed


def merge(folders: Sequence[Path], out: Path, registry: Registry, listener: Listener) -> Run:
    """`registry` holds the installed plugins and those that the user named, never a folder's."""
    _check_folders(folders, out)
    parts = [load_run(folder) for folder in folders]
    record = joined_record(parts, out, registry, listener)
    fits, origins = joined_fits(parts, listener)
    code, installed = joined_code(parts, out, listener), join_installed_code(parts)
    blank = replace(parts[0], folder=out, code=code, installed=installed, sections=[])
    run = reanalysed(blank, fits, with_tally(record, fits), origins, registry)
    run = with_file_sections(Run.of(run), registry, listener)
    drawn = {section["name"] for section in run.sections}
    if lost := sorted({section["name"] for part in parts for section in part.sections} - drawn):
        listener.note(
            f"The report lacks the sections that plugin files drew for the parts ({listed(lost)}). "
            "To draw them for the whole, add --plugin FILE."
        )
    page = report_of(run, registry, listener)
    with writing_to(out, listener) as folder:
        folder.publish(run, page, printed="")
    return Run.of(run)


def _check_folders(folders: Sequence[Path], out: Path) -> None:
    if len(folders) < 2:
        raise InputError("merge needs at least two run folders.")
    for folder in folders:
        if out.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"--out {out} would write into {folder}, and the runs that are merged are never "
                "changed. Choose another folder."
            )
    if (existing := read_record(out)) and "merged" not in existing:
        raise InputError(f"{out} holds a run that merging would replace. Choose another --out.")
