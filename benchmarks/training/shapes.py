"""Generated clusters of any shape in two or three dimensions, parted by gaps or by density."""

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from benchmarks.training.clouds import (
    Labelled,
    cloud,
    few_clouds,
    log_uniform,
    rotation,
    split_rows,
    stack,
    with_noise,
)
from clusterboard.geometry.arrays import Floats


def _along(rng: Generator, n: int) -> Floats:
    """Positions from 0 to 1: random, evenly spaced, or crowded in the middle."""
    return [rng.random(n), np.linspace(0, 1, n), rng.beta(2, 2, n)][
        rng.choice(3, p=[0.6, 0.25, 0.15])
    ]


def _circle(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _figure(rng: Generator, n: int, kind: str) -> Floats:
    """A filled figure or a thick curve, about 2 across."""
    if kind in ("normal", "ball", "box"):
        return cloud(rng, n, 2, kind) * [0.4, 0.4 * min(1, log_uniform(rng, 0.2, 2))]
    t = _along(rng, n)
    match kind:
        case "ring":
            curve = 1.3 * _circle(2 * np.pi * rng.random(n))
        case "arc":
            curve = _circle(t * rng.uniform(1.5, 5))
        case "wave":
            height = rng.uniform(0, 0.6) * np.sin(t * rng.uniform(3, 13))
            curve = np.column_stack([3 * t - 1.5, height])
        case _:
            corners = np.cumsum(rng.normal(0, 0.9, (rng.integers(2, 5), 2)), axis=0)
            lengths = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
            curve = np.column_stack([np.interp(t * lengths[-1], lengths, x) for x in corners.T])
    return curve + log_uniform(rng, 0.02, 0.14) * cloud(rng, n, 2, rng.choice(["normal", "ball"]))


def _spacing(rows: Floats) -> float:
    return float(np.median(KDTree(rows).query(rows, 5)[0][:, -1]))


def scene(rng: Generator, n: int) -> Labelled:
    """Figures packed as closely as a gap of a few row spacings allows, at times with bridges."""
    k = int(log_uniform(rng, 2.3, 11))
    everything = ["normal", "ball", "box", "ring", "arc", "wave", "path"]
    kinds = rng.choice(everything, rng.integers(1, 6))
    gap, even = log_uniform(rng, 0.7, 5), rng.random() < 0.5
    sizes = np.maximum(split_rows(rng, max(n, 70 * k), k, rng.uniform(0, 0.9)), 25)
    parts: list[Floats] = []
    for size in np.sort(sizes)[::-1]:
        figure = _figure(rng, size, rng.choice(kinds)) @ rotation(rng, 2)
        figure *= log_uniform(rng, 0.4, 1.5)
        if not parts:
            parts.append(figure)
            continue
        if even:
            figure *= _spacing(parts[0]) / _spacing(figure) * rng.uniform(0.8, 1.25)
        tree, reach = KDTree(np.vstack(parts)), 0.1
        least = gap * np.sqrt(_spacing(figure) * _spacing(parts[0]))
        while True:
            moved = figure + reach * rng.normal(size=2)
            if np.quantile(tree.query(moved)[0], 0.004) > least:
                break
            reach *= 1.03
        parts.append(moved)
    X, (labels,) = stack(parts)
    if rng.random() < 0.2:
        for _ in range(rng.integers(1, 3)):
            start, end = X[rng.choice(len(X), 2)]
            count = int(min(len(X) / 25, np.linalg.norm(end - start) / _spacing(X) * 1.2)) + 2
            bridge = np.linspace(start, end, count) + rng.normal(0, _spacing(X) / 3, (count, 2))
            X, labels = np.vstack([X, bridge]), np.append(labels, np.full(count, -1))
    return with_noise(rng, (X, [labels]), 0.4)


def interlaced(rng: Generator, n: int) -> Labelled:
    """Curves one unit apart that wrap around or run beside each other."""
    kind = rng.choice(["rings", "rings", "spirals", "moons", "waves", "links"])
    k = 2 if rng.random() < 0.55 else int(rng.integers(3, 6))
    blur, turns = 0.2 * rng.random() ** 0.8, rng.uniform(0.7, 2.2)
    length, height, inner = rng.uniform(3, 12), rng.choice([0, 0.5, 1]), rng.choice([0, 0.6, 1.2])
    d = 3 if kind == "links" or (kind == "rings" and rng.random() < 0.2) else 2
    parts = []
    for j, size in enumerate(split_rows(rng, max(n, 110 * k), k, rng.choice([0, 0.5]))):
        t = _along(rng, max(size, 50))
        match kind:
            case "rings":
                curve = rng.normal(size=(len(t), d))
                curve *= (j + inner) * (d - 1) / np.linalg.norm(curve, axis=1, keepdims=True)
            case "spirals":
                angle = 2 * np.pi * (0.25 + t * turns * 2 / k)
                curve = _circle(angle + 2 * np.pi * j / k) * (angle * k / 2 / np.pi)[:, None]
            case "moons":
                curve = 2 * _circle(np.pi * t) * (-1) ** j + [2 * j, j % 2 * (1.5 - inner)]
            case "waves":
                wave = height * np.sin(2 * np.pi * turns * t)
                curve = np.column_stack([length * t, wave + j * (1 + height)])
            case _:
                curve = np.insert(1.3 * _circle(2 * np.pi * t), 1 + j % 2, 0, axis=1)
                curve[:, 0] += 1.7 * j
        parts.append(curve + blur * rng.normal(size=curve.shape))
    X, references = stack(parts)
    return with_noise(rng, (X @ rotation(rng, d) if rng.random() < 0.5 else X, references), 0.25)


def contrasts(rng: Generator, n: int) -> Labelled:
    """Dense clusters beside or inside a sparse one."""
    d, k = int(rng.choice([2, 2, 2, 3])), int(rng.integers(1, 5))
    sizes = split_rows(rng, n, k + 1, 0.5)
    wide = cloud(rng, sizes[0], d, rng.choice(["normal", "ball", "box"]))
    parts: list[Floats] = []
    while len(parts) < k:
        spread, centre = log_uniform(rng, 0.06, 0.3), rng.normal(0, 1.8, d)
        if all(
            np.linalg.norm(centre - p.mean(axis=0)) > 2.5 * (spread + p.std(axis=0)[0])
            for p in parts
        ):
            parts.append(centre + spread * cloud(rng, sizes[len(parts) + 1], d, "normal"))
    return stack([wide, *parts])


def tiles(rng: Generator, n: int) -> Labelled:
    """Slabs or discs side by side, with narrow gaps and a density that slopes across each."""
    k, kind, slope = int(rng.integers(2, 6)), rng.choice(["box", "ball"]), rng.uniform(0, 1)
    gap, height = log_uniform(rng, 1, 4), log_uniform(rng, 0.7, 3)
    parts, edge = [], 0.0
    for size in split_rows(rng, max(n, 100 * k), k, 0.3):
        rows = cloud(rng, 10 * size, 2, kind)
        odds = np.exp(slope * rows @ rotation(rng, 2)[0])
        rows = rows[rng.choice(len(rows), size, replace=False, p=odds / odds.sum())] * [1, height]
        step = gap * _spacing(rows) * (1 if kind == "box" else rng.uniform(0, 0.7))
        parts.append(rows + np.array([edge + step - rows[:, 0].min(), 0]))
        edge = parts[-1][:, 0].max()
    return stack(parts)


def cradle(rng: Generator, n: int) -> Labelled:
    """A thick arc that nearly touches what it curves around: another arc, or some clouds."""
    sizes = split_rows(rng, max(n, 200), 2, 0.3)
    kind, span = rng.choice(["normal", "ball"]), rng.uniform(2, 3.6)
    width = rng.uniform(0.06, 0.13) * (1.3 if kind == "ball" else 1)
    arcs = [
        _circle(np.pi / 2 + span * (_along(rng, size) - 0.5)) + width * cloud(rng, size, 2, kind)
        for size in sizes
    ]
    if rng.random() < 0.4:
        return stack([arcs[0], np.array([1, rng.uniform(0.3, 0.6)]) - arcs[1]])
    count = int(rng.integers(1, 3))
    spread = (1 - 2 * width) / (2 * count + rng.uniform(0.1, 1.2))
    centres = (np.arange(count) - (count - 1) / 2)[:, None] * [4.3 * spread, 0]
    inner = [at + spread * cloud(rng, sizes[1] // count + 20, 2, kind) for at in centres]
    return stack([arcs[0], *inner])


def drawn(rng: Generator, n: int) -> Labelled:
    """Shapes whose rows are evenly spaced, as if plotted one by one or read from an image."""
    family = [scene, scene, tiles, cradle, cradle, few_clouds][rng.integers(6)]
    X, (labels,) = family(rng, 3 * min(n, 1200))
    X = X / (_spacing(X) * rng.uniform(0.8, 1.6))
    cells, kept = np.unique(np.round(X), axis=0, return_index=True)
    return cells + rng.uniform(0, 0.25) * rng.normal(size=cells.shape), [labels[kept]]


def crowded(rng: Generator, n: int) -> Labelled:
    """A scene of many figures in thousands of rows, on a background of noise."""
    while True:
        X, (labels,) = scene(rng, 2500 + min(2 * n, 2500))
        if labels.max() >= 3:
            return with_noise(rng, (X, [labels]), 0.7 * (labels.min() >= 0))


def necks(rng: Generator, n: int) -> Labelled:
    """Discs with a row for each unit of area, which stand apart, touch or hang by a thread."""
    k = int(rng.integers(2, 9))
    radii = np.sqrt(split_rows(rng, max(n, 70 * k), k, rng.uniform(0, 1)).clip(25) / np.pi)
    centres, threads = np.zeros((1, 2)), [np.empty((0, 2))]
    while len(centres) < k:
        old, new, style = rng.integers(len(centres)), len(centres), rng.integers(3)
        gap = rng.uniform(*[(0, 1.2), (2, 5), (3, 10)][style])
        direction = rotation(rng, 2)[:, 0] * rng.choice([-1, 1])
        centre = centres[old] + direction * (radii[old] + gap + radii[new])
        room = np.linalg.norm(centres - centre, axis=1) - radii[:new] - radii[new]
        if np.delete(room, old).min(initial=np.inf) > 2:
            along = radii[old] + np.arange(0, gap * (style == 1), rng.uniform(0.5, 1))
            threads.append(centres[old] + along[:, None] * direction)
            centres = np.vstack([centres, centre])
    discs, even = [], rng.random() < 0.6
    for centre, radius in zip(centres, radii, strict=True):
        # A sunflower's seeds are evenly spaced.
        seeds = np.arange(round(np.pi * radius**2)) + 0.5
        angles = seeds * np.pi * (3 - 5**0.5) if even else rng.uniform(0, 2 * np.pi, len(seeds))
        discs.append(centre + np.sqrt(seeds / np.pi)[:, None] * _circle(angles))
    X, (labels,) = stack(discs)
    X = np.vstack([X, *threads])
    X += rng.uniform(0.05, 0.3) * rng.normal(size=X.shape)
    return X * [1, log_uniform(rng, 0.7, 1.4)], [
        np.append(labels, np.full(len(X) - len(labels), -1))
    ]
