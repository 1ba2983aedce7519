"""From columns that have their roles to a dataset, with the account of how it was read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reader import preparation
from clusterboard.harness.data.reader.cells import as_category, as_text
from clusterboard.harness.data.reader.field import Field
from clusterboard.harness.data.reader.kinds import Kind, describes_by_number
from clusterboard.harness.data.reader.matrices import REASON, Matrix
from clusterboard.harness.data.reader.roles import assign_roles, doubts
from clusterboard.harness.data.reader.table import Table
from clusterboard.harness.data.variables import Variable
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import counted, listing


def from_columns(name: str, fields: list[Field], kind: Kind, notes: list[str]) -> Dataset:
    if not kind.features:
        others = listing(f"{field.name!r} ({field.reason})" for field in fields)
        raise UserError(
            f"There is no numeric column or category to cluster, only {others}. Name columns in "
            "--features, or check --separator and --decimal."
        )
    variables, values = preparation.learn(kind.features, kind.distance)
    X, kept = preparation.coordinates(variables, values, kind.distance)
    if len(X) < 2:
        raise UserError(
            f"The table has {counted(len(X), 'row')} besides those "
            f"{preparation.LEFT_OUT[kind.distance]}. It needs at least 2."
        )
    features = tuple(feature for variable in variables for feature in variable.features)
    weights = preparation.weights(variables, kind.distance)
    if kind.distance == "haversine":
        features, weights = ("x (km)", "y (km)", "z (km)"), np.ones(3)
    found = details(variables, values, kept)
    columns = [_entry(field) | found.get(field.name, {}) for field in fields]
    reading = account(fields[0].table, kept, kind.distance, columns, notes + doubts(fields))
    reading["distance_reason"] = kind.reason
    dataset = Dataset(
        name,
        X,
        features,
        weights,
        kept,
        reading=reading,
        distance=kind.distance,
        variables=variables,
    )
    return _with_other_columns(dataset, fields)


def from_matrix(name: str, fields: list[Field], matrix: Matrix, asked: bool) -> Dataset:
    """The matrix counts as one column, since its columns' names are the rows' IDs."""
    assign_roles(fields, format_1=False)
    for field in fields:
        if field.role == "feature" and field.reason != REASON:
            field.give("descriptor", "numbers beside distances")
    table, (rows, width) = fields[0].table, matrix.X.shape
    whole = {"name": REASON, "role": "feature", "reason": "a square matrix", "span": rows}
    columns = [
        whole if field is matrix.fields[0] else _entry(field)
        for field in fields
        if field.reason != REASON or field is matrix.fields[0]
    ]
    kept = np.ones(rows, dtype=bool)
    reading = account(table, kept, "precomputed", columns, matrix.notes) | {
        "distance_reason": "asked for" if asked else "square, symmetric, and 0 on the diagonal",
        "distance_kept": matrix.share,
    }
    dataset = Dataset(
        name,
        matrix.X,
        tuple(f"coordinate {at + 1}" for at in range(width)),
        np.ones(width),
        kept,
        ids=None if table.header is None else pd.Series(matrix.anchors.index, name="id"),
        reading=reading,
        distance="precomputed",
        variables=(Variable(REASON, range(width)),),
        anchors=matrix.anchors,
    )
    return _with_other_columns(dataset, fields)


def _entry(field: Field) -> dict[str, Any]:
    return {"name": field.name, "role": field.role, "reason": field.reason}


def _with_other_columns(dataset: Dataset, fields: list[Field]) -> Dataset:
    """With the label, the ID and the descriptors, of which measurements stay numbers."""
    key = next((field for field in fields if field.role == "id"), None)
    label = next((field for field in fields if field.role == "label"), None)
    references, classes = _reference(label, dataset.kept) if label else ((), ())
    described = {
        field.name: field.numbers.values
        if field.numbers and describes_by_number(field)
        else field.text
        for field in fields
        if field.role == "descriptor"
    }
    if described:
        dataset = replace(dataset, descriptors=pa.table(described).filter(dataset.kept).to_pandas())
    ids = preparation.identifiers(key.cells, key.name) if key else dataset.ids
    return replace(dataset, references=references, classes=classes, ids=ids)


def _reference(field: Field, kept: Bools) -> tuple[tuple[Ints, ...], tuple[str, ...]]:
    """Classes are numbered by first appearance; "noise" and gaps are -1."""
    text = field.text
    if field.numbers and not field.strays and field.filled == len(text) - text.null_count:
        # 1 and 1.0 are one class.
        text = as_category(as_text(pa.chunked_array([field.numbers.values])), ())
    names = text.filter(kept).to_pandas()
    codes, classes = pd.factorize(names.mask(names.str.lower() == "noise"))
    return ((codes.astype(np.int64),), tuple(classes)) if len(classes) else ((), ())


def with_blank_rows(dataset: Dataset, blank: Bools) -> Dataset:
    """Blank rows have no say in the roles, but keep their places among the rows."""
    if not blank.any():
        return dataset
    kept, places, ids = ~blank, np.flatnonzero(~blank), dataset.ids
    kept[places] = dataset.kept
    if ids is not None:
        ids = ids.set_axis(places).reindex(range(len(blank)), fill_value="")
    dataset.reading.update(_row_counts(kept, dataset.distance))
    return replace(dataset, kept=kept, ids=ids)


def _row_counts(kept: Bools, distance: str) -> dict[str, Any]:
    left_out = int(np.count_nonzero(~kept))
    reasons = {preparation.LEFT_OUT[distance]: left_out} if left_out else {}
    return {"rows": len(kept), "rows_left_out": left_out, "left_out": reasons}


def account(
    table: Table, kept: Bools, distance: str, columns: list[dict[str, Any]], notes: list[str]
) -> dict[str, Any]:
    """The part of `Dataset.reading` that new rows have too."""
    single = {column["role"]: column["name"] for column in columns}
    return {
        **_row_counts(kept, distance),
        "distance": distance,
        "features": [column["name"] for column in columns if column["role"] == "feature"],
        "id": single.get("id"),
        "label": single.get("label"),
        **table.layout,
        "header": table.header is not None,
        "columns": columns,
        "notes": table.notes + notes,
    }


def details(
    variables: Sequence[Variable], values: Sequence[Floats], kept: Bools
) -> dict[str, dict[str, int]]:
    """For each clustered column by name: its gaps in the fitted rows, and its levels or length."""
    found: dict[str, dict[str, int]] = {}
    for variable, column in zip(variables, values, strict=True):
        own = found.setdefault(variable.vector or variable.name, {"missing": 0})
        own["missing"] += int(np.count_nonzero(np.isnan(column) & kept))
        if variable.levels:
            own["levels"] = len(variable.levels) - (None in variable.levels)
        if variable.vector:
            own["length"] = own.get("length", 0) + 1
    return found
