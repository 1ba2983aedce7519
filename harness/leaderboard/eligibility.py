"""Which runs may win. It is decided when reading, so that changing a limit refits nothing."""

from collections.abc import Mapping

from clusterboard.harness.config.settings import Limits
from clusterboard.harness.records import Outcome

USUAL_MAX_SHARE, CONVINCING_SCORE = 0.95, 0.6
"""Most indices reward splitting off a few outliers. `score` tells those from a rare group."""


def rounded(value: float) -> float:
    """An objective as Optuna and the ranking see it, clear of the last bits' noise."""
    return float(f"{value:.9g}")


def breaches(metrics: Mapping[str, float], limits: Limits) -> dict[str, float]:
    """Each limit that a finished run breaks, in words, with how far off the run is (0 to 1)."""
    count, coverage = int(metrics["n_clusters"]), metrics["coverage"]
    least, most = limits.min_clusters, limits.max_clusters
    found = {}
    if count == 0:
        return {"every row is noise": 3.0}
    if count < least:
        found["one cluster" if count == 1 else f"{count} clusters, fewer than {least}"] = (
            1 - (count - 1) / least
        )
    if most and count > most:
        found[f"{count} clusters, more than {most}"] = 1 - most / count
    if coverage < limits.min_coverage:
        words = f"covers {coverage:.1%} of the rows, under {100 * limits.min_coverage:g}%"
        found[words] = 1 - coverage / limits.min_coverage
    allowed = limits.max_share
    if allowed is None:
        allowed = 1 if metrics.get("score", 0) >= CONVINCING_SCORE else USUAL_MAX_SHARE
    if count > 1 and (largest := metrics["largest_share"]) > allowed:
        words = f"{largest:.1%} of the clustered rows in one cluster, over {100 * allowed:g}%"
        found[words] = largest - allowed
    if (smallest := metrics["smallest_share"]) < limits.min_share:
        words = f"a cluster with {smallest:.1%} of the rows, under {100 * limits.min_share:g}%"
        found[words] = 1 - smallest / limits.min_share
    return found


def objection(outcome: Outcome, limits: Limits, objectives: tuple[str, ...]) -> str:
    """Why a run cannot win, or nothing if it can."""
    if outcome.status != "ok":
        return outcome.reason
    if broken := breaches(outcome.metrics, limits):
        return "; ".join(broken)
    for name in objectives:
        if name not in outcome.metrics:
            return f"{name} is undefined: {outcome.missing.get(name, 'this run does not have it')}"
    return ""
