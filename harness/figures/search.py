"""Figures of the search: how the indices answer to each parameter, and what Optuna tried."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator
from scipy.spatial import KDTree

from clusterboard.geometry.components import on_components
from clusterboard.geometry.sampling import sample, sample_rows
from clusterboard.geometry.space import Space
from clusterboard.harness.data.scaling import built_in_scalers, scale, scoring_scaler
from clusterboard.harness.figures import sheet
from clusterboard.harness.figures.captions import entry_name, parameters
from clusterboard.harness.figures.colours import NOISE_COLOUR
from clusterboard.harness.figures.entries import answer, leaders, scan, siblings
from clusterboard.harness.figures.sheet import ACCENT, HALF, INK, WIDE, Drawing, Key
from clusterboard.harness.leaderboard.findings import Findings
from clusterboard.harness.output.wording import counted, number

_K_INDICES = {
    "wss": "Elbow: within-cluster SS",
    "silhouette": "Silhouette ↑",
    "davies_bouldin": "Davies-Bouldin ↓",
    "calinski_harabasz": "Calinski-Harabasz ↑",
}
_RING: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 1.2}
_CURVE_ROWS = 1000


def k_scan(findings: Findings, space: Space) -> Drawing | None:
    """Four indices against k, with a line for each algorithm."""
    scans = _scans(findings, "k")
    if not scans:
        return None
    key = Key([entry_name(entry) for entry, _ in scans], WIDE)
    styles = [_style(findings, entry["algorithm"]) for entry, _ in scans]
    figure, row = sheet.panels(len(_K_INDICES), height=2.6 + key.height, top=key.height + 0.2)
    for axes, (index, title) in zip(row, _K_INDICES.items(), strict=True):
        for (entry, runs), style in zip(scans, styles, strict=True):
            values = runs.reindex(columns=[index])[index].dropna()
            axes.plot(values.index, values, **style, markersize=3, linewidth=1.1)
            k = parameters(entry)["k"]
            axes.plot(k, values.get(k, np.nan), **_RING | style, markersize=8)
        axes.set_title(title)
        sheet.name_axes(axes, "k", "")
        sheet.whole_ticks(axes, "x")
    key.draw(row[0], styles)
    return Drawing(
        figure,
        "Each algorithm's best entry as k varies; the hollow marker is its chosen k. Arrows point "
        "to better values. The sum of squares falls with k, so look for its bend.",
    )


def k_distance(findings: Findings, space: Space) -> Drawing | None:
    """The sorted distances to the `min_samples`-th neighbour, where DBSCAN's best run clustered."""
    entry = next((row for row in leaders(findings) if row["algorithm"] == "dbscan"), None)
    if entry is None or entry["scaler"] not in built_in_scalers():
        return None
    chosen, fitted = parameters(entry), space
    if entry["scaler"] != scoring_scaler(findings.dataset, findings.scoring_scaler):
        fitted = Space(scale(findings.dataset, entry["scaler"]))
    if chosen.get("pca"):
        fitted = fitted.shared(on_components, chosen["pca"])
    rows = entry.get("fitted_rows")
    X = sample(fitted, int(rows) if pd.notna(rows) else None).space.X
    eps, neighbour = chosen["eps"], min(chosen.get("min_samples", 5), len(X))
    distances = np.sort(KDTree(X).query(X[sample_rows(len(X), _CURVE_ROWS)], [neighbour])[0][:, 0])
    figure, (axes,) = sheet.panels()
    axes.plot(np.linspace(0, 100, len(distances)), distances, color=ACCENT)
    axes.axhline(eps, color=INK, linestyle="--", linewidth=1)
    axes.annotate(f"eps = {number(eps)}", (0, eps), (0, 5), textcoords="offset points")
    axes.set_ylim(0, 1.1 * max(eps, min(distances[-1], 3 * np.quantile(distances, 0.98))))
    sheet.name_axes(axes, "Rows, by rising distance (%)", f"Distance to neighbour {neighbour}")
    return Drawing(
        figure,
        f"For {entry_name(entry)}. Rows below the dashed line are core points; "
        f"a row is its own first neighbour. The curve shows {counted(len(distances), 'row')}.",
    )


def bandwidth_scan(findings: Findings, space: Space) -> Drawing | None:
    """Mean shift's number of clusters and their balance against the bandwidth scale."""
    for entry, runs in _scans(findings, "bandwidth_scale"):
        figure, (axes,) = sheet.panels()
        balance = runs.reindex(columns=["balance"])["balance"].where(runs["n_clusters"] > 1)
        balance = (balance / balance.max()).fillna(0)
        axes.plot(runs.index, runs["n_clusters"], color=NOISE_COLOUR, linewidth=1)
        axes.scatter(runs.index, runs["n_clusters"], 10 + 130 * balance, ACCENT, zorder=3, lw=0)
        chosen = parameters(entry)["bandwidth_scale"]
        axes.axvline(chosen, color=INK, linestyle="--", linewidth=1)
        sheet.whole_ticks(axes, "y")
        _widen_if_needed(axes, "x", runs.index.to_series())
        _widen_if_needed(axes, "y", runs["n_clusters"])
        sheet.name_axes(axes, "Bandwidth scale", "Clusters")
        return Drawing(
            figure,
            f"For {entry_name(entry)}. Larger dots are better balanced (smallest cluster over "
            f"largest). The dashed line is the chosen scale, {number(chosen)}.",
        )
    return None


def fuzzifier_scan(findings: Findings, space: Space) -> Drawing | None:
    """Fuzzy c-means' scores against m."""
    for entry, runs in _scans(findings, "m"):
        shown = runs.reindex(columns=["score", "silhouette", "partition_coefficient", "ari"])
        shown = shown.dropna(axis=1, how="all")
        key = Key(list(shown), HALF)
        figure, (axes,) = sheet.panels(top=key.height)
        for series, name in enumerate(shown):
            axes.plot(shown.index, shown[name], **sheet.series_style(series))
        chosen = parameters(entry)["m"]
        axes.axvline(chosen, color=INK, linestyle="--", linewidth=1)
        sheet.name_axes(axes, "Fuzzifier m", "Value")
        key.draw(axes, [sheet.series_style(series) for series in range(shown.shape[1])])
        ks = {parameters(run).get("k") for _, run in runs.iterrows()}
        held = f"at k = {ks.pop()}" if len(ks) == 1 else "at several values of k"
        return Drawing(
            figure,
            f"For {entry_name(entry)}, {held}. The dashed line is the chosen m, {number(chosen)}.",
        )
    return None


def history(findings: Findings, space: Space) -> Drawing | None:
    """Optuna's trials in order, and the best eligible value so far."""
    objective = findings.objectives[0]
    studies = {
        entry_name(entry): siblings(findings, entry).dropna(subset=["trial"]).sort_values("trial")
        for entry in leaders(findings)
    }
    studies = {name: runs for name, runs in studies.items() if runs[objective].notna().any()}
    if not studies:
        return None
    key = Key(list(studies), HALF)
    figure, (axes,) = sheet.panels(height=2.85 + key.height, top=key.height)
    sign = findings.rules.measures[objective].direction
    styles = [_style(findings, runs["algorithm"].iloc[0]) for runs in studies.values()]
    for runs, style in zip(studies.values(), styles, strict=True):
        axes.plot(runs["trial"], runs[objective], linestyle="", alpha=0.55, **style)
        best = (sign * runs[objective].where(runs["eligible"].astype(bool))).cummax().ffill()
        axes.step(runs["trial"], sign * best, where="post", color=style["color"])
    sheet.whole_ticks(axes, "x")
    sheet.name_axes(axes, "Trial", objective)
    key.draw(axes, styles)
    return Drawing(
        figure,
        "Markers are trials and lines the best eligible value so far, for each tuned algorithm "
        "under the scaler of its best entry. Trials without a value are left out.",
    )


def pareto_front(findings: Findings, space: Space) -> Drawing | None:
    """The eligible runs on the first two objectives, with those that no other run beats."""
    names, runs = list(findings.objectives), findings.runs[findings.runs["eligible"].astype(bool)]
    if len(names) < 2 or runs.empty:
        return None
    points, front = (
        np.unique(some[names].to_numpy(float), axis=0) for some in (runs, runs[runs["pareto"]])
    )
    figure, (axes,) = sheet.panels()
    axes.plot(points[:, 0], points[:, 1], "o", color=NOISE_COLOUR)
    axes.plot(front[:, 0], front[:, 1], "o-" if len(names) == 2 else "o", color=ACCENT, ms=5)
    best = answer(findings)
    if best is not None:
        axes.plot(best[names[0]], best[names[1]], "o", color=INK, ms=11, **_RING)
    sheet.name_axes(axes, names[0], names[1])
    return Drawing(
        figure,
        "Eligible runs. No run beats a blue one on one objective without losing on another. "
        "The ring marks the answer.",
    )


def _scans(findings: Findings, parameter: str) -> list[tuple[pd.Series, pd.DataFrame]]:
    """The leading entries that tried several values of a parameter, each with its scan."""
    entries = [entry for entry in leaders(findings) if parameter in parameters(entry)]
    scans = [(entry, scan(findings, entry, parameter)) for entry in entries]
    return [(entry, runs) for entry, runs in scans if len(runs) > 1]


def _style(findings: Findings, algorithm: str) -> dict[str, Any]:
    """An algorithm's colour and marker, the same in every figure."""
    return sheet.series_style(sorted(findings.runs["algorithm"].unique()).index(algorithm))


def _widen_if_needed(axes: Axes, axis: str, values: pd.Series) -> None:
    """A logarithmic axis for values that span more than a factor of 20."""
    if 0 < 20 * values.min() < values.max():
        axes.set(**{f"{axis}scale": "log"})
        axes.minorticks_off()
        ruler = getattr(axes, f"{axis}axis")
        ruler.set_major_formatter("{x:g}")
        if values.max() < 1000 * values.min():
            ruler.set_major_locator(LogLocator(subs=(1, 2, 5)))
