"""Reading a CSV file into a dataset, beside `pandas.read_csv` alone."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.timing import Row, race
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reader.reading import read_dataset


def rows() -> Iterator[Row]:
    """Roles, imputation and exact rounding are in our time; pandas only parses."""
    yield _race("Read CSV, 1,000,000 × 10, all digits", _numbers(1_000_000, 10), target=1 / 1.5)
    yield _race("Read CSV, 1,000,000 × 10, 4 decimals", _numbers(1_000_000, 10, 4), target=1 / 1.5)


def other_shapes() -> Iterator[Row]:
    """Wide, and mixed with text and gaps."""
    yield _race("Read CSV, 2,000 × 2,000", _numbers(2_000, 2_000, 4))
    random = np.random.default_rng(1)
    n = 300_000
    columns = {
        "id": [f"C{row:07}" for row in range(n)],
        "region": random.choice(["north", "south", "east", "west"], n),
        "visits": random.poisson(40, n),
        "income": pa.array(random.lognormal(10, 1, n).round(2), mask=random.random(n) < 0.05),
    }
    yield _race("Read CSV, 300,000 × 10, with text and gaps", columns | _numbers(n, 6, 3))


def _numbers(n: int, d: int, decimals: int | None = None) -> dict[str, Any]:
    values = np.random.default_rng(0).normal(size=(d, n))
    values = values if decimals is None else values.round(decimals)
    return {f"x{at}": column for at, column in enumerate(values)}


def _race(work: str, columns: dict[str, Any], target: float | None = None) -> Row:
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        pyarrow.csv.write_csv(pa.table(columns), path)
        peers = {"pandas.read_csv": lambda: pd.read_csv(path)}
        return race(work, lambda: read_dataset(path, ReadOptions()), peers, _agree, target)


def _agree(dataset: Dataset, frame: pd.DataFrame) -> bool:
    numbers = frame.select_dtypes("number")
    # The default parser of pandas is not correctly rounded.
    return np.allclose(dataset.X, numbers.fillna(numbers.median()), rtol=1e-12, atol=1e-15)
