"""What a problem teaches beyond its best cell: what cannot be left out, and what to avoid."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irisbench.analysis.board import Columns
from irisbench.analysis.wording.answer import Sentence, Topic, joined
from irisbench.analysis.wording.judged import Judged
from irisbench.text import figure

_MOST_AVOIDED = 4
_MOST_NEEDED = 2
_NEARLY = 2  # margins


class Lesson(NamedTuple):
    """Problems that teach the same lesson give it the same topic and subject."""

    topic: Topic
    subject: str
    evidence: str
    brief: str = ""  # the evidence, for a list


def lessons(problem: Judged) -> list[Lesson]:
    """The weightiest of each topic comes first."""
    if not problem.is_tested or problem.verdict.beats_baseline is False:
        return []
    harms = [each for each in problem.findings("effects") if _harms(problem, each)]
    whole = {each["level"] for each in harms if each["axis"] == "classifier"}
    harms = [
        each for each in harms if each["axis"] != "parameter" or each["classifier"] not in whole
    ]
    harms.sort(key=lambda each: problem.tables.sign * each["effect"])
    return [*_needed(problem), *(_avoided(problem, each) for each in harms)]


def worded(found: Sequence[Lesson]) -> Iterator[Sentence]:
    needed = [each for each in found if each.topic == "Features"]
    for each in needed[:_MOST_NEEDED]:
        yield each.topic, f"You need {each.subject}: {each.evidence}"
    avoided = [each for each in found if each.topic == "Ruled out"]
    if len(avoided) == 1:
        yield "Ruled out", f"Avoid {avoided[0].subject}: {avoided[0].evidence}"
    elif avoided:
        names = [f"{each.subject} ({each.brief})" for each in avoided]
        yield "Ruled out", f"Avoid {joined(names, _MOST_AVOIDED)}"


def nearly_enough(problem: Judged) -> Iterator[Sentence]:
    """The fewest features that come close, if they are at most half of the recommended cell's."""
    verdict = problem.verdict
    if not problem.is_tested or verdict.simplest is None or verdict.beats_baseline is False:
        return
    for each in problem.findings("feature_counts"):
        count = each["n_features"]
        is_few = count <= problem.value("n_features", verdict.simplest) / 2
        if is_few and each["gap"] <= _NEARLY * verdict.margin:
            few = "One feature is" if count == 1 else f"{count:,} features are"
            cell = f"{problem.name(each['best'])} scores {figure(each['score'])}"
            behind = f"at most {figure(each['gap_high'])} behind"
            yield "Features", f"{few} nearly enough: {cell}, {behind}"
            return


def _needed(problem: Judged) -> Iterator[Lesson]:
    # Features that the same cell lacks were not shown to be needed one by one.
    by_cell: dict[int, list[Columns]] = {}
    for each in problem.findings("needed_features"):
        by_cell.setdefault(each["best"], []).append(each)
    for alike in by_cell.values():
        sets = alike if alike[0]["size"] == 1 else alike[:1]
        them = {1: "it", 2: "either"}.get(sum(each["size"] for each in sets), "any of them")
        evidence = f"without {them}, the best cell is {figure(sets[0]['gap'])} behind"
        yield Lesson("Features", " or ".join(each["features"] for each in sets), evidence)


def _harms(problem: Judged, effect: Columns) -> bool:
    is_far = problem.value("gap", effect["best"]) > problem.verdict.margin
    # A classifier's own parameter or setting is not to blame where the whole classifier is behind.
    is_to_blame = effect["axis"] != "feature" and not effect["classifier"]
    return bool(effect["advice"] == "avoid" or (is_to_blame and effect["ruled_out"] and is_far))


def _avoided(problem: Judged, effect: Columns) -> Lesson:
    verdict, axis, level, best = problem.verdict, effect["axis"], effect["level"], effect["best"]
    subject = {
        "classifier": level,
        "feature": f"the feature {level}",
        "parameter": f"{effect['classifier']} with {effect['parameter']}={level}",
    }.get(axis, " for ".join(filter(None, [f"{axis}={level}", effect["classifier"]])))
    if not effect["ruled_out"]:
        cost = figure(abs(effect["effect"]))
        others = "leaving it out" if axis == "feature" else "the others"
        evidence = f"all else the same, it does {cost} worse than {others}"
        return Lesson("Ruled out", subject, evidence, f"{cost} worse than {others}")
    brief = f"at best {figure(problem.score(best))}"
    evidence = f"it scores {brief}, {figure(problem.value('gap', best))} behind the leader"
    low, high = (problem.value(f"{verdict.metric}_{end}", best) for end in ("low", "high"))
    if low <= verdict.baseline <= high:
        evidence += ", and is not shown to beat guessing"
    return Lesson("Ruled out", subject, evidence, brief)
