import json

import pytest

import irisbench
from irisbench.compare import compare
from irisbench.suite.axes import AXES, Axis

SUITE = {"datasets": "iris", "classifiers": ["lda", "knn"], "repeats": 3}


def test_an_axis_added_in_one_place_reaches_everything(tmp_path, monkeypatch):
    before = irisbench.run(SUITE, tmp_path / "before", report=False)
    monkeypatch.setitem(AXES, "season", Axis("A made-up axis.", ("spring", "summer", "winter")))

    spring = irisbench.run(SUITE, tmp_path / "run", report=False)
    seasons = {"season": ["spring", "summer", "winter"]}
    exclude = {"exclude": {"season": "winter", "classifier": "knn"}}
    run = irisbench.run(SUITE | seasons | exclude, tmp_path / "run")

    assert list(run.summary.season) == ["spring"] * 2 + ["summer"] * 2 + ["winter"]
    assert list(irisbench.load(run.folder).results.season) == list(run.summary.season.repeat(3))
    assert run.record["reused"] == len(spring.results) == 6
    effects = run.findings["effects"].query("axis == 'season'")
    assert set(effects.level) == set(seasons["season"]) and not effects.effect.any()
    lines = "\n".join(compare(irisbench.load(before.folder), run).lines)
    assert "2 unchanged" in lines and "| winter | lda" in lines
    page = (run.folder / "report.html").read_text()
    assert ">Season" in page and "(season: summer)" in page
    with pytest.raises(irisbench.InputError, match="Did you mean 'summer'"):
        irisbench.run(SUITE | {"season": "sumer"}, tmp_path / "run")


def test_a_classifier_with_its_own_level_meets_the_others_at_each_of_theirs(tmp_path):
    own = {"use": "knn", "scaling": "minmax"}
    suite = SUITE | {"scaling": ["standard", "none"], "classifiers": ["logistic", own]}
    run = irisbench.run(suite, tmp_path, report=False)
    score = run.summary.set_index(["classifier", "scaling"]).accuracy
    assert list(score.index) == [("logistic", "standard"), ("logistic", "none"), ("knn", "minmax")]
    effect = run.findings["effects"].query("level == 'knn'").effect.item()
    assert effect == pytest.approx(score["knn"].mean() - score["logistic"].mean())


def test_ids_follow_from_content_and_not_from_the_suites_order(tmp_path):
    axes = {"classifiers": ["lda", "knn"], "splits": [0.3, 0.5], "scaling": ["standard", "none"]}
    one = irisbench.run(SUITE | axes, tmp_path, report=False)
    irisbench.run(SUITE | {key: each[::-1] for key, each in axes.items()}, tmp_path, report=False)
    other = irisbench.load(tmp_path)
    labels = [{cell.id: json.dumps(cell.labels) for cell in run.cells} for run in (one, other)]
    assert labels[0] == labels[1] and len(labels[0]) == 8
    reseeded = irisbench.run(SUITE | axes | {"seed": 1}, tmp_path, report=False)
    assert labels[0].keys().isdisjoint(cell.id for cell in reseeded.cells)
