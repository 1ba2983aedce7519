"""Real tables with labels, their folds, and the many smaller tables that can be drawn from each."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator

from benchmarks.training.clouds import Labelled, log_uniform
from benchmarks.training.kinds import indicators
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.metrics.score.columns import standardised

KINDS = ("numeric", "mixed", "embeddings")
FOLDS = 5
_RELATIVES = (
    ("banking",),
    ("stackoverflow",),
    ("breast_cancer", "wdbc"),
    ("heart",),
    ("hepatitis",),
    ("zoo",),
    ("yale", "extyaleb"),
    ("optical", "pen_based"),
    ("dry_bean", "pistachio", "rice"),
    ("statlog",),
    ("iris",),
)
"""Tables whose names start like one of a group share their rows or their authors."""


def files(folder: Path) -> list[Path]:
    return [file for kind in KINDS for file in sorted((folder / kind).iterdir())]


def folds(folder: Path) -> dict[str, int]:
    """Each origin's fold. They are dealt in turn, so that every fold has tables of every kind."""
    origins = dict.fromkeys(origin(file.stem) for file in reversed(files(folder)))
    return {name: place % FOLDS for place, name in enumerate(origins)}


def origin(name: str) -> str:
    return next((group[0] for group in _RELATIVES if name.startswith(group)), name)


@cache
def _read(file: Path) -> tuple[list[Floats], Ints]:
    """Each column's coordinates, and the labels."""
    table = pd.read_csv(file, na_values="?") if file.suffix == ".csv" else pd.read_parquet(file)
    truth, mixed, blocks = pd.factorize(table.pop("label"))[0], file.parent.name == "mixed", []
    for _, column in table.items():
        if mixed and (column.dtype.kind not in "if" or column.nunique() < 3):
            blocks.append(indicators(pd.factorize(column)[0]))
        else:
            numbers = column.fillna(column.median()).to_numpy(float)[:, None]
            blocks.append(standardised(numbers) if mixed else numbers)
    return blocks, truth


def excerpt(file: Path, rng: Generator, n: int) -> Labelled:
    """About n rows: often of some classes only, in other proportions, or in some columns only."""
    blocks, truth = _read(file)
    counts = np.bincount(truth)
    weights = np.exp(rng.choice([0, 0, 0.5]) * rng.normal(size=len(counts)))
    common = np.flatnonzero(counts >= 8)
    if len(common) > 2 and rng.random() < 0.6:
        chosen = rng.permutation(common)[: round(log_uniform(rng, 2, len(common)))]
        weights *= np.isin(np.arange(len(counts)), chosen)
    chances = weights[truth] / weights.max()
    wanted = max(n, 20 * np.count_nonzero(weights))
    rows = rng.random(len(truth)) < chances * min(wanted / chances.sum(), rng.uniform(0.85, 1.3))
    if np.sort(np.bincount(truth[rows], minlength=2))[-2] < 4:
        rows[:] = True
    share = 1 if len(blocks) < 5 or rng.random() < 0.4 else rng.uniform(0.55, 1)
    columns = np.sort(rng.permutation(len(blocks))[: min(round(share * len(blocks)), 400)])
    X = np.hstack([blocks[column][rows] for column in columns])
    return X[:, np.ptp(X, axis=0) > 0], [np.unique(truth[rows], return_inverse=True)[1]]
