"""Figures of single partitions: where the clusters lie, how sound they are, what they hold."""

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.space import Space
from clusterboard.harness.data.disclosure import describable
from clusterboard.harness.data.profile import standardised_means
from clusterboard.harness.figures import sheet
from clusterboard.harness.figures.canvas import Canvas, Cell, heatmap, multiples
from clusterboard.harness.figures.captions import entry_name, headline, parameters
from clusterboard.harness.figures.classes import class_name
from clusterboard.harness.figures.colours import cluster_colours
from clusterboard.harness.figures.entries import answer, leaders
from clusterboard.harness.figures.projection import (
    BOXED_CLUSTERS,
    Projection,
    legible,
    name_places,
    overflows,
    silhouette_bars,
    view_shares,
)
from clusterboard.harness.figures.run_plots import marked_centres
from clusterboard.harness.figures.sheet import ACCENT, HALF, INK, MUTED, Drawing
from clusterboard.harness.leaderboard.findings import Findings
from clusterboard.harness.output.wording import counted, percent
from clusterboard.harness.records import Fit
from clusterboard.metrics.sampling import scored_rows

_DRAWN_ROWS, _SILHOUETTE_BARS = 2000, 400
_MOST_GROUPS, _MOST_FEATURES = 50, 20
_AMBIGUOUS = 0.6


def answer_view(findings: Findings, space: Space) -> Drawing | None:
    """The answer's clusters on the first two principal components."""
    best = answer(findings)
    if best is None:
        return None
    fit, view = findings.fits[best["run_id"]], space.shared(Projection)
    canvas, cell = Canvas(HALF, 3.5), Cell(0.35, 0.35, HALF - 0.45, 3.05)
    points = _scatter(canvas, cell, fit, space)
    drawn, far = len(points), " Far rows are drawn at the edge." if overflows(points) else ""
    canvas.text(cell.x + cell.across / 2, 0.15, view.title(0), "center", size=9)
    canvas.text(0.22, cell.y + cell.up / 2, view.title(1), "center", size=9, rotation=90)
    centres = " Crosses mark the centres." if fit.landmarks is not None else ""
    sampled = f" {counted(drawn, 'row')} are drawn." if drawn < len(fit.labels) else ""
    return Drawing(canvas.finish(), f"{headline(fit.labels)}.{centres}{sampled}{far}")


def algorithm_views(findings: Findings, space: Space) -> Drawing | None:
    """The PCA view of each algorithm's best entry."""
    entries, view = leaders(findings), space.shared(Projection)
    if not entries:
        return None
    canvas, cells = multiples([entry_name(entry) for entry in entries], 3, 2.3)
    for entry, cell in zip(entries, cells, strict=True):
        _scatter(canvas, cell, findings.fits[entry["run_id"]], space)
        canvas.text(cell.x, cell.y - 0.12, f"→ {view.title(0)}  ↑ {view.title(1)}", size=6.5)
    return Drawing(canvas.finish(), "Grey rows are noise; crosses mark centres or modes.")


def answer_silhouettes(findings: Findings, space: Space) -> Drawing | None:
    """The answer's silhouette diagram."""
    best = answer(findings)
    return None if best is None else _silhouettes(findings, space, [best], 3.0)


def algorithm_silhouettes(findings: Findings, space: Space) -> Drawing | None:
    """The silhouette diagram of each algorithm's best entry."""
    return _silhouettes(findings, space, leaders(findings), 2.3)


def memberships(findings: Findings, space: Space) -> Drawing | None:
    """How firmly fuzzy c-means assigns its rows or, without it, another soft clustering."""
    for entry in sorted(leaders(findings), key=lambda entry: "m" not in parameters(entry)):
        weights = findings.fits[entry["run_id"]].memberships
        if weights is None or weights.shape[1] < 2:
            continue
        largest, least = weights.max(axis=1), 1 / weights.shape[1]
        figure, (axes,) = sheet.panels()
        axes.stairs(*np.histogram(largest.clip(least, 1), 25, (least, 1)), fill=True, color=ACCENT)
        axes.axvline(_AMBIGUOUS, color=INK, linestyle="--", linewidth=1)
        sheet.whole_ticks(axes, "y")
        sheet.name_axes(axes, "A row's largest membership", "Rows")
        unsure = int((largest < _AMBIGUOUS).sum())
        return Drawing(
            figure,
            f"For {entry_name(entry)}. With no membership of {_AMBIGUOUS} or more: "
            f"{counted(unsure, 'row')} ({percent(unsure / len(largest))}).",
        )
    return None


def contingency(findings: Findings, space: Space) -> Drawing | None:
    """The answer's clusters against the reference classes."""
    best, dataset = answer(findings), findings.dataset
    if best is None or not dataset.references:
        return None
    labels, reference = findings.fits[best["run_id"]].labels, dataset.references[0]
    full = (
        pd.DataFrame({"cluster": labels, "class": reference}).value_counts().unstack(fill_value=0)
    )
    table = full.loc[_shown(full.index.to_numpy()), full.sum().nlargest(_MOST_GROUPS).index]
    shares = table.div(full.sum(axis=1)[table.index], axis=0).to_numpy()
    # Classes follow the clusters that hold most of them, which puts a good match on the diagonal.
    order = np.argsort(table.to_numpy().argmax(axis=0), kind="stable")
    figure = heatmap(
        shares[:, order],
        [_cluster_name(cluster) for cluster in table.index],
        [class_name(dataset, label) for label in table.columns[order]],
        (0, 1),
        [[f"{rows:,}" if rows else "" for rows in row] for row in table.to_numpy()[:, order]],
    )
    cut = f" Only the {_MOST_GROUPS} largest of each are shown." if table.size < full.size else ""
    return Drawing(figure, f"Rows by cluster and class. Colour is the share of the cluster.{cut}")


def profile_heatmap(findings: Findings, space: Space) -> Drawing | None:
    """The answer's cluster means, in standard deviations from the overall mean."""
    best = answer(findings)
    if best is None:
        return None
    labels = findings.fits[best["run_id"]].labels
    full = standardised_means(findings.dataset, labels)
    full = full[describable(labels)[full.index]]
    if full.empty:
        return None
    means = full.loc[_shown(full.index.to_numpy())].T
    strength = means.drop(columns=-1, errors="ignore").abs().max(axis=1).to_numpy()
    means = means.iloc[np.argsort(-strength, kind="stable")[:_MOST_FEATURES]]
    few = means.shape[1] <= 3
    names = [_cluster_name(c) if few or c < 0 else str(c) for c in means.columns]
    notes = [[f"{value:+z.1f}" for value in row] for row in means.to_numpy()]
    cut = " Only the most telling features and largest clusters are shown."
    return Drawing(
        heatmap(means.to_numpy(), means.index, names, (-2, 2), notes),
        "A column for each cluster's means, in standard deviations above (red) or below (blue) "
        "the overall mean." + (cut if means.size < full.size else ""),
    )


def _shown(clusters: Ints) -> Ints:
    """The largest clusters, and noise last."""
    return np.append(np.sort(clusters[clusters >= 0])[:_MOST_GROUPS], clusters[clusters < 0])


def _cluster_name(cluster: int) -> str:
    return "noise" if cluster < 0 else f"cluster {cluster}"


def _scatter(canvas: Canvas, cell: Cell, fit: Fit, space: Space) -> Floats:
    """Draw a fit's PCA view into a cell, and give the coordinates of the rows that it shows."""
    view, colours = space.shared(Projection), cluster_colours(space, fit.labels)
    rows, k = view.drawn(fit.labels, _DRAWN_ROWS), len(colours) - 1
    points, labels = view.place(space.X[rows])[:, :2], fit.labels[rows]
    spots, shades = cell.at(*view_shares(points, points).T), np.array(colours)[labels]
    for colour in dict.fromkeys(shades.tolist()):
        canvas.dots(spots[shades == colour], colour, 3.4 if len(rows) < 1000 else 2.4)
    canvas.frame(cell)
    places = name_places(spots, labels, k)
    if fit.landmarks is not None:
        marked = marked_centres(fit)
        places[marked] = cell.at(*view_shares(view.place(fit.landmarks[marked])[:, :2], points).T)
        size = 9 if k <= BOXED_CLUSTERS else 5
        canvas.axes.plot(*places[marked].T, "P", color=INK, ms=size, mec="white", mew=size / 9)
    for cluster in legible(places, 0.18, 0.15):
        x, y = places[cluster]
        if k <= BOXED_CLUSTERS:
            box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": colours[cluster]}
            canvas.text(x + 0.13, y + 0.13, str(cluster), "center", bbox=box)
        else:
            canvas.text(x + 0.05, y + 0.07, str(cluster), size=7)
    return points


def _silhouettes(
    findings: Findings, space: Space, entries: list[pd.Series], up: float
) -> Drawing | None:
    fits = {entry_name(entry): findings.fits[entry["run_id"]] for entry in entries}
    found = {
        f"{name}: mean {fit.silhouettes.mean():.3f}": (fit.silhouettes, fit.labels)
        for name, fit in fits.items()
        if fit.silhouettes is not None
    }
    if not found:
        return None
    canvas, cells = multiples(list(found), 3, up)
    for cell, (values, labels) in zip(cells, found.values(), strict=True):
        scored = labels if len(values) == len(labels) else labels[scored_rows(len(labels))]
        _silhouette(canvas, cell, values, scored, cluster_colours(space, labels))
    return Drawing(
        canvas.finish(),
        "One bar for each scored row, by cluster. A negative row lies nearer to another cluster "
        "than to its own. The black line is the mean.",
    )


def _silhouette(
    canvas: Canvas, cell: Cell, values: Floats, labels: Ints, colours: list[str]
) -> None:
    widths, owners = silhouette_bars(values, labels, _SILHOUETTE_BARS)
    low = min(np.floor(4 * widths.min()) / 4, 0) - 0.15
    edges = np.linspace(1, 0, len(widths) + 1)

    def at(x: Floats | float, y: Floats | list[float]) -> Floats:
        return cell.at((x - low) / (1 - low), y)

    for tick in (tick for tick in (-1, -0.5, 0, 0.5, 1) if tick >= low):
        canvas.line(at(tick, [0, 1]), MUTED, 0.3)
        canvas.text(at(tick, [0])[0, 0], cell.y - 0.1, f"{tick:g}", "center", color=MUTED)
    for cluster, first, bars in zip(
        *np.unique(owners, return_index=True, return_counts=True), strict=True
    ):
        steps = np.repeat(edges[first : first + bars + 1], 2)
        canvas.area(at(np.pad(np.repeat(widths[owners == cluster], 2), 1), steps), colours[cluster])
        if bars / len(widths) * cell.up > 0.12:
            canvas.text(
                cell.x, cell.y + cell.up * steps.mean(), "noise" if cluster < 0 else f"{cluster}"
            )
    canvas.line(at(float(values.mean()), [0, 1]), INK)
