"""Figures that set the leaderboard's entries side by side."""

from itertools import combinations

import numpy as np

from clusterboard.geometry.sampling import sample_rows
from clusterboard.geometry.space import Space
from clusterboard.harness.figures.canvas import Canvas, Cell, heatmap
from clusterboard.harness.figures.captions import entry_name, shorten
from clusterboard.harness.figures.colours import NOISE_COLOUR
from clusterboard.harness.figures.entries import arrow, fitted_entries, leaders
from clusterboard.harness.figures.sheet import ACCENT, MUTED, WIDE, Drawing, room
from clusterboard.harness.leaderboard.findings import Findings
from clusterboard.harness.output.wording import counted, number
from clusterboard.metrics.external import adjusted_rand

_COMPARED = ("score", "silhouette", "dunn", "davies_bouldin", "coverage", "ari")
_PARTITIONS = 10
_AGREEMENT_ROWS = 20_000


def metrics_by_algorithm(findings: Findings, space: Space) -> Drawing | None:
    """Bars of the main metrics for each algorithm's best entry."""
    entries = leaders(findings)
    table = fitted_entries(findings).drop_duplicates("algorithm")
    table = table.reindex(columns=list(dict.fromkeys([*findings.objectives, *_COMPARED])))
    table = table.dropna(axis=1, how="all").astype(float)
    if len(entries) < 2 or table.empty:
        return None
    names = [shorten(entry_name(entry), 32) for entry in entries]
    canvas, left = Canvas(WIDE, 0.26 * len(entries) + 0.45), room(names)
    ys = canvas.up - 0.5 - 0.26 * np.arange(len(entries))
    colours = [ACCENT if entry["eligible"] else NOISE_COLOUR for entry in entries]
    for name, y in zip(names, ys, strict=True):
        canvas.text(left - 0.1, y, name, "right")
    step = (WIDE - left) / table.shape[1]
    for column, (metric, values) in enumerate(table.items()):
        low, high = min(values.min(), 0), max(values.max(), 0)
        unit = (step - 0.6) / ((high - low) or 1)
        zero = left + column * step - low * unit
        title = f"{shorten(metric, int(step * 13) - 2)} {arrow(findings, metric)}"
        canvas.text(left + column * step, canvas.up - 0.18, title, size=9)
        for value, length, y, colour in zip(
            values, values.fillna(0) * unit, ys, colours, strict=True
        ):
            canvas.box(Cell(zero, y - 0.09, length, 0.18), colour)
            canvas.text(zero + max(length, 0) + 0.05, y, number(value), color=MUTED)
    grey = " Grey entries are not eligible." if NOISE_COLOUR in colours else ""
    return Drawing(
        canvas.finish(), f"Each algorithm's best entry. Arrows point to better values.{grey}"
    )


def agreement(findings: Findings, space: Space) -> Drawing | None:
    """The adjusted Rand index between the partitions of each algorithm's best entry."""
    entries = leaders(findings)[:_PARTITIONS]
    if len(entries) < 2:
        return None
    rows = sample_rows(len(space.X), _AGREEMENT_ROWS)
    partitions = [findings.fits[entry["run_id"]].labels[rows] for entry in entries]
    values = np.eye(len(entries))
    for a, b in combinations(range(len(entries)), 2):
        values[a, b] = values[b, a] = adjusted_rand(partitions[a], partitions[b])
    names = [f"{entry['algorithm']}  {chr(65 + place)}" for place, entry in enumerate(entries)]
    notes = [[f"{value:z.2f}" for value in row] for row in values]
    return Drawing(
        heatmap(values, names, [name[-1] for name in names], (0, 1), notes),
        f"Adjusted Rand index between the best entries, on {counted(len(rows), 'row')}: 1 is the "
        "same partition and 0 is chance. Each noise row counts as a cluster of its own.",
    )
