"""Generated mixtures of convex clusters: few or many, apart or overlapping, in any dimension."""

import numpy as np
from numpy.random import Generator

from clusterboard.geometry.arrays import Floats, Ints

Labelled = tuple[Floats, list[Ints]]
"""Rows, and their equally valid labellings with noise as -1."""


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def rotation(rng: Generator, d: int) -> Floats:
    return np.linalg.qr(rng.normal(size=(d, d)))[0]


def split_rows(rng: Generator, n: int, k: int, imbalance: float) -> Ints:
    """Sizes of k clusters, whose logarithms spread by `imbalance`."""
    weights = np.exp(imbalance * rng.normal(size=k))
    return np.maximum(n * weights / weights.sum(), 8).astype(np.int64)


def stack(parts: list[Floats]) -> Labelled:
    return np.vstack(parts), [np.repeat(np.arange(len(parts)), [len(part) for part in parts])]


def with_noise(rng: Generator, data: Labelled, chance: float) -> Labelled:
    """Sometimes adds a uniform background, or a few far outliers."""
    X, references = data
    if rng.random() > chance:
        return data
    far = rng.random() < 0.25
    count = int(rng.integers(2, 15)) if far else int(len(X) * log_uniform(rng, 0.02, 0.3))
    margin = np.ptp(X, axis=0) * (rng.uniform(0.2, 1) if far else rng.uniform(0, 0.12))
    noise = rng.uniform(X.min(axis=0) - margin, X.max(axis=0) + margin, (count, X.shape[1]))
    return np.vstack([X, noise]), [np.append(labels, np.full(count, -1)) for labels in references]


def cloud(rng: Generator, n: int, d: int, kind: str) -> Floats:
    """Rows about the origin, with a spread near 1 in every direction."""
    rows = rng.normal(size=(n, d))
    match kind:
        case "heavy":
            return 0.85 * rows / np.sqrt(rng.chisquare(5, (n, 1)) / 5)
        case "ball":
            radii = rng.random((n, 1)) ** (1 / d) * np.sqrt(d + 2)
            return np.asarray(rows * radii / np.linalg.norm(rows, axis=1, keepdims=True))
        case "box":
            return rng.uniform(-1.73, 1.73, (n, d))
        case "skewed":
            return (rng.gamma(4, size=(n, d)) - 4) / 2
    return rows


def _place(rng: Generator, shapes: list[Floats], gap: float, slack: float) -> Floats:
    """Centres at least `gap` apart, in the mean of two clusters' spreads along their line."""
    d = len(shapes[0])
    centres, maps = np.zeros((len(shapes), d)), np.array(shapes)
    span = min(d, int(rng.integers(2, 2 * d + 1)))
    for new in range(1, len(shapes)):
        step = gap * 0.3
        while True:
            direction = np.append(rng.normal(size=span), np.zeros(d - span))
            direction *= step * (1 + slack * rng.exponential()) / np.linalg.norm(direction)
            centres[new] = centres[rng.integers(new)] + direction
            lines = centres[:new] - centres[new]
            spreads = np.linalg.norm(np.einsum("kij,kj->ki", maps[:new], lines), axis=1)
            spreads += np.linalg.norm(lines @ maps[new].T, axis=1)
            if (2 * np.square(lines).sum(axis=1) >= gap * spreads).all():
                break
            step *= 1.04
    return centres


def _mixture(rng: Generator, n: int, d: int, k: int, gap: float, variety: float) -> Labelled:
    kind = rng.choice(["normal", "heavy", "ball", "box", "skewed"], p=[0.6, 0.13, 0.12, 0.07, 0.08])
    stretch, spread, imbalance = variety * rng.random(3) * (rng.random(3) < 0.6) * [0.9, 0.8, 1.2]
    shapes = [np.exp(stretch * rng.normal(size=(d, 1))) * rotation(rng, d) for _ in range(k)]
    if rng.random() < 0.2:
        shapes = [shapes[0]] * k
    shapes = [shape * np.exp(spread * rng.normal()) for shape in shapes]
    gap = max(gap, 3.8) if kind in ("ball", "box") else gap
    centres = _place(rng, shapes, gap, rng.choice([0, 0, 0.2, 0.6, 1.5]))
    parts = zip(split_rows(rng, n, k, imbalance), shapes, centres, strict=True)
    X, references = stack([cloud(rng, size, d, kind) @ shape + at for size, shape, at in parts])
    return X @ rotation(rng, d), references


def few_clouds(rng: Generator, n: int) -> Labelled:
    d, k = int(rng.choice([2, 3], p=[0.8, 0.2])), int(log_uniform(rng, 2, 10))
    return with_noise(rng, _mixture(rng, n, d, k, log_uniform(rng, 2.8, 9), 1), 0.2)


def many_clouds(rng: Generator, n: int) -> Labelled:
    d, k = int(rng.choice([2, 3, 8], p=[0.8, 0.1, 0.1])), int(log_uniform(rng, 9, 55))
    n = max(n, k * int(rng.integers(25, 70)))
    return with_noise(rng, _mixture(rng, n, d, k, log_uniform(rng, 3, 7), 0.5), 0.12)


def wide_clouds(rng: Generator, n: int) -> Labelled:
    d, k = int(log_uniform(rng, 4, 100)), int(log_uniform(rng, 2, 13))
    gap = log_uniform(rng, 3, 10) * max(1, d / 15) ** 0.3
    return with_noise(rng, _mixture(rng, min(n, 1200), d, k, gap, 0.8), 0.1)


def twin_clouds(rng: Generator, n: int) -> Labelled:
    """Two equal round clusters, often overlapping."""
    d, kind = int(log_uniform(rng, 1, 100)), rng.choice(["normal", "normal", "heavy"])
    shift = log_uniform(rng, 2, 7) / np.sqrt(d)
    return stack([cloud(rng, min(n, 2000) // 2, d, kind) + side * shift for side in range(2)])


def lattice(rng: Generator, n: int) -> Labelled:
    """Equal clusters on a grid."""
    across, down = rng.integers(2, 7), rng.integers(1, 7)
    kind = rng.choice(["normal", "normal", "ball", "box"])
    gap = log_uniform(rng, 3.2 if kind == "normal" else 3.9, 7)
    size = max(30, n // (across * down))
    places = gap * (np.indices((across, down)).reshape(2, -1).T + 0.0)
    places += rng.choice([0, 0.3]) * rng.normal(size=places.shape)
    return with_noise(rng, stack([cloud(rng, size, 2, kind) + at for at in places]), 0.15)


def streaks(rng: Generator, n: int) -> Labelled:
    """Long thin clusters that may touch or cross."""
    d, k = int(rng.choice([2, 2, 2, 3])), int(log_uniform(rng, 2, 9))
    width, kind = log_uniform(rng, 0.04, 0.3), rng.choice(["normal", "normal", "box"])
    return stack(
        [
            (cloud(rng, size, d, kind) * np.append(rng.uniform(0.6, 1.4), np.full(d - 1, width)))
            @ rotation(rng, d)
            + rng.normal(0, 0.8 * np.sqrt(k), d)
            for size in split_rows(rng, n, k, 0.3)
        ]
    )


def diluted(rng: Generator, n: int) -> Labelled:
    """Clusters in two or three columns, beside columns of noise, all in different units."""
    d, k = int(rng.integers(2, 4)), int(log_uniform(rng, 2, 6))
    X, references = _mixture(rng, min(n, 1500), d, k, log_uniform(rng, 4, 12), 0.3)
    noise = cloud(rng, len(X), int(log_uniform(rng, 1, 6)), rng.choice(["box", "normal"]))
    X = np.hstack([X, noise])
    return X * np.exp(3 * rng.normal(size=X.shape[1])), references


def unbalanced(rng: Generator, n: int) -> Labelled:
    """A few large clusters and some far smaller ones, all well apart."""
    d, large, small = int(rng.choice([2, 2, 3, 6])), rng.integers(2, 5), rng.integers(1, 7)
    sizes = np.repeat([n, max(15, int(n * log_uniform(rng, 0.03, 0.3)))], [large, small]) // 2 + 8
    spreads = np.repeat([1, log_uniform(rng, 0.4, 2.5)], [large, small])
    centres = _place(rng, [spread * np.eye(d) for spread in spreads], rng.uniform(5, 10), 0.4)
    parts = zip(sizes, spreads, centres, strict=True)
    return stack([spread * cloud(rng, size, d, "normal") + at for size, spread, at in parts])


def overlapping(rng: Generator, n: int) -> Labelled:
    """Gaussians of unlike shapes that run into each other, so that the best border is curved."""
    d, k = int(rng.choice([2, 2, 2, 3, 4, 6])), int(log_uniform(rng, 2, 5))
    shapes = [np.exp(0.5 * rng.normal(size=(d, 1))) * rotation(rng, d) for _ in range(k)]
    centres = _place(rng, shapes, rng.uniform(2.8, 4.5), 0)
    parts = zip(split_rows(rng, n, k, 0.4), shapes, centres, strict=True)
    return stack([cloud(rng, size, d, "normal") @ shape + at for size, shape, at in parts])
