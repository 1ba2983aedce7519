"""Whether columns of numbers are the elements of vectors, whose direction is what counts."""

from collections import defaultdict
from functools import reduce

import numpy as np

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.data.reader.field import Field

LEAST_ELEMENTS = 3
"""Shorter vectors are points, not directions."""
_UNIT_SLACK = 0.005
"""How far rounding or half precision may move a length from 1."""
_LEAST_LEARNT = 120
_SAMPLE = 300


def find_vectors(features: list[Field], fields: list[Field]) -> tuple[list[Field], str] | None:
    """All features, or the most that are named alike (e0, e1, ...), and why they are vectors.

    Models give 300 numbers or a multiple of 128, which few other tables have.
    """
    if not all(field.numeric for field in features):
        return None
    if _have_unit_rows(features):
        return features, "rows have length 1"
    families = defaultdict(list)
    for field in features:
        families[_stem(field)].append(field)
    family = max(families.values(), key=len, default=[])
    others = set(features) - set(family)
    # A rotation's q0 to q3 among other measurements does not make the rows vectors.
    if len(family) <= 4 * len(others) or any(field.reason != "numbers" for field in others):
        return None
    if others and _have_unit_rows(family):
        return family, "rows have length 1"
    # A model's dead dimensions are constant, and so no features.
    dead = [f for f in fields if f.reason == "constant" and _stem(f) == _stem(family[0])]
    width = len(family) + len(dead)
    if (width % 128 == 0 or width == 300) and _are_embedding(family):
        return family, "they look like embeddings; if not, pass --distance euclidean"
    return None


def _stem(field: Field) -> str:
    return field.name.rstrip("0123456789")


def _values(columns: list[Field]) -> list[Floats]:
    return [field.numbers.values for field in columns if field.numbers]


def _have_unit_rows(columns: list[Field]) -> bool:
    """Empty rows aside. Rows of a 1 among small values are a category or shares, and no vectors."""
    if len(columns) < LEAST_ELEMENTS or any(field.span > 2.1 for field in columns):
        return False
    if any(abs(field.known[0]) > 1.1 for field in columns):
        return False
    squares = [np.nan_to_num(values) ** 2 for values in _values(columns)]
    lengths = np.sqrt(sum(squares))
    filled = lengths > 0
    if not np.all(abs(lengths[filled] - 1) < _UNIT_SLACK):
        return False
    return bool(np.mean(reduce(np.maximum, squares)[filled] < 1 - 4 * _UNIT_SLACK) > 0.1)


def _are_embedding(columns: list[Field]) -> bool:
    """Whether they have none of the marks of measurements."""
    fractional = sum(not field.whole for field in columns)
    if fractional < _LEAST_LEARNT or any(field.span > 1e6 for field in columns):
        return False
    narrow, wide = np.quantile([field.known.std() for field in columns], [0.05, 0.95])
    if not 1.01 * narrow < wide < 2.5 * narrow:  # They are standardised, or in unlike units.
        return False
    step = max(1, len(columns[0].cells) // _SAMPLE)
    X = np.nan_to_num(np.column_stack([values[::step] for values in _values(columns)]))
    centred = X - X.mean(axis=0)
    total = np.vdot(centred, centred)
    return bool(
        # Amounts, counts and pixels have one sign, or many zeros.
        min(np.mean(X < 0), np.mean(X > 0)) > 0.4
        # In a signal or a spectrum, each column follows the one before.
        and abs(np.vdot(centred[:, 1:], centred[:, :-1])) < 0.1 * total
        # Groups along one line may differ in length alone.
        and np.linalg.eigvalsh(centred @ centred.T)[-1] < 0.3 * total
    )
