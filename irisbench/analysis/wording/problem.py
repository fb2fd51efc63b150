"""One problem's answer: what to use, what to expect of it, and what is left open."""

from collections.abc import Iterator
from math import isnan

from irisbench.analysis.inference import TIED_FROM
from irisbench.analysis.threshold_checks import ThresholdCheck
from irisbench.analysis.wording.answer import Answer, Sentence, answer, joined
from irisbench.analysis.wording.judged import Judged
from irisbench.analysis.wording.lessons import lessons, nearly_enough, worded
from irisbench.analysis.wording.reference import against_reference
from irisbench.analysis.wording.thresholds import describe_threshold
from irisbench.text import counted, figure

_MOST_NAMED = 2  # cells in one sentence


def problem_answer(problem: Judged) -> Answer:
    verdict = problem.verdict
    if verdict.best is None:
        return answer("There is no leader", [("Why", _no_leader(problem))])
    found = lessons(problem)
    sentences = [*worded(found), *nearly_enough(problem), *own_sentences(problem)]
    if not any(each.topic == "Ruled out" for each in found):
        sentences += ruled_out(problem)
    return answer(headline(problem), [("Why", why(problem)), *sentences], verdict.simplest)


def own_sentences(problem: Judged) -> list[Sentence]:
    """Those that an answer for the whole run takes from its main problem as they are."""
    kinds = _choices, _indifferent, _expected, describe_suspects, _cautions, _unsettled
    sentences = [sentence for kind in kinds for sentence in kind(problem)]
    sentences += list_threshold_cautions(problem, problem.verdict.simplest)
    return [*sentences, *against_reference(problem.findings("reference"))]


def sureness(problem: Judged) -> str:
    """A few words for a table of problems."""
    verdict, others = problem.verdict, problem.verdict.ranked - 1
    if verdict.best is None:
        return "no cell has a score"
    if problem.is_training:
        return "training score"
    if verdict.is_ranking_inflated:
        return "test rows overlap training"
    if verdict.beats_baseline is False:
        return "not shown to beat guessing"
    return {
        "clear": "clearly ahead",
        "weak": "ahead, weak evidence",
        "tied": "all tie"
        if verdict.tied == others
        else f"{verdict.tied + 1:,} of {others + 1:,} tie",
    }.get(verdict.evidence, "not tested" if others else "no rival")


def _finished(problem: Judged) -> list[int]:
    return [row for row in problem.rows if not problem.value("failed", row)]


def _no_leader(problem: Judged) -> str:
    if not (finished := _finished(problem)):
        return "Every cell has a fit that did not finish"
    return f"No cell has a score: {problem.value('note', finished[0]).rstrip('.')}"


def headline(problem: Judged) -> str:
    verdict = problem.verdict
    assert verdict.simplest is not None
    name = problem.name(verdict.simplest)
    if verdict.has_only_overlap:
        return f"This test file gives no score for new {_get_new_units(problem)}"
    if verdict.ranked == 1:
        return f"The only cell {'with a score ' * (verdict.cells > 1)}is {name}"
    if verdict.beats_baseline is False:
        return "No cell is shown to beat guessing"
    if problem.is_flattered:
        return f"The training rows are fitted best by {name}"
    return f"Use {name}"


def why(problem: Judged) -> str:
    """It begins with a word of ours, so it can follow an opening such as `For setosa vs rest,`."""
    verdict = problem.verdict
    assert verdict.best is not None and verdict.simplest is not None
    metric = f"{'training ' * problem.is_flattered}{verdict.metric}"
    score, own = figure(verdict.score), figure(verdict.simplest_score)
    leader = problem.name(verdict.best)
    if verdict.simplest_reason == "independent_rows":
        name = "it" if verdict.beats_baseline is not False else problem.name(verdict.simplest)
        return (
            f"On the test rows that are independent of training, {name} leads with {metric} {own}"
        )
    if verdict.ranked == 1 and not verdict.has_only_overlap:
        return f"It has {metric} {score}"
    if verdict.beats_baseline is False or verdict.has_only_overlap:
        return f"The leader of {counted(verdict.ranked, 'cell')} is {leader}, with {metric} {score}"
    if verdict.simplest == verdict.best:
        return _lead(problem, f"{metric} {score}")
    gap = figure(verdict.simplest_gap)
    if verdict.simplest_reason == "all_features":
        gain = "nothing" if own == score else f"only {gap}"
        why_all = f"Leaving features out gains {gain}, so keep them: the leader is {leader}"
        return f"It has {metric} {own}. {why_all}"
    behind = "as much as" if own == score else f"only {gap} behind"
    few = counted(problem.value("n_features", verdict.simplest), "feature")
    return f"With just {few} it has {metric} {own}, {behind} the leader, {leader}"


def _lead(problem: Judged, score: str) -> str:
    verdict = problem.verdict
    others = "the other cell" if verdict.ranked == 2 else f"all {verdict.ranked - 1:,} other cells"
    return {
        "clear": f"It leads with {score}, clearly ahead of {others}",
        "weak": f"It leads with {score}, ahead of {others}, but the evidence is weak",
    }.get(
        verdict.evidence,
        f"It is the leader of {verdict.cells - verdict.failed:,} cells, with {score}",
    )


def _choices(problem: Judged) -> Iterator[Sentence]:
    """What the recommended cell's fits tuned or selected. The most frequent come first."""
    row = problem.verdict.simplest
    if row is None or not (made := problem.choices(row)):
        return
    values: dict[str, str] = {}
    for each in made:
        if each["kind"] != "feature":
            values.setdefault(each["name"], f"{each['name']}={each['value']}")
    features = [each["name"] for each in made if each["kind"] == "feature"]
    chosen = [*values.values(), *features[: problem.value("n_features", row)]]
    yield "Why", f"Its fits most often chose {joined(chosen, 5)}"


def _indifferent(problem: Judged) -> Iterator[Sentence]:
    """The parameters that the recommended cell's name gives, but which could have other values."""
    verdict = problem.verdict
    if not problem.is_tested or verdict.simplest is None or not problem.is_advised:
        return
    classifier, matters = problem.value("classifier", verdict.simplest), dict[str, bool]()
    for each in problem.findings("effects"):
        if each["parameter"] and each["classifier"] == classifier:
            is_real = each["p_value"] < TIED_FROM or each["ruled_out"] or bool(each["depends_on"])
            matters[each["parameter"]] = matters.get(each["parameter"], False) or is_real
    if idle := [name for name, does in matters.items() if not does]:
        yield "Why", f"The choice of {joined(idle)} is not shown to matter here"


def _expected(problem: Judged) -> Iterator[Sentence]:
    verdict = problem.verdict
    if not isnan(verdict.expected):
        sentence = f"Expect {verdict.metric} {figure(verdict.expected)} on new rows"
        if not isnan(verdict.expected_low):
            ends = map(figure, (verdict.expected_low, verdict.expected_high))
            sentence += f" (95% interval {' to '.join(ends)})"
        if verdict.overlap_share:
            sentence += ", going by the test rows that are independent of training"
        elif figure(verdict.expected) != figure(verdict.simplest_score):
            sentence += ", once the luck of picking is taken off"
        yield "Score", sentence
    if verdict.pooled_counts:
        yield (
            "Score",
            f"That is the {verdict.metric} of all test predictions pooled, because some resamples "
            "have too few actual or predicted rows of a class",
        )
    guess, baseline = _describe_guess(problem), figure(verdict.baseline)
    if verdict.beats_baseline:
        yield "Score", f"{guess[0].upper()}{guess[1:]} gets {baseline}"
    elif verdict.beats_baseline is not None:
        yield "Why", f"It is not shown to beat {guess} ({baseline})"
        if verdict.baseline == 1 and verdict.baseline_kind in ("majority", "constant"):
            yield (
                "Why",
                f"A constant guess has a perfect {verdict.metric}, so rank by a metric that counts "
                "both kinds of error, such as balanced_accuracy",
            )
    if verdict.positive:
        positive = f"The positive class is {verdict.positive}"
        yield "Why" if isnan(verdict.expected) else "Score", positive


def _describe_guess(problem: Judged) -> str:
    verdict = problem.verdict
    if problem.tables.needs in ("scores", "probabilities"):
        return "always giving the classes' shares"
    return {
        "constant": f"always guessing {verdict.baseline_class}",
        "random": "guessing at random",
        "target": f"flagging {100 * verdict.baseline_flag_rate:.3g}% of rows at random",
    }.get(verdict.baseline_kind, "always guessing the most common class")


def list_threshold_cautions(problem: Judged, row: int | None, where: str = "") -> list[Sentence]:
    """Return the warnings about the threshold of the cell at `row` of `summary`."""
    records = (record for record in problem.findings("threshold_checks") if record["cell"] == row)
    checks = (
        ThresholdCheck(*map(record.__getitem__, ThresholdCheck._fields)) for record in records
    )
    return [("Caution", text) for check in checks for text in describe_threshold(check, where)]


def list_cell_cautions(problem: Judged, row: int) -> Iterator[str]:
    """Yield the cautions, with no full stop, that apply to the cell at `row` of `summary`."""
    verdict = problem.verdict
    if problem.value("failed", row):
        yield f"{counted(problem.value('failed', row), 'fit')} of this cell did not finish"
    if verdict.beats_baseline is False:
        yield f"No cell is shown to beat guessing in {verdict.metric}"
    elif (
        row != verdict.simplest and problem.is_tested and problem.value("p_value", row) < TIED_FROM
    ):
        yield f"Another cell is shown to have a better {verdict.metric}"
    if problem.is_training:
        yield "The run scored this cell on its training rows only"
    sentences = *describe_suspects(problem, row=row), *list_threshold_cautions(problem, row)
    yield from (text for topic, text in (*sentences, *_cautions(problem)) if topic == "Caution")


def describe_suspects(
    problem: Judged, where: str = "", row: int | None = None
) -> Iterator[Sentence]:
    """Name a cell's features that are probably known only after the outcome.

    `row` is its row of `summary`, by default that of the recommended cell.
    """
    if (row := problem.verdict.simplest if row is None else row) is None:
        return
    cell = problem.cell(row)
    dataset, subset = cell.problem.dataset, cell.candidate.subset
    seen = {dataset.features[column].name for column in subset.columns}
    if subset.selection:
        seen = problem.chosen_features(cell.row)
    if seen.isdisjoint(suspect.column for suspect in dataset.suspects):
        return
    names, first = [suspect.column for suspect in dataset.suspects], dataset.suspects[0]
    pronoun = "it" if len(names) == 1 else "them"
    sentence = (
        f"The score{where} rests on {joined(names, 12)}, which may be known only after the outcome"
    )
    if first.score_with is not None and first.score_without is not None:
        sentence += (
            f": without {pronoun}, a quick forest's balanced accuracy falls from "
            f"{first.score_with:.2f} to {first.score_without:.2f}"
        )
    yield (
        "Caution",
        f"{sentence}. If new rows will lack {pronoun}, list {pronoun} under ignore in the suite",
    )


def _describe_overlap(problem: Judged) -> str:
    verdict = problem.verdict
    share = "All" if verdict.overlap_share == 1 else f"{max(verdict.overlap_share, 0.01):.0%} of"
    relation = "belong to subjects in" if _get_new_units(problem) == "subjects" else "are copies of"
    return f"{share} the test rows {relation} the training rows, which inflates the listed scores"


def _get_new_units(problem: Judged) -> str:
    kinds = {note.kind for note in problem.cells[0].problem.dataset.notes}
    return "subjects" if "shared_subjects" in kinds else "rows"


def _cautions(problem: Judged) -> Iterator[Sentence]:
    verdict, is_of_history = problem.verdict, problem.tables.needs == "history"
    if problem.is_training:
        yield (
            "Not settled",
            "A training score says little about new rows: for that, add a split such as 70/30",
        )
    if verdict.overlap_share:
        yield "Caution", _describe_overlap(problem)
    elif verdict.no_copy_best is not None:
        same = verdict.no_copy_best == verdict.best
        who = "the same cell" if same else problem.name(verdict.no_copy_best)
        yield (
            "Caution",
            f"{verdict.copy_share:.0%} of test rows have a copy among the training rows,"
            f" and on the rest {who} leads, with {figure(verdict.no_copy_score)}",
        )
    elif verdict.copy_share == 1:
        yield "Caution", "Every test row has a copy among the training rows"
    if verdict.scoring == "pooled" and problem.tables.needs == "scores":
        yield (
            "Caution",
            f"This split pools the scores of different fits, which biases {verdict.metric} "
            "downwards: for an unbiased one, use a split such as {folds: 5}",
        )
    if verdict.failed:
        yield "Caution", f"Failed fits leave {counted(verdict.failed, 'cell')} with no rank"
    if unscored := verdict.cells - verdict.failed - verdict.ranked:
        cells = counted(unscored, "cell")
        if is_of_history:
            unreached = [row for row in _finished(problem) if isnan(problem.score(row))]
            names = joined([problem.name(row) for row in unreached]) if unscored <= 3 else cells
            yield "Ruled out", f"Training never gave {verdict.metric} a value for {names}"
        else:
            yield "Caution", f"There is no {verdict.metric} for {cells}"


def ruled_out(problem: Judged) -> Iterator[Sentence]:
    """For where no one classifier or setting is to blame."""
    verdict = problem.verdict
    if not problem.is_tested or verdict.simplest is None:
        return
    rows = [row for row in problem.rows if problem.value("gap_low", row) > 0]
    if len(rows) > _MOST_NAMED:
        sentence = f"{len(rows):,} of the {verdict.ranked:,} cells are shown to be behind"
        needed = [
            each for each in problem.findings("needed_features") if each["cells"] == len(rows)
        ]
        yield "Ruled out", sentence + (f": those without {needed[0]['features']}" if needed else "")
        return
    for row in rows:
        gap, low, high = (figure(problem.value(f"gap{end}", row)) for end in ("", "_low", "_high"))
        name = problem.name_beside(row, verdict.simplest)
        yield "Ruled out", f"The leader beats {name} by {gap} ({low} to {high})"


def _unsettled(problem: Judged) -> Iterator[Sentence]:
    verdict = problem.verdict
    if verdict.is_ranking_inflated:
        return
    if verdict.tied and not problem.is_tested:
        yield "Why", f"It shares that score with {_tied_cells(problem)}"
    elif verdict.evidence == "untested" and verdict.ranked > 1 and not problem.is_training:
        yield "Not settled", "There is too little to test whether its lead is more than luck"
    elif verdict.tied:
        tie = f"the leader cannot be told apart from {_tied_cells(problem)}"
        which = "which is" if verdict.tied == 1 else "which are"
        behind = f"{which} at most {figure(verdict.tied_gap_high)} behind"
        if verdict.ties_are_within_margin:
            yield "Why", f"The choice hardly matters: {tie}, {behind}"
        else:
            yield "Not settled", f"On {counted(verdict.rows, 'row')} {tie}, {behind}"
            if (verdict.rows_needed or 0) > verdict.rows and problem.tables.needs != "history":
                gap = f"a gap of {verdict.margin:g}"
                yield (
                    "Not settled",
                    f"It would take about {verdict.rows_needed:,} rows to show {gap}",
                )
    if verdict.repeats_needed:
        few = (
            f"These {verdict.resamples} resamples are"
            if verdict.resamples > 1
            else "One resample is"
        )
        yield "Not settled", f"{few} too few to tell, so set repeats: {verdict.repeats_needed}"


def _tied_cells(problem: Judged) -> str:
    best, tied = problem.verdict.best, problem.verdict.tied
    if tied > _MOST_NAMED or best is None:
        every = "any of the " * (tied == problem.verdict.ranked - 1 and problem.is_tested)
        return f"{every}{tied:,} other cells"
    rows = [row for row in problem.rows if row != best and problem.value("tied_with_best", row)]
    return joined([problem.name_beside(row, best) for row in rows])
