"""Output files are written atomically, and never replace an input or another suite's run."""

import errno
import os
import shutil
import stat
from dataclasses import replace
from pathlib import Path

import pytest

import irisbench
from irisbench import outputs
from irisbench.errors import InputError, RunError
from irisbench.export.files import write_files
from irisbench.outputs import check_output, open_output, write_outputs
from irisbench.starter import write_suite
from irisbench.store.inputs import get_inputs

CLEAN_CSV = Path(__file__).parent / "inputs" / "clean.csv"
SUITE = "datasets: {path: train.csv, test_path: test.csv, target: grade}\nplugins: [extra.py]\n"


def read_tree(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def raise_disk_full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def create_project(directory, classifiers="lda"):
    directory.mkdir(exist_ok=True)
    header, *rows = CLEAN_CSV.read_text().splitlines(keepends=True)
    (directory / "train.csv").write_text("".join([header, *rows[::2], *rows[1::4]]))
    (directory / "test.csv").write_text("".join([header, *rows[3::4]]))
    (directory / "extra.py").write_text("VERSION = 1\n")
    (directory / "suite.yaml").write_text(f"{SUITE}classifiers: {classifiers}\n")
    return directory / "suite.yaml"


def run_suite(suite, out, **options):
    return irisbench.run(suite, out, jobs=1, report=False, **options)


def test_interrupted_stream_keeps_the_earlier_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), open_output(path) as file:
        file.write(b"partial")
        raise KeyboardInterrupt
    assert read_tree(tmp_path) == {path: b"earlier"}


def test_full_disk_changes_no_file_of_export_or_init(tmp_path, monkeypatch):
    write_files(tmp_path, {"scores.tex": b"1", "ranks.pdf": b"1"})
    expected = read_tree(tmp_path)
    monkeypatch.setattr(outputs, "sync_file", raise_disk_full)
    with pytest.raises(RunError, match="No space left"):
        write_files(tmp_path, {"scores.tex": b"2", "methods.md": b"2"})
    with pytest.raises(RunError, match="No space left"):
        write_suite(CLEAN_CSV, "grade", tmp_path / "suite.yaml")
    assert read_tree(tmp_path) == expected


def test_failed_rename_restores_every_file(tmp_path, monkeypatch):
    write_outputs({tmp_path / "a": b"1", tmp_path / "c": b"1"})
    expected, rename = read_tree(tmp_path), Path.rename
    monkeypatch.setattr(
        Path, "rename", lambda path, to: raise_disk_full() if path.name == "c" else rename(path, to)
    )
    with pytest.raises(RunError):
        write_outputs({tmp_path / name: b"2" for name in "abc"})
    assert read_tree(tmp_path) == expected


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and POSIX permissions")
def test_symbolic_link_and_permissions_are_kept(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    write_outputs({link: b"new"})
    assert link.is_symlink() and target.read_bytes() == b"new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_inputs_are_refused_after_a_move_and_an_edit(tmp_path):
    run_suite(create_project(tmp_path / "first"), tmp_path / "first" / "out")
    project = (tmp_path / "first").rename(tmp_path / "second")
    run = irisbench.load(project / "out")
    legacy = replace(run, record={k: v for k, v in run.record.items() if k != "inputs"})
    renamed = shutil.copy(project / "train.csv", tmp_path / "renamed.csv")
    with pytest.raises(InputError, match="data file"):
        check_output(renamed, get_inputs(run))
    for name in "train.csv", "test.csv", "suite.yaml", "extra.py":
        (project / name).write_text("edited")
        for stored in run, legacy:
            with pytest.raises(InputError, match=f"would replace the .* {name}"):
                check_output(project / name, get_inputs(stored))
    for name in "run.json", "report.html", "irisbench-store/new.csv":
        with pytest.raises(InputError, match="belongs to a run directory"):
            check_output(project / "out" / name)
    (tmp_path / "train.csv").write_text("unrelated")
    write_outputs({tmp_path / "train.csv": b"a", project / "out/new.csv": b"b"}, get_inputs(run))
    assert (tmp_path / "train.csv").read_text() == "a"


def test_run_replaces_only_its_own_suite_or_a_subset(tmp_path):
    out, first = tmp_path / "out", create_project(tmp_path / "first")
    second = create_project(tmp_path / "second", "knn")
    run_suite(first, out)
    same_text = create_project(tmp_path / "other data")
    train = same_text.with_name("train.csv")
    train.write_text("".join(train.read_text().splitlines(keepends=True)[:-1]))
    for suite in second, same_text, {"datasets": "iris", "classifiers": "lda"}:
        with pytest.raises(InputError, match=r"different suite.*--overwrite"):
            run_suite(suite, out)
    assert list(irisbench.load(out).summary["classifier"]) == ["lda"]
    run_suite(create_project(first.parent, "logistic"), out)
    run_suite(create_project(tmp_path / "third", "[logistic, lda]"), out)
    assert list(run_suite(second, out, overwrite=True).summary["classifier"]) == ["knn"]
