"""`pool_score`: the order of one dataset's entries, from their scores and their agreement."""

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats, Ints


def pool_scores(entries: pd.DataFrame, labels: list[Ints]) -> Floats:
    """A value for each entry, higher first. `labels` holds each entry's labelling."""
    return np.asarray(entries["score"], dtype=np.float64)
