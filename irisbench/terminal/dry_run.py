"""A grid's size, axis by axis."""

from irisbench.engine.footprint import footprint
from irisbench.memory import memory_limit
from irisbench.plan.grid import Grid
from irisbench.terminal.output import say, table
from irisbench.text import counted, in_bytes, listed


def show_grid(grid: Grid) -> None:
    classifiers = list(dict.fromkeys(classifier.name for classifier in grid.recipes))
    levels: dict[str, dict[str, None]] = {}
    for _, settings in grid.variants:
        for axis, level in settings:
            levels.setdefault(axis, {})[level] = None
    for dataset in grid.datasets:
        specs = [spec for spec in grid.specs if spec.dataset is dataset]
        classes = list(dict.fromkeys(spec.classes.title(dataset) for spec in specs))
        splits = {spec.split.label: spec.resamples for spec in specs}
        subsets = max(spec.subsets.count for spec in specs)
        cells = sum(map(grid.cells, specs))
        whole = sum(each.subsets.count for each in specs) * len(grid.variants)
        axes = [
            ("class sets", len(classes), listed(classes, 6)),
            (
                "splits",
                len(splits),
                listed(f"{s} ({counted(n, 'resample')})" for s, n in splits.items()),
            ),
            ("feature subsets", subsets, ""),
            *((f"{axis}s", len(each), listed(each)) for axis, each in levels.items()),
            ("classifiers", len(grid.recipes), listed(classifiers)),
            ("problems", len(specs), ""),
            ("cells", cells, f"{whole - cells:,} more are excluded" if whole > cells else ""),
            ("fits", sum(grid.cells(each) * each.resamples for each in specs), ""),
        ]
        if inner := sum(map(grid.inner_fits, specs)):
            axes.append(
                ("inner fits", inner, "at most, to tune, select features or set thresholds")
            )
        say()
        table(
            [dataset.name, "", ""], [(axis, f"{n:,}", names) for axis, n, names in axes], right=[1]
        )
    say()
    needs = footprint(grid)
    say(
        f"Memory: about {in_bytes(needs.main)}, and {in_bytes(needs.worker)} for each worker, of "
        f"{in_bytes(memory_limit())}. Disk: up to about {in_bytes(needs.disk)}."
    )
    needs.refuse_too_large(has_local_workers=True)
    say(f"{counted(grid.fits, 'fit')} in all. Nothing was run.", "bold")
