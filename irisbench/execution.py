"""Grid -> Run: fit what the cache lacks, analyse, draw and save."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from time import perf_counter

import cloudpickle
import pyarrow as pa

from irisbench.analysis.analyse import analyse
from irisbench.analysis.board import Options
from irisbench.cache.classifier_keys import ClassifierKeys
from irisbench.cache.files import Cache
from irisbench.cache.index import FitIndex
from irisbench.engine.inner import InnerEvaluator
from irisbench.engine.isolation import Cause, needs_watching
from irisbench.engine.jobs import Job, Workload
from irisbench.engine.outputs import Output
from irisbench.engine.pool import Pool
from irisbench.engine.scheduler import Scheduler
from irisbench.engine.siblings import kinds_of
from irisbench.engine.training import needs_evaluator
from irisbench.engine.versions import versions_here
from irisbench.errors import InputError
from irisbench.follow_up import ask_leading_cells
from irisbench.gathering import Gathering
from irisbench.installed_code import InstalledCode, Provider
from irisbench.local_code import find_afresh
from irisbench.pickling import serialize_object
from irisbench.plan.candidate import Classifier
from irisbench.plan.grid import Grid
from irisbench.plan.problem import Problem
from irisbench.plan.recipe import Recipe
from irisbench.progress import Listener
from irisbench.registry import BUILT_IN_PACKAGE, Registry
from irisbench.report.assemble import start_loading
from irisbench.results.run import RunData
from irisbench.store.folder import Folder
from irisbench.store.record import make_record


@contextmanager
def _with_system_allocator() -> Iterator[None]:
    """Arrow's own is quicker at reading files, but hoards memory for each worker's thread."""
    earlier = pa.default_memory_pool()
    earlier.release_unused()
    pa.set_memory_pool(pa.system_memory_pool())
    try:
        yield
    finally:
        if earlier.backend_name != "system":  # which another thread's run may have set
            pa.set_memory_pool(earlier)


@_with_system_allocator()
def execute(
    grid: Grid,
    registry: Registry,
    pool: Pool,
    folder: Folder,
    listener: Listener,
    use_cache: bool,
    with_report: bool,
) -> tuple[RunData, str]:
    """The run, and what its classifiers printed."""
    start = perf_counter()
    problems, settings = grid.problems(), grid.suite.settings
    inner = InnerEvaluator.of(next(iter(grid.metrics)), registry)
    keys = ClassifierKeys(grid.recipes, inner, registry)
    cache = Cache(folder.cache, problems, keys, listener) if use_cache else None
    for name, obstacle in keys.obstacles.items() if use_cache else ():
        listener.note(f"{name} is not cached: {obstacle}.")

    evaluated = {
        each.classifier
        for problem in problems
        for each in problem.candidates
        if needs_evaluator(each, grid.recipes[each.classifier])
    }
    packed = {
        name: _packed(name, recipe, inner if name in evaluated else None)
        for name, recipe in grid.recipes.items()
    }
    if evaluated:
        _ = keys.metric  # scans the metric's modules, which a refit imports too
    watched = frozenset(name for name, each in grid.recipes.items() if needs_watching(name, each))
    versions = versions_here(keys.scanner.libraries)
    kinds = kinds_of({name: each for name, each in grid.recipes.items() if name not in evaluated})
    pool.load(
        Workload(registry.code, keys.scanner.pinned, problems, packed, versions, watched, kinds)
    )
    if with_report:
        start_loading()
    index = FitIndex(problems, cache)
    scheduler = Scheduler(pool, problems, index.keep, listener)
    whole = [_all_fits(grid, number, each) for number, each in enumerate(problems)]
    gathering = Gathering(cache, index, scheduler, watched, listener)
    options = Options(settings.seed, settings.margin, settings.reference)
    with closing(gathering.problems(whole, grid.metrics)) as finished:
        analysis = analyse(finished, grid.metrics, options)
    fits = tuple(gathering.fits)
    record = make_record(
        grid,
        versions | _get_plugin_versions(registry),
        fits=grid.fits,
        reused=gathering.reused.total(),
        failed=int(analysis.summary["failed"].sum()),
        workers=scheduler.workers,
        seconds=round(perf_counter() - start, 2),
    )
    providers = {
        key: Provider(used.plugin, used.import_path) for key, used in registry.used.items()
    }
    installed = InstalledCode.from_files(keys.scanner.installed, providers)
    run = RunData(
        folder.path,
        record,
        fits,
        **vars(analysis),
        code=registry.code,
        installed=installed,
        recipes=packed,
    )
    printed = scheduler.printed
    run = ask_leading_cells(run, grid.metrics, index, scheduler, with_report)
    if cache:  # nothing can vouch for these fits, which were kept only to resume this run
        causes = scheduler.isolated
        cache.ledger.start_over({each: None for each in causes if causes[each] is Cause.RANDOM})
    return run, printed


def _get_plugin_versions(registry: Registry) -> dict[str, str]:
    """Of the installed plugins that the suite uses. An editable one is no library of the scan."""
    plugins = (used for used in registry.used.values() if used.module != BUILT_IN_PACKAGE)
    return {used.plugin.lower().replace("_", "-"): used.version for used in plugins if used.version}


def _all_fits(grid: Grid, number: int, problem: Problem) -> Job:
    """Each class's cells come in a row, as small fits are quicker while their code is at hand."""
    uses = [each.classifier.use for each in problem.candidates]
    place = {use: at for at, use in enumerate(dict.fromkeys(uses))}
    cells = sorted(range(len(uses)), key=lambda cell: place[uses[cell]])
    return Job.of(number, _wanted(grid, problem), cells, range(len(problem.resamples)))


def _wanted(grid: Grid, problem: Problem) -> Output:
    outputs = {
        "scores": Output.SCORES if len(problem.labels) == 2 else Output.PROBABILITIES,
        "probabilities": Output.PROBABILITIES,
        "history": Output.HISTORY,
    }
    return Output(sum({outputs.get(metric.needs, 0) for metric in grid.metrics.values()}))


def _packed(classifier: Classifier, recipe: Recipe, inner: InnerEvaluator | None) -> bytes:
    modules = filter(None, {sys.modules.get(each.__module__) for each in recipe.classes.values()})
    unfindable = [each for each in modules if not find_afresh(each.__name__.partition(".")[0])]
    for module in unfindable:
        cloudpickle.register_pickle_by_value(module)
    try:
        return serialize_object((recipe, inner))
    except Exception as error:
        raise InputError(
            f"the classifier '{classifier.name}' cannot be sent to a worker ({error}). "
            "Define it in a plugin file, and give it plain values as parameters."
        ) from error
    finally:
        for module in unfindable:
            cloudpickle.unregister_pickle_by_value(module)
