"""The reference classes, coloured as clusters with the same rows would be."""

from dataclasses import dataclass

import numpy as np

from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.sampling import sample_rows
from clusterboard.geometry.space import Space
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.disclosure import FEW_ROWS
from clusterboard.harness.figures.canvas import bars
from clusterboard.harness.figures.colours import DISTINCT, cluster_colours
from clusterboard.harness.figures.sheet import Drawing
from clusterboard.harness.output.wording import percent

_BARS = 20


@dataclass(frozen=True, eq=False)
class Group:
    """Rows that are drawn in one colour."""

    name: str
    colour: str
    rows: Ints

    @property
    def describable(self) -> bool:
        return len(self.rows) >= FEW_ROWS


def class_name(dataset: Dataset, label: int) -> str:
    """The name of one of the first reference's classes."""
    if label < 0:
        return "noise or unknown"
    return dataset.classes[label] if dataset.classes else f"class {label}"


def class_groups(dataset: Dataset, space: Space, rows: int, most: int) -> list[Group]:
    """A sample of the rows by class; as one group without classes, or with more than `most`."""
    sample = sample_rows(len(dataset.X), rows)
    if not dataset.references or dataset.references[0].max() >= most:
        return [Group("all rows", DISTINCT[0], sample)]
    labels = dataset.references[0]
    colours = cluster_colours(space, labels)
    return [
        Group(class_name(dataset, label), colours[label], sample[labels[sample] == label])
        for label in np.unique(labels[sample])
    ]


def class_sizes(dataset: Dataset, space: Space) -> Drawing | None:
    """The number of rows in each class."""
    if not dataset.references:
        return None
    reference = dataset.references[0]
    labels, sizes = np.unique(reference, return_counts=True)
    shown = np.argsort(-sizes, kind="stable")[:_BARS]
    colours = cluster_colours(space, reference)
    figure = bars(
        [class_name(dataset, label) for label in labels[shown]],
        sizes[shown].astype(float),
        [f"{size:,} ({percent(size / len(reference))})" for size in sizes[shown]],
        [colours[label] for label in labels[shown]],
    )
    which = (
        f"the {_BARS} largest of {len(labels):,} classes" if len(labels) > _BARS else "each class"
    )
    return Drawing(figure, f"Rows in {which} of the reference labels.")
