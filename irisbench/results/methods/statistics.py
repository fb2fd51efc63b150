"""The metrics and the tests, by their names in `docs/statistics.md`."""

from collections.abc import Iterator

from irisbench.results.methods.words import and_joined, code, text
from irisbench.results.run import RunData
from irisbench.text import counted


def statistics(run: RunData) -> list[str]:
    return [
        *_metrics(run),
        *_within_a_problem(run),
        *_over_datasets(run),
        *_against_one(run),
        *_too_few(run),
    ]


def _metrics(run: RunData) -> Iterator[str]:
    (first, described), *others = run.record["metrics"].items()
    lower = " (lower is better)" * (not described["higher_is_better"])
    also = f", and also scored by {and_joined(code(name) for name, _ in others)}" if others else ""
    yield f"Candidates were ranked by {code(first)}{lower}{also}."
    if any(each.problem.scoring == "mean" and each.shape[1] > 1 for each in run.fits):
        unless = ", unless predictions were pooled" * any(run.verdicts["scoring"] == "pooled")
        yield f"A score is the mean over the resamples{unless}."
    if any(run.verdicts.get("has_pooled_cells", ())):
        yield (
            "Where some resamples had too few actual or predicted rows of a class, metrics that "
            "are ratios of counts were computed on the pooled counts of all resamples."
        )


def _within_a_problem(run: RunData) -> Iterator[str]:
    problems = [each.problem for each in run.fits if each.problem.scoring != "training"]
    if len(problems) < len(run.fits):
        yield "Training scores got no interval and no test."
    metric = next(iter(run.record["metrics"].values()))
    is_one_test = {len(each.resamples) == 1 or each.scoring == "pooled" for each in problems}
    compares = (run.summary["p_value"].notna().groupby(run.summary["problem"]).sum() > 1).any()
    if "gap" not in run.summary:  # format 1
        one = "McNemar's exact test or a bootstrap" if metric["share_right"] else "a bootstrap"
        tests = {False: "Nadeau and Bengio's corrected t-test", True: f"{one} of the test rows"}
        if compares:
            used = and_joined((tests[each] for each in sorted(is_one_test)), "or")
            yield f"Each was compared with the best by {used}, with Holm's adjustment, at 0.05."
        return
    if problems and metric["needs"] == "history":
        yield "Its variance was Nadeau and Bengio's, which allows for resamples that share rows."
    elif problems:
        units = and_joined(("rows" if each.groups is None else "groups" for each in problems), "or")
        through = ", each followed through the resamples" * (False in is_one_test)
        yield f"The 95% intervals use irisbench's variance over the test {units}{through}."
    if compares:
        yield (
            "Within a problem, paired t-tests with that variance and Hsu's multiple comparisons "
            "with the best, stepped down, at 0.05, told which candidates were behind the best."
        )


def _over_datasets(run: RunData) -> Iterator[str]:
    findings = run.findings
    if "dataset_ranks" in findings:
        ranks = findings["dataset_ranks"]
        yield (
            f"We ranked {len(ranks):,} classifiers on each of "
            f"{counted(int(ranks['datasets'][0]), 'dataset')}, with ties sharing their mean rank."
        )
        if run.summary.duplicated(["dataset", "classifier", "params"]).any():
            yield "A score there is the mean over the problems and settings in which all had one."
    for row in findings["unranked"].to_dict("records") if "unranked" in findings else ():
        yield f"{code(row['label'])} was left out of the ranks: it {text(row['reason'])}."
    if "friedman" in findings:
        [test] = findings["friedman"].to_dict("records")
        yield (
            "The mean ranks were compared by Friedman's test, in Iman and Davenport's form and "
            f"corrected for ties (p = {test['p_value']:.2g})."
        )
    if "dataset_tests" in findings:
        pairs = len(findings["dataset_tests"])
        adjusted = (
            f", with Holm's adjustment over the {pairs:,} pairs; a pair differs if both this and "
            "Friedman's p are below 0.05"
        )
        yield f"Pairs were compared by Wilcoxon's signed-rank test{adjusted * (pairs > 1)}."


def _too_few(run: RunData) -> list[str]:
    return list(run.findings.get("too_few_datasets", {}).get("text", ()))


def _against_one(run: RunData) -> Iterator[str]:
    if (found := run.findings.get("reference")) is None:
        return
    start = (
        f"Each other classifier was compared with {and_joined(map(code, found['reference']))} by"
    )
    if found["problem"].notna().any():
        yield f"{start} a paired t-test, with Holm's adjustment over those comparisons alone."
    else:
        yield (
            f"{start} Wilcoxon's signed-rank test over the datasets on which both had a score, "
            "with Holm's adjustment over those comparisons alone. The mean gap has Student's 95% "
            "interval."
        )
