"""Labels that were computed elsewhere, read from a file."""

from pathlib import Path

import pandas as pd

from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.partitions import canonical
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.config.settings import Algorithm
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reader.cells import as_text
from clusterboard.harness.data.reader.formats import load_table
from clusterboard.harness.errors import UserError


def labels_file(algorithm: Algorithm, dataset: Dataset) -> Path:
    """Where the labels for this dataset are expected."""
    return Path(str(algorithm.labels).replace("{dataset}", dataset.name))


def read_labels(algorithm: Algorithm, dataset: Dataset) -> Ints:
    """The file's last column, with or without a name: a label for each input row."""
    file = labels_file(algorithm, dataset)
    try:
        table = load_table(file, ReadOptions(header=False))
    except UserError as error:
        raise UserError(f"{file}: {error}") from None
    values = as_text(table.columns[-1]).to_pandas().str.strip()
    rows = len(dataset.kept)
    if len(values) == rows + 1:
        values = values[1:]
    if len(values) != rows:
        raise UserError(
            f"{file} has {len(values)} lines of labels, but {dataset.name} has {rows} rows. "
            "Give one label for each row, in the same order."
        )
    values = values[dataset.kept].str.replace(r"\.0+$", "", regex=True)
    noise = values.isin([algorithm.noise, "noise", "NA", ""])
    return canonical(pd.factorize(values.mask(noise))[0])
