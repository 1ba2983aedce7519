"""The critical-difference diagram, and quality against time."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from clusterboard.harness.compare.tables import Tables
from clusterboard.harness.figures import sheet
from clusterboard.harness.figures.canvas import Canvas
from clusterboard.harness.figures.captions import shorten
from clusterboard.harness.figures.sheet import ACCENT, HALF, INK, MUTED, Key

_AXIS, _ROW, _BAR = 4.0, 0.2, 0.09


def critical_difference(tables: Tables) -> Figure:
    """Mean ranks on one axis, the best on the left. A bar joins those not told apart."""
    ranks, cliques = tables.summary["mean_rank"].to_numpy(), tables.cliques
    names = [shorten(name, 44) for name in tables.summary[tables.kind]]
    k, half = len(names), (len(names) + 1) // 2
    labels = [f"{name}  {rank:.2f}" for name, rank in zip(names[:half], ranks, strict=False)]
    labels += [f"{rank:.2f}  {name}" for name, rank in zip(names[half:], ranks[half:], strict=True)]
    left, right = sheet.room(labels[:half]) + 0.2, sheet.room(labels[half:]) + 0.2
    depth = 0.22 + _BAR * len(cliques)
    canvas = Canvas(left + _AXIS + right, 0.5 + depth + _ROW * half)
    top, unit = canvas.up - 0.5, _AXIS / (k - 1)
    xs = left + (ranks - 1) * unit

    tested = "" if "different" in tables.pairs else " (too few datasets to test)"
    canvas.text(left + _AXIS / 2, top + 0.35, f"Mean rank{tested}", "center", color=MUTED)
    canvas.line(np.array([[left, top], [left + _AXIS, top]]), INK, 0.8)
    for tick in range(0, k, math.ceil(k / 16)):
        x = left + tick * unit
        canvas.line(np.array([[x, top], [x, top + 0.06]]), INK, 0.8)
        canvas.text(x, top + 0.16, str(tick + 1), "center")
    for place, (label, x) in enumerate(zip(labels, xs, strict=True)):
        better = place < half
        y = top - depth - _ROW * (place if better else k - 1 - place)
        end = left - 0.12 if better else left + _AXIS + 0.12
        canvas.line(np.array([[x, top], [x, y], [end, y]]), MUTED, 0.7)
        canvas.text(end + (-0.05 if better else 0.05), y, label, "right" if better else "left")
    for row, (first, last) in enumerate(cliques):
        y = top - 0.12 - _BAR * row
        canvas.line(np.array([[xs[first] - 0.04, y], [xs[last] + 0.04, y]]), ACCENT, 3)
    return canvas.finish()


def quality_against_time(tables: Tables, by: str) -> Figure:
    """Each timed contestant's mean and interval, against the seconds that its search took."""
    timed = tables.summary[tables.summary["seconds"] > 0]
    key = Key([f"{at + 1}. {name}" for at, name in timed[tables.kind].items()], HALF)
    figure, (axes,) = sheet.panels(height=3 + key.height, top=key.height, right=0.3)
    styles = [sheet.series_style(index) for index in range(len(timed))]
    # Decades on a linear axis: a logarithmic one draws many times as many ticks.
    decades = np.log10(timed["seconds"].to_numpy())
    colours = [style["color"] for style in styles]
    axes.vlines(decades, timed["low"], timed["high"], colors=colours, linewidth=1, alpha=0.6)
    for x, y, style in zip(decades, timed["mean"], styles, strict=True):
        axes.plot(x, y, markersize=7, **style)
    axes.set_xlim(math.floor(decades.min() - 0.05), math.ceil(decades.max() + 0.05))
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda decade, _: f"{10.0**decade:g}"))
    sheet.name_axes(axes, "Seconds of fitting per dataset and seed", f"Mean {by}")
    key.draw(axes, styles)
    return figure
