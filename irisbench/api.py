"""`irisbench.run` and `irisbench.load`.

Imports are late on purpose: a mistake in a suite is reported before any heavy library loads, and
the first worker starts while they do.
"""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path

from irisbench.errors import InputError, RunError, is_disk_full
from irisbench.forks import exiting_forked_children
from irisbench.local_code import LocalCode
from irisbench.notebook import default_listener
from irisbench.plan.names import check_names, likely_classes, load_plugins, needs_data_to_check
from irisbench.progress import Listener
from irisbench.registry import Registry
from irisbench.suite.read import Suite, SuiteLike, read_suite
from irisbench.suite.tree import SuiteErrors
lazy from irisbench.engine.footprint import footprint
lazy from irisbench.engine.pool import LocalPool, Pool
lazy from irisbench.execution import execute
lazy from irisbench.finished import Run
lazy from irisbench.outputs import REPORT, RUN_FILES, check_not_input
lazy from irisbench.plan.grid import Grid
lazy from irisbench.plan.planner import plan_grid
lazy from irisbench.report.assemble import report_of, with_file_sections
lazy from irisbench.store.folder import load_run, writing_to
lazy from irisbench.store.inputs import check_replaceable, collect_inputs, serialize_inputs


def run(
    suite: SuiteLike,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    report: bool = True,
    cache: bool = True,
    cluster: str | None = None,
    listener: Listener | None = None,
    overwrite: bool = False,
) -> Run:
    """Run a suite (a path, a bundled name or a dict) into the folder `out`.

    Raises `InputError`, before any fit, with every mistake that it finds. A fit that fails is a
    row of `results`, not an exception. A different suite's run in `out` is replaced only if
    `overwrite` is true.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}. Leave it out to use every core.")
    listener, code = listener or default_listener(), LocalCode()
    with _within_means(), code.importable():
        read, registry, errors = _read(suite, code)
        with closing(_start_pool(read, registry, jobs, cluster)) as pool:
            grid = plan_grid(read, registry, errors)
            _tell_of(grid, registry, listener)
            pool.make_room(footprint(grid))
            run_directory = Path(out or _default_folder(read.name))
            inputs = collect_inputs(grid, code, run_directory)
            for name in RUN_FILES:
                check_not_input(run_directory / name, inputs)
            with writing_to(run_directory, listener) as folder:
                if not overwrite:
                    check_replaceable(run_directory, grid)
                with exiting_forked_children():  # a metric runs in this process
                    results, printed = execute(
                        grid, registry, pool, folder, listener, cache, report
                    )
                pool.close()
                results.record["inputs"] = serialize_inputs(inputs)
                done, page = Run.of(results), None
                try:
                    done = Run.of(with_file_sections(done, registry, listener))
                    page = report_of(done, registry, listener) if report else None
                finally:  # whatever becomes of the page, the results are kept
                    folder.publish(done, page, printed)
    return done


def load(folder: str | PathLike[str]) -> Run:
    """Open a run folder. This runs none of the code that it holds."""
    return Run.of(load_run(Path(folder)))


def plan(suite: SuiteLike, listener: Listener) -> Grid:
    code = LocalCode()
    with code.importable():
        read, registry, errors = _read(suite, code)
        grid = plan_grid(read, registry, errors)
    _tell_of(grid, registry, listener)
    return grid


def redraw(folder: Path, listener: Listener) -> Path:
    """Draw a stored run's report again, and return its path."""
    stored = load(folder)
    with writing_to(folder, listener) as writable:
        writable.publish_report(report_of(stored, Registry(LocalCode()), listener))
    return folder / REPORT


@contextmanager
def _within_means() -> Iterator[None]:
    again = "and run the same command: cached fits will be reused."
    try:
        yield
    except MemoryError as error:
        raise RunError(f"Memory ran out. Use fewer repeats, cells or metrics, {again}") from error
    except OSError as error:
        if not is_disk_full(error):
            raise
        raise RunError(
            f"Could not save a file, as the disk is full ({error.strerror}). Free some space for "
            f"the run folder and for temporary files, {again}"
        ) from error


def _read(suite: SuiteLike, code: LocalCode) -> tuple[Suite, Registry, SuiteErrors]:
    errors = SuiteErrors()
    read = read_suite(suite, errors)
    registry = load_plugins(read, code, errors)
    check_names(read, registry, errors)
    if not needs_data_to_check(read):
        errors.raise_any()
    return read, registry, errors


def _start_pool(suite: Suite, registry: Registry, jobs: int | None, cluster: str | None) -> Pool:
    if cluster is not None:
        from irisbench.engine.cluster import ClusterPool

        return ClusterPool(cluster, jobs, suite.settings.timeout)
    pool = LocalPool(jobs, suite.settings.timeout, likely_classes(suite, registry))
    pool.start_early()
    return pool


def _tell_of(grid: Grid, registry: Registry, listener: Listener) -> None:
    for why in registry.broken:
        listener.note(f"Not loaded: {why}", warning=True)
    for dataset in grid.datasets:
        listener.dataset(dataset)
        specs = [spec for spec in grid.specs if spec.dataset is dataset]
        if dataset.in_test_file is not None and not any(o.splitter.uses_test_file for o in specs):
            listener.note("Its 'test_path' is not used: add the split 'predefined'.", warning=True)


def _default_folder(name: str) -> Path:
    # A name is one folder, whatever slashes or dots it holds.
    return Path("reports", re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name)[:80].strip(". ") or "suite")
