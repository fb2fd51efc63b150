"""Finding leaks from a table's values. `docs/leakage.md` describes each check.

Cheap statistics propose a dependence between rows, and a quick forest confirms it. Every check is
seeded, and reads the main file alone: `detect_leakage` decides, and `apply_leakage` acts on the
dataset once any test file has been read.
"""

from irisbench.data.leakage.application import apply_leakage
from irisbench.data.leakage.detection import detect_leakage
from irisbench.data.leakage.records import LabelledTable, LeakageOptions, OtherColumn

__all__ = ["LabelledTable", "LeakageOptions", "OtherColumn", "apply_leakage", "detect_leakage"]
