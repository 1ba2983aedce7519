"""A table that is ready to cluster."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Bools, Floats, Ints
from clusterboard.geometry.globe import to_degrees
from clusterboard.harness.data.variables import Variable


@dataclass(frozen=True, eq=False)
class Dataset:
    """The n rows that are fitted, and what is needed to report on all rows of the input."""

    name: str
    X: Floats
    """(n, d) finite coordinates; `distance` says what they are."""
    features: tuple[str, ...]
    """The d column names; an encoded category gives one for each level."""
    weights: Floats
    """(d,) factors applied after scaling, which set how much a category weighs."""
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
    """How the input was read, as plain JSON data. Only its "notes" quote the file."""
    distance: str = "euclidean"
    """The kind of table. Each is mapped once to coordinates in which distance is Euclidean.

    euclidean    numbers in original units; any category's indicators are scaled like them
    mixed        numbers in original units, and indicators that no scaler touches
    cosine       rows of unit length
    haversine    points in space, in kilometres
    precomputed  principal coordinates
    """
    variables: tuple[Variable, ...] = ()
    """The clustered columns of the input; by default, one for each feature."""
    anchors: pd.Series | None = None
    """For a matrix of distances, each column's mean square by its name, to place new rows."""

    def __post_init__(self) -> None:
        if not self.variables:
            own = (Variable(name, range(at, at + 1)) for at, name in enumerate(self.features))
            object.__setattr__(self, "variables", tuple(own))

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the fields travel: one thread may cache a digest while another sends the dataset."""
        return Dataset, tuple(getattr(self, each.name) for each in fields(self))

    @property
    def measured(self) -> bool:
        """Whether a single column of X means something, and may be named, drawn or dropped."""
        return self.distance in ("euclidean", "mixed")

    @cached_property
    def indicators(self) -> Bools:
        """Which columns of X stand for a category's levels."""
        mask = np.zeros(self.X.shape[1], dtype=bool)
        mask[[at for each in self.variables if each.levels for at in each.columns]] = True
        return mask

    def original(self) -> pd.DataFrame:
        """The n rows as numbers and levels, or as latitude and longitude; else no columns."""
        names = [variable.name for variable in self.variables]
        if self.distance == "haversine":
            return pd.DataFrame(np.column_stack(to_degrees(self.X)), columns=names)
        if not self.measured:
            return pd.DataFrame(index=range(len(self.X)))
        if not self.indicators.any():
            return pd.DataFrame(self.X, columns=names, copy=False)
        return pd.concat([variable.values(self.X) for variable in self.variables], axis=1)

    def part(self, rows: Ints, columns: Ints | None = None) -> "Dataset":
        """Some rows, and some columns of X in rising order, with only what a fit needs."""
        columns = np.arange(self.X.shape[1]) if columns is None else columns
        before = np.searchsorted(columns, np.arange(self.X.shape[1] + 1)).tolist()
        variables = (
            replace(each, columns=range(before[each.columns.start], before[each.columns.stop]))
            for each in self.variables
            if each.levels
        )
        return Dataset(
            self.name,
            self.X[np.ix_(rows, columns)],
            tuple(self.features[column] for column in columns),
            self.weights[columns],
            np.ones(len(rows), dtype=bool),
            distance=self.distance,
            variables=tuple(variables),
        )

    @cached_property
    def digest(self) -> str:
        """A hash of all that decides a run's result: values, weights, references and kind."""
        content = sha256(repr(self.X.shape).encode())
        for values in (self.X, self.weights):
            content.update(np.ascontiguousarray(values, dtype="<f8").data)
        for reference in self.references:
            content.update(np.ascontiguousarray(reference, dtype="<i8").data)
        if self.distance != "euclidean":
            content.update(self.distance.encode() + self.indicators.tobytes())
        return content.hexdigest()[:32]

    @cached_property
    def secret(self) -> bytes:
        """A key that only the holders of the table can make: no digest leads to it."""
        key = sha256(b"secret")
        key.update(np.ascontiguousarray(self.X, dtype="<f8").data)
        return key.digest()

    @cached_property
    def table_digest(self) -> str:
        """A hash of all that is stored of the table, its name aside."""
        about = [self.digest, self.features, self.classes, self.reading, list(self.descriptors)]
        recipes = [(each.levels, each.codes) for each in self.variables]
        anchors = None if self.anchors is None else list(self.anchors.index)
        content = sha256(json.dumps([about, recipes, anchors]).encode() + self.kept.tobytes())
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

    def labels_table(self, labels: Ints, names: Sequence[str] = ()) -> pd.DataFrame:
        """Each input row's ID or else its number from 1, its cluster, and any name of that."""
        ids = pd.Series(range(1, len(self.kept) + 1), name="row")
        if self.ids is not None:
            ids = self.ids.reset_index(drop=True)
        table = pd.DataFrame({"cluster": self.row_labels(labels)})
        if len(names):
            table["name"] = table["cluster"].map(dict(enumerate(names))).astype("string")
        table.insert(0, "id" if ids.name in table else ids.name, ids)
        return table
