"""What the estimators require of their parameters and of the data."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from clusterboard.algorithms.base import Clusterer, Unsuitable
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.space import Space


def require_counts(least: int = 1, /, **counts: object) -> None:
    """Each value must be a whole number of at least `least`."""
    for name, value in counts.items():
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def require_above(name: str, value: object, bound: float, *, or_equal: bool = False) -> None:
    """The value must be a finite number above the bound."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (bound < number < math.inf or (or_equal and number == bound)):
        relation = "of at least" if or_equal else "greater than"
        raise ValueError(f"{name} must be a finite number {relation} {bound:g}, not {value!r}")


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    """The value must be one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def require_flag(name: str, value: object) -> None:
    """The value must be true or false."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be true or false, not {value!r}")


def require_seed(value: object) -> None:
    """The value must be one that scikit-learn takes as `random_state`."""
    seed = isinstance(value, Integral) and not isinstance(value, bool) and 0 <= int(value) < 2**32
    if not (seed or value is None or isinstance(value, np.random.RandomState)):
        raise ValueError(
            "random_state must be None, a RandomState or a whole number from 0 to 2**32 - 1, "
            f"not {value!r}"
        )


def require_init(init: Any, n_clusters: int) -> None:
    """The value must be "k-means++", or a finite table with a row per cluster."""
    if isinstance(init, str) and init == "k-means++":
        return
    message = f"init must be 'k-means++' or a table of {n_clusters} finite centres, not {init!r}"
    try:
        centres = np.asarray(init, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(message) from None
    if centres.ndim != 2 or len(centres) != n_clusters or not np.isfinite(centres).all():
        raise ValueError(message)


def require_distinct_rows(space: Space, n_clusters: int) -> None:
    """There must be a distinct row for every cluster."""
    # Adding 0 turns -0.0 into 0.0. The first few rows nearly always settle the question.
    if len({row.tobytes() for row in space.X[: 4 * n_clusters] + 0.0}) >= n_clusters:
        return
    distinct = len(space.shared(distinct_rows)[0])
    if distinct < n_clusters:
        raise Unsuitable(
            f"{n_clusters} clusters need as many distinct rows, but the data has {distinct} "
            f"(n_samples={len(space.X)}); ask for fewer clusters"
        )


def distinct_rows(space: Space) -> tuple[Floats, Ints, Ints]:
    """The distinct rows in sorted order, each row's place among them, and how often each occurs."""
    order = np.argsort(space.X[:, 0])
    if not np.diff(space.X[order, 0]).all():  # Else the first column has settled it.
        order = np.lexsort(space.X.T[::-1])
    rows = space.X[order]
    first = np.append(True, (rows[1:] != rows[:-1]).any(axis=1))
    places = np.empty(len(rows), dtype=np.int64)
    places[order] = np.cumsum(first) - 1
    return rows[first], places, np.bincount(places)


def new_rows(estimator: Clusterer, X: ArrayLike) -> Floats:
    """`X` as finite rows with the features that `estimator` was fitted on."""
    check_is_fitted(estimator)
    return Space(validate_data(estimator, X, dtype=np.float64, reset=False)).X
