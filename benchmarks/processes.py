"""Timing whole processes, with the peak memory of all that they start."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import load_breast_cancer, make_blobs

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Usage:
    """`memory` is the summed resident size in bytes, sampled five times a second."""

    seconds: float
    memory: list[int]

    @property
    def peak(self) -> str:
        return f"{max(self.memory, default=0) / 1e9:.2f} GB"


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def measure(
    module: str,
    arguments: Sequence[object],
    folder: Path,
    python: Path | str = sys.executable,
    **variables: str,
) -> Usage:
    """Run `python -m module` in a folder. Raises if it fails."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "MLFLOW_TRACKING_URI": ""} | variables
    command, memory = [python, "-m", module, *map(str, arguments)], []
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        child = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        while True:
            with suppress(psutil.TimeoutExpired):
                code = child.wait(0.2)
                break
            with suppress(psutil.Error):
                memory.append(sum(p.memory_info().rss for p in [child, *child.children(True)]))
        seconds = time.perf_counter() - start
        if code:
            log.seek(0)
            raise subprocess.SubprocessError(log.read().decode())
    return Usage(seconds, memory)


def clusterboard(folder: Path, *arguments: object, **variables: str) -> Usage:
    return measure("clusterboard", arguments, folder, **variables)


def blobs_table(rows: int, dimensions: int = 10) -> pd.DataFrame:
    """Eight overlapping Gaussian clusters, with their label."""
    X, y = make_blobs(rows, dimensions, centers=8, cluster_std=3, random_state=0)
    names = [f"x{column}" for column in range(dimensions)]
    return pd.DataFrame(np.round(X, 6), columns=names).assign(label=y)


def skewed_table(rows: int, dimensions: int) -> pd.DataFrame:
    """The same, skewed and with heavy tails."""
    table = blobs_table(rows, dimensions)
    table.iloc[:, :dimensions] = np.sinh(table.iloc[:, :dimensions] / 8)
    return table


def wdbc_table() -> pd.DataFrame:
    data = load_breast_cancer()
    return pd.DataFrame(data.data, columns=data.feature_names).assign(label=data.target)
