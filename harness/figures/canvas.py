"""Bars, grids and small multiples, drawn in one bare Axes: ticks are what makes matplotlib slow."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.figures.captions import shorten
from clusterboard.harness.figures.sheet import HALF, INK, MUTED, RULE, WIDE, place, room

_NAMED_ROWS = 60


@dataclass(frozen=True)
class Cell:
    """A rectangle of the canvas, from its lower left corner."""

    x: float
    y: float
    across: float
    up: float

    def at(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """(m, 2) positions on the canvas of points given as shares of the cell."""
        shares = np.column_stack(np.broadcast_arrays(np.ravel(x), np.ravel(y)))
        return np.asarray(shares * [self.across, self.up] + [self.x, self.y])


class Canvas:
    """A figure whose coordinates are inches."""

    def __init__(self, across: float, up: float) -> None:
        self.across, self.up = across, up
        self._figure = Figure(figsize=(across, up))
        self.axes = place(self._figure, 0, 0, across, up)
        self.axes.set(xlim=(0, across), ylim=(0, up))
        self.axes.set_axis_off()
        self._areas: dict[tuple[str, float], list[Floats]] = defaultdict(list)
        self._lines: dict[tuple[str, float], list[Floats]] = defaultdict(list)

    def text(self, x: float, y: float, text: str, align: str = "left", **style: Any) -> None:
        """Text whose middle is at the height `y`."""
        style = {"size": 8, "ha": align, "rotation_mode": "anchor", **style}
        self._figure.text(x / self.across, (y - 0.04) / self.up, text, **style)

    def area(self, corners: Floats, colour: str, alpha: float = 1) -> None:
        """A filled polygon."""
        self._areas[colour, alpha].append(corners)

    def box(self, cell: Cell, colour: str, alpha: float = 1) -> None:
        """A filled rectangle."""
        self.area(cell.at([0, 1, 1, 0], [0, 0, 1, 1]), colour, alpha)

    def line(self, points: Floats, colour: str, thickness: float = 1) -> None:
        """A line through the points; NaN lifts the pen."""
        self._lines[colour, thickness].append(points)

    def frame(self, cell: Cell) -> None:
        """A faint outline."""
        self.line(cell.at([0, 1, 1, 0, 0], [0, 0, 1, 1, 0]), RULE)

    def dots(self, points: Floats, colour: str, size: float) -> None:
        """Round markers."""
        self.axes.plot(*points.T, "o", color=colour, markersize=size, alpha=0.75, clip_on=False)

    def finish(self) -> Figure:
        """The figure, with one collection for each style."""
        for (colour, alpha), areas in self._areas.items():
            filled = PolyCollection(areas, facecolors=colour, alpha=alpha, lw=0, clip_on=False)
            self.axes.add_collection(filled, autolim=False)
        for (colour, thickness), lines in self._lines.items():
            drawn = LineCollection(lines, colors=colour, linewidths=thickness, clip_on=False)
            self.axes.add_collection(drawn, autolim=False)
        return self._figure


def multiples(
    titles: Sequence[str], columns: int, up: float, top: float = 0.1
) -> tuple[Canvas, list[Cell]]:
    """A page-wide grid of titled cells `up` high, each with room for one line of text below."""
    step, rows = WIDE / columns, -(-len(titles) // columns)
    canvas = Canvas(HALF if step * len(titles) <= HALF else WIDE, top + rows * (up + 0.55))
    step = canvas.across / min(columns, len(titles))
    cells = []
    for index, title in enumerate(titles):
        row, column = divmod(index, columns)
        y = canvas.up - top - row * (up + 0.55) - 0.27 - up
        cells.append(Cell(column * step + 0.15, y, step - 0.35, up))
        canvas.text(cells[-1].x, y + up + 0.13, shorten(title, int(step * 11)), size=9)
    return canvas, cells


def bars(
    names: Sequence[str], values: Floats, notes: Sequence[str], colours: Sequence[str]
) -> Figure:
    """Horizontal bars of values from 0, each with its name before it and a note after it."""
    names = [shorten(name) for name in names]
    step = 0.34 if len(names) <= 6 else 0.17
    canvas, left = Canvas(HALF, step * len(names) + 0.2), room(names)
    lengths = values / (values.max() or 1) * (HALF - left - room(notes))
    for row, (name, length, note) in enumerate(zip(names, lengths, notes, strict=True)):
        y = canvas.up - 0.1 - step * (row + 0.5)
        canvas.text(left - 0.07, y, name, "right")
        canvas.box(Cell(left, y - 0.36 * step, length, 0.72 * step), colours[row])
        canvas.text(left + length + 0.06, y, note, color=MUTED)
    return canvas.finish()


def heatmap(
    values: Floats,
    rows: Sequence[str],
    columns: Sequence[str],
    limits: tuple[float, float],
    notes: Sequence[Sequence[str]] | None = None,
) -> Figure:
    """A matrix and its colour scale. Names and `notes` are written where they have room."""
    rows, columns = [shorten(name) for name in rows], [shorten(name) for name in columns]
    rows_named = len(rows) <= _NAMED_ROWS
    left = room(rows) if rows_named else 0.2
    across = HALF if (HALF - left - 0.7) / len(columns) >= 0.23 else WIDE
    step_x = min((across - left - 0.7) / len(columns), 1.0)
    step_y = float(np.clip(3.6 / len(rows), 0.145, 0.34)) if rows_named else 8 / len(rows)
    upright = room(columns) - 0.12 > step_x
    named = rows_named and step_x >= 0.12
    bottom = (room(columns) if upright else 0.3) if named else 0.15
    grid = Cell(left, bottom, step_x * len(columns), step_y * len(rows))
    canvas = Canvas(across, bottom + max(grid.up, 0.8) + 0.12)
    shares = np.clip((values - limits[0]) / (limits[1] - limits[0]), 0, 1)
    scheme = colormaps["RdBu_r" if limits[0] < 0 else "Blues"]
    _paint(canvas, grid, scheme(shares))
    xs = left + step_x * (np.arange(len(columns)) + 0.5)
    ys = bottom + grid.up - step_y * (np.arange(len(rows)) + 0.5)
    for name, y in zip(rows, ys, strict=True) if rows_named else ():
        canvas.text(left - 0.06, y, name, "right")
    for name, x in zip(columns, xs, strict=True) if named else ():
        if upright:
            canvas.text(x + 0.04, bottom - 0.02, name, "right", rotation=90)
        else:
            canvas.text(x, bottom - 0.13, name, "center")
    if notes is not None and 0.75 * (room(np.ravel(notes).tolist()) - 0.15) <= step_x:
        dark = np.abs(shares - 0.5) > 0.29 if limits[0] < 0 else shares > 0.6
        for row, column in np.argwhere(np.array(notes) != "").tolist():
            colour = "white" if dark[row, column] else INK
            canvas.text(xs[column], ys[row], notes[row][column], "center", size=7, color=colour)
    scale = Cell(left + grid.across + 0.12, bottom, 0.1, min(max(grid.up, 0.8), 1.6))
    _paint(canvas, scale, scheme(np.linspace(1, 0, 64)[:, None]))
    for limit, (x, y) in zip(limits, scale.at(1.4, [0.03, 0.97]), strict=True):
        canvas.text(x, y, f"{limit:g}", color=MUTED)
    return canvas.finish()


def _paint(canvas: Canvas, cell: Cell, colours: Floats) -> None:
    extent = (cell.x, cell.x + cell.across, cell.y, cell.y + cell.up)
    canvas.axes.imshow(colours, extent=extent, aspect="auto", interpolation="none")
