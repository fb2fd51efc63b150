"""What a run did, in the words of a paper. It is read off the stored fits, not off the suite."""

from typing import Any

from irisbench.results.methods.candidates import candidates, gaps
from irisbench.results.methods.data import data, resampling
from irisbench.results.methods.fitting import fitting
from irisbench.results.methods.statistics import statistics
from irisbench.results.methods.words import and_joined, code
from irisbench.results.run import RunData
from irisbench.text import counted


def methods(run: RunData, tuned_by: str | None = None) -> str:
    """Markdown. `tuned_by` is the suite's first metric, where another now ranks."""
    problems = [each.problem for each in run.fits]
    paragraphs = (
        [*data(problems), *resampling(problems)],
        [
            *candidates(run),
            *fitting(run, tuned_by or next(iter(run.record["metrics"]))),
            *gaps(run),
        ],
        statistics(run),
        _software(run.record),
    )
    return "\n\n".join(" ".join(sentences) for sentences in paragraphs)


def _software(record: dict[str, Any]) -> list[str]:
    parts: dict[str, list[str]] = {}
    for part in record.get("merged") or [record]:
        used = and_joined(f"{name} {version}" for name, version in part["versions"].items())
        parts.setdefault(used, []).append(code(part["name"]))
    seed = f"Every random choice followed from the seed {record['seed']}."
    if "merged" not in record:
        return [f"The run used {next(iter(parts))}.", seed]
    merged = (
        f"The results of {counted(len(record['merged']), 'run')} were merged and analysed as one "
        f"by irisbench {record['merged_with']}, with no refit."
    )
    if len(parts) == 1:
        return [merged, f"All used {next(iter(parts))}.", seed]
    return [merged, *(f"{and_joined(names)} used {used}." for used, names in parts.items()), seed]
