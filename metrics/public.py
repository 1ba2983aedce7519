"""Indices of a user's own data and labels: validated, exact at any size, NaN when undefined.

Labels are numbers or text. Negative numbers mark noise.
"""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.partitions import NOISE, canonical
from clusterboard.geometry.space import Space
from clusterboard.metrics.catalogue import METRICS
from clusterboard.metrics.pairs import dunn_alone, pair_indices
from clusterboard.metrics.scorer import Scorer
from clusterboard.metrics.sizes import cluster_sizes, degeneracy

_RANGE = 1e-140, 1e140
"""Magnitudes whose squares, and sums of them, float64 can hold."""


def silhouette(X: ArrayLike, labels: ArrayLike) -> float:
    """The mean silhouette of the rows of `X` (n, d), in Euclidean distance.

    Noise rows score 0, stay in the mean, and are never the neighbouring cluster.

    >>> silhouette([[0], [0], [5], [5]], ["a", "a", "b", "b"])
    1.0
    """
    return float(silhouette_samples(X, labels).mean())


def silhouette_samples(X: ArrayLike, labels: ArrayLike) -> Floats:
    """Each row's silhouette, of shape (n,). Takes O(n²d) time and O(nd) memory."""
    points = _points(X)
    codes = _labels(labels, len(points))
    if degeneracy(cluster_sizes(codes)):
        return np.full(len(points), np.nan)
    return next(pair_indices(points, [codes]))[1]


def dunn(X: ArrayLike, labels: ArrayLike) -> float:
    """The smallest distance between two clusters over the largest within one, noise aside."""
    points = _points(X)
    codes = _labels(labels, len(points))
    outcome = degeneracy(cluster_sizes(codes)) or dunn_alone(points, codes)
    return np.nan if isinstance(outcome, str) else float(outcome)


def score_many(
    X: ArrayLike,
    labelings: Iterable[ArrayLike] | Mapping[str, ArrayLike],
    metrics: Sequence[str] | None = None,
    reference: ArrayLike | None = None,
) -> pd.DataFrame:
    """A row for each labelling and a column for each metric, from one pass over the pairs.

    The keys of a mapping of labellings, or the columns of a DataFrame, become the index. Without
    `metrics`, all default ones are computed; external ones need the true labels as `reference`.
    `frame.attrs["missing"]` holds, for each row, the reason for each NaN.
    """
    points = _points(X)
    references = [] if reference is None else [_labels(reference, len(points))]
    scorer = Scorer(Space(points), references, exact=True)
    names = scorer.names(None) if metrics is None else np.atleast_1d(metrics).tolist()
    external = [name for name in names if name in METRICS and METRICS[name].kind == "external"]
    if external and not references:
        raise ValueError(f"{external[0]} needs the true labels. Pass them as reference=.")
    index = None
    if hasattr(labelings, "items"):
        index, labelings = list(labelings), [labels for _, labels in labelings.items()]
    scores = scorer.score([_labels(labels, len(points)) for labels in labelings], names)
    frame = pd.DataFrame([one.values for one in scores], index, names, dtype=np.float64)
    frame.attrs["missing"] = [
        {name: one.missing[name] for name in names if name in one.missing} for one in scores
    ]
    return frame


def _points(X: ArrayLike) -> Floats:
    from sklearn.utils import check_array

    points: Floats = check_array(
        X, dtype=np.float64, order="C", force_writeable=True, input_name="X"
    )
    largest = max(points.max(), -points.min())
    if largest and not _RANGE[0] < largest < _RANGE[1]:
        raise ValueError(f"X has values of size {largest:.0e}, too extreme to square. Rescale it.")
    return points


def _labels(labels: ArrayLike, n_rows: int) -> Ints:
    values = np.asarray(labels)
    if values.shape != (n_rows,):
        raise ValueError(
            f"Labels have shape {values.shape}, but X has {n_rows} rows. "
            "Give one label for each row, and several labellings as a list."
        )
    if values.dtype.kind in "iub":
        return canonical(values)
    # As objects, a NaN among text is still missing, and a -1 among text is still noise.
    codes, distinct = pd.factorize(np.asarray(labels, dtype=object))
    if codes.min() < 0:
        raise ValueError("Some labels are missing. Mark rows that are in no cluster with -1.")
    noise = np.array([isinstance(label, Real) and label < 0 for label in distinct])
    return canonical(np.where(noise[codes], NOISE, codes))
