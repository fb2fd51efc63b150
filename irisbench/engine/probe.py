"""A digest of a fitted classifier's answers to made-up rows, by which two fits can be compared.

Unlike models often agree on every real test row. They seldom do where no real row lies.
"""

import warnings
from contextlib import suppress

import numpy as np

from irisbench.arrays import Ints
from irisbench.digests import digest
from irisbench.engine.preparation import gather
from irisbench.engine.prepared import PreparedData
from irisbench.engine.pulse import beat
from irisbench.engine.trained import Trained

_ROWS = 200


def probe(data: PreparedData, trained: Trained) -> Ints:
    """Each feature of a made-up row has the value of a test row, drawn for that feature alone."""
    rng, problem = np.random.default_rng(0), data.problem
    real = gather(problem.dataset, trained.features, problem.rows[data.resample.test[:_ROWS]])
    made_up = rng.permuted(real[:, np.arange(_ROWS) % real.shape[1]], axis=1)
    own = data if trained.features == data.features else data.only(trained.features)
    answers = []
    beat()
    for ask in (trained.predict, trained.probabilities):
        # A classifier owes no answer to such rows.
        with suppress(Exception, SystemExit), warnings.catch_warnings(action="ignore"):
            answers.append(ask(trained.inputs(own.preparation, made_up)))
    return np.frombuffer(bytes.fromhex(digest(*answers)), np.int16, 4)
