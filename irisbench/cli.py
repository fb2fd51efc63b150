"""Flags in, exit code out. Each command imports what it needs, so that the others start fast."""

import gc
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated
lazy import webbrowser

import typer
from typer import Argument, Option

import irisbench
from irisbench.errors import InputError, RunError
lazy from irisbench import api, scaffold
lazy from irisbench.compare import compare as compare_runs
lazy from irisbench.export import export as export_run
lazy from irisbench.local_code import LocalCode
lazy from irisbench.merge import merge as merge_runs
lazy from irisbench.plan.lookup import find_class
lazy from irisbench.predict import predict_file
lazy from irisbench.registry import Registry
lazy from irisbench.schema import suite_schema
lazy from irisbench.starter import write_suite
lazy from irisbench.starter.settings import add_settings_hint, checked, read_settings
lazy from irisbench.terminal.checks import show_checks
lazy from irisbench.terminal.dry_run import show_grid
lazy from irisbench.terminal.listing import show_installed
lazy from irisbench.terminal.outcome import show_outcome
lazy from irisbench.terminal.output import say
lazy from irisbench.terminal.watcher import Watcher
lazy from irisbench.testing import run_checks

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

app = typer.Typer(
    help=irisbench.__doc__,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
PluginFiles = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE", help="A plugin file to load too.")
]


def main() -> None:
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # idle threads would spin for a while
    try:
        app(prog_name="irisbench")
    except InputError as error:
        _stop(error.messages, BAD_INPUT)
    except RunError as error:
        _stop((str(error),), FAILED)
    except MemoryError:
        _stop(("Memory ran out. Use a sample of the rows, or fewer columns.",), FAILED)
    except OSError as error:
        _stop((f"{error.filename or 'a file'}: {error.strerror or error}.",), BAD_INPUT)
    finally:
        gc.freeze()  # or they would all be searched again at exit


def _stop(messages: tuple[str, ...], code: int) -> None:
    for message in messages[:50]:
        say(f"Error: {message}", "red", errors=True)
    if len(messages) > 50:
        say(f"... and {len(messages) - 50:,} more mistakes.", errors=True)
    sys.exit(code)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"irisbench {irisbench.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def run(
    suite: Annotated[str, Argument(help="A YAML file, or a bundled suite's name.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run folder. Default: reports/<suite name>.")
    ] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="The most workers to use. Default: every core.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Fit on this Dask scheduler's workers.")
    ] = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Reuse and keep no fits.")] = False,
    no_report: Annotated[bool, Option("--no-report", help="Write the tables only.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Check and count the grid only.")] = False,
    open_report: Annotated[bool, Option("--open", help="Open the report in a browser.")] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a different suite's run in the run directory.")
    ] = False,
) -> None:
    """Run a suite, and write its results and report."""
    if dry_run:
        grid = api.plan(suite, Watcher())
        return show_grid(grid)
    try:
        done = api.run(suite, out, jobs, not no_report, not no_cache, cluster, Watcher(), overwrite)
    except KeyboardInterrupt:
        way_on = "With --no-cache, no fit was kept." if no_cache else _WAY_ON
        say(f"\nInterrupted. {way_on}", "yellow", errors=True)
        raise typer.Exit(INTERRUPTED) from None
    show_outcome(done, has_report=not no_report)
    if open_report and not no_report:
        webbrowser.open((done.folder / "report.html").resolve().as_uri())
    raise typer.Exit(FAILED if done.record["failed"] else 0)


_WAY_ON = "Finished fits are kept in the cache: run the same command again to resume."


@app.command()
def init(
    data: Annotated[Path, Argument(help="A file that holds a table.")],
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that holds the classes.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="SUITE", help="The file to write. Default: <data>.yaml.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="KEY=VALUE", help="A dataset key, such as sheet=Train. Repeatable."
        ),
    ] = None,
) -> None:
    """Read a data file, and write a suite for it."""
    _say_all(write_suite(data, target, out, settings or ()))


@app.command()
def report(run_dir: Annotated[Path, Argument(help="A run folder.")]) -> None:
    """Draw a run's report again, with no refit."""
    _say_all([f"Report: {api.redraw(run_dir, Watcher())}"])


@app.command()
def predict(
    run_dir: Annotated[Path, Argument(help="A run folder that you trust: its plugins are run.")],
    data: Annotated[Path, Argument(help="A file that holds the rows to predict.")],
    cell: Annotated[
        int | None,
        Option(metavar="J", help="A row of summary.csv, from 0. Default: the recommended cell."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="CSV", help="The file to write. Default: <data>-predicted.csv.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="How to read DATA, as in sheet=May. Repeatable."),
    ] = None,
) -> None:
    """Write a file's rows again, each with its predicted class."""
    keys = {"path": str(data), **read_settings(settings or ())}
    source = checked(keys)
    try:
        _say_all(predict_file(irisbench.load(run_dir), source, cell, out))
    except InputError as error:
        raise add_settings_hint(error, keys) from None


@app.command()
def compare(
    old_dir: Annotated[Path, Argument(help="The earlier run's folder.")],
    new_dir: Annotated[Path, Argument(help="The later run's folder.")],
    max_drop: Annotated[
        float | None,
        Option(metavar="GAP", help="Also exit 1 on a drop this large, shown to be real or not."),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        Option("--metric", metavar="NAME", help="A metric to compare. Repeatable. Default: all."),
    ] = None,
    allow_missing: Annotated[
        bool, Option("--allow-missing", help="Pass if a recommended cell is not in the new run.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Compare two runs; exit 1 where a cell really got worse, or cannot be checked."""
    old, new = irisbench.load(old_dir), irisbench.load(new_dir)
    comparison = compare_runs(old, new, max_drop, metrics, allow_missing)
    if as_json:
        print(json.dumps(comparison.to_dict(), indent=2))
    else:
        _say_all(comparison.lines)
    raise typer.Exit(FAILED if comparison.failed else 0)


@app.command()
def export(
    run_dir: Annotated[Path, Argument(help="A run folder.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The folder to write to. Default: RUN_DIR/export.")
    ] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="One of the run's metrics. Default: its first.")
    ] = None,
    problem: Annotated[
        str | None, Option(metavar="NAME", help="The dataset, classes or split for the figures.")
    ] = None,
    plugin: PluginFiles = None,
) -> None:
    """Write a paper's tables, figures and methods."""
    stored = irisbench.load(run_dir)
    with _registry(plugin) as registry:
        _say_all(export_run(stored, out or run_dir / "export", metric, problem, registry))


@app.command()
def merge(
    run_dirs: Annotated[list[Path], Argument(help="Two or more run folders.")],
    out: Annotated[Path, Option(metavar="DIR", help="The merged run's folder.")],
    plugin: PluginFiles = None,
) -> None:
    """Make one run from several, with no refit."""
    with _registry(plugin) as registry:
        merged = merge_runs(run_dirs, out, registry, Watcher())
    _say_all([f"Merged {len(run_dirs)} runs, with no refit: the fits and times below are theirs."])
    show_outcome(merged, has_report=True)


@app.command()
def check(
    classifier: Annotated[str, Argument(help="A classifier's name or import path.")],
    plugin: PluginFiles = None,
) -> None:
    """Property-test a classifier."""
    with _registry(plugin) as registry:
        passed = show_checks(classifier, run_checks(find_class(classifier, registry)))
    raise typer.Exit(0 if passed else FAILED)


@app.command()
def new_plugin(name: Annotated[str, Argument(help="The new classifier's name.")]) -> None:
    """Write an installable plugin package with a test."""
    _say_all(scaffold.new_plugin(name, Path()))


@app.command("list")
def list_installed(plugin: PluginFiles = None) -> None:
    """List classifiers, datasets, metrics, splitters and suites."""
    with _registry(plugin) as registry:
        show_installed(registry)


@app.command()
def schema(plugin: PluginFiles = None) -> None:
    """Print a JSON Schema of suites, for editors."""
    with _registry(plugin) as registry:
        print(json.dumps(suite_schema(registry), indent=2))


@contextmanager
def _registry(files: list[Path] | None) -> Iterator[Registry]:
    code = LocalCode([str(Path.cwd())])
    with code.importable():
        registry = Registry(code)
        for file in files or ():
            registry.add_file(file)
        yield registry


def _say_all(lines: Iterable[str]) -> None:
    for line in lines:
        say(line)
