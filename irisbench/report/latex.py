"""Text and tables for pdflatex. The rules are in `static/latex.json`, which the page shares."""

import json
import re
from importlib.resources import files
from unicodedata import normalize

RULES_TEXT = (files("irisbench.report") / "static" / "latex.json").read_text("utf-8")
_RULES = json.loads(RULES_TEXT)
NEEDS: str = _RULES["needs"]
MOST_ROWS: int = _RULES["rows"]  # lines in one table, which cannot break across pages


def escaped(text: str) -> str:
    """Text that prints as it reads. A letter that pdflatex lacks prints as its code point."""

    def command(sign: re.Match[str]) -> str:
        return str(_RULES["signs"].get(sign[0], f"{{[}}U+{ord(sign[0]):04X}]"))

    plain = normalize("NFC", " ".join(text.split()))
    return re.sub("-(?=-)", "-{}", re.sub(_RULES["special"], command, plain))


def fitted_table(columns: str, *blocks: list[list[str]]) -> str:
    """Blocks of rows between rules, scaled down if they are too wide or too tall for the page."""
    body = "\\midrule\n".join("".join(f"{' & '.join(r)} \\\\\n" for r in b) for b in blocks if b)
    tabular = f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}"
    return str(_RULES["fit"].replace("TABULAR", tabular))
