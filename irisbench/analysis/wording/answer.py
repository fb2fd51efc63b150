"""An answer: one headline, and sentences by topic."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from irisbench.text import listed

Topic = Literal[
    "Why",
    "Score",
    "Caution",
    "Features",
    "Ruled out",
    "Elsewhere",
    "Compared",
    "Not settled",
    "Relies on",
]
Sentence = tuple[Topic, str]  # with no full stop


@dataclass(frozen=True)
class Answer:
    """What to use and why. As a string it is plain sentences, each of which needs no label."""

    headline: str
    by_topic: dict[Topic, str]
    cell: int | None = None  # the row of `summary` that the headline names

    def __str__(self) -> str:
        return " ".join([self.headline, *self.by_topic.values()])


def answer(headline: str, sentences: Iterable[Sentence], cell: int | None = None) -> Answer:
    said: dict[Topic, list[str]] = {topic: [] for topic in get_args(Topic)}
    for topic, sentence in dict.fromkeys(sentences):
        said[topic].append(f"{sentence}.")
    return Answer(f"{headline}.", {key: " ".join(each) for key, each in said.items() if each}, cell)


def joined(names: Sequence[str], most: int = 4) -> str:
    """`a, b and c`, or `a, b and 3 more`."""
    if len(names) > most or len(names) < 2:
        return listed(names, most)
    return f"{listed(names[:-1])} and {names[-1]}"
