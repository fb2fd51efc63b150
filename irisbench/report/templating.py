"""The Jinja2 environment. It escapes everything that is not marked as HTML."""

from math import isfinite
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from irisbench.report import words
from irisbench.text import counted, shortened

_ENVIRONMENT = Environment(
    loader=PackageLoader("irisbench.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.tests["known"] = isfinite
_ENVIRONMENT.filters |= {
    "counted": counted,
    "shortened": shortened,
    "score": words.score,
    "between": words.between,
    "amount": words.amount,
    "duration": words.duration,
    "without_paths": words.without_paths,
}


def compile_all() -> None:
    for name in _ENVIRONMENT.list_templates():
        _ENVIRONMENT.get_template(name)


def fill(template: str, **values: Any) -> Markup:
    return Markup(_ENVIRONMENT.get_template(template).render(values))
