"""One dataset inside a worker, with the spaces that its runs share."""

from collections.abc import Collection, Mapping
from typing import Any

from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.components import component_scores, on_components
from clusterboard.geometry.globe import Globe, chord
from clusterboard.geometry.space import Space
from clusterboard.harness.config.settings import Component, Scoring
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.scaling import Scaling, built_in_scalers, scoring_scaler
from clusterboard.harness.figures.projection import drawing_space

_RADII = ("eps", "cluster_selection_epsilon")
_LARGE_BYTES = 32_000_000
"""A larger table is held under the scoring scaler and one other, or that one's components."""


class Workbench:
    """Everything here is derived from the dataset alone, so no result depends on what is cached."""

    def __init__(self, dataset: Dataset, scoring: Scoring) -> None:
        self.dataset = dataset
        self.scoring = scoring
        self._scalings: dict[str, Scaling] = {}
        self._drawn: dict[str, Space] = {}
        self._large = dataset.X.nbytes > _LARGE_BYTES
        self._reduced: dict[tuple[str, int | None], Space] = {}

    def space(self, scaler: Component, pca: int | None = None) -> Space:
        """The rows as an algorithm sees them. A `pca` that keeps every dimension is no step."""
        if (scaler.name, pca) in self._reduced:
            return self._reduced[scaler.name, pca]
        space = self._scaling(scaler).space
        return space.shared(on_components, pca) if pca and pca < space.X.shape[1] else space

    def prepare(self, X: Floats, scaler: Component, pca: int | None = None) -> Floats:
        """Other rows with the dataset's columns, through the same scaler and projection."""
        scaling = self._scaling(scaler)
        rows = scaling.transform(X)
        if not pca or pca >= rows.shape[1]:
            return rows
        return component_scores(scaling.space, rows, pca)

    def arguments(self, params: Mapping[str, Any], scaler: Component) -> dict[str, Any]:
        """A run's parameters for its estimator: kilometres on the globe become chords."""
        on_globe = self.dataset.distance == "haversine" and isinstance(self.space(scaler), Globe)
        return {
            name: chord(value) if on_globe and name in _RADII and value else value
            for name, value in params.items()
        }

    @property
    def scoring_space(self) -> Space:
        scaler, name = self.scoring.scaler, self._scoring_name
        return self.space(scaler if name == scaler.name else built_in_scalers()[name])

    def drawing_space(self, scaler: str) -> Space:
        """The space of the figures, which is that of the scores unless a user's scaler made it."""
        if self.scoring.scaler == built_in_scalers().get(scaler):
            return self.scoring_space
        if scaler not in self._drawn:
            self._drawn[scaler] = drawing_space(self.dataset, scaler)
        return self._drawn[scaler]

    def make_room(self) -> None:
        """Forget a large table's spaces, but for the scoring space."""
        if self._large:
            self._reduced = {}
            self._scalings = {n: s for n, s in self._scalings.items() if n == self._scoring_name}

    def keep_components(self, scaler: Component, counts: Collection[int | None]) -> None:
        """Forget a large table's rows under a further scaler, if runs need only its components."""
        if self._large and scaler.name != self._scoring_name and all(counts):
            kept = {(scaler.name, count): self.space(scaler, count) for count in counts}
            self.make_room()
            self._reduced = kept

    @property
    def _scoring_name(self) -> str:
        return scoring_scaler(self.dataset, self.scoring.scaler.name)

    def _scaling(self, scaler: Component) -> Scaling:
        if scaler.name not in self._scalings:
            if scaler.name != self._scoring_name:
                self.make_room()
            self._scalings[scaler.name] = Scaling(self.dataset, scaler)
        return self._scalings[scaler.name]
