"""From a table's feature columns to coordinates, alike for training rows and new ones.

Each variable first becomes one number for each row, with NaN in the gaps. For a category that is
its level's position, or -1 for a level that training did not have.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterboard.geometry.arrays import Bools, Floats
from clusterboard.geometry.globe import to_points
from clusterboard.harness.data.reader.cells import Numbers, as_text, name_cells
from clusterboard.harness.data.reader.field import Field
from clusterboard.harness.data.reader.limits import MAX_LEVELS, check_shape
from clusterboard.harness.data.reader.lists import LARGEST, elements
from clusterboard.harness.data.reader.table import Cells, Table, each
from clusterboard.harness.data.scaling import unit_rows
from clusterboard.harness.data.variables import Variable
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import counted

LEFT_OUT = {
    "euclidean": "without any feature",
    "mixed": "without any feature",
    "cosine": "with an empty or zero vector",
    "haversine": "without a place on the globe",
    "precomputed": "with a missing or negative distance",
}
"""Which rows have no coordinates, by distance."""
_NARROWEST = 1e-150
"""Within a range below this, squared distances vanish."""
_ANSWERS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def learn(fields: Sequence[Field], distance: str) -> tuple[tuple[Variable, ...], list[Floats]]:
    """The features' variables, and the values of each."""
    learnt = each(lambda field: _learn(field, distance), fields, len(fields[0].table))
    variables, values, start = [], [], 0
    for variable, column in (pair for pairs in learnt for pair in pairs):
        stop = start + len(variable.columns)
        columns = range(3) if distance == "haversine" else range(start, stop)
        variables.append(replace(variable, columns=columns))
        values.append(column)
        start = stop
    return tuple(variables), values


def _learn(field: Field, distance: str) -> list[tuple[Variable, Floats]]:
    if field.lists:
        columns = elements(field.table, field.position, max(field.lengths, default=1))
        return [
            (Variable(f"{field.name}[{at}]", range(1), vector=field.name), column)
            for at, column in enumerate(columns)
        ]
    if field.numbers is not None and (field.numeric or field.distinct > MAX_LEVELS):
        values = checked(field.table, field.position, field.numbers)
        if 0 < field.span < _NARROWEST:
            raise UserError(
                f"The values of column {field.name!r} lie within {_NARROWEST:g} of each other, "
                "which is too close to cluster. Rescale the column, or leave it out with --drop."
            )
        return [(Variable(field.name, range(1), codes=field.codes), values)]
    if field.distinct > MAX_LEVELS or field.mostly_unique:
        raise UserError(
            f"{field.name!r} has {field.distinct:,} different values in {field.filled:,} rows. A "
            f"category may have {MAX_LEVELS}, and most must recur. Take it out of --features."
        )
    spelt = sorted(pc.unique(field.text).drop_null().to_pylist())
    levels: tuple[str | None, ...] = tuple(spelt)
    if distance == "mixed":
        # Yes and YES are one answer, whereas Aa and AA may be two genotypes.
        merged = {text.lower() if text.lower() in _ANSWERS else text: text for text in spelt}
        levels = (*[None] * bool(field.text.null_count), *sorted(merged.values()))
    width = 1 if distance == "mixed" and len(levels) == 2 else len(levels)
    return [(Variable(field.name, range(width), levels), positions(field.text, levels))]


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
    if max(np.fmax.reduce(values), -np.fmin.reduce(values)) > LARGEST:
        rows = np.flatnonzero(np.abs(values) > LARGEST)
        raise UserError(
            f"Column {name!r} has {counted(len(rows), 'value')} that cannot be clustered, being "
            f"infinite or beyond {LARGEST:g}: {name_cells(table, position, rows)}. Correct or "
            "empty these cells, rescale the column, or leave it out with --drop."
        )
    return values


def positions(text: Cells, levels: Sequence[str | None]) -> Floats:
    """Where each cell's text is among the levels, or else the one level that is spelt like it."""
    exact = {level: at for at, level in enumerate(levels) if level is not None}
    spellings = [(level.casefold(), at) for level, at in exact.items()]
    spellings += [(_ANSWERS[word], at) for word, at in spellings if word in _ANSWERS]
    uses = Counter(word for word, _ in spellings)
    alike = {word: at for word, at in spellings if uses[word] == 1}
    found = pc.unique(text).drop_null()
    places = [exact.get(word, alike.get(word.casefold(), -1)) for word in found.to_pylist()]
    return np.asarray(pa.array(places, pa.float64()).take(pc.index_in(text, found)))


def coordinates(
    variables: Sequence[Variable],
    values: Sequence[Floats],
    distance: str,
    training: Floats | None = None,
) -> tuple[Floats, Bools]:
    """X, and which input rows it holds.

    Gaps get the medians of `training`, an earlier X, if given: imputing leaves a median as it was.
    """
    if distance == "haversine":
        kept = (abs(values[0]) <= 90) & (abs(values[1]) <= 360)
        return to_points(values[0][kept], values[1][kept]), kept
    if distance == "cosine":
        X = np.array(values).T
        X[np.isnan(X)] = 0
        kept = np.asarray(X.any(axis=1))
        return unit_rows(X[kept]), kept
    kept = np.zeros(len(values[0]), dtype=bool)
    for column in values:
        kept |= ~np.isnan(column)
        if kept.all():
            break
    kept |= distance == "mixed" and all(variable.levels for variable in variables)
    check_shape(len(kept), variables[-1].columns.stop)

    def block(at: int) -> Floats:
        variable, column = variables[at], values[at]
        if variable.levels:
            return _indicators(variable, column)
        if not (gaps := np.isnan(column)).any():
            return column
        known = column[~gaps] if training is None else training[:, variable.columns.start]
        return np.where(gaps, np.median(known) if len(known) else 0, column)

    blocks = each(block, range(len(values)), len(kept))
    X = np.empty((len(kept), variables[-1].columns.stop))
    for at in range(0, len(X), 4096):  # So few rows stay in the cache while their columns arrive.
        X[at : at + 4096] = np.column_stack([part[at : at + 4096] for part in blocks])
    return X if kept.all() else X[kept], kept


def _indicators(variable: Variable, places: Floats) -> Floats:
    """A column of 0 and 1 for each level. An unknown level lies equally far from all."""
    places = np.nan_to_num(places, nan=0 if variable.levels[0] is None else -1)
    if len(variable.columns) < len(variable.levels):
        return np.where(places < 0, 0.5, places)
    return np.equal.outer(places, range(len(variable.levels))).astype(np.float64)


def weights(variables: Sequence[Variable], distance: str) -> Floats:
    """In a mixed table, any two levels lie 1 apart. Else L standardised levels weigh as one."""
    sizes = np.array([len(variable.columns) for variable in variables])
    return np.repeat(1 / np.sqrt(np.minimum(sizes, 2) if distance == "mixed" else sizes), sizes)


def identifiers(cells: Cells, name: str) -> pd.Series:
    """IDs as the text that was given."""
    return as_text(cells).to_pandas().rename(name)
