"""Generated tables of categories and of vectors, and tables that a child could sort."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import pdist

from benchmarks.training.clouds import Labelled, cloud, log_uniform, split_rows, stack
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.metrics.score.columns import unit_rows


def indicators(codes: Ints) -> Floats:
    """A category's coordinates: rows of different levels lie 2 apart."""
    levels, codes = np.unique(codes, return_inverse=True)
    return 2.0 * codes[:, None] if len(levels) < 3 else np.sqrt(2) * np.eye(len(levels))[codes]


def categories(rng: Generator, n: int) -> Labelled:
    """Latent classes. Questions may be irrelevant, and some depend on each other within a class."""
    k, d = int(log_uniform(rng, 2, 9)), int(log_uniform(rng, 6, 32))
    truth = np.repeat(np.arange(k), split_rows(rng, n, k, rng.choice([0, 0.5, 0.9])))
    habits = rng.normal(size=(len(truth), 3)) * rng.uniform(0, 1)
    strength, numbers = log_uniform(rng, 1, 3.5) * (12 / d) ** 0.3, rng.choice([0, 0, 0.2, 0.45])
    columns = []
    for _ in range(d):
        levels = int(rng.choice([2, 2, 2, 3, 3, 4, 6]))
        liking = strength * rng.choice([0, 0.5, 1, 1.5]) * rng.normal(size=(k, levels))
        utility = (liking + rng.normal(size=levels))[truth] + rng.gumbel(size=(len(truth), levels))
        utility += habits[:, [rng.integers(3)]] * rng.normal(size=levels)
        number = utility[:, :1] / utility[:, 0].std()
        columns.append(number if rng.random() < numbers else indicators(utility.argmax(axis=1)))
    return np.hstack(columns), [truth]


def topics(rng: Generator, n: int) -> Labelled:
    """Unit vectors of texts: related topics, each with themes of its own, and rows between two."""
    k, d = int(log_uniform(rng, 2, 45)), int(rng.choice([64, 128, 256]))
    sizes = split_rows(rng, max(n, 25 * k), k, rng.choice([0, 0.3, 0.9]))
    truth, fading = np.repeat(np.arange(k), sizes), np.arange(1, d + 1) ** -rng.uniform(0, 0.4)

    def directions(count: int) -> Floats:
        return unit_rows(rng.normal(size=(count, d)) * fading)

    centres = directions(k) + rng.uniform(0, 0.8) * directions(k)[rng.integers(1 + k // 3, size=k)]
    themes, variety = int(log_uniform(rng, 2, 20)), rng.uniform(0, 1)
    theme = themes * truth + (themes * rng.random(len(truth)) ** 2).astype(np.int64)
    X = centres[truth] + variety * directions(k * themes)[theme]
    X *= np.exp(rng.uniform(0, 0.4) * rng.normal(size=(len(X), 1)))
    X += rng.uniform(0, 0.5) * rng.exponential(size=(len(X), 1)) * centres[rng.permutation(truth)]
    X += rng.uniform(0, 0.25) * rng.normal(size=(len(X), 8)) @ directions(8)
    X += log_uniform(rng, 0.5, 2.2) * directions(len(X)) + rng.uniform(0, 1) * directions(1)
    return unit_rows(X), [truth]


def apart(rng: Generator, n: int) -> Labelled:
    """Groups far apart: of a few rows each, or very many, or with a rare one, or beside flags."""
    d, k = int(log_uniform(rng, 1, rng.choice([6, 40, 300]))), int(log_uniform(rng, 2, 9))
    style = rng.choice(["tiny", "many", "rare", "plain"], p=[0.35, 0.15, 0.3, 0.2])
    if style == "tiny":
        sizes = np.full(k, int(log_uniform(rng, 4, 25))) + rng.choice([0, 1]) * rng.integers(
            4, size=k
        )
    elif style == "many":
        k = int(log_uniform(rng, 9, 62))
        sizes = np.full(k, int(log_uniform(rng, 5, 30)))
    else:
        sizes = split_rows(rng, n, k, rng.choice([0, 0.5]))
    if style == "rare":
        sizes[-1] = max(5, sizes[:-1].sum() * log_uniform(rng, 0.004, 0.06))
    centres = rng.normal(size=(k, d))
    if d < 3 or rng.random() < 0.2:
        side = int(np.ceil(k ** (1 / min(d, 3)))) + rng.integers(2)
        places = np.indices((side,) * min(d, 3)).reshape(min(d, 3), -1).T
        centres = 0.1 * centres * (np.arange(d) < 3) * rng.integers(2)
        centres[:, :3] += rng.permutation(places)[:k]
        centres = centres @ np.linalg.qr(rng.normal(size=(d, d)))[0] if d > 3 else centres
    centres *= log_uniform(rng, 9, 50) * max(1, d / 8) ** 0.35 / pdist(centres).min()
    kind = rng.choice(["normal", "normal", "normal", "box", "skewed"])
    X, truth = stack([at + cloud(rng, m, d, kind) for m, at in zip(sizes, centres, strict=True)])
    shares = rng.choice([0.01, 0.1, 0.5], rng.choice([0, 0, 0, 1, 3]))
    return np.hstack([X, rng.random((len(X), len(shares))) < shares]), truth
