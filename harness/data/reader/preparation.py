"""From a table's feature columns to a finite matrix, alike for training rows and new ones.

A recipe is a column's entry in `Dataset.reading["columns"]`: its `name`, and its `levels` if it
is a category.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterboard.geometry.arrays import Bools, Floats
from clusterboard.harness.data.reader.cells import Numbers, as_text, name_cells
from clusterboard.harness.data.reader.limits import MAX_LEVELS, check_shape
from clusterboard.harness.data.reader.roles import Field
from clusterboard.harness.data.reader.table import Cells, Table, each
from clusterboard.harness.data.variables import Variable
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import counted

Recipe = dict[str, Any]
_LARGEST = 1e150
"""Beyond this, squared distances overflow."""
_NARROWEST = 1e-150
"""Within a range below this, they vanish."""


def learn(field: Field) -> tuple[Recipe, list[Floats]]:
    """How a feature is prepared, and its columns with NaN in the gaps."""
    if field.numbers is not None and (field.numeric or field.distinct > MAX_LEVELS):
        values = checked(field.table, field.position, field.numbers)
        if 0 < np.fmax.reduce(values) - np.fmin.reduce(values) < _NARROWEST:
            raise UserError(
                f"The values of column {field.name!r} lie within {_NARROWEST:g} of each other, "
                "which is too close to cluster. Rescale the column, or leave it out with --drop."
            )
        return {}, [values]
    if field.distinct > MAX_LEVELS:
        raise UserError(
            f"{field.name!r} has {field.distinct:,} different values; a category may have "
            f"{MAX_LEVELS}. Take it out of --features."
        )
    levels = sorted(pc.unique(field.text).drop_null().to_pylist())
    return {"levels": levels}, indicators(field.text, levels)


def checked(table: Table, position: int, numbers: Numbers) -> Floats:
    """A feature's values. Words and infinite values are refused by cell."""
    name = table.names[position]
    if len(numbers.strays):
        raise UserError(
            f"Column {name!r} holds numbers, but also "
            f"{name_cells(table, position, numbers.strays)}. Correct these cells, declare them "
            "with --missing, or leave the column out with --drop."
        )
    values = numbers.values
    if max(np.fmax.reduce(values), -np.fmin.reduce(values)) > _LARGEST:
        rows = np.flatnonzero(np.abs(values) > _LARGEST)
        raise UserError(
            f"Column {name!r} has {counted(len(rows), 'value')} that cannot be clustered, being "
            f"infinite or beyond {_LARGEST:g}: {name_cells(table, position, rows)}. Correct or "
            "empty these cells, rescale the column, or leave it out with --drop."
        )
    return values


def indicators(text: Cells, levels: list[str]) -> list[Floats]:
    """A column of 0 and 1 for each level. An unknown level has no 1."""
    check_shape(len(text), len(levels))
    codes = pc.index_in(text, pa.array(levels, pa.string())).fill_null(-1).to_numpy()
    gaps = text.is_null().to_numpy()
    return [np.where(gaps, np.nan, codes == code) for code in range(len(levels))]


def assemble(
    recipes: Sequence[Recipe], blocks: Sequence[list[Floats]], training: Floats | None = None
) -> tuple[Floats, Bools, list[int]]:
    """X, which input rows it holds, and the number of gaps filled in each feature.

    Gaps get the medians of `training`, an earlier X, if given: imputing leaves a median as it was.
    """
    gaps = [np.isnan(block[0]) for block in blocks]
    kept = ~reduce(np.logical_and, gaps)
    counts = [int(np.count_nonzero(gap & kept)) for gap in gaps]
    columns = [values for block in blocks for values in block]
    owners = [owner for owner, block in enumerate(blocks) for _ in block]
    check_shape(len(kept), len(columns))

    def impute(at: int) -> Floats:
        values, owner = columns[at], owners[at]
        if not counts[owner]:
            return values
        known = values[~gaps[owner]] if training is None else training[:, at]
        return np.where(gaps[owner], 0 if "levels" in recipes[owner] else np.median(known), values)

    X = np.column_stack(each(impute, range(len(columns)), len(kept)))
    return X if kept.all() else X[kept], kept, counts


def feature_names(recipes: Sequence[Recipe]) -> tuple[str, ...]:
    """A name for each column of X."""
    return tuple(
        recipe["name"] if level is None else f"{recipe['name']}={level}"
        for recipe in recipes
        for level in recipe.get("levels", [None])
    )


def variables(recipes: Sequence[Recipe]) -> tuple[Variable, ...]:
    """Where each feature lies in X."""
    stops = np.cumsum([len(recipe.get("levels", [None])) for recipe in recipes]).tolist()
    return tuple(
        Variable(recipe["name"], range(start, stop), tuple(recipe.get("levels", ())))
        for recipe, start, stop in zip(recipes, [0, *stops], stops, strict=False)
    )


def feature_weights(recipes: Sequence[Recipe]) -> Floats:
    """1/√L for each of a category's L columns: standardised, their variances then sum to 1."""
    sizes = np.array([len(recipe.get("levels", [None])) for recipe in recipes])
    return np.repeat(1 / np.sqrt(sizes), sizes)


def identifiers(cells: Cells, name: str) -> pd.Series:
    """IDs as the text that was given."""
    return as_text(cells).to_pandas().rename(name)
