"""The mappings that a suite may hold. They check its values, and describe them to editors."""

from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from irisbench.suite.source import Source
from irisbench.suite.tree import Node, SuiteErrors
from irisbench.text import unknown


class Form(BaseModel):
    """The keys that one kind of mapping may have."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class DatasetAxes(Form):
    """The axes that a dataset may set for itself."""

    class_pairs: Any = Field(default=None, description="Which classes to tell apart.")
    feature_subsets: Any = Field(default=None, description="Which columns the classifiers may see.")
    splits: Any = Field(default=None, description="How rows are divided for training and testing.")


class Settings(DatasetAxes):
    """An irisbench suite."""

    name: str | None = Field(default=None, description="Default: the file's stem.")
    description: str = Field(default="", description="The question that the suite asks.")
    seed: int = Field(default=0, ge=0, description="Every random choice follows from it.")
    plugins: Any = Field(default=None, description="Python files, relative to the suite.")
    datasets: Any = Field(default=None, description="Bundled names, or files with their target.")
    repeats: PositiveInt = Field(
        default=30, description="Resamples for each holdout that sets none."
    )
    classifiers: Any = Field(
        default=None, description="Names or import paths, with any parameters."
    )
    exclude: Any = Field(default=None, description="Cells to leave out, by any of their axes.")
    metrics: Any = Field(default=None, description="The first one ranks.")
    margin: float = Field(
        default=0.02, gt=0, allow_inf_nan=False, description="The smallest gap that matters."
    )
    reference: str | None = Field(
        default=None, description="A classifier's name: every other is compared with it."
    )
    timeout: float = Field(
        default=600, gt=0, allow_inf_nan=False, description="Seconds for one fit."
    )
    max_fits: PositiveInt = Field(default=5_000_000, description="The largest grid that is run.")
    report_rows: bool = Field(default=True, description="Whether the report may show single rows.")


class DatasetForm(Source, DatasetAxes):
    use: str | None = Field(
        default=None, description="A bundled or plugin dataset, in place of a path."
    )
    openml: str | None = Field(default=None, description="A dataset's id or name on OpenML.")


class RestForm(Form):
    one_vs_rest: tuple[str, ...] = Field(min_length=1, description="The positive classes.")


class SubsetForm(Form):
    size: tuple[PositiveInt, ...] = Field(
        default=(), description="Every subset of this many features."
    )
    best: tuple[PositiveInt, ...] = Field(
        default=(), description="This many, by ANOVA F in each fit."
    )
    forward: tuple[PositiveInt, ...] = Field(
        default=(), description="This many, added one by one on inner folds."
    )


class OrderedForm(Form):
    order_by: str | None = Field(
        default=None, description="A column of times: train on the past only."
    )
    gap: Annotated[float, Field(ge=0, allow_inf_nan=False)] = Field(
        default=0, description="How far training ends before testing starts; days, for dates."
    )


class HoldoutForm(OrderedForm):
    test: str | float = Field(description="A share such as 0.25, or a number of rows.")
    validation: str | float | None = Field(
        default=None, description="A share, or a number of rows."
    )
    repeats: PositiveInt | None = None
    stratify: bool = True


class FoldsForm(OrderedForm):
    folds: Annotated[int, Field(ge=2)]
    repeats: PositiveInt = 1
    stratify: bool = True


class SplitterForm(Form):
    use: str
    params: dict[str, Any] = {}
    repeats: PositiveInt = 1


class SearchForm(Form):
    trials: PositiveInt | None = Field(default=None, description="Default: 30, or the whole grid.")
    folds: int = Field(default=5, ge=2, description="Inner folds.")
    method: Literal["grid", "random", "tpe"] | None = None


class StepForm(Form):
    use: Any = Field(description="A name, or a class's import path.")
    name: str | None = Field(default=None, description="The name in tables.")
    params: dict[str, Any] = {}
    grid: dict[str, Any] = Field(default={}, description="A candidate for each combination.")
    tune: Any = Field(default=None, description="Chosen inside each fit's training rows.")


class ClassifierForm(StepForm):
    steps: Any = Field(default=None, description="Transformers and samplers that come first.")
    search: Any = Field(default=None, description="How `tune` searches.")
    input: Literal["prepared", "raw", "float32"] | None = Field(
        default=None, description="raw: a DataFrame with names, categories and gaps, unscaled."
    )
    validation: float | None = Field(
        default=None, gt=0, lt=1, description="The share of training rows for early stopping."
    )


class ExcludeForm(Form):
    dataset: Any = None
    classes: Any = None
    split: Any = None
    features: Any = None
    classifier: Any = None
    params: dict[str, Any] = {}


def read_form[F: BaseModel](
    form: type[F], node: Node, errors: SuiteErrors, others: Collection[str] = ()
) -> F:
    """Read a mapping. A key with a mistake is noted and left out, so that checking can go on.

    `others` are keys that it may hold too, which the caller reads.
    """
    fields = form.model_fields
    if not isinstance(node.value, dict):
        raise node.error(f"expected the keys {', '.join(fields)}, not {node.shown}.")
    given = {}
    for key, child in node.keys.items():
        if key in others:
            continue
        if key not in fields:
            hint = " Put a space after each colon." if ":" in key else ""
            errors.add(child.key_place, unknown("key", key, [*fields, *others]) + hint)
        elif not child.is_empty:
            is_list = str(fields[key].annotation).startswith("tuple[")
            given[key] = (Node(child.entries, "") if is_list else child).plain(as_typed=True)
    try:
        return form.model_validate(given)
    except ValidationError as error:
        faults = {str(fault["loc"][0]): fault["msg"] for fault in error.errors()}
    for key, fault in faults.items():
        problem = f"'{key}' {fault.removeprefix('Input ').partition(', unable')[0]}"
        if key not in given:
            raise node.error(f"'{key}' is required here.")
        if fields[key].is_required():
            raise node.keys[key].error(f"{problem}, not {node.keys[key].shown}.")
        errors.add(node.keys[key].place, f"{problem}, not {node.keys[key].shown}.")
    return form.model_validate({key: given[key] for key in given.keys() - faults.keys()})
