"""The end of a run: the answer, a short table, failures, and where to read more."""

from math import isnan

from irisbench.analysis.failures import failures
from irisbench.analysis.wording.judged import Judged
from irisbench.analysis.wording.problem import sureness
from irisbench.outputs import PRINTED, REPORT
from irisbench.results.run import RunData
from irisbench.terminal.output import paragraph, say, table
from irisbench.text import counted, figure, shortened

_KEYS = "dataset", "classes", "split"
_LEADERS = 5
_PROBLEMS = 24
_FAILURES = 8


def show_outcome(run: RunData, has_report: bool) -> None:
    answer = run.answer()
    say()
    paragraph(answer.headline, "bold", indent=0)
    for topic, sentences in answer.by_topic.items():
        paragraph(sentences, "yellow" if topic == "Caution" else "")
    say()
    if len(run.tables.problems) == 1:
        _leaderboard(run.tables.problems[0])
    else:
        _problems(run.tables.problems)
    _show_failures(run)
    _show_gaps(run)
    record = run.record
    say()
    say(
        f"{counted(record['fits'], 'fit')} in {record['seconds']:.1f} s: "
        f"{record['reused']:,} reused from the cache, {record['failed']:,} failed."
    )
    if (run.folder / PRINTED).exists():
        say(f"What the classifiers printed: {run.folder / PRINTED}")
    say(f"Report: {run.folder / REPORT}" if has_report else f"Results: {run.folder}", "bold")


def _leaderboard(problem: Judged) -> None:
    """The leading cells, and the recommended one wherever it stands."""
    verdict, names = problem.verdict, problem.names
    scored = [row for row in problem.rows if not isnan(problem.score(row))]
    scored.sort(key=lambda row: (row != verdict.best, problem.value("rank", row)))
    rows = []
    for nth, row in enumerate(scored):
        if nth < _LEADERS or row == verdict.simplest:
            candidate = problem.cell(row).candidate
            classifier = shortened(names.classifiers[candidate.classifier], 60)
            settings = map(candidate.level, names.varied)
            cell = classifier, *settings, names.features(candidate)
            rows.append([str(problem.value("rank", row)), *_estimate(problem, row), *cell])
    if rows:
        heads = "rank", verdict.metric, "95% interval", "classifier", *names.varied, "features"
        table(heads, rows, right=[0, 1])


def _problems(every: list[Judged]) -> None:
    """A line for each, without the columns in which all are alike."""
    varied = [key for key in _KEYS if len({each.record[key] for each in every}) > 1]
    has_positive = any(each.verdict.positive for each in every)
    rows = []
    for each in every[:_PROBLEMS]:
        row = each.verdict.simplest
        names = [each.record[key] for key in varied] + [each.verdict.positive] * has_positive
        if row is None:
            rows.append([*names, "", sureness(each), ""])
        else:
            name = shortened(each.name(row), 80)
            rows.append([*names, figure(each.score(row)), sureness(each), name])
    names = varied + ["positive"] * has_positive
    table([*names, every[0].verdict.metric, "how sure", "best choice"], rows, right=[len(names)])
    if len(every) > _PROBLEMS:
        say(f"  ... and {counted(len(every) - _PROBLEMS, 'more problem')}.")


def _estimate(problem: Judged, row: int) -> tuple[str, str]:
    low, high = (problem.value(f"{problem.verdict.metric}_{end}", row) for end in ("low", "high"))
    return figure(problem.score(row)), "" if isnan(low) else f"{figure(low)} to {figure(high)}"


def _show_failures(run: RunData) -> None:
    found = failures(run.cells_by_problem)
    if found:
        say()
    for failure in found[:_FAILURES]:
        paragraph(
            f"{failure.classifier}: {failure.status} in {counted(failure.fits, 'fit')}"
            f"{failure.where}. {failure.message}",
            "yellow" if failure.status == "warning" else "red",
            indent=0,
        )
    if len(found) > _FAILURES:
        say(f"... and {counted(len(found) - _FAILURES, 'more kind')} of failure or warning.")


def _show_gaps(run: RunData) -> None:
    """Why cells whose fits all finished still lack a score."""
    summary = run.summary
    lacking = summary[
        summary[list(run.record["metrics"])].isna().any(axis=1) & (summary["failed"] == 0)
    ]
    for (name, note), count in lacking.value_counts(["classifier", "note"]).head(_FAILURES).items():
        paragraph(f"{name}, in {counted(count, 'cell')}: {note}", "yellow", indent=0)
