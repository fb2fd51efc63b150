"""A fitted classifier with all that it chose. It holds no rows, so a `Model` can keep it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from irisbench.arrays import Floats, Ints, as_matrix
from irisbench.engine import answers
from irisbench.engine.preparation import Preparation
from irisbench.engine.prepared import Part, PreparedData
from irisbench.engine.thresholds import Threshold
from irisbench.plan import libraries


@dataclass(eq=False, slots=True)
class Trained:
    """Its answers are checked, and are in the problem's class codes."""

    model: Any
    features: tuple[int, ...]  # positions in `Dataset.features`
    present: Ints  # the classes that it was trained on
    n_classes: int
    params: dict[str, Any]  # those that `tune` chose
    input_form: str = "prepared"
    steps: tuple[Any, ...] = ()  # the fitted transformers. A sampler has done its work.
    threshold: Threshold | None = None

    def test_inputs(self, data: PreparedData, part: Part = "test") -> Any:
        """A new copy of the rows, as the methods below take them."""
        return self.through_steps(data.rows(part, self.features, self.input_form == "raw"))

    def inputs(self, preparation: Preparation, raw: Floats) -> Any:
        """The same for any rows, given as its features x rows."""
        is_raw = self.input_form == "raw"
        return self.through_steps(
            preparation.frame(raw, range(len(raw))) if is_raw else preparation.apply(raw)
        )

    def through_steps(self, X: Any) -> Any:
        for step in self.steps:
            X = step.transform(X)
        return self.as_taken(X)

    def as_taken(self, X: Any) -> Any:
        """Rows that have been through the steps, in the form that the classifier takes."""
        if self.input_form == "raw":
            return libraries.as_taken(type(self.model), X) if hasattr(X, "columns") else X
        if self.steps and not hasattr(self.model, "get_params"):
            X = as_matrix(X)
        return X.astype(np.float32) if self.input_form == "float32" else X

    def predict(self, X: Any) -> Ints:
        if self.threshold is None:
            return answers.predictions(self.model, X, self.present)
        return self.threshold.decide(self.class_scores(X, self.threshold.uses_probabilities))

    def probabilities(self, X: Any) -> Floats | None:
        return answers.probabilities(self.model, X, self.present, self.n_classes)

    def scores(self, X: Any) -> Floats | None:
        return answers.scores(self.model, X, self.present, self.n_classes)

    def class_scores(self, X: Any, as_probabilities: bool) -> Floats:
        """What a threshold goes by: one value a row for two classes, or else one for each class."""
        if not as_probabilities:
            return answers.decision_values(self.model, X, self.present, self.n_classes)
        found = self.probabilities(X)
        assert found is not None
        return found[:, 1] if self.n_classes == 2 else found

    def output(self, needs: str, X: Any) -> Any:
        """What a metric `needs` of these rows, or None where the classifier has none."""
        if needs == "scores":
            return self.scores(X)
        return self.probabilities(X) if needs == "probabilities" else self.predict(X)

    def weights(self, n_columns: int) -> tuple[Floats, Floats] | None:
        """Its flat coefficients and its intercepts, where they are for the prepared columns."""
        if self.steps or self.input_form == "raw":
            return None
        return answers.weights(self.model, n_columns, len(self.present))

    def get_threshold_columns(self) -> dict[str, Any]:
        """Return the threshold's values for the table of fits, by column."""
        if self.threshold is None:
            return {}
        columns: dict[str, Any] = {"offsets": self.threshold.get_linear_offsets(self.present)}
        if cut := self.threshold.get_cut():
            columns |= {"cut": np.array([cut.value], float), "cut_scale": cut.scale}
        return columns
