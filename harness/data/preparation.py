"""From a table's feature columns to a finite matrix, alike for training rows and new ones.

A recipe is a column's entry in `Dataset.reading["columns"]`: its `name`, and its `levels` if it
is a category, else its `median`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterboard.geometry.arrays import Bools, Floats
from clusterboard.harness.data.cells import Numbers, as_text, name_cells
from clusterboard.harness.data.limits import MAX_LEVELS, check_shape
from clusterboard.harness.data.roles import Field
from clusterboard.harness.data.table import Cells, Table, counted
from clusterboard.harness.errors import UserError

Recipe = dict[str, Any]
_LARGEST = 1e150
"""Beyond this, squared distances overflow."""


def learn(field: Field) -> tuple[Recipe, list[Floats]]:
    """How a feature is prepared, and its columns with NaN in the gaps."""
    if field.numbers is not None and (field.numeric or field.distinct > MAX_LEVELS):
        values = checked(field.table, field.position, field.numbers)
        return {"median": _median(field.known)}, [values]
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
            "empty these cells, or leave the column out with --drop."
        )
    return values


def indicators(text: Cells, levels: list[str]) -> list[Floats]:
    """A column of 0 and 1 for each level. An unknown level has no 1."""
    check_shape(len(text), len(levels))
    codes = pc.index_in(text, pa.array(levels, pa.string())).fill_null(-1).to_numpy()
    gaps = text.is_null().to_numpy()
    return [np.where(gaps, np.nan, codes == code) for code in range(len(levels))]


def assemble(
    recipes: Sequence[Recipe], blocks: Sequence[list[Floats]]
) -> tuple[Floats, Bools, list[int]]:
    """X, which input rows it holds, and the number of gaps filled in each feature."""
    gaps = [np.isnan(block[0]) for block in blocks]
    kept = ~np.logical_and.reduce(gaps)
    counts = [int(np.count_nonzero(gap & kept)) for gap in gaps]
    columns = [
        np.where(gap, recipe.get("median", 0.0), values) if count else values
        for recipe, block, gap, count in zip(recipes, blocks, gaps, counts, strict=True)
        for values in block
    ]
    check_shape(len(kept), len(columns))
    X = np.empty((len(kept), len(columns)))
    # Filling whole columns of a row-major matrix would miss the cache on every value.
    for start in range(0, len(X), 8192):
        X[start : start + 8192] = np.array([values[start : start + 8192] for values in columns]).T
    return X if kept.all() else X[kept], kept, counts


def feature_names(recipes: Sequence[Recipe]) -> tuple[str, ...]:
    """A name for each column of X."""
    return tuple(
        recipe["name"] if level is None else f"{recipe['name']}={level}"
        for recipe in recipes
        for level in recipe.get("levels", [None])
    )


def feature_weights(recipes: Sequence[Recipe]) -> Floats:
    """1/√L for each of a category's L columns: standardised, their variances then sum to 1."""
    sizes = np.array([len(recipe.get("levels", [None])) for recipe in recipes])
    return np.repeat(1 / np.sqrt(sizes), sizes)


def identifiers(cells: Cells, name: str) -> pd.Series:
    """IDs as the text that was given."""
    return as_text(cells).to_pandas().rename(name)


def _median(values: Floats) -> float:
    """As `np.median`, with one selection in place of three."""
    middle = len(values) // 2
    parted = np.partition(values, middle)
    return float(
        parted[middle] if len(values) % 2 else (parted[:middle].max() + parted[middle]) / 2
    )
