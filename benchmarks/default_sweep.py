"""The default sweep as a whole process, beside version 0.1.0. Each starts with an empty store."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from benchmarks.processes import Usage, blobs_table, measure, scratch, skewed_table, wdbc_table
from benchmarks.release import released_python
from benchmarks.sweeps import empty_store
from benchmarks.timing import Row

_RELEASE = "version 0.1.0"
_OURS = Path(sys.executable)


@dataclass(frozen=True)
class _Sweep:
    usage: Usage
    runs: int
    ari: float

    def __str__(self) -> str:
        return f"{self.runs} runs, {self.usage.peak}, winner's ARI {self.ari:.2f}"


def rows() -> Iterator[Row]:
    with released_python() as release:
        for python in _OURS, release:  # Compiles the kernels.
            _sweep(python, skewed_table(1200, 12))
        yield from on_wdbc(release)
        yield _race("2,000 × 12", skewed_table(2000, 12), release, target=2, rounds=3)
        yield from on_embeddings(release)
        yield _race("700 × 560", wide_table(700, 560), release, target=3)
        yield _growth(100, 20_000)
        yield _growth(2000, 3000)
        yield mean_shift(release)
        yield _race("1,000,000 × 10", blobs_table(1_000_000), release, target=1, limit=4e9)


def wide_table(n: int, d: int, groups: int = 8) -> pd.DataFrame:
    """Overlapping groups in 40 hidden dimensions of falling variance, with noise in each column."""
    rng = np.random.default_rng(0)
    labels, spreads = rng.integers(groups, size=n), np.arange(1, 41) ** -0.5
    hidden = spreads * (rng.normal(size=(groups, 40))[labels] + rng.normal(size=(n, 40)))
    X = hidden @ rng.normal(size=(40, d)) + 2 * rng.normal(size=(n, d))
    return pd.DataFrame(X * rng.lognormal(0, 0.5, d)).add_prefix("x").assign(label=labels)


def on_wdbc(release: Path) -> Iterator[Row]:
    yield (row := _race("WDBC", wdbc_table(), release, target=1, rounds=3))
    usage = min((_fit(_OURS, "AutoCluster", wdbc_table())[0] for _ in range(3)), key=_seconds)
    yield Row("`AutoCluster().fit` as a process, WDBC", usage.seconds, _RELEASE, row.theirs, 2)


def on_embeddings(release: Path) -> Iterator[Row]:
    table = wide_table(2000, 384, groups=20)
    table.iloc[:, :-1] = normalize(table.iloc[:, :-1])
    yield (row := _race("2,000 × 384 of unit length", table, release, target=5))
    with scratch() as folder:
        table.to_parquet(folder / "data.parquet")
        umap = partial(measure, "benchmarks.plain_umap", ["data.parquet"], folder, release)
        umap()  # Fills UMAP's cache of kernels.
        pairs = [(_sweep(_OURS, table).usage.seconds, umap().seconds) for _ in range(3)]
        ari = adjusted_rand_score(table["label"], pd.read_csv(folder / "umap.csv")["cluster"])
    ours, theirs = np.min(pairs, axis=0)
    yield Row(row.work, ours, "UMAP and HDBSCAN, 12 settings", theirs, 2, f"its ARI {ari:.2f}")


def mean_shift(release: Path) -> Row:
    table = skewed_table(30_000, 6)
    ours, theirs = (_fit(python, "MeanShift", table)[1] for python in (_OURS, release))
    remark = f"ARI between the two {adjusted_rand_score(ours['labels'], theirs['labels']):.3f}"
    seconds = [float(fit["seconds"]) for fit in (ours, theirs)]
    return Row("`MeanShift(8).fit`, 30,000 × 6", seconds[0], _RELEASE, seconds[1], 5, remark)


def _race(
    name: str,
    table: pd.DataFrame,
    release: Path,
    target: float,
    rounds: int = 1,
    limit: float = np.inf,
) -> Row:
    pairs = [(_sweep(_OURS, table), _sweep(release, table)) for _ in range(rounds)]
    ours, theirs = (min(side, key=lambda s: s.usage.seconds) for side in zip(*pairs, strict=True))
    remark = f"{ours}; against {theirs}{_excess(ours, limit)}"
    work = f"Default sweep, {name}"
    return Row(work, ours.usage.seconds, _RELEASE, theirs.usage.seconds, target, remark)


def _growth(n: int, d: int) -> Row:
    """The release runs out of memory on these, so the peer is a tenth of the columns."""
    wide, tenth = (_sweep(_OURS, wide_table(n, columns)) for columns in (d, d // 10))
    work, peer = f"Default sweep, {n:,} × {d:,}", f"ours on {d // 10:,} columns"
    remark = f"{wide}{_excess(wide, 2e9)}"
    return Row(work, wide.usage.seconds, peer, tenth.usage.seconds, 0.1, remark)


def _excess(sweep: _Sweep, limit: float) -> str:
    return f"; **over {limit / 1e9:g} GB**" if max(sweep.usage.memory) > limit else ""


def _seconds(usage: Usage) -> float:
    return usage.seconds


def _sweep(python: Path, table: pd.DataFrame) -> _Sweep:
    with scratch() as folder:
        table.to_parquet(folder / "data.parquet")
        empty_store(folder / "mlruns/mlflow.db")
        usage = measure("clusterboard", ["run", "data.parquet"], folder, python)
        runs, board = (
            pd.read_csv(folder / f"results/data/{name}.csv") for name in ("runs", "leaderboard")
        )
    assert set(runs["status"]) <= {"ok", "skipped"}
    return _Sweep(usage, len(runs), board["ari"][0])


def _fit(python: Path, name: str, table: pd.DataFrame) -> tuple[Usage, dict[str, np.ndarray]]:
    with scratch() as folder:
        table.to_parquet(folder / "data.parquet")
        usage = measure("benchmarks.one_fit", [name, "data.parquet"], folder, python)
        with np.load(folder / "fit.npz") as fit:
            return usage, dict(fit)
