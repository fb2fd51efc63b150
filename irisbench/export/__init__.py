"""`irisbench export`: the tables, figures and methods of a paper's experiments section."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from irisbench.errors import InputError
from irisbench.export.files import write_files
from irisbench.export.scores import score_table
from irisbench.export.tex import reference_tex, scores_tex
from irisbench.finished import Run
from irisbench.reanalysis import Origin, reanalysed
from irisbench.registry import Registry
from irisbench.report import canvas, named
from irisbench.report.context import ReportContext
from irisbench.results.methods import methods
from irisbench.store.folder import csv_bytes
from irisbench.store.inputs import get_inputs
from irisbench.text import listed, unknown


def export(
    run: Run, out: Path, metric: str | None, problem: str | None, registry: Registry
) -> list[str]:
    """Write the files, and return what to tell the user."""
    ranked = _ranked_by(run, metric, registry)
    table = score_table(ranked)
    contents = {"scores.tex": scores_tex(table).encode(), "scores.csv": table.csv()}
    if (reference := ranked.findings.get("reference")) is not None:
        problems = [f"{each.problem.classes}, {each.problem.split}" for each in run.fits]
        contents["reference.tex"] = reference_tex(reference, table.metric, problems).encode()
        contents["reference.csv"] = csv_bytes(reference)
    contents["methods.md"] = f"{methods(ranked, tuned_by=_first_metric(run))}\n".encode()
    told, figures = [f"Wrote to {out}: {listed(contents)}"], dict(_figures(ranked, problem))
    write_files(out, contents | figures, get_inputs(run))
    if figures:
        told.append(f"As PDF and SVG: {listed(dict.fromkeys(Path(n).stem for n in figures), 50)}")
    if len(run.verdicts) > 1 and problem is None:
        told.append("A figure of one problem names it. Choose another with --problem.")
    if "ranks.pdf" not in figures:
        told.append(
            "There is no ranks.pdf: ranks need two classifiers with a score on two datasets."
        )
    return told


def _first_metric(run: Run) -> str:
    return str(next(iter(run.record["metrics"])))


def _ranked_by(run: Run, metric: str | None, registry: Registry) -> Run:
    metrics = run.record["metrics"]
    if metric is None or metric == _first_metric(run):
        return run
    if metric not in metrics:
        raise InputError(f"{unknown('metric', metric, metrics)} Those are the run's.")
    record = run.record | {"metrics": {metric: metrics[metric]} | metrics}
    origins = [Origin(run, cell) for cell in run.cells]
    return Run.of(reanalysed(run, run.fits, record, origins, registry))


def _figures(run: Run, problem: str | None) -> Iterator[tuple[str, bytes]]:
    report = ReportContext(run)
    for name in named.NAMES:
        if found := named.first_of(report, name, problem):
            figure = canvas.draw(found)
            for form in "pdf", "svg":
                figure.savefig(saved := BytesIO(), format=form)
                yield f"{name}.{form}", saved.getvalue()
