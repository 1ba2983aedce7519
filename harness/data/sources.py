"""From the settings' sources to datasets."""

from collections import Counter
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterboard.harness.config.plugins import check_names
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.config.settings import Component, Source, Suite
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.data.reader.suite import in_parts, list_folder
from clusterboard.harness.errors import UserError


def load_datasets(
    sources: tuple[Source, ...], suite: Suite
) -> tuple[list[Dataset], dict[str, str]]:
    """The datasets, under distinct names, and why any member of a folder could not be read."""
    datasets: list[Dataset] = []
    unreadable: dict[str, str] = {}
    for source in sources:
        origin = source.origin
        if isinstance(origin, Component):
            datasets.append(_generate(origin, str(source.name)))
        elif isinstance(origin, Path) and origin.is_dir() and not in_parts(origin):
            datasets += _read_folder(origin, source, suite, unreadable)
        else:
            datasets.append(_read(origin, source, source.name))
    if not datasets:
        causes = next(iter(unreadable.values()), "Check the folder and the `suite` filters.")
        raise UserError(f"There is no dataset to sweep. {causes}")
    return _distinct(datasets), unreadable


def _read(table: Any, source: Source, name: str | None) -> Dataset:
    dataset = read_dataset(table, ReadOptions(**source.reading), name)
    pa.default_memory_pool().release_unused()  # It would keep twice the table for the whole sweep.
    return replace(dataset, reading=dataset.reading | {"options": dict(source.reading)})


def _read_folder(
    folder: Path, source: Source, suite: Suite, unreadable: dict[str, str]
) -> list[Dataset]:
    datasets = []
    for name, file in list_folder(folder):
        if _matches(name, suite.exclude) or (suite.include and not _matches(name, suite.include)):
            continue
        try:
            dataset = _read(file, source, name)
        except UserError as error:
            unreadable[name] = str(error)
            continue
        rows, features = dataset.X.shape
        fits = (suite.min_rows or 0) <= rows <= (suite.max_rows or rows)
        if fits and features <= (suite.max_features or features):
            datasets.append(dataset)
    return datasets


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    """A pattern may fit BATTERY/NAME, or either part of it."""
    parts = [name, *name.split("/")]
    return any(fnmatchcase(part, pattern) for pattern in patterns for part in parts)


def _generate(generator: Component, name: str) -> Dataset:
    """A generator returns X, or X and labels. All of X's columns are features."""
    assert generator.target
    check_names(generator.name, generator.target.load(), [*generator.params, *generator.private])
    try:
        made = generator()
        table, truth = made if isinstance(made, tuple) else (made, None)
        X = np.array(table, dtype=np.float64, order="C")
        if X.ndim != 2 or len(X) < 2 or not X.size or not np.isfinite(X).all():
            raise ValueError("it must give a table of finite numbers with at least 2 rows")
        if truth is not None and np.shape(truth) != (len(X),):
            raise ValueError(f"it must give one label for each of its {len(X)} rows")
    except Exception as error:
        raise UserError(f"Cannot make the dataset {name}: {error}") from error
    columns = getattr(table, "columns", [f"x{at + 1}" for at in range(X.shape[1])])
    dataset = Dataset(name, X, tuple(map(str, columns)), np.ones(X.shape[1]), np.ones(len(X), bool))
    if truth is None:
        return dataset
    labels = pd.Series(np.asarray(truth))
    codes, classes = pd.factorize(labels.mask(labels.isin([-1, "noise"])).convert_dtypes())
    return replace(dataset, references=(codes.astype(np.int64),), classes=tuple(map(str, classes)))


def _distinct(datasets: list[Dataset]) -> list[Dataset]:
    """Names become folders, which some systems tell apart only by more than their case."""
    seen: Counter[str] = Counter()
    named = []
    for dataset in datasets:
        name = dataset.name
        while seen[name.casefold()]:
            seen[dataset.name.casefold()] += 1
            name = f"{dataset.name}-{seen[dataset.name.casefold()]}"
        seen[name.casefold()] += 1
        named.append(dataset if name == dataset.name else replace(dataset, name=name))
    return named
