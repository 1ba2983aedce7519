"""One dataset inside a worker, with the spaces that its runs share."""

from collections.abc import Mapping
from typing import Any

from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.components import component_scores, on_components
from clusterboard.geometry.globe import Globe, chord
from clusterboard.geometry.space import Space
from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.scaling import Scaling, built_in_scalers, scoring_scaler

_RADII = ("eps", "cluster_selection_epsilon")
_LARGE_BYTES = 32_000_000
"""A larger table is held under the scoring scaler and one other at a time."""


class Workbench:
    """Everything here is derived from the dataset alone, so no result depends on what is cached."""

    def __init__(self, dataset: Dataset, scoring: Scoring) -> None:
        self.dataset = dataset
        self.scoring = scoring
        self._scalings: dict[str, Scaling] = {}

    def space(self, scaler: Component, pca: int | None = None) -> Space:
        """The rows as an algorithm sees them. A `pca` that keeps every dimension is no step."""
        space = self._scaling(scaler).space
        return space.shared(on_components, pca) if pca and pca < space.X.shape[1] else space

    def prepare(self, X: Floats, scaler: Component, pca: int | None = None) -> Floats:
        """Other rows with the dataset's columns, through the same scaler and projection."""
        scaling = self._scaling(scaler)
        rows = scaling.transform(X)
        if not pca or self.space(scaler, pca) is scaling.space:
            return rows
        return component_scores(scaling.space, rows, pca)

    def arguments(self, params: Mapping[str, Any], scaler: Component) -> dict[str, Any]:
        """A run's parameters for its estimator: kilometres on the globe become chords."""
        on_globe = isinstance(self.space(scaler), Globe)
        return {
            name: chord(value) if on_globe and name in _RADII and value else value
            for name, value in params.items()
        }

    @property
    def scoring_space(self) -> Space:
        scaler, name = self.scoring.scaler, self._scoring_name
        return self.space(scaler if name == scaler.name else built_in_scalers()[name])

    def make_room(self) -> None:
        """Forget a large table's spaces, but for the scoring space."""
        if self.dataset.X.nbytes > _LARGE_BYTES:
            self._scalings = {n: s for n, s in self._scalings.items() if n == self._scoring_name}

    @property
    def _scoring_name(self) -> str:
        return scoring_scaler(self.dataset, self.scoring.scaler.name)

    def _scaling(self, scaler: Component) -> Scaling:
        if scaler.name not in self._scalings:
            if scaler.name != self._scoring_name:
                self.make_room()
            self._scalings[scaler.name] = Scaling(self.dataset, scaler)
        return self._scalings[scaler.name]
