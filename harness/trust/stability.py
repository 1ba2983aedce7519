"""Whether a partition comes back when the rows, the seed or the features change."""

import inspect
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.neighbours import nearest_neighbours
from clusterboard.geometry.partitions import canonical
from clusterboard.geometry.space import Space
from clusterboard.harness.data.disclosure import anonymous
from clusterboard.harness.fit.fitting import fit_run
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.leaderboard.summary import Stability
from clusterboard.harness.records import RunSpec, Search
from clusterboard.metrics.external import adjusted_rand

RESAMPLES = 10
SEEDS = 2
FEATURE_SUBSETS = 3
FEATURE_SHARE = 0.8
_MIN_ROWS, _ROWS_PER_CLUSTER, _MAX_ROWS = 1000, 40, 2000
_COVERAGE_SLACK = 0.01


def entry_trust(bench: Workbench, search: Search, spec: RunSpec, labels: Ints) -> Stability:
    """How well refits of one run recover its canonical `labels`. What cannot be refitted is empty.

    "stability" has each cluster's mean best Jaccard overlap over bootstrap refits (Hennig, 2007).
    The two agreements are mean adjusted Rand indices, as `ari` is computed.
    """
    bench.make_room()
    entry = _Entry(bench, search, spec, labels)
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(len(labels), entry.size, replace=False))
    return {
        "stability": _stability(entry, rng),
        "seed_agreement": _seed_agreement(entry, rows),
        "feature_agreement": _feature_agreement(entry, rows, rng),
        "deciding_feature": _deciding_feature(entry, rows),
    }


@dataclass(frozen=True, eq=False)
class _Entry:
    bench: Workbench
    search: Search
    spec: RunSpec
    labels: Ints

    @property
    def clusters(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def size(self) -> int:
        """How many rows a refit may take."""
        wanted = max(_MIN_ROWS, _ROWS_PER_CLUSTER * self.clusters)
        return min(len(self.labels), wanted, _MAX_ROWS)

    @property
    def fitted_rows(self) -> int:
        return min(len(self.labels), self.search.algorithm.max_rows or len(self.labels))

    @property
    def columns(self) -> Ints:
        return np.arange(self.bench.dataset.X.shape[1])

    def refit(self, rows: Ints, columns: Ints) -> Ints | None:
        """The labels of `rows` from the whole pipeline, scaler included; None if it fails."""
        return self.refits(rows, columns, [0])[0]

    def refits(self, rows: Ints, columns: Ints, reseeds: Iterable[int]) -> list[Ints | None]:
        """The same under several seeds, which share their geometry."""
        bench = Workbench(self.bench.dataset.part(rows, columns), self.bench.scoring)
        return [self._labels(bench, columns, reseed) for reseed in reseeds]

    def _labels(self, bench: Workbench, columns: Ints, reseed: int) -> Ints | None:
        if (search := self.search).labels is not None:
            return None
        try:
            params = self._params(bench.space(search.scaler, self.spec.params.get("pca")), columns)
            seed = (self.spec.seed + reseed) % 2**32
            return fit_run(bench, search.scaler, search.algorithm, params, seed).fit.labels
        except Exception:
            return None

    def _params(self, space: Space, columns: Ints) -> dict[str, Any]:
        """The run's parameters, with those that depend on density carried over to `space`."""
        params = dict(self.spec.params)
        share = min(1, len(space.X) / self.fitted_rows)
        for name in params.keys() & {"min_samples", "min_cluster_size"}:
            if isinstance(count := params[name], int):
                params[name] = max(round(count * share), min(count, 5))
        changed = share < 1 or len(columns) < len(self.columns)
        if changed and {"eps", "min_samples"} <= params.keys():
            eps = params["eps"] * math.sqrt(len(columns) / len(self.columns))
            coverage = float(np.mean(self.labels >= 0))
            params["eps"] = _radius(space, eps, params["min_samples"], coverage)
        return params


def _radius(space: Space, eps: float, min_samples: int, coverage: float) -> float:
    """The radius nearest to `eps` at which DBSCAN clusters the same share of the rows."""
    near = space.shared(nearest_neighbours, min_samples)
    # A row is clustered once it lies within eps of a core row, which may be itself.
    reach = np.sqrt(np.maximum(near.squared, near.squared[:, -1][near.indices]).min(axis=1))
    low, high = np.quantile(reach, np.clip(coverage + _COVERAGE_SLACK * np.array([-1, 1]), 0, 1))
    if coverage + _COVERAGE_SLACK >= 1 or high == 0:
        high = math.inf
    return float(np.clip(eps, low, high))


def _stability(entry: _Entry, rng: np.random.Generator) -> list[float]:
    """A cluster too small for any resample to draw counts as dissolved."""
    total, drawn = np.zeros(entry.clusters), np.zeros(entry.clusters)
    for _ in range(RESAMPLES):
        # A row drawn twice is fitted once: copies would pass for dense spots.
        rows = np.unique(rng.integers(len(entry.labels), size=entry.size))
        if (found := entry.refit(rows, entry.columns)) is not None:
            present, own = np.unique(entry.labels[rows], return_inverse=True)
            total[present[present >= 0]] += _best_overlaps(own, found)[present >= 0]
            drawn[present[present >= 0]] += 1
    return (total / np.maximum(drawn, 1)).tolist() if drawn.any() else []


def _best_overlaps(own: Ints, found: Ints) -> Floats:
    """For each group of `own`, its largest Jaccard overlap with a cluster of `found`."""
    shared = np.zeros((own.max() + 1, found.max() + 2))
    np.add.at(shared, (own, found + 1), 1)
    overlaps = shared / (shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared)
    return np.asarray(overlaps[:, 1:].max(axis=1, initial=0))


def _seed_agreement(entry: _Entry, rows: Ints) -> float | None:
    target = entry.search.algorithm.target
    if entry.search.labels is not None or target is None or "random_state" in entry.spec.params:
        return None
    if "random_state" not in inspect.signature(target.load()).parameters:
        return None
    # On a sample, the run's own seed is refitted too, so that only the seed differs.
    whole = len(rows) == len(entry.labels)
    found = entry.refits(rows, entry.columns, range(1 if whole else 0, SEEDS + 1))
    own = entry.labels if whole else found[0]
    return None if own is None else _agreement(own, found[-SEEDS:])


def _feature_agreement(entry: _Entry, rows: Ints, rng: np.random.Generator) -> float | None:
    columns = rng.permutation(entry.columns)
    if len(columns) < 2 or not entry.bench.dataset.measured:
        return None
    dropped = max(1, round((1 - FEATURE_SHARE) * len(columns)))
    starts = range(0, len(columns), dropped)[:FEATURE_SUBSETS]
    subsets = [np.setdiff1d(columns, columns[start : start + dropped]) for start in starts]
    return _agreement(entry.labels[rows], [entry.refit(rows, subset) for subset in subsets])


def _deciding_feature(entry: _Entry, rows: Ints) -> str | None:
    """The feature whose ranges are the clusters, if they are lost without it."""
    clustered = rows[entry.labels[rows] >= 0]
    labels, X = canonical(entry.labels[clustered]), entry.bench.dataset.X[clustered]
    if X.shape[1] < 2 or not entry.bench.dataset.measured or labels.max(initial=0) < 1:
        return None
    # Along a deciding feature, neighbouring rows hardly ever lie in different clusters. Between
    # equal values the order of the file would decide, so the rows are shuffled first.
    shuffle = np.random.default_rng(0).permutation(len(X))
    order = shuffle[X[shuffle].argsort(axis=0, kind="stable")]
    column = int(np.count_nonzero(np.diff(labels[order], axis=0), axis=0).argmin())
    along = labels[order[:, column]]
    sizes = np.bincount(along)
    sequence = np.argsort(np.bincount(along, np.arange(len(along))) / sizes)
    if adjusted_rand(along, np.repeat(sequence, sizes[sequence])) < 0.9:
        return None
    without = _agreement(entry.labels[rows], [entry.refit(rows, np.delete(entry.columns, column))])
    if without is None or without >= 0.5:
        return None
    return anonymous(entry.bench.dataset).features[column]


def _agreement(labels: Ints, refits: list[Ints | None]) -> float | None:
    values = [adjusted_rand(labels, found) for found in refits if found is not None]
    return float(np.mean(values)) if values else None
