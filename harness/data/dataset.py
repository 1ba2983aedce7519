"""A table that is ready to cluster."""

import json
from dataclasses import dataclass, field, fields
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Dataset:
    """The n rows that are fitted, and what is needed to report on all rows of the input."""

    name: str
    X: Floats
    """(n, d), finite, in original units."""
    features: tuple[str, ...]
    """The d column names; an encoded category gives one for each level."""
    weights: Floats
    """(d,) factors applied after scaling, so that an encoded category weighs as one feature."""
    kept: Bools
    """For each input row, whether it is among the n."""
    references: tuple[Ints, ...] = ()
    """Equally valid reference labellings of the n rows, from 0; -1 is noise or unknown."""
    classes: tuple[str, ...] = ()
    """The names of the first reference's classes."""
    ids: pd.Series | None = None
    """The ID column as text, named, for each input row."""
    descriptors: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Columns that describe the n rows and are not clustered."""
    reading: dict[str, Any] = field(default_factory=dict)
    """How the input was read, as plain JSON data."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the fields travel: one thread may cache a digest while another sends the dataset."""
        return Dataset, tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def digest(self) -> str:
        """A hash of all that decides a run's result: values, weights and references."""
        content = sha256(repr(self.X.shape).encode())
        for values in (self.X, self.weights):
            content.update(np.ascontiguousarray(values, dtype="<f8").data)
        for reference in self.references:
            content.update(np.ascontiguousarray(reference, dtype="<i8").data)
        return content.hexdigest()[:32]

    @cached_property
    def table_digest(self) -> str:
        """A hash of all that is stored of the table, its name aside."""
        about = [self.digest, self.features, self.classes, self.reading, list(self.descriptors)]
        content = sha256(json.dumps(about).encode() + self.kept.tobytes())
        for text in (self.ids, self.descriptors):
            if text is not None and text.size:
                content.update(pd.util.hash_pandas_object(text, index=False).to_numpy().tobytes())
        return content.hexdigest()[:32]

    def row_labels(self, labels: Ints) -> Any:
        """Labels for every input row: missing for a row that was left out of the fit."""
        if self.kept.all():
            return labels
        values = np.zeros(len(self.kept), dtype=np.int64)
        values[self.kept] = labels
        return pd.arrays.IntegerArray(values, ~self.kept)

    def labels_table(self, labels: Ints) -> pd.DataFrame:
        """The cluster of each input row, beside its ID or else its number from 1."""
        ids = pd.Series(range(1, len(self.kept) + 1), name="row")
        if self.ids is not None:
            ids = self.ids.reset_index(drop=True)
        name = "id" if ids.name == "cluster" else ids.name
        return pd.DataFrame({name: ids, "cluster": self.row_labels(labels)})
