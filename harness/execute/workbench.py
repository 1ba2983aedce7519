"""One dataset inside a worker, with the spaces that its runs share."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.space import Space
from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.scaling import scaled

if TYPE_CHECKING:
    from clusterboard.harness.figures.run_plots import RunPlotter
    from clusterboard.metrics.scorer import Scorer


@dataclass(frozen=True, eq=False)
class Projection:
    """A space on its leading principal components."""

    centre: Floats
    axes: Floats
    space: Space


def principal_components(space: Space, count: int) -> Projection:
    """Components are signed so that their largest loading is positive."""
    centre = space.X.mean(axis=0)
    centred = space.X - centre
    tall = np.linalg.qr(centred, mode="r") if len(centred) > centred.shape[1] else centred
    axes = np.linalg.svd(tall, full_matrices=False)[2][:count]
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    return Projection(centre, axes, Space(centred @ axes.T))


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of a space, as a space of their own."""

    rows: Ints
    space: Space


def _draw(space: Space, size: int) -> Sample:
    rows = np.sort(np.random.default_rng(0).permutation(len(space.X))[:size])
    return Sample(rows, Space(space.X[rows]))


def sample(space: Space, size: int | None) -> Sample:
    """At most `size` rows: the same ones for every scaler, algorithm and seed."""
    if size is None or size >= len(space.X):
        return Sample(np.arange(len(space.X)), space)
    return space.shared(_draw, size)


class Workbench:
    """Everything here is derived from the dataset alone, so no result depends on what is cached."""

    def __init__(self, dataset: Dataset, scoring: Scoring) -> None:
        self.dataset = dataset
        self.scoring = scoring
        self._scaled: dict[str, tuple[Any, Space]] = {}

    def space(self, scaler: Component, pca: int | None = None) -> Space:
        """The rows as an algorithm sees them."""
        projection = self.projection(scaler, pca)
        return projection.space if projection else self._fitted(scaler)[1]

    def projection(self, scaler: Component, pca: int | None) -> Projection | None:
        """The PCA step, unless it would keep every dimension."""
        space = self._fitted(scaler)[1]
        if pca is None or pca >= space.X.shape[1]:
            return None
        return space.shared(principal_components, pca)

    def prepare(self, X: Floats, scaler: Component, pca: int | None = None) -> Floats:
        """Other rows, in original units, through the same scaler and projection."""
        rows = scaled(self._fitted(scaler)[0], X, self.dataset.weights)
        projection = self.projection(scaler, pca)
        return (rows - projection.centre) @ projection.axes.T if projection else rows

    @property
    def scoring_space(self) -> Space:
        return self.space(self.scoring.scaler)

    @cached_property
    def scorer(self) -> "Scorer":
        from clusterboard.metrics.scorer import Scorer

        return Scorer(self.scoring_space, self.dataset.references)

    @cached_property
    def plotter(self) -> "RunPlotter":
        from clusterboard.harness.figures.run_plots import RunPlotter

        return RunPlotter(self.scoring_space)

    def _fitted(self, scaler: Component) -> tuple[Any, Space]:
        if scaler.name not in self._scaled:
            fitted = scaler()
            fitted.fit(self.dataset.X.copy())
            space = Space(scaled(fitted, self.dataset.X, self.dataset.weights))
            self._scaled[scaler.name] = fitted, space
        return self._scaled[scaler.name]
