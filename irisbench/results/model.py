"""A fitted cell as a scikit-learn classifier, on the user's own columns and labels."""

import warnings
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if

from irisbench.arrays import Floats
from irisbench.data.label_values import parse_labels, to_label_array
from irisbench.data.new_rows import encode_rows
from irisbench.data.parsing.categories import match_levels
from irisbench.data.readers.frames import build_column
from irisbench.data.schema import ColumnKind, ColumnSchema
from irisbench.results.fitted import Fitted


class Model(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A cell fitted on all its rows, from `Run.refit`. It takes a DataFrame as the data was.

    >>> model = irisbench.run({"datasets": "iris", "classifiers": "lda"}, report=False).refit(0)
    >>> flower = pandas.DataFrame([[5.0, 3.4, 1.5, 0.2]], columns=model.features)
    >>> model.predict(flower).tolist()
    ['setosa']
    """

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted

    @property
    def _order(self) -> list[int]:
        """The problem's codes by rising label, as scikit-learn's metrics assume."""
        return sorted(self.fitted.present.tolist(), key=self.fitted.values.__getitem__)

    @property
    def classes_(self) -> Any:
        """The labels as the target column holds them, in the order of `predict_proba`."""
        return to_label_array(self.fitted.values)[self._order]

    @property
    def classes(self) -> list[str]:
        """The same, as the run's tables spell them."""
        return [self.fitted.labels[code] for code in self._order]

    @property
    def positive(self) -> Any:
        """The positive one of two `classes_`, or None."""
        return self.fitted.values[1] if len(self.fitted.values) == 2 else None

    @property
    def trained_classes(self) -> list[str]:
        """The labels by the codes that `classifier` gives."""
        return [self.fitted.labels[code] for code in self.fitted.present]

    @property
    def features(self) -> list[str]:
        """The columns that the model reads. One such as `139/85` supplies several features."""
        columns = self.fitted.schema.columns.values()
        sources = {name: column.name for column in columns for name in column.feature_names}
        return list(dict.fromkeys(sources[feature.name] for feature in self.fitted.features))

    @property
    def feature_names_in_(self) -> Any:
        return np.array(self.features, object)

    @property
    def n_features_in_(self) -> int:
        return len(self.features)

    @property
    def classifier(self) -> Any:
        """The fitted object itself, which takes prepared columns and gives codes."""
        return self.fitted.trained.model

    @property
    def tuned(self) -> dict[str, Any]:
        return self.fitted.trained.params

    @property
    def cut(self) -> float | None:
        """The threshold, on `cut_scale`, from which a row is `positive`. None without one."""
        return self.fitted.cut.value if self.fitted.cut else None

    @property
    def cut_scale(self) -> str | None:
        """Whether `cut` is a "probability" or a "decision value" of the positive class."""
        return self.fitted.cut.scale if self.fitted.cut else None

    def predict(self, frame: Any) -> Any:
        """A label for each row of a DataFrame with the dataset's columns."""
        return self._get_labels(frame)[self.fitted.predict(self._encode_rows(frame))]

    @available_if(lambda self: hasattr(self.classifier, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, frame: Any) -> Floats:
        """Rows x `classes_`."""
        probabilities = self.fitted.probabilities(self._encode_rows(frame))
        assert probabilities is not None
        return probabilities[:, self._order]

    @available_if(lambda self: hasattr(self.classifier, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, frame: Any) -> Floats:
        """Rows x `classes_`, or for two classes one value a row, which rises with the second."""
        values = self.fitted.decision_values(self._encode_rows(frame))
        if values.ndim == 1:
            return values if self._order == [0, 1] else -values
        values = values[:, self._order]
        return values if values.shape[1] > 2 else values[:, 1] - values[:, 0]

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        raise TypeError(
            "This model is fitted already, on all of the run's rows, so those cannot test it. "
            "To train or cross-validate on other rows, give them to irisbench.run."
        )

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def __sklearn_clone__(self) -> Model:
        return self

    def __repr__(self) -> str:
        return f"<Model: {type(self.classifier).__name__} on {', '.join(self.features)}>"

    def _encode_rows(self, rows: Any) -> Floats:
        if isinstance(rows, np.ndarray) and rows.shape[1:] == (len(self.features),):
            rows = pd.DataFrame(rows, columns=self.features)
        X, notes = encode_rows(rows, self.fitted.features, self.fitted.schema)
        for text in (*(note.text for note in notes), *self.fitted.unseen(X)):
            warnings.warn(text, stacklevel=3)
        return X

    def _get_labels(self, frame: Any) -> Any:
        """Return the labels by code, in the type and spelling of any target column of `frame`."""
        fitted, name = self.fitted, self.fitted.target
        has_target = isinstance(frame, pd.DataFrame) and list(frame.columns).count(name) == 1
        if not has_target or (values := frame[name].dropna().drop_duplicates()).empty:
            return to_label_array(fitted.values)
        if not all(isinstance(value, str) for value in values):
            is_text = isinstance(fitted.values[0], str)
            return to_label_array(parse_labels(fitted.labels) if is_text else fitted.values)
        schema = ColumnSchema(name, ColumnKind.CATEGORICAL, levels=fitted.labels)
        codes = match_levels(build_column(name, values, 0), schema, fitted.schema.letter_case).codes
        spellings = dict(zip(codes, values, strict=True))
        return to_label_array(
            [spellings.get(code, label) for code, label in enumerate(fitted.labels)]
        )
