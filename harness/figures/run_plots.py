"""The two plots that every run stores, stamped onto axes that are drawn once for the dataset."""

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.space import Space
from clusterboard.harness.data.disclosure import describable
from clusterboard.harness.figures import raster
from clusterboard.harness.figures.captions import headline
from clusterboard.harness.figures.colours import colour_numbers
from clusterboard.harness.figures.projection import (
    BOXED_CLUSTERS,
    Projection,
    legible,
    name_places,
    overflows,
    silhouette_bars,
    view_limits,
    view_shares,
)
from clusterboard.harness.figures.raster import BOTTOM, LEFT, RIGHT, TOP, WIDTH, Pixels, Scale
from clusterboard.harness.output.wording import counted
from clusterboard.harness.records import Fit

_HEADLINE = 14
_CROSS = np.add.outer(np.outer([1, WIDTH], np.arange(-3, 3)), [0, 1, WIDTH, WIDTH + 1]).ravel()
_CROSS_HALO = np.add.outer(_CROSS, [-1, 1, -WIDTH, WIDTH]).ravel()


class RunPlotter:
    """Plots of any fit of one dataset, in its scoring space.

    They are passed on, and so leave out lone rows. The rows' mean and spread would give those
    away again, so components have no ticks, and a map's count from its corner.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        self._view = space.shared(Projection)
        points = self._view.place(space.X)
        others = np.delete(points, self._view.lone, axis=0)[:, :2]
        others = others if len(others) else np.zeros((1, 2))
        self._x = Scale(*view_limits(others[:, 0]), LEFT + 4, RIGHT - 4)
        self._y = Scale(*view_limits(others[:, 1]), BOTTOM - 4, TOP + 4)
        lone = self._view.lone
        self._far = lone[np.isin(view_shares(points[lone, :2], others), (0, 1)).any(axis=1)]
        self._pixels = self._to_pixels(points)
        self._dot, self._rim = _dot(2.4 if len(points) <= 1500 else 1.8)
        x, y = (axis.from_zero() if self._view.is_map else None for axis in (self._x, self._y))
        self._pca_axes = raster.axes(x, self._view.title(0), y, self._view.title(1))
        if overflows(others):
            raster.write(self._pca_axes, "far rows at edge", WIDTH - 4, raster.HEIGHT - 14, align=1)
        self._width = Scale(-1, 1, LEFT + 1, RIGHT - 1)
        self._silhouette_axes = raster.axes(self._width, "Silhouette", None, "Rows, by cluster")

    def plots(self, fit: Fit, scored_rows: Ints | None) -> dict[str, bytes]:
        """PNGs by file name. `scored_rows` are the rows of `fit.silhouettes`, unless all are."""
        numbers = colour_numbers(self._space, fit.labels)
        colours = np.append(raster.FIRST_COLOUR + numbers, raster.NOISE_INDEX)
        scored = fit.labels if scored_rows is None else fit.labels[scored_rows]
        return {
            "pca.png": raster.encode(self._pca(fit, colours)),
            "silhouette.png": raster.encode(self._silhouette(fit.silhouettes, scored, colours)),
        }

    def _to_pixels(self, points: Floats) -> Ints:
        return np.column_stack([self._x.pixels(points[:, 0]), self._y.pixels(points[:, 1])])

    def _pca(self, fit: Fit, colours: Ints) -> Pixels:
        image, k = self._pca_axes.copy(), len(colours) - 1
        rows, lone = self._view.shown(fit.labels)
        if lone:
            raster.write(image, f"{counted(lone, 'lone row')} left out", 4, raster.HEIGHT - 14, 0)
        pixels, labels = self._pixels[rows], fit.labels[rows]
        spots = (pixels[:, 0] + WIDTH * pixels[:, 1])[:, None]
        shades = colours[labels].astype(np.uint8)[:, None]
        image.ravel()[spots + self._rim] = shades + raster.TINT
        image.ravel()[spots + self._dot] = shades
        places = name_places(pixels.astype(np.float64), labels, k)
        if fit.landmarks is not None:
            # A far row pulls its cluster's centre towards itself.
            marked = np.setdiff1d(marked_centres(fit), fit.labels[self._far])
            centres = self._to_pixels(self._view.place(fit.landmarks[marked]))
            spots = (centres[:, 0] + WIDTH * centres[:, 1])[:, None]
            image.ravel()[spots + _CROSS_HALO] = raster.PAPER
            image.ravel()[spots + _CROSS] = raster.INK
            raster.write(image, "+ centres", RIGHT, _HEADLINE, align=1)
            places[marked] = centres
        for cluster in legible(places, 17, 15):
            x, y = places[cluster].astype(int).tolist()
            if k <= BOXED_CLUSTERS:
                raster.paste(image, raster.badge(cluster, int(colours[cluster])), x + 5, y - 21)
            else:
                raster.write(image, str(cluster), x + 5, y - 8, align=0)
        raster.write(image, headline(fit.labels), LEFT, _HEADLINE, align=0)
        return image

    def _silhouette(self, values: Floats | None, labels: Ints, colours: Ints) -> Pixels:
        if values is None:
            image = raster.blank()
            message = "The silhouette is not defined for this partition."
            raster.write(image, message, WIDTH // 2, raster.HEIGHT // 2)
            return image
        image = self._silhouette_axes.copy()
        widths, owners = silhouette_bars(values, labels, BOTTOM - TOP)
        zero, mean = self._width.pixels([0, values.mean()]).tolist()
        ends = self._width.pixels(widths).tolist()
        for row, (end, colour) in enumerate(zip(ends, colours[owners].tolist(), strict=True), TOP):
            image[row, min(zero, end) : max(zero, end) + 1] = colour
        image[TOP:BOTTOM:2, mean] = raster.INK
        for cluster, first, count in zip(
            *np.unique(owners, return_index=True, return_counts=True), strict=True
        ):
            if count >= 13:
                name = "noise" if cluster < 0 else str(cluster)
                raster.write(image, name, LEFT + 6, TOP + first + count // 2, align=0)
        raster.write(image, f"Mean silhouette {values.mean():.3f} (dotted)", LEFT, _HEADLINE, 0)
        return image


def marked_centres(fit: Fit) -> Ints:
    """The clusters whose centre is drawn: that of a few rows would give them away."""
    return np.flatnonzero(describable(fit.labels)[:-1])


def _dot(radius: float) -> tuple[Ints, Ints]:
    """The offsets, in the flattened image, of a dot's solid pixels and of its paler rim."""
    down, across = np.mgrid[-3:4, -3:4]
    distance, offsets = np.hypot(down, across), down * WIDTH + across
    solid = distance <= radius - 0.3
    return offsets[solid], offsets[~solid & (distance <= radius + 0.25)]
