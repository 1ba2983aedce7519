"""The questions to ask of a clustering before acting on it, with what was measured for each."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterboard.harness.data.profile import Profile
from clusterboard.harness.leaderboard.summary import DISSOLVED, STABLE, Stability, Trust
from clusterboard.harness.output.wording import counted, number, percent
from clusterboard.harness.report.verdict import Tone

SMALL_SHARE = 0.02
_GROUPS: dict[str, tuple[str, Tone]] = {
    "clear": ("Yes", "good"),
    "weak": ("Weakly", "fair"),
    "none": ("No", "poor"),
}


@dataclass(frozen=True)
class Check:
    """The tone is "open" where nothing was measured."""

    question: str
    answer: str
    detail: str
    tone: Tone = "open"


def checks(run: pd.Series, profile: Profile, trust: Trust) -> list[Check]:
    """Those that apply to this run. A split of data without clusters earns no ticks."""
    own, dataset = trust.get("entries", {}).get(run["run_id"], Stability()), profile.dataset
    clusters = [at for at, cluster in enumerate(profile.clusters) if cluster >= 0]
    if not clusters:
        return []
    found = [_stability(own), _agreement("with other random starts", own.get("seed_agreement"))]
    # Of two features, either one alone is another table.
    if dataset.measured and len(dataset.variables) > 2:
        found.append(_agreement("with some columns left out", own.get("feature_agreement")))
    if dataset.measured:
        found.append(_distinct(profile, clusters))
    found += [
        _small_clusters(profile.sizes[clusters], profile.shares[clusters], run["coverage"]),
        _labels(run),
        Check(
            "Would you treat them differently?",
            "Yours to judge",
            "Two clusters that call for the same action may as well be one.",
        ),
    ]
    if trust.get("evidence") == "none":
        found = [replace(check, tone="open") for check in found]
    # A summary of format 1 has no `structure`: its `evidence` is of the data alone.
    if level := _GROUPS.get(trust.get("structure", trust.get("evidence", ""))):
        answer, tone = level
        detail = trust.get("evidence_detail", "")
        found.insert(0, Check("Do the data hold groups?", answer, detail, tone))
    return found


def _stability(trust: Stability) -> Check:
    question = "Do they come back in another sample of the rows?"
    values = np.array(trust.get("stability") or [], dtype=float)
    if not np.isfinite(values).any():
        return Check(question, "Not measured", "This run was not refitted on resampled rows.")
    return Check(
        question,
        f"{(values >= STABLE).sum()} of {len(values)} do",
        f"The least stable is cluster {np.nanargmin(values)}: it overlaps with its refits by "
        f"{np.nanmin(values):.2f} (Jaccard index). {STABLE} or more counts as stable.",
        _grade(np.nanmin(values)),
    )


def _agreement(change: str, value: float | None) -> Check:
    question = f"Are they the same {change}?"
    if value is None:
        return Check(question, "Not measured", f"This run was not refitted {change}.")
    tone = _grade(value)
    answer = {"good": "Yes", "fair": "Partly", "poor": "No"}[tone]
    return Check(question, answer, f"Refits agree by {value:.2f} (ARI), where 1 is fully.", tone)


def _distinct(profile: Profile, clusters: list[int]) -> Check:
    distinct = sum(bool(profile.telling(at, 1)) for at in clusters)
    return Check(
        "Does each stand out in some column?",
        f"{distinct} of {len(clusters)} do",
        "A cluster that does not may lie between the others, or differ in its shape.",
        "good" if distinct == len(clusters) else "fair",
    )


def _small_clusters(sizes: np.ndarray, shares: np.ndarray, coverage: float) -> Check:
    # Among many clusters every share is small, so the bar is also a fifth of an equal share.
    bar = min(SMALL_SHARE, 0.2 / len(sizes))
    small = int((shares < bar).sum())
    noise = f" {percent(1 - coverage)} of the rows are in no cluster." if coverage < 1 else ""
    return Check(
        "Are they all large enough to matter?",
        f"{len(sizes) - small} of {len(sizes)} are",
        f"The smallest has {counted(int(sizes.min()), 'row')}; under {number(100 * bar)}% of the "
        f"rows counts as small.{noise}",
        "fair" if small else "good",
    )


def _labels(run: pd.Series) -> Check:
    question, ari = "Do they match the groups that you know?", run.get("ari", np.nan)
    if pd.isna(ari):
        return Check(question, "Yours to judge", "The table has no labels to compare them with.")
    role = "played no part in" if run["track"] == "label-free" else "helped with"
    detail = f"1 is a perfect match with the labels and 0 is chance. The labels {role} the choice."
    return Check(question, f"ARI {ari:.2f}", detail, _grade(ari))


def _grade(agreement: float) -> Tone:
    return "good" if agreement >= STABLE else "fair" if agreement > DISSOLVED else "poor"
