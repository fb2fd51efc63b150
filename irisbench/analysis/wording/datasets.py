"""The answer of several datasets: the classifiers' ranks, and how far they can be trusted."""

from collections.abc import Iterator
from math import inf
from statistics import fmean

from irisbench.analysis.board import Columns
from irisbench.analysis.inference import TIED_FROM
from irisbench.analysis.wording.answer import Answer, Sentence, answer, joined
from irisbench.analysis.wording.judged import Tables
from irisbench.analysis.wording.problem import describe_suspects, list_threshold_cautions
from irisbench.analysis.wording.reference import against_reference
from irisbench.text import figure

_MOST_LEFT_OUT = 3
_MAX_THRESHOLD_CAUTIONS = 3


def ranks_answer(tables: Tables) -> Answer:
    ranked = tables.findings("dataset_ranks")
    first = recommend_classifier(tables)
    beaten = {each["second"] for each in _differing(tables) if each["first"] == first["label"]}
    sentences = [*(_ranks(ranked) if first is ranked[0] else _explain_mean_loss(tables, first))]
    sentences += [*_scores(tables, first["label"]), *_tests(tables, ranked, first["label"])]
    sentences += [*left_out(tables), *against_reference(tables.findings("reference"))]
    if too_few := _too_few(tables, "reference"):
        sentences.append(("Compared", too_few))
    for each in tables.problems:
        sentences += describe_suspects(each, f" on {each.record['dataset']}")
    cautions = [
        caution
        for problem in tables.problems
        for row in problem.rows
        if (problem.value("classifier", row), problem.value("params", row))
        == (first["classifier"], first["params"])
        for caution in list_threshold_cautions(problem, row, f" on {problem.record['dataset']}")
    ]
    sentences += list(dict.fromkeys(cautions))[:_MAX_THRESHOLD_CAUTIONS]
    if hopeless := _hopeless(tables):
        sentences.append(("Caution", f"No cell is shown to beat guessing on {joined(hopeless)}"))
    verb = "Use" if len(beaten) == len(ranked) - 1 else "Start with"
    return answer(f"{verb} {first['label']}", sentences)


def recommend_classifier(tables: Tables) -> Columns:
    """Return the row of `dataset_ranks` with the least mean loss, of those not shown to be behind.

    Ranks ignore the size of a gap, so they decide only where the tests find a difference.
    """
    ranked = tables.findings("dataset_ranks")
    behind = {pair["second"] for pair in _differing(tables)}
    contenders = [row for row in ranked if row["label"] not in behind] or ranked
    losses = compute_mean_losses(tables)
    return min(contenders, key=lambda row: losses[row["label"]])


def compute_mean_losses(tables: Tables) -> dict[str, float]:
    """Return each ranked classifier's mean gap to each dataset's best score, by label."""
    best: dict[str, float] = {}
    for entry in tables.findings("dataset_scores"):
        best[entry["dataset"]] = max(best.get(entry["dataset"], -inf), tables.sign * entry["score"])
    return {
        row["label"]: round(fmean(best.values()) - tables.sign * row["mean_score"], 10) + 0.0
        for row in tables.findings("dataset_ranks")
    }


def _explain_mean_loss(tables: Tables, recommended: Columns) -> Iterator[Sentence]:
    top = tables.findings("dataset_ranks")[0]
    losses = compute_mean_losses(tables)
    loss, top_loss = (figure(losses[row["label"]]) for row in (recommended, top))
    yield (
        "Why",
        f"Over {top['datasets']:,} datasets its mean loss to each dataset's best score is {loss}, "
        "the least of the classifiers that are not ruled out",
    )
    yield (
        "Why",
        f"By mean rank {top['label']} comes first ({top['mean_rank']:.2f} against "
        f"{recommended['mean_rank']:.2f}), but it is not shown to be better, and its mean loss is "
        f"{top_loss}",
    )


def _hopeless(tables: Tables) -> list[str]:
    """The datasets that were tested against guessing, and never beat it."""
    outcomes: dict[str, set[bool | None]] = {}
    for each in tables.problems:
        outcomes.setdefault(each.record["dataset"], set()).add(each.verdict.beats_baseline)
    return [name for name, own in outcomes.items() if False in own and True not in own]


def _differing(tables: Tables) -> list[Columns]:
    return [each for each in tables.findings("dataset_tests") if each["different"]]


def _ranks(ranked: list[Columns]) -> Iterator[Sentence]:
    first, *others = ranked
    verb = "shares" if first["mean_rank"] == others[0]["mean_rank"] else "has"
    lead = f"It {verb} the best mean rank over {first['datasets']:,} datasets"
    wins = f"comes first on {first['wins'] or 'none'} of them"
    yield "Why", f"{lead}, {first['mean_rank']:.2f}, and {wins}"
    rest = [f"{each['label']} ({each['mean_rank']:.2f})" for each in others]
    yield "Why", f"Then come{'s' * (len(rest) == 1)} {joined(rest)}"


def _scores(tables: Tables, label: str) -> Iterator[Sentence]:
    every, metric = tables.findings("dataset_scores"), tables.problems[0].verdict.metric
    own = {each["dataset"]: each["score"] for each in every if each["label"] == label}
    rising = sorted(own, key=own.__getitem__)
    ends = [f"{figure(own[name])} on {name}" for name in (rising[0], rising[-1])]
    yield "Score", f"Its mean {metric} runs from {' to '.join(ends)}"
    best = max(every, key=lambda each: tables.sign * (each["score"] - own[each["dataset"]]))
    if gap := abs(best["score"] - own[best["dataset"]]):
        loss = f"{figure(gap)}, to {best['label']} on {best['dataset']}"
        yield "Score", f"The most that it loses by is {loss}"


def _tests(tables: Tables, ranked: list[Columns], first: str) -> Iterator[Sentence]:
    if too_few := _too_few(tables, "pairs"):
        yield "Not settled", too_few
        return
    if not tables.findings("friedman"):
        count = ranked[0]["datasets"]
        yield "Not settled", f"{count} datasets are too few to test whether this order is chance"
        return
    p_value, differing = tables.findings("friedman")[0]["p_value"], _differing(tables)
    friedman = f"Friedman's test (p = {p_value:.2g})"
    wilcoxon = "Wilcoxon's test, with Holm's adjustment"
    if not differing:
        if p_value >= TIED_FROM:
            yield "Not settled", f"No pair really differs: by {friedman} this order could be chance"
        elif tables.findings("dataset_tests"):
            yield "Not settled", f"{friedman} finds that the order is not all chance"
            yield "Not settled", f"But no one pair is shown to differ by {wilcoxon}"
        else:
            yield "Not settled", f"{friedman} finds a difference, among too many to test each pair"
        return
    winners: dict[str, list[str]] = {}
    for each in reversed(differing):
        winners.setdefault(each["second"], []).insert(0, each["first"])
    losses = [f"{loser} is really behind {joined(names)}" for loser, names in winners.items()]
    yield "Ruled out", f"By {wilcoxon}, {'; '.join(losses[:3])}"
    if len(losses) > 3:
        yield "Ruled out", f"In all, {len(differing):,} pairs differ"
    rivals = [row["label"] for row in ranked if row["label"] != first]
    if open_ := [label for label in rivals if first not in winners.get(label, ())]:
        yield "Not settled", f"These datasets cannot tell {first} apart from {joined(open_)}"


def left_out(tables: Tables) -> Iterator[Sentence]:
    every = tables.findings("unranked")
    for each in every[:_MOST_LEFT_OUT]:
        yield "Caution", f"The ranks leave out {each['label']}: it {each['reason']}"
    if more := [each["label"] for each in every[_MOST_LEFT_OUT:]]:
        yield "Caution", f"They also leave out {joined(more)}"


def _too_few(tables: Tables, comparisons: str) -> str:
    notes = {each["comparisons"]: each["text"] for each in tables.findings("too_few_datasets")}
    return str(notes.get(comparisons, "")).rstrip(".")
