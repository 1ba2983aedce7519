"""One dataset inside a worker, with the spaces that its runs share."""

from typing import Any

from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.components import on_components, principal_components
from clusterboard.geometry.space import Space
from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.scaling import scaled


class Workbench:
    """Everything here is derived from the dataset alone, so no result depends on what is cached."""

    def __init__(self, dataset: Dataset, scoring: Scoring) -> None:
        self.dataset = dataset
        self.scoring = scoring
        self._scaled: dict[str, tuple[Any, Space]] = {}

    def space(self, scaler: Component, pca: int | None = None) -> Space:
        """The rows as an algorithm sees them. A `pca` that keeps every dimension is no step."""
        space = self._fitted(scaler)[1]
        return space.shared(on_components, pca) if pca and pca < space.X.shape[1] else space

    def prepare(self, X: Floats, scaler: Component, pca: int | None = None) -> Floats:
        """Other rows, in original units, through the same scaler and projection."""
        fitted, space = self._fitted(scaler)
        rows = scaled(fitted, X, self.dataset.weights)
        if self.space(scaler, pca) is space:
            return rows
        return space.shared(principal_components).scores(rows, pca)

    @property
    def scoring_space(self) -> Space:
        return self.space(self.scoring.scaler)

    def _fitted(self, scaler: Component) -> tuple[Any, Space]:
        if scaler.name not in self._scaled:
            fitted = scaler()
            fitted.fit(self.dataset.X.copy())
            space = Space(scaled(fitted, self.dataset.X, self.dataset.weights))
            self._scaled[scaler.name] = fitted, space
        return self._scaled[scaler.name]
