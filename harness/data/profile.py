"""What each cluster is like, in the table's own units and words."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.globe import arc, to_degrees, to_points
from clusterboard.harness.data.contrasts import Traits
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.traits import Period, Share
from clusterboard.harness.output.wording import number

NOTABLE = 0.5
"""Standard deviations from the whole table at which a trait sets a cluster apart."""
_TYPICAL = 3
_WITHIN = 0.9
"""The share of a cluster's places within its radius."""
_WIDER = 1.5
"""The ratio of spreads that tells two clusters with one centre apart."""


class Profile:
    """One partition. Its groups are the clusters in order and then any noise; `at` indexes them."""

    def __init__(
        self, dataset: Dataset, traits: Traits, labels: Ints, names: Sequence[str] = ()
    ) -> None:
        self.dataset, self.traits, self.labels, self._given = dataset, traits, labels, names
        groups = pd.Series(labels).groupby(labels).indices
        self.clusters: list[int] = sorted(map(int, groups), key=lambda label: (label < 0, label))
        self.rows: list[Ints] = [groups[cluster] for cluster in self.clusters]
        self.sizes = np.array([len(rows) for rows in self.rows])
        self.shares = self.sizes / len(labels)
        self.contrasts = traits.contrasts(self.rows)
        self._clustered = np.array([trait.clustered for trait in traits.all], dtype=bool)
        # Of a category, only the levels that a cluster has more of are worth telling.
        self._levels = np.array([isinstance(t, Share) and bool(t.level) for t in traits.all], bool)

    @cached_property
    def names(self) -> list[str]:
        """The user's, or two traits each.

        Namesakes get a third, then what tells them apart, and at last their numbers.
        """
        if self._given:
            return [self._given[cluster] if cluster >= 0 else "noise" for cluster in self.clusters]
        names = [self._name(at, 2) for at in range(len(self.rows))]
        for same in _namesakes(names):
            for at in same:
                names[at] = self._name(at, 3)
        for same in _namesakes(names):
            for at, words in self._difference(same).items():
                names[at] += f" ({words})"
        for same in _namesakes(names):
            for at in same:
                names[at] += f" (cluster {self.clusters[at]})"
        return names

    def telling(self, at: int, most: int) -> list[int]:
        """The traits that set a group apart, by falling strength; the clustered ones first."""
        z = self.contrasts[at]
        strength = np.where(self._levels, z, np.abs(z)).round(9)
        # A cluster that holds most rows cannot lie far from the whole.
        notable = np.flatnonzero(strength > min(NOTABLE, 1 - self.shares[at]))
        order = np.lexsort((-strength[notable], ~self._clustered[notable]))
        return list(notable[order[:most]])

    def facts(self, at: int, most: int, ids: bool = False) -> list[str]:
        """What sets a group apart, in real units. Typical rows go by number, or else by ID."""
        found = [self.traits.all[trait].fact(self.rows[at]) for trait in self.telling(at, most)]
        if self.dataset.measured or self.clusters[at] < 0:
            return found
        if self.dataset.distance == "haversine":
            own = f"{_WITHIN:.0%} lie within {number(self._place(at)[2])} km of {self._spot(at, 2)}"
        else:
            by_id = ids and self.dataset.ids is not None
            own = f"Most typical: {'' if by_id else 'rows '}{self._typical(at, ids)}"
        return [own, *found][:most]

    def table(self) -> pd.DataFrame:
        """A row for each group, as profile.csv has it."""
        dataset, groups = self.dataset, range(len(self.rows))
        columns: dict[str, Any] = {
            "cluster": self.clusters,
            "name": self.names,
            "size": self.sizes,
            "share": self.shares,
            "distinguishing": ["; ".join(self.facts(at, 5, ids=True)) for at in groups],
        }
        if dataset.distance == "haversine":
            places = np.transpose([self._place(at) for at in groups])
            columns |= dict(zip(("latitude", "longitude", "radius_km"), places, strict=True))
        elif not dataset.measured:
            columns["typical"] = [self._typical(at, ids=True) for at in groups]
        for name, means, medians in self._averages():
            columns |= {f"{name} mean": means, f"{name} median": medians}
        for category in self.traits.categories:
            columns[f"{category.column} mix"] = [category.mix(rows) for rows in self.rows]
        for trait in self.traits.all:
            if isinstance(trait, Period):
                columns[f"{trait.column} range"] = [trait.value(rows) for rows in self.rows]
        return pd.DataFrame(columns)

    def _averages(self) -> list[tuple[str, Floats, Floats]]:
        """Of each numeric column, and of each level's indicator that may be quoted."""
        dataset, group = self.dataset, np.empty(len(self.dataset.X), dtype=np.int64)
        for at, rows in enumerate(self.rows):
            group[rows] = at
        quoted = {
            f"{c.column}={name}" for c in self.traits.categories for name in c.levels.values()
        }
        shown = (~dataset.indicators | np.isin(dataset.features, list(quoted))) & dataset.measured
        features = pd.DataFrame(dataset.X, columns=list(dataset.features), copy=False).loc[:, shown]
        table = pd.concat([features, dataset.descriptors.select_dtypes(float)], axis=1)
        averages = table.groupby(group).mean(), table.groupby(group).median()
        return list(zip(table, *(part.to_numpy().T for part in averages), strict=True))

    def _name(self, at: int, most: int) -> str:
        if self.clusters[at] < 0:
            return "noise"
        if self.dataset.distance == "haversine":
            return f"around {self._spot(at, most - 1)}"
        traits, measured = self.traits.all, self.dataset.measured
        chosen = [t for t in sorted(self.telling(at, most)) if traits[t].clustered == measured]
        words = [traits[t].epithet(self.rows[at], bool(self.contrasts[at, t] > 0)) for t in chosen]
        if words or measured:
            return ", ".join(words) or "near average"
        return f"like row {self._typical(at, ids=False, most=1)}"

    def _difference(self, same: list[int]) -> dict[int, str]:
        """Words for the two extremes among namesakes, if their traits or spreads really differ."""
        low, high = ("lower", "higher") if len(same) == 2 else ("lowest", "highest")
        z = self.contrasts[same]
        if (gaps := np.ptp(z, axis=0)).max(initial=0) > NOTABLE:
            values, title = z[:, gaps.argmax()], self.traits.all[gaps.argmax()].title
            title = f"share of {title}" if self._levels[gaps.argmax()] else title
        else:
            scores = self.traits.scores
            values, title = np.array([scores[self.rows[at]].var(0).sum() for at in same]), "spread"
            if values.max() <= _WIDER**2 * values.min():
                return {}
        return {same[values.argmin()]: f"{low} {title}", same[values.argmax()]: f"{high} {title}"}

    def _typical(self, at: int, ids: bool, most: int = _TYPICAL) -> str:
        """The rows nearest to the group's centre."""
        dataset, rows = self.dataset, self.rows[at]
        points = dataset.X[rows]
        points -= points.mean(axis=0)
        nearest = rows[np.argsort(np.einsum("ij,ij->i", points, points), kind="stable")[:most]]
        places = np.flatnonzero(dataset.kept)[nearest]
        known = dataset.ids.iloc[places] if ids and dataset.ids is not None else places + 1
        return ", ".join(map(str, known))

    def _place(self, at: int) -> tuple[float, float, float]:
        """The latitude and longitude of a group's centre, and its radius in kilometres."""
        points = self.dataset.X[self.rows[at]]
        latitude, longitude = to_degrees(points.mean(axis=0))
        reach = arc(np.linalg.norm(points - to_points(latitude, longitude), axis=1))
        return float(latitude), float(longitude), float(np.quantile(reach, _WITHIN))

    def _spot(self, at: int, decimals: int) -> str:
        north, east, _ = self._place(at)
        pairs = (north, "NS"[north < 0]), (east, "EW"[east < 0])
        return " ".join(f"{abs(degrees):.{decimals}f}°{side}" for degrees, side in pairs)


def standardised_means(dataset: Dataset, labels: Ints) -> pd.DataFrame:
    """(clusters, d): standard deviations from the overall mean, indexed by cluster, noise last."""
    X = dataset.X
    means = pd.DataFrame(X, columns=list(dataset.features)).groupby(labels).mean() - X.mean(axis=0)
    means /= np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    return means.sort_index(key=lambda clusters: clusters < 0, kind="stable").rename_axis("cluster")


def _namesakes(names: list[str]) -> list[list[int]]:
    bearers = defaultdict(list)
    for at, name in enumerate(names):
        bearers[name].append(at)
    return [same for same in bearers.values() if len(same) > 1]
