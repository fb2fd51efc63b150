"""The positive class, markers by column, subgroups, collections, OpenML, and new rows."""

import hashlib
import io
import json
from urllib.error import HTTPError, URLError

import numpy as np
import pandas as pd
import pytest

import irisbench
from irisbench import api
from irisbench.data.load import load_dataset
from irisbench.data.new_rows import encode_rows
from irisbench.data.readers import read_table
from irisbench.errors import InputError
from irisbench.progress import Listener
from irisbench.suite.source import Source

NOISE = np.random.default_rng(0).normal(size=60).round(3)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(common="a", rare="b", **columns):
    columns = {name: np.resize(cells, 60) for name, cells in columns.items()}
    return pd.DataFrame({"x": NOISE, **columns, "y": [common, common, rare] * 20})


def load(frame, **keys):
    return load_dataset(Source(data=frame, target="y", **keys))


def plan(**dataset):
    return api.plan({"datasets": dataset, "classifiers": "lda"}, Listener())


def notes(dataset):
    return {note.kind: note.text for note in dataset.notes}


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [
        ("legit", "fraud", "fraud"),
        ("2", "1", "1"),
        ("1", "0", "1"),
        ("+1", "-1", "+1"),
        ("1.0", "0.0", "1.0"),
        ("Yes", "No", "Yes"),
        ("n", "y", "y"),
        (True, False, "True"),
        ("POS", "NEG", "POS"),
        ("+", "-", "+"),
        ("t", "n", "n"),
    ],
)
def test_the_positive_class(common, rare, positive):
    dataset = load(table(common, rare))
    assert dataset.labels[dataset.positive] == positive
    assert f"positive class is '{positive}'" in notes(dataset)["positive"]


def test_which_class_a_problem_takes_as_positive():
    def titles(frame, **keys):
        grid = plan(data=frame, target="y", **keys)
        return [each.classes.title(each.dataset) for each in grid.specs]

    uneven = table("legit", "fraud")
    assert titles(uneven) == titles(uneven, class_pairs="all") == ["legit vs fraud"]
    assert titles(uneven, positive="legit") == ["fraud vs legit"]
    assert titles(uneven, class_pairs=[["fraud", "legit"]]) == ["fraud vs legit"]
    assert titles(uneven.assign(y=["b10", "b9"] * 30)) == ["b9 vs b10"]
    three = uneven.assign(y=list("aabccc") * 10)
    assert sorted(titles(three, class_pairs="all")) == ["a vs b", "a vs c", "b vs c"]


def test_markers_of_one_column_add_to_the_usual_ones():
    frame = table(bmi=["0.0", "31", "NA"], visits=[0, 1, 2])
    dataset = load(frame, missing={"BMI": 0})
    np.testing.assert_array_equal(dataset.X[:3, 1:], [[np.nan, 0], [31, 1], [np.nan, 2]])
    assert np.isnan(load(frame, missing=["NA", 1, {"bmi": [0]}]).X[:3, 1:]).sum() == 3
    assert len(load(frame.assign(y=list("abc") * 20), missing={"y": "c"}).y) == 40


def test_a_spike_of_zeros_is_remarked_on():
    is_zero = np.arange(60) % 10 == 0
    frame = table(
        bmi=np.where(is_zero, 0, 30 + 5 * NOISE),
        visits=np.arange(60) % 14,
        spent=np.where(is_zero, 0, np.exp(3 * NOISE)),
        change=np.where(is_zero, 0, NOISE),
        dose=[0, 50, 100],
    )
    assert "values of bmi. " in notes(load(frame))["zeros"]
    assert "zeros" not in notes(load(frame, missing={"bmi": 0}))


def test_subgroups():
    frame = table(sex=["m", "f", None], age=[49.5, 50, 70, np.nan], site=[10, 9])
    dataset = load(frame, ignore=["site"], subgroups=["sex", {"age": [70, 50, 5]}, "site"])
    found = {
        name: [levels[c] for c in codes[:4]] for name, (levels, codes) in dataset.subgroups.items()
    }
    assert found == {
        "sex": ["m", "f", "(missing)", "m"],
        "age": ["5 to under 50", "50 to under 70", "70 and over", "(missing)"],
        "site": ["10", "9", "10", "9"],
    }
    assert dataset.subgroups["site"].levels == ("9", "10")
    assert len(dataset.subgroups["age"].levels) == 4


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"positive": "c"}, r"\['positive'\].*unknown class 'c'"),
        ({"target": "kind", "positive": "u"}, "one_vs_rest: u"),
        ({"target": {"position": 3}}, "3 columns, and none at position 3"),
        ({"target": {"place": 3}}, "position: -1"),
        ({"groups": {"column": "kind", "pattern": "(u"}}, "regular expression with a bracket"),
        ({"groups": {"column": "kind", "pattern": "u"}}, "regular expression with a bracket"),
        ({"missing": {"z": 0}}, "unknown column 'z'"),
        ({"subgroups": "x"}, "List its cut points"),
        ({"subgroups": {"kind": 1}}, "'u' is not a number"),
        ({"subgroups": {"x": "low"}}, "with their cut points"),
        ({"repeated_rows": "drop"}, "'once' or 'keep'"),
        ({"test_sheet": "Test"}, "needs a workbook"),
    ],
)
def test_keys_that_cannot_hold(keys, message):
    with pytest.raises(InputError, match=message):
        plan(**{"data": table(kind=list("uvw")), "target": "y"} | keys)


def test_codes_that_repeat_are_categories():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"shop": [f"K{n}" for n in rng.integers(4_500, size=7_000)]})
    frame["y"] = rng.integers(2, size=len(frame))
    assert len(load(frame).features[0].categories) == frame["shop"].nunique()
    tickets = table(ticket=[f"K{n % 52}" for n in range(60)])
    assert load(tickets).left_out == {"ticket": "values that seldom repeat"}


def test_new_rows_are_read_as_the_dataset_was(tmp_path):
    frame = table(seen=["31/01/1970", "01/02/1970"], bmi=[0, 30], kind=["u", "v", "-"])
    dataset = load(frame, keep=["seen"], missing={"bmi": 0, "kind": "-"})
    new = pd.DataFrame({"kind": ["-", "v"], "bmi": [0, 2], "seen": "02/03/1970", "x": 0})
    new.to_csv("new.csv", index=False)
    for rows in new, read_table(Source(path="new.csv")):
        X, _ = encode_rows(rows, dataset.features, dataset.schema)
        np.testing.assert_array_equal(X, [[0, 60, np.nan, 2], [0, 60, 2, 1]])
    with pytest.raises(InputError, match="other rows have the day first"):
        encode_rows(new.assign(seen="01/31/1970"), dataset.features, dataset.schema)
    new.assign(y=["a", "b"]).to_csv("test.csv", index=False)
    assert load(frame, keep=["seen"], test_path="test.csv").X[-1, 1] == 60


def test_a_pattern_gives_a_dataset_for_each_file(tmp_path):
    def names(path):
        return [each.name for each in plan(path=path, target={"position": -1}).datasets]

    for name in (
        "t/b.v2.tsv.gz",
        "t/a.tsv.gz",
        "t/.hidden.tsv.gz",
        "t/[ab].csv",
        "t/a.csv",
        "u/a.csv",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        table().rename(columns={"y": f"is {name}"}).to_csv(name, sep="\t", index=False)
    assert names("t/*.tsv.gz") == names(tmp_path / "t/*.gz") == ["a", "b.v2"]
    assert names("t/[ab].csv") == ["[ab]"]
    assert names("**/a.csv") == ["t/a.csv", "u/a.csv"]
    with pytest.raises(InputError, match=r"no file matches 't/\*\.arff'"):
        names("t/*.arff")


def test_all_the_unreadable_files_of_a_collection_are_named(tmp_path):
    table().to_csv("good.csv", index=False)
    table("a", "a").to_csv("one_class.csv", index=False)
    (tmp_path / "empty.csv").touch()
    with pytest.raises(InputError, match=r"(?s)empty\.csv.*one_class\.csv") as caught:
        plan(path="*.csv", target="y")
    assert len(caught.value.messages) == 2


@pytest.fixture
def openml(monkeypatch, tmp_path):
    """A stand-in for OpenML's REST API, in place of the opener that scikit-learn uses."""
    kinds = {"x": "numeric", "shade": "{u,v}", "y": "{a,b}", "who": "string", "town": "string"}
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    rows = table(shade=list("uv")).assign(who=[*"pqrstu"] * 10, town="'New York'")
    rows = rows.to_csv(header=False, index=False)
    arff = f"@relation bolts\n{head}@data\n{rows}".encode()
    description = {
        "id": "7",
        "name": "bolts",
        "version": "2",
        "status": "active",
        "format": "ARFF",
        "description": "",
        "url": "https://openml.invalid/data/v1/download/7/bolts.arff",
        "md5_checksum": hashlib.md5(arff).hexdigest(),
    }
    features = [
        {"index": str(index), "name": name, "data_type": "nominal" if "{" in kind else kind}
        | {"is_target": str(name == "y").lower(), "number_of_missing_values": "0"}
        | {"is_ignore": "false", "is_row_identifier": str(name == "who").lower()}
        for index, (name, kind) in enumerate(kinds.items())
    ]
    qualities = [{"name": "NumberOfInstances", "value": "60.0"}]
    replies = {
        "/data_name/bolts/limit/2/status/active/": {
            "data": {"dataset": [{"did": 7, "version": 2}]}
        },
        "/data/7": {"data_set_description": description},
        "/data/features/7": {"data_features": {"feature": features}},
        "/data/qualities/7": {"data_qualities": {"quality": qualities}},
        "/bolts.arff": arff,
    }

    class Reply(io.BytesIO):
        def info(self):
            return {}

    def urlopen(request, *args, **kwargs):
        if not replies:
            raise URLError("no connection")
        for end, reply in replies.items():
            if request.full_url.endswith(end):
                return Reply(reply if isinstance(reply, bytes) else json.dumps(reply).encode())
        raise HTTPError(request.full_url, 412, "Unknown dataset", {}, io.BytesIO())

    monkeypatch.setattr("sklearn.datasets._openml.urlopen", urlopen)
    monkeypatch.setattr("sklearn.datasets._openml.time.sleep", lambda seconds: None)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "downloads"))
    return replies


@pytest.mark.parametrize("wanted", [7, "Bolts"])
def test_openml(openml, wanted):
    (dataset,) = plan(openml=wanted).datasets
    assert (dataset.name, dataset.target, dataset.X[:, 0].tolist()) == ("bolts", "y", list(NOISE))
    assert dataset.origin.startswith("OpenML 7, version 2, MD5 ")
    openml.clear()  # from now on, the copy on disk serves
    assert plan(openml=wanted, target="shade").datasets[0].labels == ("u", "v")


def test_openml_flags_are_exclusions_and_strings_lose_their_quotes(openml):
    openml["/data/features/7"]["data_features"]["feature"][1]["is_target"] = "true"
    (dataset,) = plan(openml=7, target="y").datasets
    assert list(dataset.left_out) == ["shade", "who"]
    assert dataset.features[1].categories == ("New York",)
    assert plan(openml=7, target="y", groups="who").datasets[0].groups.max() == 5


def test_a_saved_run_keeps_what_was_decided(openml):
    frame = table("legit", "fraud", patient=np.arange(60) // 4, bmi=[0, 30, 22, 25])
    frame["seen"], frame["refund"] = ["31/01/1970", "01/02/1970"] * 30, frame["y"] == "fraud"
    keys = {"keep": "seen", "missing": {"bmi": 0}, "subgroups": {"bmi": 24}}
    datasets = [{"data": frame, "target": "y", **keys}, {"openml": 7}]
    suite = {"datasets": datasets, "classifiers": "lda", "repeats": 2}
    before = irisbench.run(suite, out="out", jobs=1, report=False).datasets[0]
    run = irisbench.load("out")
    after, fetched = run.datasets
    assert after.features == before.features
    assert after.schema == before.schema
    assert "0" in after.schema.columns["bmi"].missing_markers
    assert after.schema.columns["seen"].day_first
    assert (after.positive, after.grouped_by) == (1, "patient")
    assert after.suspects == before.suspects
    assert [suspect.column for suspect in after.suspects] == ["refund"]
    assert after.subgroups["bmi"].levels == ("under 24", "24 and over", "(missing)")
    assert after.subgroups["bmi"].codes[:4].tolist() == [2, 1, 0, 1]
    assert "version 2" in run.record["datasets"]["bolts"]["origin"] == fetched.origin


@pytest.mark.filterwarnings("ignore:A network error")
def test_what_openml_cannot_give(openml):
    with pytest.raises(InputError, match=r"'8' cannot be fetched.*not found"):
        plan(openml=8)
    openml.clear()
    with pytest.raises(InputError, match="no connection"):
        plan(openml=7)
