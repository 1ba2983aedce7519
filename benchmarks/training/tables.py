"""Generated tables with the habits of real ones: overlapping classes seen through correlated,
skewed, rounded, binary and irrelevant columns, in any units."""

import numpy as np
from numpy.random import Generator

from benchmarks.training.clouds import Labelled, cloud, log_uniform, rotation, split_rows, stack
from clusterboard.geometry.arrays import Floats


def _record(rng: Generator, column: Floats, habits: Floats) -> Floats:
    """A quantity as it might be written down."""
    z = (column - column.mean()) / column.std()
    match rng.choice(["plain", "skewed", "rounded", "binary", "floored", "rare"], p=habits):
        case "skewed":
            z = np.exp(np.clip(z, -5, 5) * rng.uniform(0.15, 0.9))
        case "rounded":
            z = np.round(z * rng.uniform(0.8, 3))
        case "binary":
            z = 1.0 * (z > rng.normal(0, 0.6))
        case "floored":
            z = np.maximum(z - rng.uniform(-0.8, 0.8), 0) ** rng.uniform(1, 1.6)
        case "rare":
            z = 1.0 * (rng.uniform(0, 1) * z + rng.normal(size=len(z)) > rng.uniform(1.8, 2.8))
    return z


def _recorded(rng: Generator, X: Floats, irrelevant: int) -> Floats:
    habits = rng.dirichlet([1.5, 1.2, 0.4, 0.15, 0.2, 0.12])
    extra = cloud(rng, len(X), irrelevant, rng.choice(["normal", "box"]))
    X = np.column_stack([_record(rng, column, habits) for column in np.hstack([X, extra]).T])
    if rng.random() < 0.3:
        wrong = rng.random(X.shape) < 0.02 / X.shape[1]
        X = X + wrong * X.std(axis=0) * rng.uniform(3, 10, X.shape)
    return np.asarray(X * np.exp(rng.choice([0.2, 1, 3]) * rng.normal(size=X.shape[1])))


def factor_table(rng: Generator, n: int) -> Labelled:
    """Classes differ in a few hidden factors, which the columns measure with error."""
    k = int(log_uniform(rng, 2, 11))
    d = int(log_uniform(rng, 4, 50))
    factors = int(rng.integers(2, min(d, 10) + 1))
    telling = int(rng.integers(min(k - 1, 2), min(k - 1, factors) + 1))
    candidates = rng.normal(size=(rng.choice([1, 4, 20]), k, telling))
    gaps = np.linalg.norm(candidates[:, :, None] - candidates[:, None], axis=3) + 99 * np.eye(k)
    best = gaps.min(axis=(1, 2)).argmax()
    centres = candidates[best] * log_uniform(rng, 2.4, 6.5) / np.median(gaps[best].min(axis=0))
    centres = np.pad(centres, [(0, 0), (0, factors - telling)])
    kind, variety = rng.choice(["normal", "normal", "heavy", "skewed"]), rng.uniform(0, 0.45)
    sizes = split_rows(rng, min(n, 1500), k, rng.choice([0, 0.4, 1]))
    spreads = np.exp(variety * rng.normal(size=k))
    parts = [
        centre
        + spread
        * (cloud(rng, size, factors, kind) * np.exp(variety * rng.normal(size=factors)))
        @ rotation(rng, factors)
        for size, spread, centre in zip(sizes, spreads, centres, strict=True)
    ]
    hidden, references = stack(parts)
    loadings = rng.normal(size=(factors, d)) * np.exp(
        rng.uniform(0, 1) * rng.normal(size=(factors, d))
    )
    X = hidden @ (loadings / np.linalg.norm(loadings, axis=0))
    errors = log_uniform(rng, 0.15, 1.1) * np.exp(0.5 * rng.normal(size=d))
    X += errors * spreads[references[0], None] * cloud(rng, len(X), d, kind)
    return _recorded(rng, X, int(d * rng.choice([0, 0, 0.15, 0.5]))), references


def segment_table(rng: Generator, n: int) -> Labelled:
    """Segments with their own level and spread in each of a few columns."""
    k, d = int(rng.integers(2, 7)), int(log_uniform(rng, 2, 14))
    levels = rng.normal(size=(k, d))
    if rng.random() < 0.3:
        levels = 0.3 * levels + np.arange(k)[:, None] * rng.choice([-1, 1], d)
    gaps = np.linalg.norm(levels[:, None] - levels, axis=2) + 99 * np.eye(k)
    levels *= log_uniform(rng, 3, 9) / np.median(gaps.min(axis=0))
    sizes = split_rows(rng, min(n, 1500), k, rng.uniform(0, 0.7))
    X, references = stack(
        [
            level + rng.normal(size=(size, d)) * np.exp(0.25 * rng.normal(size=d))
            for size, level in zip(sizes, levels, strict=True)
        ]
    )
    if d < 4 or rng.random() < 0.3:
        growth = rng.choice([0.01, 0.4, 0.8])
        X = np.exp(growth * X / X.std(axis=0))
        extra = rng.random((len(X), rng.choice([0, 0, 1, 2])))
        return np.hstack([X, extra]) * np.exp(3 * rng.normal(size=d + extra.shape[1])), references
    return _recorded(rng, X, int(rng.integers(0, 3))), references


def pattern_table(rng: Generator, n: int) -> Labelled:
    """Many classes, each on a curved sheet of its own, as in features of images or signals."""
    k, d = int(rng.integers(3, 16)), int(log_uniform(rng, 8, 80))
    span, free = min(d, int(rng.integers(6, 25))), int(rng.integers(2, 7))
    scales = np.arange(1, span + 1) ** -rng.uniform(0.1, 0.7)
    width, bend = log_uniform(rng, 0.4, 1.1), rng.uniform(0, 0.8)
    parts = []
    for size in split_rows(rng, min(max(n, 60 * k), 2000), k, rng.choice([0, 0.3])):
        styles = rng.normal(size=(rng.integers(1, 4), free)) * rng.uniform(0, 1)
        hidden = rng.normal(size=(size, free)) + styles[rng.integers(len(styles), size=size)]
        hidden *= np.arange(1, free + 1) ** -0.5
        sheet = np.hstack([hidden, 2 * bend * np.cos(hidden @ rng.normal(size=(free, free)))])
        sheet = (sheet - sheet.mean(axis=0)) @ rng.normal(size=(2 * free, span))
        sheet *= width * np.exp(0.2 * rng.normal()) / sheet.std()
        parts.append((rng.normal(size=span) + sheet) * scales)
    hidden, references = stack(parts)
    X = hidden @ rotation(rng, d)[:span]
    X = X / X.std(axis=0) + log_uniform(rng, 0.1, 0.6) * rng.normal(size=X.shape)
    if rng.random() < 0.6:
        X = np.clip(X + rng.normal(0, 1, d).clip(-2.6, 1), 0, 2)
    return X, references


def graded_table(rng: Generator, n: int) -> Labelled:
    """A few classes along one grade, in blocks of related measurements that spread as they grow."""
    k, d = int(rng.choice([2, 2, 3, 3, 4])), int(log_uniform(rng, 4, 40))
    blocks = int(rng.integers(2, min(d, 8) + 1))
    direction = rng.uniform(0.1, 1, blocks)
    steps = direction / np.linalg.norm(direction) + rng.normal(
        0, 0.5 / np.sqrt(blocks), (k, blocks)
    )
    steps *= rng.uniform(2.6, 5.5, (k, 1)) / np.linalg.norm(steps, axis=1, keepdims=True)
    shared, growth = rng.uniform(0, 0.5), rng.uniform(1, 1.4)
    parts = []
    for j, size in enumerate(split_rows(rng, min(n, 1500), k, 0.4)):
        rows = rng.normal(size=(size, blocks)) + shared * rng.normal(size=(size, 1))
        parts.append(steps[: j + 1].sum(axis=0) * growth ** (j / 2) + rows * growth**j)
    hidden, references = stack(parts)
    X = hidden[:, np.arange(d) % blocks] + hidden @ rng.normal(0, 0.2, (blocks, d))
    X = X / X.std(axis=0) + rng.uniform(0.05, 1, d) ** 2 * cloud(rng, len(X), d, "heavy")
    X = np.clip((X - X.mean(axis=0)) / X.std(axis=0), -6, 6)
    X = np.exp(X * rng.uniform(0.02, rng.uniform(0.1, 0.9), d))
    return X * np.exp(2 * rng.normal(size=d)), references


def sized_table(rng: Generator, n: int) -> Labelled:
    """Measurements of bodies or samples: all grow together, and classes differ in proportions."""
    k, d = int(rng.choice([2, 2, 3, 4])), int(log_uniform(rng, 3, 13))
    shapes = rng.normal(size=(k, d))
    shapes -= shapes.mean(axis=1, keepdims=True)
    gaps = np.linalg.norm(shapes[:, None] - shapes, axis=2) + 99 * np.eye(k)
    shapes *= log_uniform(rng, 3.5, 8) / np.median(gaps.min(axis=0))
    truth = np.repeat(np.arange(k), split_rows(rng, min(n, 800), k, 0.3))
    size = cloud(rng, len(truth), 1, rng.choice(["normal", "box", "skewed"]))
    size += rng.uniform(0, 0.6) * rng.normal(size=(k, 1))[truth]
    X = log_uniform(rng, 2, 12) * size + shapes[truth] + rng.normal(size=(len(truth), d))
    return np.exp(rng.uniform(0.05, 0.4) * X / X.std() + rng.normal(size=d)), [truth]


def kindred_table(rng: Generator, n: int) -> Labelled:
    """Families far apart, some of which hold two or three classes that nearly touch."""
    d, families = int(log_uniform(rng, 4, 25)), int(log_uniform(rng, 2, 6))
    kin = rng.choice([1, 1, 2, 2, 3], families)
    spreads = np.arange(1, d + 1) ** -rng.uniform(0.2, 1.1)
    places = log_uniform(rng, 5, 14) * rng.normal(size=(families, d)) * spreads / 2
    steps = rng.normal(size=(kin.sum(), d))
    steps *= rng.uniform(2.2, 3.6) / np.linalg.norm(steps, axis=1, keepdims=True)
    sizes = split_rows(rng, max(n // 2, 35 * kin.sum()), kin.sum(), rng.choice([0, 0.5]))
    parts = zip(sizes, places.repeat(kin, axis=0) + steps, strict=True)
    X, references = stack(
        [
            at + cloud(rng, size, d, "normal") * np.exp(0.2 * rng.normal(size=d))
            for size, at in parts
        ]
    )
    X = (X * spreads) @ rotation(rng, d)
    return _recorded(rng, X, 0) if rng.random() < 0.4 else X, references
