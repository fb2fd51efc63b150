"""Reading a large CSV file, beside pandas. Imports are not timed."""

import numpy as np
import pandas as pd
from timing import Cost, Line, median, python

ROWS = 1_000_000
PROGRAM = """
import pathlib, sys, time, pandas
from irisbench.data.load import load_dataset
from irisbench.suite.source import Source
path, start = pathlib.Path(sys.argv[1]), time.perf_counter()
table = {}
print(time.perf_counter() - start, {})
"""
OURS = PROGRAM.format("load_dataset(Source(path=path, target='y'))", "table.X[:, 0].sum()")
PANDAS = PROGRAM.format("pandas.read_csv(path)", "table['x0'].sum()")


def large_files(folder):
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(ROWS, 19)).round(4)).add_prefix("x")
    numbers["y"] = rng.choice(["low", "middle", "high"], ROWS)
    mixed = numbers.assign(
        **{f"x{n}": numbers[f"x{n}"].mask(rng.random(ROWS) < 0.05) for n in range(10, 15)},
        **{f"x{n}": rng.choice(["north", "south", "east", "west"], ROWS) for n in range(15, 19)},
    )
    wide = pd.DataFrame(rng.normal(size=(1000, 4999)).round(4)).add_prefix("x")
    for kind, frame in [
        ("1,000,000 x 20 numbers", numbers),
        ("1,000,000 x 20 with gaps and categories", mixed),
        ("1,000 x 5,000 numbers", pd.concat([wide, numbers["y"][:1000]], axis=1)),
    ]:
        frame.to_csv(folder / "long.csv", index=False, na_rep="NA")
        (ours, total), (theirs, expected) = (_timed(each, folder) for each in (OURS, PANDAS))
        agreement = "sums equal" if np.isclose(total, expected) else "NO: sums differ"
        yield Line(f"load {kind}, beside read_csv", ours, theirs, 0.5, agreement)


def _timed(program, folder):
    costs = []
    for _ in range(5):
        cost, printed = python("-c", program, folder / "long.csv")
        seconds, total = map(float, printed.split())
        costs.append(Cost(seconds, cost.megabytes))
    return median(costs), total
