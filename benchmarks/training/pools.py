"""The tables to learn from, and for each a pool of clusterings like that of a sweep."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.random import Generator
from scipy.stats import skew

from benchmarks.training import clouds, kinds, real, shapes, tables
from clusterboard import algorithms
from clusterboard.algorithms.base import Clusterer, Unsuitable
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.components import on_components
from clusterboard.geometry.neighbours import nearest_neighbours
from clusterboard.geometry.partitions import NOISE, canonical, fingerprint
from clusterboard.geometry.space import Space
from clusterboard.metrics.score.columns import logarithms, standardised, unit_rows

GENERATORS = {
    clouds.few_clouds: 170,
    clouds.many_clouds: 90,
    clouds.wide_clouds: 80,
    clouds.twin_clouds: 40,
    clouds.lattice: 50,
    clouds.unbalanced: 50,
    clouds.streaks: 130,
    clouds.diluted: 110,
    clouds.overlapping: 150,
    shapes.scene: 260,
    shapes.interlaced: 240,
    shapes.contrasts: 60,
    shapes.drawn: 200,
    shapes.tiles: 70,
    shapes.cradle: 70,
    shapes.crowded: 120,
    shapes.necks: 150,
    tables.factor_table: 120,
    tables.segment_table: 90,
    tables.pattern_table: 50,
    tables.graded_table: 110,
    tables.sized_table: 70,
    tables.kindred_table: 150,
    kinds.categories: 130,
    kinds.topics: 80,
    kinds.apart: 400,
}
"""How many tables each one makes."""
EXCERPTS = {"numeric": 18, "mixed": 22, "embeddings": 20}
"""How many tables are drawn from each real one."""
_BY_NAME = {generator.__name__: generator for generator in GENERATORS}
_KINDS = {"categories": "mixed", "topics": "embeddings"}
_FITTED_DIMENSIONS = 30


class Source(NamedTuple):
    """One table to learn from: a generator's name or a real table's file, and a serial number."""

    family: str | Path
    number: int

    @property
    def name(self) -> str:
        family = self.family
        return family if isinstance(family, str) else f"{family.parent.name}/{family.stem}"

    @property
    def kind(self) -> str:
        family = self.family
        return _KINDS.get(family, "numeric") if isinstance(family, str) else family.parent.name

    def rng(self, use: int) -> Generator:
        return np.random.default_rng([crc32(self.name.encode()), self.number, use])


def sources(folder: Path) -> list[Source]:
    counts = {generator.__name__: count for generator, count in GENERATORS.items()}
    every = [*counts.items(), *((f, EXCERPTS[f.parent.name]) for f in real.files(folder))]
    return [Source(family, number) for family, count in every for number in range(count)]


def table(source: Source) -> tuple[Floats, Floats, Ints]:
    """The rows as they are and in the scoring space, and their true groups."""
    rng = source.rng(0)
    most = 4000 if rng.random() < 0.1 else 1200
    n = int(clouds.log_uniform(rng, most / 10, most))
    if isinstance(source.family, Path):
        X, references = real.excerpt(source.family, rng, 2 * min(n, 1000))
    else:
        X, references = _BY_NAME[source.family](rng, n)
    order = rng.permutation(len(X))
    X = X[order][:, np.ptp(X, axis=0) > 0]
    X = unit_rows(X) if source.kind == "embeddings" else X
    return X, standardised(X) if source.kind == "numeric" else X, references[0][order]


def pool(source: Source) -> Ints:
    """Distinct partitions, in the scoring space and in up to two others."""
    rng, (X, scored, truth) = source.rng(1), table(source)
    spaces = [scored]
    if source.kind == "numeric":
        others = [X, X / np.ptp(X, axis=0)]
        if (skewed := skew(scored) > 1.5).any():
            others.append(np.where(skewed, logarithms(scored), scored))
        if X.shape[1] >= 8:
            others.append(unit_rows(scored))
        spaces += [others[i] for i in rng.permutation(len(others))[: 1 + (len(others) > 2)]]
    found = []
    for rows in spaces:
        space = Space(rows)
        if rows.shape[1] > _FITTED_DIMENSIONS and source.kind != "mixed":
            space = on_components(space, _FITTED_DIMENSIONS)
        for estimator, chance in _estimators(rng, space, truth.max() + 1, source.kind):
            if rng.random() < chance * 2 / len(spaces):
                with suppress(Unsuitable):
                    found.append(estimator.fit_space(space).labels_)
    if source.family == "apart":
        found += _near_misses(rng, scored, truth)
    usable = [canonical(labels) for labels in found if (labels >= 0).mean() >= 0.5]
    distinct = {fingerprint(each): each for each in usable if each.max() > 0}
    return np.array(list(distinct.values()), np.int16)


def _estimators(
    rng: Generator, space: Space, true: int, kind: str
) -> Iterator[tuple[Clusterer, float]]:
    """Cheap settings of the algorithms, at small k and near the true one, each with its chance."""
    n, d = space.X.shape
    near = [true - 1, true, true + 1, true + 2, round(true * rng.uniform(0.4, 0.9))]
    far = round(true * rng.uniform(1.2, 2)), int(clouds.log_uniform(rng, 7, 40))
    for k in sorted({2, 3, 4, 5, 6, 8, *near, *far} & set(range(2, max(n // 4, min(n, 9))))):
        chance = 1 if k == true else 0.4
        yield algorithms.KMeans(k, n_init=3 if k == true else 1, random_state=k), 1.3 * chance
        yield algorithms.Spectral(k, random_state=k), chance
        for linkage, share in (("ward", 1), ("average", 1), ("single", 0.6), ("complete", 0.2)):
            yield algorithms.Agglomerative(k, linkage=linkage), share * chance
        yield (
            algorithms.Louvain(k, n_neighbors=min(n - 1, 10 if k % 2 else 30)),
            0.2 + 0.3 * (d > 3),
        )
        if kind == "mixed":
            yield algorithms.LatentClasses(k, n_init=2, random_state=k), 1
        elif kind == "numeric" and k * n * d < 150_000:
            yield algorithms.KMedians(k, n_init=1, random_state=k), chance / 3
            yield algorithms.GaussianMixture(k, random_state=k), chance / (1 + (d > 3))
            yield algorithms.GaussianMixture(k, "tied", 1, k, 1), chance / 2
    # Many communities follow every chance valley, and are the likeliest false winners.
    for resolution in np.geomspace(0.4, 4, 4) * rng.uniform(0.7, 1.4):
        yield algorithms.Louvain(None, resolution, min(n - 1, rng.choice([10, 30]))), 0.7
    if kind != "embeddings" and n >= 25:
        for size in np.geomspace(5, n / 5, 6):
            yield algorithms.HDBSCAN(min_cluster_size=round(size), min_samples=5), 0.6
        reach = np.sqrt(space.shared(nearest_neighbours, 5).squared[:, -1]) + 1e-6
        low, high = np.quantile(reach, [0.4, 0.99])
        for _ in range(8):
            yield algorithms.DBSCAN(eps=clouds.log_uniform(rng, low, 2 * high), min_samples=5), 0.7


def _near_misses(rng: Generator, X: Floats, truth: Ints) -> list[Ints]:
    """The truth, and the truth with one small fault of each sort."""
    k, sizes = truth.max() + 1, np.bincount(truth)
    means = np.array([X[truth == group].mean(axis=0) for group in range(k)])
    farthest = np.argsort(-np.linalg.norm(X - means[truth], axis=1))
    found = [truth]
    for count, label in ((1, k), (1, NOISE), (3, NOISE), (1, truth[farthest[-1]])):
        found.append(np.where(np.isin(np.arange(len(X)), farthest[:count]), label, truth))
    for group in {sizes.argmin(), rng.integers(k)}:
        own, nearest = truth == group, np.linalg.norm(means - means[group], axis=1).argsort()[1]
        found += [np.where(own, nearest, truth), np.where(own, NOISE, truth)]
        found.append(np.where(own & (X[:, 0] > means[group, 0]), k, truth))
    return found
