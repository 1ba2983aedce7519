"""The report's sentences, each derived from the numbers of one dataset's findings."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from clusterboard.harness.data.scaling import BUILT_IN_SCALERS
from clusterboard.harness.data.table import counted, listing
from clusterboard.harness.figures.captions import number, percent, settings
from clusterboard.harness.figures.entries import winner
from clusterboard.harness.findings import Findings
from clusterboard.harness.profile import NOTABLE

Tone = Literal["good", "fair", "poor", "open"]

# Hennig (2007): a cluster dissolves up to a mean Jaccard index of 0.5, and is stable from 0.75.
STABLE, DISSOLVED = 0.75, 0.5
SMALL_SHARE = 0.02
EVIDENCE: dict[str, tuple[Tone, str]] = {
    "clear": ("good", "Clear"),
    "weak": ("fair", "Weak"),
    "none": ("poor", "No evidence"),
}
_TRACKS = {
    "reference-k": "The number of clusters was read from the labels, so this is not label-free.",
    "label-tuned": "The labels tuned or ranked these runs: their results are an upper bound.",
}


@dataclass(frozen=True)
class Check:
    """A question and what was measured for it. The tone is "open" where nothing was."""

    question: str
    answer: str
    detail: str
    tone: Tone = "open"


def headline(findings: Findings) -> str:
    """The result in one line."""
    best = winner(findings)
    if best is None:
        return "No run is eligible, so there is no winner"
    clusters = counted(int(findings.fits[best["run_id"]].labels.max()) + 1, "cluster")
    if findings.trust.get("evidence") == "none":
        return f"No evidence of clusters; {best['algorithm']} makes the best split, into {clusters}"
    return f"{best['algorithm']} wins with {clusters}"


def summary(findings: Findings) -> str:
    """What won, among what, and by which measure; or why nothing did."""
    best, runs = winner(findings), findings.runs
    if best is None:
        return (
            f"After {counted(len(runs), 'run')}, none finished within the limits on a usable "
            "clustering. The leaderboard gives each entry's reason."
        )
    values = listing(f"{name} {number(best[name])}" for name in findings.objectives)
    chosen = f" ({settings(best)})" if settings(best) else ""
    tied = int((findings.leaderboard["tied_with"] == best["rank"]).sum())
    others = "Another entry finds" if tied == 1 else f"{tied} other entries find"
    return (
        f"{best['algorithm']}{chosen}, with scaler {best['scaler']}, leads the leaderboard after "
        f"{counted(len(runs), 'run')}, with {values}."
    ) + (f" {others} the same clusters." if tied else "")


def notices(findings: Findings) -> list[str]:
    """What a reader must know before relying on the ranking."""
    board, runs, best = findings.leaderboard, findings.runs, winner(findings)
    found = [text for track, text in _TRACKS.items() if (board["track"] == track).any()]
    if "estimated" in board and (board["estimated"] == 1).any():
        found.append("The silhouette and other costly indices are estimates from a sample of rows.")
    if broken := int(runs["status"].isin(["failed", "timeout"]).sum()):
        found.append(f"{broken:,} of {counted(len(runs), 'run')} failed or timed out.")
    if best is not None and (feature := trust_in(findings, best).get("deciding_feature")):
        found.append(f"One feature alone decides this partition: {feature}.")
    if findings.scoring_scaler not in BUILT_IN_SCALERS:
        found.append(f"Figures use the standard scaler; the scores use {findings.scoring_scaler}.")
    return found


def trust_in(findings: Findings, entry: pd.Series) -> dict[str, Any]:
    """What was measured of an entry's stability; nothing, unless it is among the leaders."""
    return dict(findings.trust.get("entries", {}).get(entry["run_id"], {}))


def trust_checks(findings: Findings, best: pd.Series) -> list[Check]:
    """How far to trust the winner, at a glance."""
    trust = trust_in(findings, best)
    return [
        _evidence(findings),
        _stability("Stable on resampled rows?", trust),
        _agreement("Same with fewer features?", trust, "feature_agreement", "subsets of features"),
        _labels("Matches the labels?", best) if findings.dataset.references else _coverage(best),
    ]


def checklist(findings: Findings, best: pd.Series, profile: pd.DataFrame) -> list[Check]:
    """Six questions to ask of a clustering before acting on it."""
    trust, clusters = trust_in(findings, best), profile[profile["cluster"] >= 0]
    distinct = int((clusters["distinguishing"] != "").sum())
    shares = " to ".join(dict.fromkeys(map(percent, clusters["share"].agg(["min", "max"]))))
    return [
        _stability("Stability: does another sample give the same groups?", trust),
        _agreement(
            "Sensitivity: does the seed leave them the same?",
            trust,
            "seed_agreement",
            "other seeds",
        ),
        Check(
            "Interpretability: can each cluster be named?",
            f"{distinct} of {len(clusters)}",
            f"These have a feature whose mean is at least {NOTABLE} standard deviations from "
            "the overall mean. Their names come from those features.",
            "good" if distinct == len(clusters) else "fair" if distinct else "poor",
        ),
        Check(
            "Actionability: would you treat the groups differently?",
            "Yours to judge",
            f"The {counted(len(clusters), 'cluster')} hold {shares} of the rows each.",
        ),
        _labels("Domain validity: are these the groups that experts expect?", best),
        _small_clusters(clusters),
    ]


def _evidence(findings: Findings) -> Check:
    question = "Evidence of clusters?"
    if "evidence" not in findings.trust:
        return Check(question, "Not measured", "No comparison with structureless data was run.")
    tone, answer = EVIDENCE[findings.trust["evidence"]]
    return Check(question, answer, findings.trust.get("evidence_detail", ""), tone)


def _stability(question: str, trust: dict[str, Any]) -> Check:
    values = np.array(trust.get("stability") or [], dtype=float)
    if not np.isfinite(values).any():
        return Check(question, "Not measured", "The winner was not refitted on resampled rows.")
    least, stable = np.nanmin(values), int((values >= STABLE).sum())
    return Check(
        question,
        f"{stable} of {counted(len(values), 'cluster')}",
        f"The least stable, cluster {np.nanargmin(values)}, has a mean Jaccard index of "
        f"{least:.2f} over resamples; {STABLE} or more counts as stable.",
        _grade(least),
    )


def _agreement(question: str, trust: dict[str, Any], key: str, varied: str) -> Check:
    value = trust.get(key)
    if value is None:
        return Check(question, "Not measured", f"The winner was not refitted with {varied}.")
    tone = _grade(value)
    answer = {"good": "Yes", "fair": "Partly", "poor": "No"}[tone]
    return Check(question, answer, f"Refits with {varied} agree with it at ARI {value:.2f}.", tone)


def _labels(question: str, best: pd.Series) -> Check:
    ari = best.get("ari", np.nan)
    if pd.isna(ari):
        return Check(question, "Yours to judge", "Nothing was measured against reference labels.")
    role = "played no part in" if best["track"] == "label-free" else "helped with"
    detail = f"1 is a perfect match and 0 is chance. The labels {role} the choice."
    return Check(question, f"ARI {ari:.2f}", detail, _grade(ari))


def _coverage(best: pd.Series) -> Check:
    share = best["coverage"]
    detail = f"{percent(1 - share)} of the rows are noise." if share < 1 else "No row is noise."
    return Check("Rows in a cluster?", percent(share), detail, _grade(share))


def _small_clusters(clusters: pd.DataFrame) -> Check:
    # Among many clusters every share is small, so the bar is also a fifth of an equal share.
    bar = min(SMALL_SHARE, 0.2 / len(clusters))
    small = int((clusters["share"] < bar).sum())
    return Check(
        "Outliers: is any cluster too small to be a real group?",
        counted(small, "cluster") if small else "None",
        f"The smallest has {counted(int(clusters['size'].min()), 'row')}; "
        f"under {number(100 * bar)}% of the rows counts as small.",
        "fair" if small else "good",
    )


def _grade(agreement: float) -> Tone:
    return "good" if agreement >= STABLE else "fair" if agreement > DISSOLVED else "poor"
