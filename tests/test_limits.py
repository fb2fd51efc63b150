"""Memory, disks and file systems that fall short."""

import errno
import json
import resource
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import irisbench
from irisbench import api
from irisbench.engine import footprint, mapped_pickle
from irisbench.errors import InputError, RunError
from irisbench.progress import Listener
from irisbench.store.folder import writing_to
from irisbench.text import spreadsheet_safe

STORED = next((Path(__file__).parent / "stored_runs").glob("*/run.json")).parent


@pytest.fixture
def table(tmp_path):
    """10,000 rows, with a column of 1,000 values."""
    rng = np.random.default_rng(0)
    many = rng.permutation(np.arange(10_000) % 1000)
    columns = {"x": rng.normal(size=10_000), "many": [f"c{n}" for n in many]}
    pd.DataFrame(columns | {"two": rng.choice([*"ab"], 10_000)}).to_csv(
        tmp_path / "t.csv", index=False
    )
    return str(tmp_path / "t.csv")


def test_answers_that_memory_cannot_hold_are_refused_before_the_run(
    table, write_suite, cli, tmp_path
):
    def six_gigabytes():
        resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9, 6 * 10**9))

    suite = {"classifiers": ["knn", "lda"], "metrics": "roc_auc", "splits": 0.3, "repeats": 60}
    write_suite(datasets={"path": table, "target": "many"}, **suite)
    printed = cli("run", "suite.yaml", "--out", "out", expect=2, preexec_fn=six_gigabytes)
    assert "1,000 probabilities a row for roc_auc. Use fewer 'repeats'" in printed
    assert not (tmp_path / "out").exists()


def test_the_size_of_a_fit_limits_the_workers_or_is_refused(table, monkeypatch):
    suite = {"datasets": {"path": table, "target": "two"}, "classifiers": "knn", "repeats": 1}
    needs = footprint.footprint(api.plan(suite, Listener()))
    assert needs.rows == 10_000 * 1001 * 8
    assert needs.get_max_workers(2e9) == 2
    monkeypatch.setattr(footprint, "memory_limit", lambda: 0.5e9)
    with pytest.raises(InputError, match="'many' takes a column for each of its 1,000 categories"):
        needs.refuse_too_large(has_local_workers=True)


def test_a_dry_run_estimates_memory_and_disk(cli):
    printed = " ".join(cli("run", "iris", "--dry-run").split())
    assert "Memory: about" in printed and "Disk: up to about" in printed


def test_a_full_temporary_folder_is_named_as_a_full_disk(tmp_path, monkeypatch):
    def put(*_):
        raise OSError(errno.EFBIG, "File too large")

    monkeypatch.setattr(mapped_pickle, "put", put)
    with pytest.raises(RunError, match="the disk is full"):
        irisbench.run({"datasets": "iris", "classifiers": "knn"}, tmp_path)


def test_old_and_new_files_never_stand_side_by_side(tmp_path, monkeypatch):
    names = ["results.parquet", "summary.csv", "run.json"]
    moves, states = [], []

    def watched(move):
        def watching(source, target):
            moves.append(source)
            if len(moves) == held_open:
                raise PermissionError(errno.EACCES, "In use")
            moved = move(source, target)
            states.append({f.read_bytes() for n in names if (f := tmp_path / n).exists()})
            return moved

        return watching

    with writing_to(tmp_path, Listener()) as folder:
        folder._replace(dict.fromkeys(names, b"old"))
        monkeypatch.setattr(Path, "rename", watched(Path.rename))
        monkeypatch.setattr(Path, "replace", watched(Path.replace))
        for held_open in (1, 2, 3):  # noqa: B007
            moves.clear()
            with pytest.raises(PermissionError):
                folder._replace(dict.fromkeys(names, b"new"))
            assert [(tmp_path / name).read_bytes() for name in names] == [b"old"] * 3
        held_open = None
        folder._replace(dict.fromkeys(names, b"new"))
    assert all(len(state) == 1 for state in states) and states[-1] == {b"new"}


def test_a_file_system_without_locks_can_hold_a_run(tmp_path, monkeypatch):
    def acquire(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(FileLock, "acquire", acquire)
    with writing_to(tmp_path, Listener()) as folder:
        folder.publish_report("page")
    assert (tmp_path / "report.html").read_text() == "page"


def test_an_edited_record_gets_a_clear_message(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "run")
    record = json.loads((folder / "run.json").read_text())
    renamed = {"other": record["metrics"]["accuracy"]}
    edits = [{"archive": 5}, {"metrics": None}, {"metrics": renamed}, {"created": "today"}]
    for edit in [*edits, {"format_version": 0.5}, {"suite": []}, {"fits": "12"}]:
        (folder / "run.json").write_text(json.dumps(record | edit))
        with pytest.raises(InputError, match="is damaged"):
            irisbench.load(folder)


def test_text_in_a_spreadsheet_is_inert():
    assert spreadsheet_safe(" =1+1") == "' =1+1"
    assert spreadsheet_safe("a\x1b[2J") == "a\\x1b[2J"


def test_a_merge_without_its_star_is_a_mistake(tmp_path):
    (tmp_path / "s.yaml").write_text("datasets: iris\nclassifiers:\n- {<<: base, use: knn}\n")
    with pytest.raises(InputError, match=r"line 3.*Write `<<: \*base`"):
        api.plan(tmp_path / "s.yaml", Listener())
