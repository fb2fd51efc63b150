"""Time irisbench beside scikit-learn on this machine, and check that their answers agree.

    python benchmarks/speed.py [ROW ...]

Real tables are read from the folder in IRISBENCH_TEST_DATA, and their rows are skipped without it.
"""

import compileall
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import grids
import irisbench_plugins
import loading
import searches
import single_fits

import irisbench

ROWS = {
    "iris": grids.iris,
    "own": grids.own,
    "imported": grids.imported,
    "small": grids.small,
    "forests": single_fits.forests,
    "tuning": searches.tuning,
    "sharing": searches.sharing,
    "forward": searches.forward,
    "starter": searches.starter,
    "letter": single_fits.letter,
    "tables": grids.tables,
    "shapes": single_fits.shapes,
    "loading": loading.large_files,
    "start": grids.start,
}


def _seconds(cost):
    rounded = float(f"{cost.seconds:.3g}")
    return f"{rounded:,g} s"


def main(names):
    if not set(names) <= ROWS.keys():
        sys.exit(f"The rows are: {', '.join(ROWS)}")
    print("| work | irisbench | peer | ratio | goal | peak MB, ours / peer's | answers agree |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    disagreed = False
    for package in (irisbench, irisbench_plugins):  # as pip does, but for an editable install
        compileall.compile_dir(package.__path__[0], quiet=1)
    with TemporaryDirectory() as scratch:
        compiled = [*grids.OWN, "forest"]  # here, so that no row pays for compiling
        grids.ours(Path(scratch), {"datasets": "iris", "classifiers": compiled})
        for name in names or ROWS:
            for work, ours, peer, goal, agreement in ROWS[name](Path(scratch)):
                ratio = peer.seconds / ours.seconds
                print(
                    f"| {work} | {_seconds(ours)} | {_seconds(peer)} | {ratio:.3g}x "
                    f"| {goal:.2g}x{'' if ratio >= goal else ', missed'} "
                    f"| {ours.megabytes:.0f} / {peer.megabytes:.0f} | {agreement} |",
                    flush=True,
                )
                disagreed |= agreement.startswith("NO")
    sys.exit(disagreed)


if __name__ == "__main__":
    main(sys.argv[1:])
