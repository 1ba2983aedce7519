"""`score`, the default objective: label-free, and a function of one run's indices alone."""

from clusterboard.metrics.catalogue import Outcomes

PARTS = ("silhouette",)
"""The indices that `score` reads."""


def score(outcomes: Outcomes) -> float | str:
    """The score, or the reason why there is none. `outcomes` holds `PARTS` and the sizes."""
    return outcomes["silhouette"]
