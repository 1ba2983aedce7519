"""Figures of the data's principal components, and of what scaling does to them."""

from dataclasses import replace

import numpy as np

from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.components import LEADING
from clusterboard.geometry.sampling import sample_rows
from clusterboard.geometry.space import Space
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.disclosure import FEW_ROWS
from clusterboard.harness.data.scaling import built_in_scalers, scale
from clusterboard.harness.figures import sheet
from clusterboard.harness.figures.canvas import multiples
from clusterboard.harness.figures.captions import shorten
from clusterboard.harness.figures.classes import Group, class_groups
from clusterboard.harness.figures.colours import DISTINCT
from clusterboard.harness.figures.projection import (
    NAMED_CLUSTERS,
    Projection,
    alone,
    overflows,
    view_limits,
    view_shares,
)
from clusterboard.harness.figures.sheet import ACCENT, HALF, MUTED, WIDE, Drawing, Key
from clusterboard.harness.output.wording import counted, percent

_COMPONENTS, _KEYED_CLASSES = 30, 20
_SCATTER_ROWS, _THUMBNAIL_ROWS = 1000, 300
_FITTED_ROWS = 5000
_SCALED_COLUMNS = 500
"""Beyond this, a decomposition for each scaler would take longer than the runs."""
_PLACES = 200


def scree(dataset: Dataset, space: Space) -> Drawing | None:
    """Each component's share of the variance, and the running total."""
    shares = space.shared(Projection).shares
    if len(shares) < 2 or space.shared(Projection).is_map:
        return None
    shown = 100 * shares[:_COMPONENTS]
    key = Key(["each component", "cumulative"], HALF)
    figure, (axes,) = sheet.panels(top=key.height)
    numbers = np.arange(1, len(shown) + 1)
    axes.vlines(numbers, 0, shown, color=ACCENT, linewidth=min(200 / len(shown), 30))
    axes.plot(numbers, shown.cumsum(), "o-", color=DISTINCT[1], markersize=3.5)
    axes.set(xlim=(0.4, len(shown) + 0.6), ylim=(0, 103))
    sheet.whole_ticks(axes, "x")
    sheet.name_axes(axes, "Principal component", "Variance (%)")
    key.draw(axes, [{"color": ACCENT}, {"color": DISTINCT[1], "marker": "o"}])
    short = int(np.searchsorted(shares.cumsum(), 0.9))
    needed = counted(min(short + 1, len(shares)), "component")
    if short == LEADING:
        needed = f"more than {needed}"
    return Drawing(figure, f"In the scoring space, reaching 90% of the variance takes {needed}.")


def component_views(dataset: Dataset, space: Space) -> Drawing | None:
    """PC1 against PC2 and against PC3, with each class's ellipse."""
    view = space.shared(Projection)
    others = range(1, min(len(view.shares), 3))
    if not others or view.is_map:
        return None
    groups = class_groups(dataset, space, _SCATTER_ROWS, most=NAMED_CLUSTERS)
    named = groups if 1 < len(groups) <= _KEYED_CLASSES else []
    key = Key([group.name for group in named], WIDE if len(others) > 1 else HALF)
    figure, row = sheet.panels(len(others), height=3.3 + key.height, top=key.height)
    rows = np.concatenate([group.rows for group in groups])
    placed = _without_lone(groups, view.place(space.X[rows]), [[0, other] for other in others])
    lone = len(rows) - sum(map(len, placed))
    if lone == len(rows):
        return None
    limits = np.array([view_limits(values) for values in np.vstack(placed).T])
    for axes, other in zip(row, others, strict=True):
        for group, points in zip(groups, placed, strict=True):
            pair = points[:, [0, other]]
            # An SVG would keep a row's place to six digits, and so give away its values.
            steps = np.ptp(limits[[0, other]], axis=1) / _PLACES
            inside = np.clip(np.rint(pair / steps) * steps, *limits[[0, other]].T)
            axes.plot(*inside.T, "o", color=group.colour, markersize=3, alpha=0.7, clip_on=False)
            if len(pair) >= FEW_ROWS:
                axes.plot(*_ellipse(pair).T, color=group.colour, linewidth=1.1, zorder=3)
        # The ellipses may widen the view, but only by so much: outliers inflate them.
        for (low, high), wanted, set_limits in (
            (limits[0], axes.dataLim.intervalx, axes.set_xlim),
            (limits[other], axes.dataLim.intervaly, axes.set_ylim),
        ):
            reach = np.clip([low - wanted[0], wanted[1] - high], 0, 0.3 * (high - low)) * 1.1
            set_limits(low - reach[0], high + reach[1])
        axes.set(xticks=[], yticks=[])  # The origin is the mean, which would place the lone rows.
        sheet.name_axes(axes, view.title(0), view.title(other))
    key.draw(row[0], [{"color": group.colour} for group in named])
    return Drawing(
        figure,
        f"{counted(sum(map(len, placed)), 'row')} in the scoring space. An ellipse holds 95% of a "
        f"normal distribution fitted to {'a class' if len(groups) > 1 else 'them'}."
        + (" Far rows are drawn nearer than they are." if overflows(np.vstack(placed)) else "")
        + (f" For privacy, this leaves out {counted(lone, 'lone row')}." if lone else ""),
    )


def scaler_effects(dataset: Dataset, space: Space) -> Drawing | None:
    """The PCA view under each built-in scaler, and the feature that weighs most in it."""
    if not 2 <= len(dataset.features) <= _SCALED_COLUMNS:
        return None
    groups = class_groups(dataset, space, _THUMBNAIL_ROWS, most=NAMED_CLUSTERS)
    scalers = [name for name, scaler in built_in_scalers().items() if not scaler.params]
    canvas, cells = multiples(scalers, 4, 1.3)
    rows = np.concatenate([group.rows for group in groups])
    others = np.setdiff1d(sample_rows(len(dataset.X), _FITTED_ROWS), rows)
    sample = replace(dataset, X=dataset.X[np.concatenate([rows, others])])
    for scaler, cell in zip(scalers, cells, strict=True):
        scaled = Space(scale(sample, scaler))
        points = Projection(scaled).place(scaled.X[: len(rows)])[:, :2]
        parts = _without_lone(groups, points, [[0, 1]])
        for group, part in zip(groups, parts, strict=True):
            if len(part):
                shares = np.rint(view_shares(part, np.vstack(parts)) * _PLACES) / _PLACES
                canvas.dots(cell.at(*shares.T), group.colour, 2.5)
        canvas.frame(cell)
        variances = scaled.X.var(axis=0)
        heaviest = f"{shorten(dataset.features[variances.argmax()], 20)}: "
        note = heaviest + percent(variances.max() / (variances.sum() or 1))
        even = np.allclose(variances, variances.max(), atol=0)
        canvas.text(
            cell.x, cell.y - 0.12, "all features weigh alike" if even else note, color=MUTED
        )
    return Drawing(
        canvas.finish(),
        f"PC1 and PC2 of {counted(len(rows), 'row')} under each scaler, but for lone ones. Below "
        "each is the feature with the largest share of the variance, and so of the squared "
        "distances."
        + (f" Fitted to {len(sample.X):,} rows." if len(sample.X) < len(dataset.X) else ""),
    )


def _without_lone(groups: list[Group], points: Floats, planes: list[list[int]]) -> list[Floats]:
    """The groups' points, apart again, without small groups and dots that are alone in a plane."""
    owners = np.repeat(np.arange(len(groups)), [len(group.rows) for group in groups])
    kept = ~np.any([alone(points[:, plane]) for plane in planes], axis=0)
    return [points[kept & (owners == at) & group.describable] for at, group in enumerate(groups)]


def _ellipse(points: Floats) -> Floats:
    """The 95% contour of the normal distribution with these points' mean and covariance."""
    variances, directions = np.linalg.eigh(np.cov(points.T))
    radii = np.sqrt(-2 * np.log(0.05) * variances.clip(min=0))
    angles = np.linspace(0, 2 * np.pi, 61)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(points.mean(axis=0) + (circle * radii) @ directions.T)
