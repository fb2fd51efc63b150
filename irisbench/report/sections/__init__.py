"""The built-in sections, in the order in which a reader asks."""

from irisbench.hooks import Section
from irisbench.report.sections import (
    dataset,
    decisions,
    influences,
    leaderboard,
    models,
    overview,
    provenance,
)

verdicts = Section("The answer", overview.render, 10)
use = Section("Putting it to use", decisions.render, 15)
problems = Section("Leaderboard", leaderboard.render, 20)
effects = Section("What mattered", influences.render, 30)
inside = Section("Inside the models", models.render, 35)
data = Section("The data", dataset.render, 40)
reproduce = Section("How to reproduce it", provenance.render, 90)
