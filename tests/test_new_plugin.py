import os
import re
import subprocess
import sys
import tomllib

import pandas as pd
import pytest

from irisbench import InputError
from irisbench.scaffold import new_plugin


def test_a_new_plugin_installs_passes_its_tests_and_reaches_the_report(cli, tmp_path):
    assert "irisbench check near-mean" in cli("new-plugin", "near-mean")
    package, site = tmp_path / "near-mean", tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    install = [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", site, package]
    subprocess.run(install, check=True)
    installed = os.environ | {"PYTHONPATH": str(site)}

    subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=package, env=installed, check=True)
    assert not (package / ".hypothesis").exists()
    assert "The same seed gives the same predictions" in cli("check", "near-mean", env=installed)
    cli("run", package / "suite.yaml", "--out", "out", env=installed)

    summary = pd.read_csv(tmp_path / "out" / "summary.csv").query("classifier == 'near-mean'")
    assert len(summary) == 4
    assert summary["accuracy"].min() > 0.8
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert re.search("near-mean.{1,40}power", report)  # the classifier, not just the suite's name


@pytest.mark.parametrize("name", ["yes", "class", "numpy", "My-Net2", "irisbench-9"])
def test_awkward_names_give_valid_files_that_never_ask_an_index_for_irisbench(name, tmp_path):
    new_plugin(name, tmp_path)
    for file in (tmp_path / name).rglob("*.py"):
        compile(file.read_text(), file, "exec")
    settings = tomllib.loads((tmp_path / name / "pyproject.toml").read_text())
    project = settings["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["test"]]
    assert "irisbench" not in " ".join(wanted + settings["build-system"]["requires"])


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *(
            (name, "cannot name")
            for name in ("", "../up", "a b", "2nd", "a.b", "a_", "é", "a" * 99)
        ),
        ("knn", "already provided"),
        ("plugins", "would hide"),
    ],
)
def test_a_bad_or_taken_name_is_refused(name, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        new_plugin(name, tmp_path)
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "suite.yaml").write_text("kept")
    with pytest.raises(InputError, match="already exists"):
        new_plugin("mine", tmp_path)
    assert [file.read_text() for file in (tmp_path / "mine").iterdir()] == ["kept"]
