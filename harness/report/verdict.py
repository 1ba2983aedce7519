"""The report's sentences, each derived from the numbers of one dataset's findings."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from clusterboard.harness.data.profile import NOTABLE
from clusterboard.harness.data.scaling import built_in_scalers
from clusterboard.harness.figures.captions import settings
from clusterboard.harness.figures.entries import winner
from clusterboard.harness.leaderboard.caveats import caveats
from clusterboard.harness.leaderboard.findings import Findings
from clusterboard.harness.leaderboard.summary import Stability
from clusterboard.harness.output.wording import counted, listing, number, percent

Tone = Literal["good", "fair", "poor", "open"]

# Hennig (2007): a cluster dissolves up to a mean Jaccard index of 0.5, and is stable from 0.75.
STABLE, DISSOLVED = 0.75, 0.5
SMALL_SHARE = 0.02
EVIDENCE: dict[str, tuple[Tone, str]] = {
    "clear": ("good", "Clear"),
    "weak": ("fair", "Weak"),
    "none": ("poor", "No evidence"),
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
    others = "Another entry ties" if tied == 1 else f"{tied} other entries tie"
    return (
        f"{best['algorithm']}{chosen}, with scaler {best['scaler']}, leads the leaderboard after "
        f"{counted(len(runs), 'run')}, with {values}."
    ) + (f" {others} with it." if tied else "")


def notices(findings: Findings) -> list[str]:
    """What a reader must know before relying on the ranking."""
    trusts = dict.fromkeys(findings.leaderboard["dataset"], findings.trust)
    found = caveats(findings.runs, findings.leaderboard, trusts)
    if findings.scoring_scaler not in built_in_scalers():
        found.append(f"Figures use the standard scaler; the scores use {findings.scoring_scaler}.")
    return found


def trust_in(findings: Findings, entry: pd.Series) -> Stability:
    """What was measured of an entry's stability; nothing, unless it is among the leaders."""
    return findings.trust.get("entries", {}).get(entry["run_id"], {})


def trust_checks(findings: Findings, best: pd.Series) -> list[Check]:
    """How far to trust the winner, at a glance."""
    trust = trust_in(findings, best)
    return [
        _evidence(findings),
        _stability("Stable on resampled rows?", trust),
        _agreement(
            "Same with fewer features?", trust.get("feature_agreement"), "subsets of features"
        ),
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
            trust.get("seed_agreement"),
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


def _stability(question: str, trust: Stability) -> Check:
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


def _agreement(question: str, value: float | None, varied: str) -> Check:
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
