"""Every metric, declared once. Configs, tables, plots and docs read this declaration."""

from dataclasses import dataclass
from typing import Literal

REVISION = 2
"""Part of each run's identity. Raise it when the results of any index change."""

Direction = Literal[1, -1, 0]
Kind = Literal["internal", "external", "fit"]

Outcomes = dict[str, float | str]
"""Each metric's value or, where it is undefined, the reason."""


@dataclass(frozen=True)
class Metric:
    """`direction` is 1 if higher is better, -1 if lower is, and 0 if the metric cannot rank.

    Internal metrics need the data, external ones need reference labels, and those of kind "fit"
    come from the fit. Metrics of one `family` are computed together; a `default` one is computed
    without being asked for.
    """

    name: str
    about: str
    direction: Direction
    kind: Kind
    default: bool = True
    family: str = ""


def _family(
    family: str, kind: Kind, *members: tuple[str, Direction, str], default: bool = True
) -> dict[str, Metric]:
    return {
        name: Metric(name, about, direction, kind, default, family)
        for name, direction, about in members
    }


METRICS: dict[str, Metric] = {
    **_family(
        "score",
        "internal",
        ("score", 1, "The default objective: how well the clusters follow the data's groups"),
        ("cohesion", 1, "Part of score: how surely no cluster mixes groups; favours many clusters"),
        ("separation", 1, "Part of score: how surely no group is cut apart; favours few clusters"),
    ),
    **_family(
        "pairs",
        "internal",
        ("silhouette", 1, "Mean silhouette; noise rows score 0"),
        ("dunn", 1, "Smallest distance between clusters over the largest within one"),
        ("pearson_gamma", 1, "Correlation of distance with lying in different clusters"),
    ),
    **_family(
        "centroids",
        "internal",
        ("davies_bouldin", -1, "Mean of each cluster's worst ratio of scatter to separation"),
        ("calinski_harabasz", 1, "Variance between clusters over variance within them"),
        ("wss", -1, "Within-cluster sum of squares; falls as k grows"),
        ("between_total_ss", 1, "Share of the sum of squares between clusters; rises with k"),
    ),
    **_family(
        "disco",
        "internal",
        ("disco", 1, "Silhouette under density connectivity; noise scores by its sparseness"),
        ("disco_clustered", 1, "DISCO over the clustered rows alone"),
    ),
    **_family(
        "neighbours",
        "internal",
        ("neighbour_agreement", 1, "Share of near neighbours in a row's cluster, beyond chance"),
    ),
    **_family(
        "sizes",
        "internal",
        ("n_clusters", 0, "Number of clusters, noise aside"),
        ("coverage", 1, "Share of rows that are not noise"),
        ("balance", 1, "Size of the smallest cluster over that of the largest"),
        ("smallest_cluster", 0, "Rows in the smallest cluster"),
        ("smallest_share", 0, "The smallest cluster's share of all rows"),
        ("largest_share", 0, "The largest cluster's share of the clustered rows"),
    ),
    **_family("dbcv", "internal", ("dbcv", 1, "Density-based cluster validity"), default=False),
    **_family(
        "gap",
        "internal",
        ("gap", 1, "Gap statistic: log WSS below that of k-means on uniform data"),
        ("gap_se", 0, "Simulation error of the gap statistic"),
        default=False,
    ),
    **_family(
        "sampling",
        "internal",
        ("estimated", 0, "1 if quadratic and tree-based indices come from a sample of the rows"),
        ("silhouette_se", 0, "Standard error of a sampled silhouette"),
        ("disco_se", 0, "Standard error of a sampled disco"),
        ("disco_clustered_se", 0, "Standard error of a sampled disco_clustered"),
        ("neighbour_agreement_se", 0, "Standard error of a sampled neighbour_agreement"),
        default=False,
    ),
    **_family(
        "references",
        "external",
        ("ari", 1, "Adjusted Rand index"),
        ("ami", 1, "Adjusted mutual information"),
        ("nmi", 1, "Normalised mutual information"),
        ("homogeneity", 0, "How far each cluster holds one class; singletons inflate it"),
        ("completeness", 1, "How far each class lies in one cluster"),
        ("v_measure", 1, "Harmonic mean of homogeneity and completeness"),
        ("fowlkes_mallows", 1, "Geometric mean of precision and recall over pairs of rows"),
        ("purity", 1, "Share of rows in their cluster's main class; noise is wrong"),
        ("matched_accuracy", 1, "Accuracy under the best one-to-one matching; noise is wrong"),
        ("nca", 1, "Normalised clustering accuracy: every class weighs the same"),
        ("variation_of_information", -1, "Information not shared with the reference, in nats"),
        ("ari_first", 1, "Adjusted Rand index against the first reference"),
    ),
    **_family(
        "fit",
        "fit",
        ("fit_seconds", -1, "Time to fit, with shared work split evenly"),
        ("objective", 0, "The algorithm's own objective, in the run's own space"),
        ("fitted_rows", 0, "Rows fitted, where the rest were assigned afterwards"),
        ("fitted_components", 0, "Principal components fitted, where the table was too wide"),
        ("n_iter", 0, "Iterations of the fit"),
        ("converged", 0, "1 if the fit met its stopping rule"),
        ("partition_coefficient", 0, "Mean sum of squared memberships; rises as m falls"),
        ("partition_entropy", 0, "Mean entropy of the memberships; falls as m falls"),
        ("xie_beni", -1, "Fuzzy scatter over the smallest squared distance between centres"),
        ("collapsed_centres", 0, "Fuzzy centres that coincide with another"),
        ("bic", -1, "A mixture's Bayesian information criterion, in the run's own space"),
    ),
    **_family(
        "native",
        "fit",
        ("native_silhouette", 1, "Silhouette in the run's own space and metric, without noise"),
        ("native_dunn", 1, "Dunn index in the run's own space, without noise"),
        # Ranking by it would let reference labels steer under the name of a fit's diagnostic.
        ("native_ari", 0, "Adjusted Rand index without noise rows"),
        default=False,
    ),
}

SCORE_PARTS = ("cohesion", "separation", "silhouette")
"""The metrics that the leaderboard shows beside `score`, to explain it."""
