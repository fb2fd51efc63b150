import os
import re
import shlex
from pathlib import Path

import pytest
from support import faulty

import irisbench
from irisbench import InputError, api
from irisbench.progress import Listener

DOCS = Path(__file__).parent.parent / "docs"
HEAD = "from irisbench import hookimpl\n"


def test_the_code_in_the_docs_runs(cli, tmp_path):
    for language, code in re.findall(
        r"```(\w+)\n(.*?)```", (DOCS / "plugins.md").read_text(), re.S
    ):
        if language == "sh":
            for command in code.splitlines():
                cli(*shlex.split(command)[1:])
        else:
            (tmp_path / code.split()[1]).write_text(code)
    assert "centroid" in (tmp_path / "reports/suite/report.html").read_text()
    more = irisbench.load(tmp_path / "reports/more")
    best = more.summary.loc[more.verdicts.best[0]]
    assert (best.classifier, best.fits) == ("knn", 20) and best.error_rate < 0.1
    assert set(more.results.n_train) == {96}
    (tmp_path / "more.py").unlink()
    cli("report", "reports/more")
    assert "The slowest classifier is" in (tmp_path / "reports/more/report.html").read_text()


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (HEAD + "@hookimpl\ndef irisbench_classifers(): return {}", "'irisbench_classifiers'?"),
        ("def irisbench_classifiers(): return {}", "@hookimpl"),
        (HEAD + "@hookimpl\ndef irisbench_classifiers(): return [1]", "must return a dict"),
        (HEAD + "@hookimpl\ndef irisbench_classifiers(x): return {}", "irisbench_classifiers(x)"),
        (HEAD + "@hookimpl\ndef irisbench_classifiers(): return {'knn': int}", "'irisbench' and"),
        ("import no_such_library", "needs the module 'no_such_library'"),
        ("\n1 / 0", "line 2: ZeroDivisionError"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_faulty_plugin_file_is_named(tmp_path, code, words):
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(InputError, match=r"mine\.py") as caught:
        api.plan({"datasets": "iris", "plugins": tmp_path / "mine.py"}, Listener())
    assert words in str(caught.value)


def test_a_splitter_that_leaks_is_refused(tmp_path):
    leaky = "{'leaky': lambda rows, rng: [(range(100), range(99, 150))]}"
    (tmp_path / "mine.py").write_text(f"{HEAD}@hookimpl\ndef irisbench_splitters(): return {leaky}")
    with pytest.raises(InputError, match="both trained and tested on"):
        api.plan(
            {"datasets": "iris", "plugins": tmp_path / "mine.py", "splits": "leaky"}, Listener()
        )


def test_two_suites_helpers_of_one_name_stay_apart(tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "helper.py").write_text(f"NAME = '{folder}'")
        hook = "@hookimpl\ndef irisbench_metrics(): return {helper.NAME: max}"
        (tmp_path / folder / "mine.py").write_text(f"import helper\n{HEAD}{hook}")
        suite = {"datasets": "iris", "plugins": tmp_path / folder / "mine.py", "metrics": folder}
        assert list(api.plan(suite, Listener()).metrics) == [folder]
    with pytest.raises(InputError, match="'helper' could be either of"):
        api.plan(suite | {"plugins": list(tmp_path.glob("*/mine.py"))}, Listener())


def test_a_broken_installed_plugin_stops_only_its_users(write_suite, cli, tmp_path):
    info = tmp_path / "site/wreck-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: wreck\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[irisbench]\nbuiltin = wreck\n")
    (tmp_path / "site/wreck.py").write_text("import no_such_library")
    installed = {"env": os.environ | {"PYTHONPATH": str(info.parent)}}
    write_suite(classifiers=faulty("none"))
    assert "'wreck' needs the module" in cli("run", "suite.yaml", "--no-report", **installed)
    write_suite(classifiers="salvage")
    assert "'wreck' needs the module" in cli("run", "suite.yaml", expect=2, **installed)


def test_list_shows_what_there_is(write_suite, cli):
    write_suite()
    printed = cli("list", "--plugin", "faulty.py")
    for words in ("knn(k=3)  from irisbench", "pause=0.0)  from faulty.py", "digits", "roc_auc"):
        assert words in printed
    assert "leave_one_out" in printed and "few-labels" in printed
