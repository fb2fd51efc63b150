import json
import time
from pathlib import Path

import jsonschema
import pytest
import yaml

from irisbench import InputError, api
from irisbench.progress import Listener
from irisbench.suite.bundled import bundled_suites

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture
def plan(tmp_path):
    def plan(text, datasets="datasets: iris\n"):
        (tmp_path / "suite.yaml").write_text(datasets + text)
        return api.plan(tmp_path / "suite.yaml", Listener())

    return plan


def test_every_mistake_comes_at_once_with_its_place(cli, tmp_path):
    (tmp_path / "suite.yaml").write_text(
        "datasets: iris\n"
        "seeed: 1\n"
        "class_pairs: [[setosa, virginca]]\n"
        "feature_subsets: [[petal_lenght]]\n"
        "splits: [0.3, 1.5]\n"
        "classifiers: [kn, {use: perceptron, params: {epocs: 5}}, {use: knn, grid: {k: [1, 0]}}]\n"
        "metrics: [acuracy]\n"
        "repeats: many\n"
        "metrics: [f1]\n"
    )
    lines = cli("run", "suite.yaml", expect=2).splitlines()
    expected = [
        (2, 1, "Did you mean 'seed'?"),
        (3, 24, "Did you mean 'virginica'?"),
        (4, 20, "Did you mean 'petal_length'?"),
        (5, 15, "between 0 and 1"),
        (6, 15, "Did you mean 'knn'?"),
        (6, 46, "Did you mean 'epochs'?"),
        (6, 83, "k must be"),
        (7, 11, "Did you mean 'accuracy'?"),
        (8, 10, "'many'"),
        (9, 1, "line 7"),
    ]
    assert len(lines) == len(expected)
    for line, (row, column, words) in zip(lines, expected, strict=True):
        assert f"suite.yaml, line {row}, column {column}: " in line and words in line
    assert not (tmp_path / "reports").exists()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("repeated_key", ["line 5", "line 3"]),
        ("misspelt_key", ["line 3", "'classifiers'?"]),
        ("misspelt_param", ["line 4", "'epochs'?"]),
        ("flat_pair", ["[[low, high]]"]),
        ("target_as_feature", ["the target is not a feature"]),
        ("not_a_classifier", ["not a classifier"]),
    ],
)
def test_suites_that_stop(cli, name, words):
    printed = cli("run", INPUTS / f"{name}.yaml", expect=2)
    assert all(each in printed for each in [f"{name}.yaml", *words])


def test_yaml_is_read_as_it_was_typed(plan):
    (recipe,) = api.plan(INPUTS / "exponent.yaml", Listener()).recipes.values()
    assert recipe.params == {"rate": 0.001}
    assert api.plan(INPUTS / "yes_no.yaml", Listener()).problems()[0].classes == "no vs yes"
    assert api.plan(INPUTS / "colon_ratio.yaml", Listener()).problems()[0].split == "70/30"
    grid = plan(
        "classifiers:\n"
        "  - &p {use: perceptron, params: {shuffle: no, epochs: 010}}\n"
        "  - {<<: *p, name: twin}\n"
        "  - {use: logistic, params: {C: null}}\n"
    )
    unshuffled = {"shuffle": False, "epochs": 10}
    assert [each.params for each in grid.recipes.values()] == [unshuffled, unshuffled, {"C": None}]


BOMB = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"length,width\n1,2\n", "not a suite"),
        (b"datasets: [iris\nseed: 1", "line 2, column 5: this is not valid YAML"),
        (b"datasets:\n\t- iris", "Indent with spaces"),
        (b"\x89PNG\x00\x01", "UTF-8"),
        (b"datasets: !!python/object/apply:os.getcwd []", "no tags"),
        (b"datasets: iris\n---\nseed: 1", "second document"),
        ("datasets:\u00a0iris".encode(), "non-breaking space"),
        (b"datasets: &a [*a]", "alias"),
        (b"datasets: " + b"[" * 50_000, "nested more than 20"),
        (b"#" * 1_000_001, "at most 1,000,000 bytes"),
        (BOMB.encode(), "at most 100,000 values"),
        (b"datasets: digits\nfeature_subsets: all", "18,446,744,073,709,551,615"),
        (b"datasets: iris\nrepeats: 1000000000", "limit is 5,000,000"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_files_that_are_refused_quickly(tmp_path, content, words):
    (tmp_path / "bad.yaml").write_bytes(content)
    began = time.process_time()
    with pytest.raises(InputError, match=r"bad\.yaml") as caught:
        api.plan(tmp_path / "bad.yaml", Listener())
    assert words in str(caught.value) and time.process_time() - began < 10


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("splits: 30", "{test: 30}"),
        ("splits: 100/0", "train_all"),
        ("splits: {test: 149}", "too few to train"),
        ("splits: {folds: 151}", "only 150 rows"),
        ("splits: {folds: 1}", "'folds' should be greater"),
        ("splits: predefined", "'test_path'"),
        ("splits: leave_on_out", "'leave_one_out'?"),
        ("splits: folds", "{folds: 10}"),
        ("splits: 1/3", "2:1 for the share"),
        ("classifiers: sklearn.mixture.GaussianMixture", "not a classifier"),
        ("classifiers: sklearn.ensamble.BaggingClassifier", "'sklearn.ensamble'"),
        ("splits: []", "empty list"),
        ("scaling: standart", "'standard'?"),
        ("feature_subsets: [petal_length, petal_width]", "[[petal_length, petal_width]]"),
        ("feature_subsets: {size: 5}", "at most 4"),
        ("class_pairs: [[setosa, setosa]]", "two different"),
        ("class_pairs: {one_vs_rest: [rose]}", "unknown class 'rose'"),
        ("classifiers: {knn: {k: 1}}", "{use: knn, params"),
        ("classifiers: {use: knn, k: 1}", "unknown key 'k'"),
        ("classifiers: {use: knn, params: {k: 1}, grid: {k: [3]}}", "in both"),
        ("classifiers: [knn, {use: lda, name: knn}]", "already stands for"),
        ("classifiers: sklearn.tree.DecisionTreeRegressor", "regressor"),
        ("classifiers: sklearn.svm.SVM", "Did you mean 'SV"),
        ("classifiers: sklearn.ensemble.VotingClassifier", "needs 'estimators'"),
        ("classifiers: no_such_package.Model", "'no_such_package'"),
        ("exclude: {classifier: knm}", "'knn'?"),
        ("exclude: {classifier: knn, params: {k: 16}}", "matches no cell"),
        ("exclude: {split: 0.3}", "leaves no cell"),
        ("plugins: gone.py", "gone.py"),
        ("max_fits: 119", "120 fits"),
        ("timeout: 0", "greater than 0"),
    ],
)
def test_mistakes_name_the_way_out(plan, text, words):
    with pytest.raises(InputError, match=r"suite\.yaml, line 2, column") as caught:
        plan(text)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("entry", "label", "sizes", "resamples"),
    [
        ("0.25", "75/25", (112, 0, 38), 30),
        ("[0.3, 70:30, 7/3, 30%, {test: 0.3}]", "70/30", (105, 0, 45), 30),
        ("0.14", "86/14", (129, 0, 21), 30),  # 0.14 * 150 is just above 21 in floats
        ("70/20/10", "70/20/10", (105, 30, 15), 30),
        ("{test: 33, repeats: 1}", "33 test rows", (117, 0, 33), 1),
        ("{test: 0.9, stratify: false}", "10/90 unstratified", (15, 0, 135), 30),
        ("{folds: 10, repeats: 3}", "10 folds", (135, 0, 15), 30),
        ("leave_one_out", "leave_one_out", (149, 0, 1), 150),
        ("train_all", "train_all", (150, 0, 150), 1),
    ],
)
def test_split_forms(plan, entry, label, sizes, resamples):
    (problem,) = plan(f"splits: {entry}").problems()
    assert (problem.split, len(problem.resamples)) == (label, resamples)
    assert {(len(r.train), len(r.validation), len(r.test)) for r in problem.resamples} == {sizes}


def test_entries_expand_and_run_once(plan):
    grid = plan(
        "class_pairs: [all, [setosa, virginica], [virginica, setosa], {one_vs_rest: setosa}]\n"
        "feature_subsets: [full, drop_one, {size: [1, 3]}, [petal_width, sepal_width], {best: 2}]\n"
        "scaling: [none, minmax, none]\n"
        "classifiers: [knn, {use: knn, grid: {k: [1, 3, 3]}}]\n"
        "exclude: {classes: rest vs setosa, features: [sepal_width], params: {k: 1}}\n",
        datasets="datasets: [iris, iris]\n",
    )
    problems = grid.problems()
    assert [problem.classes for problem in problems] == [
        "setosa vs versicolor",
        "setosa vs virginica",
        "versicolor vs virginica",
        "virginica vs setosa",
        "rest vs setosa",
    ]
    assert [len(problem.candidates) for problem in problems] == [44, 44, 44, 44, 42]
    assert "sepal_width+petal_width" in {each.subset.label for each in problems[0].candidates}
    assert [each.params for each in grid.recipes] == ['{"k": 3}', '{"k": 1}']


def test_parameters_keep_their_types(plan):
    (recipe,) = plan(
        "classifiers: {use: sklearn.svm.SVC, params: {class_weight: {setosa: 5}, tol: 1e-2}}"
    ).recipes.values()
    assert recipe.params == {"class_weight": {"setosa": 5}, "tol": 0.01}
    assert len(plan("classifiers: [logistic, {use: logistic, grid: {C: [1, 1.0]}}]").recipes) == 1
    assert plan("scaling: null").suite.levels["scaling"] == ["none"]


def test_a_dataset_may_set_its_own_axes_and_two_classes_are_in_natural_order(plan):
    datasets = "datasets: [{use: iris, splits: {folds: 3}}, breast_cancer]\n"
    problems = plan("splits: 0.5", datasets).problems()
    found = [(each.dataset.name, each.classes, each.split) for each in problems]
    assert found == [
        ("iris", "multiclass", "3 folds"),
        ("breast_cancer", "benign vs malignant", "50/50"),
    ]


def test_a_dry_run_counts_and_writes_nothing(cli, tmp_path):
    printed = " ".join(cli("run", "iris", "--dry-run").split())
    for words in ("class sets 4", "splits 3", "feature subsets 15", "cells 720", "21,600 fits"):
        assert words in printed
    assert not list(tmp_path.iterdir())


def test_the_schema_accepts_the_bundled_suites_and_knows_parameters(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema")))
    validator.check_schema(validator.schema)
    for path in bundled_suites().values():
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid({"datasets": "iris", "clasifiers": "knn"})
    assert not validator.is_valid(yaml.safe_load((INPUTS / "misspelt_param.yaml").read_text()))
