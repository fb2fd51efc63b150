"""The stored schema of a dataset. Its keys are the format's, whatever the classes call them."""

from irisbench.data.dataset import Dataset, Feature, Note, Subgroup, Suspect
from irisbench.data.schema import ColumnKind, ColumnSchema, NumberFormat, TableSchema
from irisbench.store.members import Document


def stored_dataset(dataset: Dataset) -> Document:
    return {
        "name": dataset.name,
        "target": dataset.target,
        "features": [_stored_feature(each) for each in dataset.features],
        "X": dataset.X,
        "y": dataset.y,
        "labels": dataset.labels,
        "source_rows": dataset.source_rows,
        "lines": dataset.lines,
        "in_test_file": dataset.in_test_file,
        "groups": dataset.groups,
        "orders": dataset.orders,
        "left_out": dataset.left_out,
        "notes": [
            {"kind": each.kind, "text": each.text, "level": each.level, "column": each.column}
            for each in dataset.notes
        ],
        "schema": _serialize_schema(dataset.schema),
        "file_name": dataset.file_name,
        "positive": dataset.positive,
        "grouped_by": dataset.grouped_by,
        "subgroups": [
            {"column": column, "levels": each.levels, "codes": each.codes}
            for column, each in dataset.subgroups.items()
        ],
        "has_blocks": dataset.has_blocks,
        "suspects": [suspect._asdict() for suspect in dataset.suspects],
        "overlaps_training": dataset.overlaps_training,
        "origin": dataset.origin,
        "label_values": dataset.label_values or (),
    }


def dataset_of(stored: Document) -> Dataset:
    return Dataset(
        name=stored["name"],
        target=stored["target"],
        features=tuple(map(_feature_of, stored["features"])),
        X=stored["X"],
        y=stored["y"],
        labels=tuple(stored["labels"]),
        source_rows=stored["source_rows"],
        lines=stored["lines"],
        in_test_file=stored["in_test_file"],
        groups=stored["groups"],
        orders=stored["orders"],
        left_out=stored["left_out"],
        notes=tuple(Note(n["kind"], n["text"], n["level"], n["column"]) for n in stored["notes"]),
        schema=_deserialize_schema(stored["schema"]),
        file_name=stored["file_name"],
        positive=stored["positive"],
        grouped_by=stored["grouped_by"],
        subgroups={
            each["column"]: Subgroup(tuple(each["levels"]), each["codes"])
            for each in stored["subgroups"]
        },
        has_blocks=stored["has_blocks"],
        suspects=tuple(Suspect(**suspect) for suspect in stored["suspects"]),
        overlaps_training=stored["overlaps_training"],
        origin=stored["origin"],
        label_values=tuple(stored.get("label_values", ())) or None,
    )


def _stored_feature(feature: Feature) -> Document:
    return {"name": feature.name, "categories": feature.categories}


def _feature_of(stored: Document) -> Feature:
    return Feature(stored["name"], stored["categories"] and tuple(stored["categories"]))


def _serialize_schema(schema: TableSchema) -> Document:
    columns = [
        {
            "name": column.name,
            "kind": column.kind.value,
            "missing_markers": column.missing_markers,
            "missing_count": column.missing_count,
            "unit": column.number_format.unit,
            "marks": column.number_format.marks,
            "bounds": column.number_format.bounds,
            "stores_fractions": column.number_format.stores_fractions,
            "is_pair": column.number_format.is_pair,
            "levels": column.levels,
            "value_labels": list(column.value_labels.items()),
            "day_first": column.day_first,
            "detects_sentinels": column.detects_sentinels,
        }
        for column in schema.columns.values()
    ]
    return {
        "columns": columns,
        "row_count": schema.row_count,
        "decimal_mark": schema.decimal_mark,
        "letter_case": schema.letter_case,
    }


def _deserialize_schema(stored: Document) -> TableSchema:
    columns = {
        column["name"]: ColumnSchema(
            name=column["name"],
            kind=ColumnKind(column["kind"]),
            missing_markers=tuple(column["missing_markers"]),
            missing_count=column["missing_count"],
            number_format=NumberFormat(
                column["unit"],
                column["marks"],
                tuple(column["bounds"]),
                column["stores_fractions"],
                column["is_pair"],
            ),
            levels=tuple(column["levels"]),
            value_labels=dict(column["value_labels"]),
            day_first=column["day_first"],
            detects_sentinels=column["detects_sentinels"],
        )
        for column in stored["columns"]
    }
    return TableSchema(columns, stored["row_count"], stored["decimal_mark"], stored["letter_case"])
