"""`clusterboard inspect`: how a file is read, and what its features look like."""

import argparse
import json
import math
from pathlib import Path
from typing import Any

import pandas as pd

from clusterboard.harness.cli.arguments import reading_options
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.exploration import PAIRED, STRONG, Exploration, explore
from clusterboard.harness.data.reader.reading import read_dataset
from clusterboard.harness.data.reading_notes import summary_lines
from clusterboard.harness.output.plain import cell, print_table
from clusterboard.harness.output.tables import records
from clusterboard.harness.output.terminal import paragraph, say

_PAIRS_SHOWN = 25
_VARIANCE_SHOWN = 0.95


def execute(args: argparse.Namespace) -> int:
    """Print the reading of `args.file`, as tables or as JSON."""
    dataset = read_dataset(Path(args.file), reading_options(args))
    figures = explore(dataset)
    if args.json:
        print(json.dumps(_document(dataset, figures), indent=2, allow_nan=False))
    else:
        _show(dataset, figures)
    return 0


def _document(dataset: Dataset, figures: Exploration) -> dict[str, Any]:
    document = {"name": dataset.name, **dataset.reading, "classes": dataset.classes}
    keys = ("statistics", "categories", "correlated", "pca")
    tables = {key: records(getattr(figures, key)) for key in keys}
    return document | {"duplicates": figures.duplicates} | tables


def _show(dataset: Dataset, figures: Exploration) -> None:
    for line in summary_lines(dataset):
        paragraph(line)
    columns = pd.DataFrame(dataset.reading["columns"])
    spans = pd.Series([column.get("span", 1) for column in dataset.reading["columns"]])
    columns.insert(0, "position", spans.cumsum() - spans + 1)
    print_table(columns[["position", "name", "role", "reason"]], "\nColumns")
    if len(figures.statistics):
        title = "\nFeatures (outliers lie more than 1.5 IQR beyond a quartile)"
        print_table(figures.statistics, title, ("q1", "q3", "mean", "sd"), _measurement)
    if len(figures.categories):
        print_table(figures.categories, "\nCategories")
    say(f"\nDuplicate rows: {figures.duplicates:,}")
    among = f" among the first {PAIRED:,} features" * (len(figures.statistics) > PAIRED)
    if len(figures.correlated):
        title = f"\nThe most strongly correlated pairs{among} (|r| ≥ {STRONG})"
        print_table(figures.correlated.head(_PAIRS_SHOWN), title)
    elif len(figures.statistics) > 1:
        say(f"No pair{among or ' of features'} has |r| ≥ {STRONG}.")
    if not dataset.measured:
        return
    needed = int((figures.pca["cumulative"] < _VARIANCE_SHOWN).sum()) + 1
    title = f"\nPrincipal components of the standardised features, up to {_VARIANCE_SHOWN:.0%}"
    print_table(figures.pca.head(needed), title)


def _measurement(value: object) -> str:
    """Features come in any units, so four digits count, or all those before the point."""
    if not isinstance(value, float) or math.isnan(value):
        return cell(value)
    return f"{value:.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
