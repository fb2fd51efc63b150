import base64
import html
import re
from io import BytesIO
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

import irisbench

CELLS = [
    """
import irisbench
suite = {"datasets": "iris", "classifiers": ["lda", {"use": "knn", "name": "<i>$k$"}], "repeats": 5}
run = irisbench.run(suite, out="out", jobs=1, report=False)
""",
    "run",
    'run.figure("leaderboard")',
    'irisbench.run(suite, out="out", jobs=1, report=False);',
]


def test_a_notebook_shows_progress_the_answer_and_a_figure(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, CELLS)])
    NotebookClient(notebook, timeout=240, resources={"metadata": {"path": tmp_path}}).execute()
    assert [len(cell.outputs) for cell in notebook.cells] == [1, 1, 1, 1]
    bar, shown, picture, again = (cell.outputs[0].data for cell in notebook.cells)

    assert '<progress value="10" max="10">' in bar["text/html"]
    assert (bar["text/plain"], again["text/plain"]) == ("10 of 10 fits", "10 fits reused")

    run, page = irisbench.load(tmp_path / "out"), shown["text/html"]
    assert run.answer().headline in html.unescape(page)
    ranked = run.summary.sort_values("rank")
    assert re.findall(r"<td>(\d\.\d+)</td>", page) == [f"{at:.3f}" for at in ranked.accuracy]
    assert "&lt;i&gt;$k$" in page and "<i>" not in page and "mathjax_ignore" in page

    assert Image.open(BytesIO(base64.b64decode(picture["image/png"]))).width > 1000


def test_a_run_that_failed_shows_why():
    run = irisbench.load(Path(__file__).parent / "stored_runs/format-1")
    assert "k is 20" in run._repr_html_()
