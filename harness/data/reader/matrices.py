"""Tables that hold the distances between their own rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Bools, Floats
from clusterboard.geometry.principal_coordinates import place, principal_coordinates
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reader.field import Field
from clusterboard.harness.data.reader.preparation import checked
from clusterboard.harness.errors import UserError

REASON = "distances"
_SLACK = 1e-3
"""Of the largest distance: what rounding may do to a zero, or between the two halves."""


@dataclass(frozen=True, eq=False)
class Matrix:
    """The columns that hold the distances, and the points that stand for the rows."""

    fields: list[Field]
    X: Floats
    share: float
    anchors: pd.Series
    notes: list[str]


def find_matrix(fields: list[Field], asked: bool) -> Matrix | None:
    """The matrix among the columns without a role. If `asked`, there must be one."""
    rows = len(fields[0].table)
    numeric = [f for f in fields if f.numeric and f.role in ("", "feature")]
    # The rows' numbers or classes may stand on either side.
    starts = range(len(numeric) - rows + 1) if len(numeric) <= rows + 3 else ()
    for own in (numeric[start : start + rows] for start in starts):
        diagonal = [field.numbers.values[at] for at, field in enumerate(own) if field.numbers]
        if asked:  # A triangle is often printed without it.
            diagonal = np.nan_to_num(diagonal).tolist()
        if (asked or rows >= 4) and np.abs(diagonal).max() <= _SLACK * max(f.span for f in own):
            distances = np.column_stack(
                [checked(f.table, f.position, f.numbers) for f in own if f.numbers]
            )
            np.fill_diagonal(distances, 0)
            if (fault := _fault(distances, asked)) is None:
                return _matrix(own, numeric, distances)
            if asked:
                raise UserError(f"--distance precomputed needs a matrix of distances, but {fault}.")
    if asked:
        cause = "its diagonal is not 0; similarities must be made distances first"
        if not starts:
            cause = f"it has {rows:,} rows and {len(numeric):,} columns of numbers"
        raise UserError(f"--distance precomputed needs a square matrix of distances, but {cause}.")
    return None


def _fault(distances: Floats, asked: bool) -> str | None:
    """Why it is no matrix of distances. One triangle may be empty."""
    whole = np.fmax(distances, distances.T)
    if np.isnan(whole).any():
        return "some are missing"
    slack = _SLACK * whole.max()
    if whole.min() < -slack or not whole.any():
        return "some are negative, or all are 0"
    if asked:
        return None
    if _lopsided(distances):
        return "it is not symmetric"
    # Rows at distance 0 are alike in all others. In a network's table, 0 means no link.
    twins = (whole == 0).argmax(axis=1)
    alike = np.abs(whole - whole[twins]).max() <= 20 * slack
    return None if alike else "it holds links"


def _lopsided(distances: Floats) -> bool:
    return bool(np.nanmax(abs(distances - distances.T)) > _SLACK * np.nanmax(distances))


def _matrix(own: list[Field], numeric: list[Field], distances: Floats) -> Matrix:
    for field in own:
        field.give("feature", REASON)
    first = numeric[0]
    if first.position == 0 and not first.role and first.unique:
        first.give("id", "numbers the rows of a matrix")
    notes = ["The distances differ by direction; each pair's mean is used."] * _lopsided(distances)
    distances = (np.fmax(distances, distances.T) + np.fmin(distances, distances.T)) / 2
    anchors = pd.Series((distances**2).mean(axis=0), [field.name for field in own])
    X, share = principal_coordinates(distances)
    twins = (distances == 0).argmax(axis=1)
    copies = (distances == distances[twins]).all(axis=1)
    X[copies] = X[twins[copies]]  # Rounding would part them.
    return Matrix(own, X, share, anchors, notes)


def place_rows(distances: Floats, training: Dataset) -> tuple[Floats, Bools]:
    """The points of the new rows that have every distance or a 0, and which rows those are."""
    assert training.anchors is not None
    mean_squares = training.anchors.to_numpy()
    slack = _SLACK * np.sqrt(mean_squares.max())
    X = place(distances, training.X, mean_squares)
    # A training row is its own point to the last digit, and so keeps its cluster.
    sizes = np.nan_to_num(abs(distances), nan=np.inf)
    same = sizes.min(axis=1) <= slack
    X[same] = training.X[sizes[same].argmin(axis=1)]
    kept = same | (distances >= 0).all(axis=1)
    return X[kept], kept
