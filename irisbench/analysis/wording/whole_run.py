"""One answer for several problems: the main problem's, and how far it holds in the others."""

from collections.abc import Iterator
from math import isnan

from irisbench.analysis.board import Columns
from irisbench.analysis.wording import datasets
from irisbench.analysis.wording.answer import Answer, Sentence, Topic, answer, joined
from irisbench.analysis.wording.judged import Judged, Tables
from irisbench.analysis.wording.lessons import Lesson, lessons, nearly_enough, worded
from irisbench.analysis.wording.problem import (
    describe_suspects,
    headline,
    list_threshold_cautions,
    own_sentences,
    problem_answer,
    ruled_out,
    why,
)
from irisbench.text import counted, figure

_MOST_EXCEPTIONS = 2
_MOST_SIZES = 4


def stored_answer(problem: Judged) -> Answer:
    """A run of format 1 lacks most of what an answer is made of, but holds its own words."""
    if not isnan(problem.verdict.margin) or problem.verdict.best is None:
        return problem_answer(problem)
    why = problem.record["text"].rstrip(".")
    return answer(headline(problem), [("Why", why)], problem.verdict.simplest)


def run_answer(tables: Tables) -> Answer:
    if tables.findings("dataset_ranks"):
        return datasets.ranks_answer(tables)
    found = _over_problems(tables)
    # Importances are found after the verdicts, whose text so cannot hold them.
    if "Features" not in found.by_topic and (reliance := _reliance(tables.by_interest[0])):
        found.by_topic["Relies on"] = reliance
    return found


def _reliance(main: Judged) -> str:
    """The feature that the recommended cell would miss most, where that is more than chance."""
    every = main.findings("importance")
    if len(every) < 2 or not every[0]["low"] > 0 or main.verdict.beats_baseline is False:
        return ""
    cost = f"{figure(every[0]['importance'])} of its {every[0]['metric']}"
    return f"The feature that it uses most is {every[0]['feature']}: shuffling that costs {cost}."


def _over_problems(tables: Tables) -> Answer:
    main, *others = tables.by_interest
    if not others:
        return stored_answer(main)
    if main.verdict.best is None:
        reason = stored_answer(main).by_topic["Why"].rstrip(".")
        return answer(f"None of the {len(others) + 1:,} problems has a leader", [("Why", reason)])
    opening = f"For {_title(main)}"
    if isnan(main.verdict.margin):
        said: list[Sentence] = [("Why", f"{opening}: {main.record['text'].rstrip('.')}")]
        return answer(headline(main), said, main.verdict.simplest)
    reason, found = why(main), list(_shared_lessons(tables))
    sentences: list[Sentence] = [
        ("Why", f"{opening}, {reason[0].lower()}{reason[1:]}"),
        *worded(found),
        *nearly_enough(main),
        *own_sentences(main),
        *_elsewhere(main, others),
        *_hardest_classes(main),
        *_training_sizes(main),
        *datasets.left_out(tables),
    ]
    if not any(each.topic == "Ruled out" for each in found):
        sentences += ruled_out(main)
    for each in others:
        if each.record["dataset"] != main.record["dataset"]:
            sentences += describe_suspects(each, f" on {each.record['dataset']}")
    cautions = [
        caution
        for other in others
        for caution in list_threshold_cautions(
            other, other.verdict.simplest, f" for {_title(other)}"
        )
    ]
    sentences += cautions[:_MOST_EXCEPTIONS]
    return answer(headline(main), sentences, main.verdict.simplest)


def _title(problem: Judged) -> str:
    """What tells it from the run's other problems. Training scores are beside the point."""
    rivals = [each for each in problem.tables.problems if each.is_training == problem.is_training]

    def varies(key: str) -> bool:
        among = rivals if rivals[1:] else problem.tables.problems
        return any(each.record[key] != problem.record[key] for each in among)

    names = [problem.record["dataset"]] * varies("dataset") + [problem.classes] * varies("classes")
    split = f"the split {problem.record['split']}" * varies("split")
    return " on ".join(filter(None, [", ".join(names), split]))


def _shared_lessons(tables: Tables) -> Iterator[Lesson]:
    """Those of the main problem, and those of at least half of the tested ones."""
    tested = [each for each in tables.by_interest if each.is_tested]
    taught: dict[tuple[Topic, str], list[tuple[Judged, Lesson]]] = {}
    for problem in tested:
        for lesson in lessons(problem):
            taught.setdefault((lesson.topic, lesson.subject), []).append((problem, lesson))
    for places in sorted(taught.values(), key=len, reverse=True):
        (first, lesson), count = places[0], len(places)
        is_main = first is tables.by_interest[0]
        if not is_main and count < len(tested) / 2:
            continue
        where = "" if is_main else f" for {_title(first)}"
        if count > 1:
            also = "every other problem" if count == len(tables.problems) else _others(count - 1)
            where += f"; likewise in {also}"
        elif len(tested) > 1:
            lesson, where = lesson._replace(subject=f"{lesson.subject} for {_title(first)}"), ""
        yield lesson._replace(evidence=lesson.evidence + where, brief=lesson.brief + where)


def _others(count: int) -> str:
    return counted(count, "other problem")


def _elsewhere(main: Judged, others: list[Judged]) -> Iterator[Sentence]:
    """Whether the recommended cell would do for the other problems too."""
    assert main.verdict.simplest is not None
    candidate = main.cell(main.verdict.simplest).candidate
    tested = [each for each in others if each.is_tested]
    exceptions = [each for each in tested if not _would_do(each, candidate.labels)]
    if main.verdict.beats_baseline is False:
        exceptions = [each for each in tested if each.verdict.beats_baseline]
    elif holding := len(tested) - len(exceptions):
        kind = "other problem" if len(tested) == len(others) else "other tested problem"
        which = f"{holding:,} of the {len(tested):,} {kind}s"
        if not exceptions:
            which = {1: f"the {kind}", 2: f"both {kind}s"}.get(holding, f"all {holding:,} {kind}s")
        yield "Why", f"The same cell leads or ties in {which}"
    for each in exceptions[:_MOST_EXCEPTIONS]:
        assert each.verdict.simplest is not None
        advice = f"use {each.name(each.verdict.simplest)} ({figure(each.verdict.expected)})"
        if each.verdict.beats_baseline is False:
            advice = "no cell is shown to beat guessing"
        if each.verdict.has_only_overlap:
            advice = "the test rows overlap the training rows, and give no score to expect"
        yield "Elsewhere", f"For {_title(each)}, {advice}"
    if more := len(exceptions[_MOST_EXCEPTIONS:]):
        yield "Elsewhere", f"The answer also differs in {_others(more)}"


def _would_do(problem: Judged, labels: dict[str, str]) -> bool:
    same = (cell.row for cell in problem.cells if cell.candidate.labels == labels)
    is_tied = any(problem.value("tied_with_best", row) for row in same)
    return is_tied and problem.verdict.beats_baseline is not False


def _hardest_classes(main: Judged) -> Iterator[Sentence]:
    pairs = _like(main, "class_pairs", "split")
    if pairs and pairs[0]["problem"] != main.number and pairs[0]["score"] != pairs[1]["score"]:
        hardest = f"{pairs[0]['classes']} ({figure(pairs[0]['score'])} at best)"
        yield "Elsewhere", f"The hardest classes to tell apart are {hardest}"


def _training_sizes(main: Judged) -> Iterator[Sentence]:
    scores = {each["n_train"]: each["score"] for each in _like(main, "split_leaders", "classes")}
    sizes = list(scores)
    # Sizes that hardly differ show the kind of split, and not what more rows are worth.
    if sizes and sizes[-1] < 0.8 * sizes[0]:
        most, *fewer = [*sizes[:-1][: _MOST_SIZES - 1], sizes[-1]]
        steps = [f"{figure(scores[most])} with {most:,} training rows"]
        steps += [f"{figure(scores[size])} with {size:,}" for size in fewer]
        yield "Elsewhere", f"The best {main.verdict.metric} is {joined(steps)}"


def _like(main: Judged, name: str, key: str) -> list[Columns]:
    """The rows of a table that have the main problem's dataset and `key`."""
    rows = main.tables.findings(name)
    return [row for row in rows if all(row[at] == main.record[at] for at in ("dataset", key))]
