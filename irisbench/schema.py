"""A JSON Schema of suites, with the installed plugins' names and parameters."""

from typing import Any

from pydantic import BaseModel

from irisbench.catalogue import Listing, listings
from irisbench.registry import Kind, Registry
from irisbench.suite import forms
from irisbench.suite.axes import AXES, Axis
from irisbench.suite.entries import CLASS_WORDS, SUBSET_WORDS
from irisbench.suite.source import GroupsForm, Position

Schema = dict[str, Any]

# A class or column may be called 1 or no, which editors take for a number or a boolean.
_NAME: Schema = {"type": ["string", "number", "boolean"]}
_SHARE: Schema = {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}
_RATIO: Schema = {"type": "string", "pattern": r"^[\d.]+%?( *[/:] *[\d.]+%?){0,2}$"}


def suite_schema(registry: Registry) -> Schema:
    def named(kind: Kind) -> Schema:
        # Any other name stays valid, as the suite's own plugin files may provide it.
        return _any({"enum": list(registry.provided(kind))}, {"type": "string"})

    names = {"type": "array", "items": _NAME, "minItems": 1}
    sizes = _one_or_many({"type": "integer", "minimum": 1})
    axes = {
        "class_pairs": _one_or_many(
            {"enum": list(CLASS_WORDS)},
            names | {"minItems": 2, "maxItems": 2},
            _form(forms.RestForm, one_vs_rest=_one_or_many(_NAME)),
        ),
        "feature_subsets": _one_or_many(
            {"enum": list(SUBSET_WORDS)},
            names,
            _form(forms.SubsetForm, size=sizes, best=sizes, forward=sizes),
        ),
        "splits": _one_or_many(
            _SHARE,
            _RATIO,
            named("splitter"),
            _form(forms.HoldoutForm),
            _form(forms.FoldsForm),
            _form(forms.SplitterForm),
        ),
    }
    name_lists = ("columns", "ignore", "keep", "categorical")
    by_column = {"type": "object", "additionalProperties": _one_or_many(_NAME)}
    dataset = _form(
        forms.DatasetForm,
        **axes,
        **dict.fromkeys(name_lists, _one_or_many(_NAME, {"type": "null"})),
        **dict.fromkeys(("name", "positive", "sheet", "test_sheet", "openml"), _NAME),
        **dict.fromkeys(("missing", "subgroups"), _one_or_many(_NAME, by_column, {"type": "null"})),
        target=_any(_NAME, _form(Position)),
        groups=_any(_NAME, _form(GroupsForm, column=_NAME)),
        use=named("dataset"),
    )
    del dataset["properties"]["data"], dataset["$defs"]
    classifier = _form(
        forms.ClassifierForm,
        use=named("classifier"),
        tune=_any({"const": "default"}, {"type": "object"}),
        steps=_one_or_many({"type": "string"}, _form(forms.StepForm)),
        search=_form(forms.SearchForm),
    )
    exclusion = _form(forms.ExcludeForm)
    classifier["allOf"] = [_parameters(each) for each in listings("classifier", registry)]
    suite = _form(
        forms.Settings,
        **axes,
        plugins=_one_or_many({"type": "string"}),
        datasets=_one_or_many(named("dataset"), dataset),
        classifiers=_one_or_many(named("classifier"), classifier),
        exclude=_one_or_many(exclusion),
        metrics=_one_or_many(named("metric")),
    )
    for form in suite, classifier, exclusion:
        form["properties"] |= {name: _levels(axis) for name, axis in AXES.items()}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "irisbench suite"}
    return suite | head | {"required": ["datasets"]}


def _form(form: type[BaseModel], **shapes: Schema) -> Schema:
    """A form's schema, with the shapes of the keys that have short forms."""
    schema = form.model_json_schema()
    for key, shape in shapes.items():
        schema["properties"][key] = shape | {"description": form.model_fields[key].description}
    return schema


def _levels(axis: Axis) -> Schema:
    others = [{"type": ["number", "object"]}] if axis.read_other else []
    return _one_or_many({"enum": list(axis.words)}, *others) | {"description": axis.description}


def _parameters(classifier: Listing) -> Schema:
    known = {
        "properties": {
            name: {"default": default} if isinstance(default, str | int | float | None) else {}
            for name, default in classifier.parameters.items()
        },
        "patternProperties": {"__": {}},
        "additionalProperties": classifier.takes_others,
    }
    return {
        "if": {"properties": {"use": {"const": classifier.name}}},
        "then": {"properties": dict.fromkeys(("params", "grid", "tune"), known)},
    }


def _any(*options: Schema) -> Schema:
    return {"anyOf": list(options)}


def _one_or_many(*options: Schema) -> Schema:
    return _any(*options, {"type": "array", "items": _any(*options)})
