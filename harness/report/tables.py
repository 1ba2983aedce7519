"""The report's tables, as plain values for the templates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterboard.geometry.space import Space
from clusterboard.harness.data.disclosure import FEW_ROWS, anonymous
from clusterboard.harness.data.profile import profile, standardised_means
from clusterboard.harness.figures.colours import cluster_colours
from clusterboard.harness.figures.entries import arrow, fitted_entries
from clusterboard.harness.leaderboard.findings import Findings
from clusterboard.harness.report.verdict import trust_in
from clusterboard.metrics import catalogue

_FORMS = {"n_clusters": "number", "coverage": "percent"}
_SHOWN: tuple[str, ...] = ("n_clusters", "coverage", "score", *catalogue.SCORE_PARTS)
_SHOWN += ("davies_bouldin", "ari", "fit_seconds")
_FEATURES = 8
_STATUSES = ("failed", "timeout", "skipped")


@dataclass(frozen=True)
class Column:
    """A numeric column of the leaderboard."""

    name: str
    title: str
    about: str
    descending: bool
    """Whether the first click sorts from high to low."""
    form: str
    """The template filter that writes its values."""


def metric_columns(findings: Findings) -> list[Column]:
    """The objectives, the parts of the score and the usual indices, where any entry has them."""
    board = findings.leaderboard
    names = (*findings.objectives, *_SHOWN)
    about = {name: metric.about for name, metric in catalogue.METRICS.items()}
    return [
        Column(
            name,
            "\N{NO-BREAK SPACE}".join(
                [name.removeprefix("n_").replace("_", " "), arrow(findings, name)]
            ).strip(),
            about.get(name, "A metric of your own"),
            findings.rules.measures[name].direction >= 0,
            _FORMS.get(name, "index"),
        )
        for name in dict.fromkeys(names)
        if name in board and board[name].notna().any()
    ]


def profiles(findings: Findings, space: Space, entries: int | None) -> dict[str, pd.DataFrame]:
    """By `run_id`, the first entries' profiles, with each cluster's `colour` and `stability`."""
    by_partition: dict[str, pd.DataFrame] = {}
    found = {}
    for _, entry in fitted_entries(findings).iloc[:entries].iterrows():
        if entry["partition"] not in by_partition:
            labels = findings.fits[entry["run_id"]].labels
            table = profile(findings.dataset, labels)
            told = table.columns.difference(["cluster", "size", "share"])
            table[told] = table[told].mask(table["size"] < FEW_ROWS)
            table = table.fillna({"name": "too few rows to describe", "distinguishing": ""})
            colours = np.array(cluster_colours(space, labels))[table["cluster"]]
            by_partition[entry["partition"]] = table.assign(colour=colours)
        table = by_partition[entry["partition"]]
        stability = pd.Series(trust_in(findings, entry).get("stability") or [], dtype=float)
        found[entry["run_id"]] = table.assign(stability=table["cluster"].map(stability))
    return found


def described_columns(findings: Findings, best: pd.Series, table: pd.DataFrame) -> list[list[str]]:
    """The profile's columns for the most telling features, and those for any descriptors."""
    dataset = anonymous(findings.dataset)
    means = standardised_means(dataset, findings.fits[best["run_id"]].labels)
    features = means.drop(index=-1, errors="ignore").abs().max().nlargest(_FEATURES).index
    descriptors = [
        f"{name} mix" if f"{name} mix" in table else f"{name} mean"
        for name in list(dataset.descriptors)[:_FEATURES]
    ]
    return [[f"{name} mean" for name in features], descriptors]


def budgets(findings: Findings) -> list[dict[str, Any]]:
    """For each algorithm, how many runs it had and how they ended."""
    return [
        {
            "algorithm": algorithm,
            "runs": len(runs),
            "eligible": int(runs["eligible"].sum()),
            "seconds": runs["fit_seconds"].sum(),
            "reason": next(iter(runs["reason"].replace("", None).mode()), ""),
        }
        | {status: int((runs["status"] == status).sum()) for status in _STATUSES}
        for algorithm, runs in findings.runs.groupby("algorithm")
    ]
