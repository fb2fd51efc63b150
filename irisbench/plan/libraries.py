"""What XGBoost, LightGBM, CatBoost and skorch need that scikit-learn's conventions do not say."""

import re
import sys
from collections.abc import Collection
from functools import cache
from typing import Any
from zlib import crc32

from irisbench.signatures import signature

_SEEDS = ("random_state", "random_seed", "seed")
_STOPPING = re.compile(r"early_stopping.*|n_iter_no_change|od_wait|od_type|od_pval|use_best_model")
_GAP = "(missing)"
# In column names. LightGBM turns a space into an underscore, which can merge two names.
_UNSAFE_CHARACTERS = {"xgboost": re.compile(r"[][<]"), "lightgbm": re.compile(r'[][{}":,\s]')}


@cache
def library_of(cls: type) -> str:
    """Which of these libraries a class comes from, or builds on."""
    packages = {base.__module__.partition(".")[0] for base in cls.__mro__}
    return next(iter(packages & {"xgboost", "lightgbm", "catboost", "skorch"}), "")


def seed_names(cls: type) -> tuple[str, ...]:
    """The parameters by which the user may have set the seed."""
    return _SEEDS if library_of(cls) else _SEEDS[:1]


def defaults(cls: type, takes_frames: bool) -> dict[str, Any]:
    """Parameters that the user's own override."""
    if library_of(cls) == "catboost":
        return {"allow_writing_files": False, "thread_count": 1}
    return {"enable_categorical": True} if takes_frames and library_of(cls) == "xgboost" else {}


def other_parameters(cls: type) -> Collection[str] | None:
    """All that `**kwargs` may hold, for a library that would ignore others without a warning."""
    if library_of(cls) != "lightgbm":
        return None
    aliases = sys.modules["lightgbm"].basic._ConfigAliases._get_all_param_aliases()
    return [name for names in aliases.values() for name in names]


def asks_to_stop_early(params: dict[str, Any]) -> bool:
    """Whether a parameter or a callback, given as a description or an object, stops early."""
    callbacks = params.get("callbacks")
    names = [
        callback.get("use", "") if isinstance(callback, dict) else type(callback).__name__
        for callback in (callbacks if isinstance(callbacks, list | tuple) else ())
    ]
    return any(name.endswith("EarlyStopping") for name in names) or any(
        _STOPPING.fullmatch(name) and value not in (None, False) for name, value in params.items()
    )


def convert_parameters(cls: type, params: dict[str, Any]) -> dict[str, Any]:
    """`params` with XGBoost's constraints in the types and column names that it accepts."""
    if library_of(cls) != "xgboost":
        return params
    converted = dict(params)
    match params.get("monotone_constraints"):
        case list(signs):
            converted["monotone_constraints"] = tuple(signs)
        case dict(signs):
            converted["monotone_constraints"] = {
                _escape_name("xgboost", name): sign for name, sign in signs.items()
            }
    if isinstance(sets := params.get("interaction_constraints"), list | tuple):
        escaped = [[_escape_name("xgboost", column) for column in columns] for columns in sets]
        has_names = any(isinstance(column, str) for columns in sets for column in columns)
        converted["interaction_constraints"] = escaped if has_names else str(escaped)
    return converted


@cache
def validation_keywords(cls: Any) -> tuple[str, ...]:
    """The parameters of `fit` that take validation rows."""
    taken = signature(cls.fit).parameters
    forms = ("validation",), ("eval_X", "eval_y"), ("eval_set",), ("X_val", "y_val")
    return next((form for form in forms if form[0] in taken), ())


def validation_arguments(cls: type, X: Any, y: Any) -> dict[str, Any]:
    match validation_keywords(cls):
        case ("validation",):
            return {"validation": (X, y)}
        case ("eval_set",):
            return {"eval_set": [(X, y)]}
        case of_X, of_y:
            return {of_X: X, of_y: y}
    return {}


def as_taken(cls: type, frame: Any) -> Any:
    """A DataFrame in the form that the library accepts."""
    library = library_of(cls)
    if library == "catboost":  # a category may not be NaN
        for name in _categorical(frame):
            frame[name] = frame[name].astype(object).fillna(_GAP).astype("category")
    elif library in _UNSAFE_CHARACTERS:
        names = [_escape_name(library, name) for name in frame.columns]
        if names != list(frame.columns):
            frame.columns = names
    return frame


def _escape_name(library: str, name: Any) -> Any:
    """A column name that `library` accepts. The checksum keeps different names distinct."""
    if not isinstance(name, str) or not _UNSAFE_CHARACTERS[library].search(name):
        return name
    return f"{_UNSAFE_CHARACTERS[library].sub('_', name)}_{crc32(name.encode()):08x}"


def frame_arguments(cls: type, frame: Any) -> dict[str, Any]:
    """What `fit` must be told of a DataFrame."""
    return {"cat_features": _categorical(frame)} if library_of(cls) == "catboost" else {}


def _categorical(frame: Any) -> list[Any]:
    return list(frame.select_dtypes("category"))
