import re
import shutil
import subprocess

import pytest

AWKWARD = [
    "a_b",
    "5% & up",
    "\N{GREEK SMALL LETTER ALPHA}≥β",
    "x^2~$#{}\\",
    "[*]<é|ą>",
    "=1+1",
    "中 a--b",
]
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compiles_and_fits(body, folder):
    """In the article class, whose lines are narrower than most journals'. Gives the pages."""
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (folder / "page.tex").write_text(f"{start}\n{body}\n\\end{{document}}\n", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "page.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=240)
    log = (folder / "page.log").read_text(errors="replace")
    assert done.returncode == 0, log
    assert not re.findall(r".*(?:Overfull|too large|Missing character).*", log)
    return int(re.search(r"\((\d+) pages?", log.replace("\n", ""))[1])
