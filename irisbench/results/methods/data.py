"""The datasets, and how their rows were divided."""

import re
from collections.abc import Iterator

import numpy as np

from irisbench.data.dataset import Dataset
from irisbench.plan.problem import Problem
from irisbench.results.methods.words import and_joined, by_description, code, text
from irisbench.text import counted

_MOST_NAMED = 10  # sets of classes in one dataset


def data(problems: list[Problem]) -> Iterator[str]:
    by_dataset: dict[Dataset, list[Problem]] = {}
    for problem in problems:
        by_dataset.setdefault(problem.dataset, []).append(problem)
    named = and_joined(
        f"{code(each.name)} ({_facts(each, own)})" for each, own in by_dataset.items()
    )
    yield f"We used {counted(len(by_dataset), 'dataset')}: {named}."
    for dataset, own in by_dataset.items():
        classes = list(dict.fromkeys(each.classes for each in own))
        if len(classes) > 1 or len(own[0].labels) < len(dataset.labels):
            shown = f": {and_joined(map(code, classes))}" * (len(classes) <= _MOST_NAMED)
            positive = " Of two classes, the one named last was the positive one." * bool(shown)
            yield f"{code(dataset.name)} gave {counted(len(classes), 'task')}{shown}.{positive}"
        if dataset.left_out:
            why = and_joined(
                f"{code(name)} ({text(why)})" for name, why in dataset.left_out.items()
            )
            yield f"Left out of {code(dataset.name)}: {why}."
        for note in dataset.notes:
            if note.kind in ("repeated", "unlabelled", "shared_rows", "shared_subjects"):
                yield f"In {code(dataset.name)}: {text(_first_sentence(note.text))}."


def _first_sentence(note: str) -> str:
    """What was done, without the advice that follows it."""
    return re.split(r"[.:;](?: |$)", note)[0]


def _facts(dataset: Dataset, problems: list[Problem]) -> str:
    facts = [
        counted(len(dataset.y), "row"),
        counted(len(dataset.features), "feature"),
        counted(len(dataset.labels), "class", "classes"),
    ]
    if len(dataset.labels) == 2 and len({each.labels for each in problems}) == 1:
        facts.append(f"positive class {code(problems[0].labels[1])}")
    if dataset.groups is not None:
        by = f" by {code(dataset.grouped_by)}" if dataset.grouped_by else ""
        by += " of consecutive rows" if dataset.has_blocks else ""
        is_main = slice(None) if dataset.in_test_file is None else ~dataset.in_test_file
        facts.append(counted(len(np.unique(dataset.groups[is_main])), "group") + by)
    return ", ".join([*facts, *filter(None, [dataset.origin])])


def resampling(problems: list[Problem]) -> Iterator[str]:
    everywhere = {each.dataset.name for each in problems}
    splits = by_description((each.dataset.name, _split(each)) for each in problems)
    for nth, (split, names) in enumerate(splits.items()):
        where = "" if set(names) == everywhere else f" on {and_joined(map(code, names))}"
        yield f"Classifiers were{' also' * (nth > 0 and not where)} scored{where} {split}."
    yield "All the classifiers got the same resamples."


def _split(problem: Problem) -> str:
    label, count = re.sub(r" x\d+$", "", problem.split), len(problem.resamples)
    repeats = len({each.repeat for each in problem.resamples})
    times = f", repeated {repeats:,} times" * (repeats > 1)
    unit = "row" if problem.groups is None else "group"
    kind = "unstratified" if label.endswith("unstratified") else "stratified"
    whole = ", keeping groups whole" * (unit == "group")
    if label == "train_all":
        return "on the rows that they were trained on"
    if label == "predefined":
        return "on a predefined test set"
    if label == "leave_one_out":
        return f"by leaving out each {unit} in turn, and pooling the predictions"
    if not label[0].isdigit():
        pooled = ", pooling the predictions" * (problem.scoring == "pooled")
        return f"by the splitter {code(label)}, in {counted(count, 'resample')}{pooled}"
    if problem.order_by is not None:
        spans = "the latest rows by" if count == 1 else f"{counted(count, 'successive span')} of"
        gap = f", with a gap of {problem.gap:g}" if problem.gap else ""
        return f"on {spans} {code(problem.order_by)}, after training on earlier rows alone{gap}"
    if " folds" in label:
        return f"by {kind} {count // repeats}-fold cross-validation{times}{whole}"
    sizes = label.removesuffix(" unstratified")
    if "/" in sizes:
        sizes += f" {'training/validation/test' if sizes.count('/') == 2 else 'training/test'}"
    return f"on {counted(count, f'random {kind} holdout')} ({sizes}){whole}"
