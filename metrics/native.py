"""Indices in a run's own space with its noise rows dropped, as many papers print them.

They are not comparable between runs, and never rank by default.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.partitions import canonical
from clusterboard.metrics.catalogue import Outcomes
from clusterboard.metrics.external import external_indices
from clusterboard.metrics.pairs import dunn_alone, pair_indices
from clusterboard.metrics.sampling import scored_rows
from clusterboard.metrics.sizes import cluster_sizes, degeneracy


def native_scores(
    X: Floats, labels: ArrayLike, manhattan: bool, references: Sequence[ArrayLike] = ()
) -> dict[str, float]:
    """Those of `native_silhouette`, `native_dunn` and `native_ari` that are defined.

    `X` is what the run clustered. `manhattan` applies to the silhouette; Dunn is always Euclidean.
    """
    codes = canonical(labels)
    rows = np.flatnonzero(codes >= 0)
    classes = [canonical(np.asarray(reference)[rows]) for reference in references]
    outcomes: Outcomes = {"native_ari": external_indices(codes[rows], classes)["ari"]}
    if (sample := scored_rows(len(rows))) is not None:
        rows = rows[sample]
    points, codes = np.ascontiguousarray(X[rows], dtype=np.float64), canonical(codes[rows])
    if not degeneracy(cluster_sizes(codes)):
        found, _ = next(pair_indices(points, [codes], manhattan))
        outcomes["native_silhouette"] = found["silhouette"]
        outcomes["native_dunn"] = dunn_alone(points, codes) if manhattan else found["dunn"]
    return {name: float(value) for name, value in outcomes.items() if not isinstance(value, str)}
