"""Colours that follow a cluster from run to run."""

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.sampling import sample_rows
from clusterboard.geometry.space import Space

# From the colour-blind schemes of Okabe and Ito (2008) and Paul Tol (2021). Grey means noise.
DISTINCT = (
    "#0072b2", "#e69f00", "#009e73", "#882255", "#cc79a7",
    "#222222", "#d55e00", "#56b4e9", "#332288", "#e3d534",
)  # fmt: skip
NOISE_COLOUR = "#b9bdc3"
_CANDIDATES = 400
_BOLDEST = 6
"""Few clusters keep to this many colours, so that two of them never get two blues."""


def blend(colour: str, grey: int, share: float) -> str:
    """`colour` with a `share` of the grey level (0 to 255) mixed in."""
    channels = (round(value + share * (grey - value)) for value in bytes.fromhex(colour[1:]))
    return "#" + bytes(channels).hex()


PALETTE = (
    *DISTINCT,
    *(blend(colour, 255, 0.45) for colour in DISTINCT[:-1]),
    *(blend(colour, 0, 0.4) for colour in DISTINCT[:-1]),
)


def colour_numbers(space: Space, labels: Ints) -> Ints:
    """(k,) each cluster's place in `PALETTE`.

    Every colour belongs to one fixed row of the dataset, and a cluster takes the first colour
    whose row it holds, whatever the other clusters are. One that holds none takes a spare colour.
    """
    k = int(labels.max()) + 1
    holders = labels[space.shared(_anchors)[: max(k, _BOLDEST)]]
    clusters, first = np.unique(holders, return_index=True)
    numbers = np.full(k, -1, dtype=np.int64)
    numbers[clusters[clusters >= 0]] = first[clusters >= 0]
    spare = np.ones(max(k, _BOLDEST), dtype=bool)
    spare[numbers[numbers >= 0]] = False
    numbers[numbers < 0] = np.flatnonzero(spare)[: np.count_nonzero(numbers < 0)]
    return numbers % len(PALETTE)


def cluster_colours(space: Space, labels: Ints) -> list[str]:
    """Each cluster's colour and then that of noise, so that any label indexes the list."""
    return [*(PALETTE[number] for number in colour_numbers(space, labels)), NOISE_COLOUR]


def _anchors(space: Space) -> Ints:
    """Rows in the order in which greedy k-medoids adds them: the hearts of the main groups lead."""
    rows = sample_rows(len(space.X), _CANDIDATES)
    points = space.X[rows] - space.X[rows].mean(axis=0)
    norms = (points**2).sum(axis=1)
    distances = np.sqrt(np.maximum(norms[:, None] + norms - 2 * points @ points.T, 0))
    # A lone medoid lies between the groups, so the first two are chosen in turn against each other.
    chosen = [int(distances.sum(axis=1).argmin())]
    for _ in range(4):
        chosen = [chosen[-1], _best_addition(distances, distances[chosen[-1]])]
    nearest = distances[chosen].min(axis=0)
    while len(chosen) < len(PALETTE):
        chosen.append(_best_addition(distances, nearest))
        nearest = np.minimum(nearest, distances[chosen[-1]])
    return rows[chosen]


def _best_addition(distances: Floats, nearest: Floats) -> int:
    costs = np.minimum(distances, nearest).sum(axis=1)
    # Near-ties go to the first row, so that rounding in the matrix product cannot decide.
    return int(np.argmax(costs <= costs.min() * (1 + 1e-6)))
