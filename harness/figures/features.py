"""Figures of the features in their own units: distributions, correlations and outliers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.sampling import sample_rows
from clusterboard.geometry.space import Space
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.disclosure import blurred_range
from clusterboard.harness.data.exploration import outlier_counts
from clusterboard.harness.data.profile import standardised_means
from clusterboard.harness.data.traits import Amount
from clusterboard.harness.figures.canvas import Canvas, Cell, bars, heatmap, multiples
from clusterboard.harness.figures.classes import Group, class_groups
from clusterboard.harness.figures.sheet import ACCENT, HALF, INK, MUTED, WIDE, Drawing, Key
from clusterboard.harness.output.wording import counted, percent

_ROWS = 20_000
_PANELS, _COLUMNS = 15, 5
_BINS, _SMOOTH_BINS = 20, 60
_CORRELATED, _ANNOTATED = 300, 10
_BARS = 20
_EDGE = " The few most extreme rows are drawn at the edge."


def histograms(dataset: Dataset, space: Space) -> Drawing | None:
    """Histograms and kernel densities, by class where there are classes."""
    if not (groups := _groups(dataset, space, most=6)):
        return None
    features, which = _telling_features(dataset, _PANELS)
    canvas, cells = _feature_cells(dataset, features, groups, 0.9)
    for cell, shares in _shares(dataset, features, groups, canvas, cells):
        # Counts and codes get a bin for each value, and no curve.
        gap = np.diff(np.unique(np.concatenate(shares))).min(initial=1)
        discrete = gap * 2 * _BINS >= 1
        bins = round(1 / gap) + 1 if discrete else _BINS
        heights = [np.histogram(part, bins, (0, 1))[0] * bins / len(part) for part in shares]
        curves = [] if discrete else [_density(part) for part in shares]
        top = max(values.max() for values in heights + curves)
        steps = np.repeat(np.linspace(0, 1, bins + 1), 2)
        for group, height in zip(groups, heights, strict=True):
            canvas.area(cell.at(steps, np.pad(np.repeat(height, 2), 1) / top), group.colour, 0.4)
        for group, curve in zip(groups, curves, strict=False):
            canvas.line(cell.at(np.linspace(0, 1, len(curve)), curve / top), group.colour, 1.2)
    by_class = " Each class has the same area." if len(groups) > 1 else ""
    return Drawing(
        canvas.finish(), f"{which}, in original units.{by_class}{_EDGE}{_sampled(dataset)}"
    )


def box_plots(dataset: Dataset, space: Space) -> Drawing | None:
    """Tukey's box plots, by class where there are classes."""
    if not (groups := _groups(dataset, space, most=10)):
        return None
    features, which = _telling_features(dataset, _PANELS)
    canvas, cells = _feature_cells(dataset, features, groups, min(0.26 * len(groups), 1.2))
    beyond: list[list[Floats]] = [[] for _ in groups]
    for cell, shares in _shares(dataset, features, groups, canvas, cells):
        up = cell.up / len(groups)
        for place, (group, part) in enumerate(zip(groups, shares, strict=True)):
            lane = Cell(cell.x, cell.y + cell.up - (place + 0.8) * up, cell.across, 0.6 * up)
            low, median, high = np.quantile(part, [0.25, 0.5, 0.75])
            near = np.abs(part - (low + high) / 2) <= 2 * (high - low)
            canvas.area(lane.at([low, high, high, low], [0, 0, 1, 1]), group.colour, 0.6)
            whiskers = [part[near].min(), low, np.nan, high, part[near].max()]
            canvas.line(lane.at(whiskers, 0.5), group.colour)
            canvas.line(lane.at(median, [0, 1]), INK, 1.2)
            beyond[place].append(lane.at(np.unique(part[~near].round(2)), 0.5))
    for group, points in zip(groups, beyond, strict=True):
        canvas.dots(np.vstack(points), group.colour, 2)
    return Drawing(
        canvas.finish(),
        f"{which}. Boxes span the quartiles; dots lie more than 1.5 times that span beyond them."
        f"{_EDGE}{_sampled(dataset)}",
    )


def correlations(dataset: Dataset, space: Space) -> Drawing | None:
    """Pearson's r between all features."""
    return _correlations(dataset, _CORRELATED) if len(dataset.features) > 1 else None


def leading_correlations(dataset: Dataset, space: Space) -> Drawing | None:
    """An annotated part of a correlation matrix that is too large to annotate whole."""
    return _correlations(dataset, _ANNOTATED) if len(dataset.features) > _ANNOTATED else None


def outliers(dataset: Dataset, space: Space) -> Drawing | None:
    """The number of rows beyond Tukey's fences, for each feature."""
    counts = pd.Series(outlier_counts(dataset.X), dataset.features)
    flags = ((dataset.X == 0) | (dataset.X == 1)).all(axis=0)
    counts = counts[(counts > 0) & ~flags]
    if counts.empty:
        return None
    shown = counts.nlargest(_BARS)
    notes = [f"{rows:,} ({percent(rows / len(dataset.X))})" for rows in shown]
    which = f" The {_BARS} features with the most are shown." if len(counts) > _BARS else ""
    return Drawing(
        bars(shown.index, shown.to_numpy(float), notes, [ACCENT] * len(shown)),
        f"Rows more than 1.5 interquartile ranges beyond the quartiles.{which}",
    )


def _groups(dataset: Dataset, space: Space, most: int) -> list[Group]:
    return [group for group in class_groups(dataset, space, _ROWS, most) if group.describable]


def _correlations(dataset: Dataset, most: int) -> Drawing:
    features, which = _telling_features(dataset, most)
    X = dataset.X[np.ix_(sample_rows(len(dataset.X), _ROWS), features)]
    Z = np.divide(X - X.mean(axis=0), X.std(axis=0), np.zeros_like(X), where=np.ptp(X, axis=0) > 0)
    r = np.clip(Z.T @ Z / len(Z), -1, 1)
    order = leaves_list(linkage(1 - r[np.triu_indices(len(r), 1)], "complete"))
    r, names = r[np.ix_(order, order)], [dataset.features[at] for at in features[order]]
    notes = [[f"{value:z.2f}".replace("0.", ".") for value in row] for row in r[:_ANNOTATED]]
    return Drawing(
        heatmap(r, names, names, (-1, 1), notes if len(r) <= _ANNOTATED else None),
        f"{which}, ordered by hierarchical clustering of Pearson's r.{_sampled(dataset)}",
    )


def _telling_features(dataset: Dataset, most: int) -> tuple[Ints, str]:
    """At most `most` features, and how they were chosen."""
    d = len(dataset.features)
    if d <= most:
        return np.arange(d), {1: "The only feature", 2: "Both features"}.get(d, f"All {d} features")
    if not dataset.references:
        return np.arange(most), f"The first {most} of {d:,} features"
    means = standardised_means(dataset, dataset.references[0]).to_numpy()
    chosen = np.sort(np.argsort(-np.ptp(means, axis=0), kind="stable")[:most])
    return chosen, f"The {most} of {d:,} features that differ most between the classes"


def _sampled(dataset: Dataset) -> str:
    return f" From a sample of {counted(_ROWS, 'row')}." if len(dataset.X) > _ROWS else ""


def _feature_cells(
    dataset: Dataset, features: Ints, groups: list[Group], up: float
) -> tuple[Canvas, list[Cell]]:
    across = WIDE if len(features) > 2 else HALF
    key = Key([group.name for group in groups if len(groups) > 1], across)
    canvas, cells = multiples([dataset.features[at] for at in features], _COLUMNS, up, key.height)
    key.draw(canvas.axes, [{"color": group.colour} for group in groups if len(groups) > 1])
    return canvas, cells


def _shares(
    dataset: Dataset, features: Ints, groups: list[Group], canvas: Canvas, cells: list[Cell]
) -> Iterator[tuple[Cell, list[Floats]]]:
    """Rule each cell with its feature's range, and give each group's values as shares of it."""
    for feature, cell in zip(features, cells, strict=True):
        parts = [dataset.X[group.rows, feature] for group in groups]
        low, high = blurred_range(np.concatenate(parts))
        canvas.line(cell.at([0, 1], 0), MUTED, 0.5)
        write = Amount("", True, np.concatenate(parts)).text
        canvas.text(cell.x, cell.y - 0.1, write(low), color=MUTED)
        canvas.text(cell.x + cell.across, cell.y - 0.1, write(high), "right", color=MUTED)
        yield cell, [(part.clip(low, high) - low) / ((high - low) or 1) for part in parts]


def _density(shares: Floats) -> Floats:
    """A binned Gaussian kernel density on [0, 1], with Silverman's bandwidth."""
    low, high = np.quantile(shares, [0.25, 0.75])
    spread = min(shares.std(), (high - low) / 1.34)
    bandwidth = max(0.9 * spread * len(shares) ** -0.2, 1 / _SMOOTH_BINS)
    grid = np.linspace(0, 1, _SMOOTH_BINS + 1)
    weights = np.bincount(np.rint(shares * _SMOOTH_BINS).astype(int), minlength=len(grid))
    kernel = np.exp(-0.5 * ((grid[:, None] - grid) / bandwidth) ** 2)
    return np.asarray(kernel @ weights / (len(shares) * bandwidth * np.sqrt(2 * np.pi)))
