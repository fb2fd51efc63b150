"""Put a fit's failure into words."""

import re
import traceback
from pathlib import Path

import numpy as np

from irisbench.engine.answers import BadAnswer
from irisbench.engine.prepared import PreparedData
from irisbench.plan.candidate import Subset

MAX_MESSAGE = 600
_UNSCALED = (
    "Standard scaling makes values negative. Give this classifier `scaling: none` or "
    "`scaling: minmax`."
)
# By what other libraries say.
_HINTS = {
    "Double and Float|Float but found Double|Double but found Float": (
        "If the network is in single precision, give this classifier `input: float32`."
    ),
    "(?i)only supported for (pandas )?dataframes|only be applied to pandas|Constrained features": (
        "To choose columns by name, give this classifier `input: raw`."
    ),
    "Adapter": "That is a built-in or a plugin's class. Use scikit-learn's own class there.",
}
_ENGINE = str(Path(__file__).parent)


def describe(error: BaseException, data: PreparedData | None, subset: Subset) -> dict[str, str]:
    """The `status`, `message` and `traceback` of a fit that raised."""
    if isinstance(error, BadAnswer):
        return {"status": "error", "message": one_line(error), "traceback": ""}
    if isinstance(error, SystemExit):
        status, message = "crashed", f"The classifier exited with code {one_line(error.code)}."
    else:
        said = one_line(error)
        status, message = "error", f"{type(error).__name__}: {said}".removesuffix(": ")
        if data is not None and not isinstance(error, MemoryError | OverflowError):
            message += _oddity(data, subset, said)
    return {"status": status, "message": message, "traceback": _traceback(error)}


def one_line(said: object) -> str:
    return _encodable(" ".join(str(said).split())[:MAX_MESSAGE])


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _oddity(data: PreparedData, subset: Subset, said: str) -> str:
    """What is unusual about the training rows, since libraries' own errors seldom say."""
    if len(data.present) == 1:
        return " (The training rows hold only one class.)"
    if data.scaling == "standard" and re.search("(?i)negative values|non-negative", said):
        return f" ({_UNSCALED})"
    if hint := next((each for words, each in _HINTS.items() if re.search(words, said)), None):
        return f" ({hint})"
    if not data.is_shared or len(data.preparation.too_large):
        return ""
    X = data.rows("train", data.chosen_features(subset))
    first_of_class = np.unique(data.y_train, return_index=True)[1]
    if (X[first_of_class][data.y_train] == X).all():
        return " (No feature varies within any class of the training rows.)"
    return ""


def _traceback(error: BaseException) -> str:
    # Frames name their file alone: reports are sent to other people.
    frames = [
        f'  File "{Path(frame.filename).name}", line {frame.lineno}, in {frame.name}\n'
        + (f"    {frame.line}\n" if frame.line else "")
        for frame in traceback.extract_tb(error.__traceback__)[-20:]
        if not frame.filename.startswith(_ENGINE)
    ]
    last = "".join(traceback.format_exception_only(error))[: 4 * MAX_MESSAGE]
    return _encodable("Traceback (most recent call last):\n" + "".join(frames) + last)
