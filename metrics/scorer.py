"""Scoring many labellings of one table, on geometry that is built once."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np
from numpy.typing import ArrayLike

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import in_parallel
from clusterboard.geometry.partitions import NOISE, canonical, fingerprint
from clusterboard.geometry.space import Space
from clusterboard.metrics.agreement import agreement_indices, other_neighbours
from clusterboard.metrics.catalogue import METRICS, Outcomes
from clusterboard.metrics.centroids import centroid_indices
from clusterboard.metrics.dbcv import dbcv_indices
from clusterboard.metrics.disco import density_merges, disco_indices
from clusterboard.metrics.external import external_indices
from clusterboard.metrics.gap import gap_indices
from clusterboard.metrics.pairs import pair_indices
from clusterboard.metrics.sampling import mean_with_error, scored_rows
from clusterboard.metrics.score.estimate import score_indices
from clusterboard.metrics.score.sketch import sketch
from clusterboard.metrics.sizes import cluster_sizes, degeneracy, size_indices

_ALWAYS = ("n_clusters", "coverage", "largest_share", "smallest_share", "smallest_cluster")
_SAMPLED = ("pairs", "disco", "neighbours", "dbcv")
"""Families that use the scored rows, and need two clusters among them."""

_REMEMBERED_VALUES = 10_000_000
"""Bounds the memory of scored partitions, counted in per-row silhouettes."""

_THREADED_ROWS = 4_000
"""With fewer rows, Python's overhead is most of the work, and threads only contend for it."""


@dataclass(frozen=True)
class Scores:
    """Defined metrics, the reasons why others are not, and the silhouette of each scored row."""

    values: dict[str, float]
    missing: dict[str, str]
    silhouettes: Floats | None


@dataclass
class _Findings:
    """All that is known about one partition."""

    families: set[str] = field(default_factory=set)
    outcomes: Outcomes = field(default_factory=dict)
    silhouettes: Floats | None = None


@dataclass
class _Job:
    """A partition, on all rows and on the scored ones, and the families still to be computed."""

    labels: Ints
    sampled: Ints
    families: set[str]
    findings: _Findings


class Scorer:
    """Scores labellings of the rows of `space`. `references` are true labels, with noise as -1.

    `rows` is the sample that quadratic and tree-based indices use, or None if they use all rows,
    as they do on small tables or if `exact`.
    """

    def __init__(
        self, space: Space, references: Iterable[ArrayLike] = (), exact: bool = False
    ) -> None:
        self.space = space
        self.references = [self._canonical(reference) for reference in references]
        self.rows = None if exact else scored_rows(len(space.X))
        self._sample = space if self.rows is None else Space(space.X[self.rows])
        self._known: dict[str, _Findings] = {}

    def score(
        self, labelings: Iterable[ArrayLike], metrics: Sequence[str] | None = None
    ) -> list[Scores]:
        """The named `metrics` of each labelling; by default, all default ones that apply.

        The counts and shares of the clusters are always included.
        """
        names = self.names(metrics)
        families = {METRICS[name].family for name in names}
        findings: list[_Findings] = []
        jobs: list[_Job] = []
        for labeling in labelings:
            labels = self._canonical(labeling)
            known = self._known.setdefault(fingerprint(labels), _Findings())
            findings.append(known)
            if families - known.families and all(job.findings is not known for job in jobs):
                sampled = labels if self.rows is None else canonical(labels[self.rows])
                jobs.append(_Job(labels, sampled, families - known.families, known))
        self._compute(jobs)
        for job in jobs:
            job.findings.families |= families
        while len(self._known) * len(self._sample.X) > _REMEMBERED_VALUES:
            del self._known[next(iter(self._known))]
        return [self._report(known, names, families) for known in findings]

    def _canonical(self, labels: ArrayLike) -> Ints:
        if np.shape(labels) != (len(self.space.X),):
            raise ValueError(
                f"Labels have shape {np.shape(labels)}, but the data has {len(self.space.X)} rows. "
                "Give one label for each row."
            )
        return canonical(labels)

    def names(self, metrics: Sequence[str] | None) -> list[str]:
        """The metrics that `score` reports when asked for these."""
        scorable = [name for name, metric in METRICS.items() if metric.kind != "fit"]
        if metrics is None:
            kinds = ("internal", "external") if self.references else ("internal",)
            return [n for n in scorable if METRICS[n].default and METRICS[n].kind in kinds]
        for name in metrics:
            if name not in scorable:
                choices = ", ".join(get_close_matches(name, scorable, 1) or scorable)
                raise ValueError(f"{name!r} is not an index of a labelling. Try: {choices}.")
        return list(dict.fromkeys([*metrics, *_ALWAYS]))

    def _compute(self, jobs: list[_Job]) -> None:
        for job in jobs:
            self._settle_degenerate(job)
        paired = [job for job in jobs if "pairs" in job.families]
        found = pair_indices(self._sample.X, [job.sampled for job in paired])
        for job, (outcomes, silhouettes) in zip(paired, found, strict=True):
            job.findings.outcomes |= outcomes
            job.findings.silhouettes = silhouettes
        # Shared structures are built here, on all cores, before any thread needs them.
        needed = {family for job in jobs for family in job.families}
        steps = {family: step for family in needed if (step := self._step(family))}

        def finish(job: _Job) -> None:
            for family in job.families & steps.keys():
                job.findings.outcomes |= steps[family](job)

        if len(self.space.X) >= _THREADED_ROWS and "gap" not in needed:
            in_parallel(finish, jobs)
        else:
            for job in jobs:
                finish(job)

    def _step(self, family: str) -> Callable[[_Job], Outcomes] | None:
        """What computes a family for one labelling, unless it is computed for the whole batch."""
        match family:
            case "sizes":
                return lambda job: size_indices(cluster_sizes(job.labels), len(job.labels))
            case "centroids":
                return lambda job: centroid_indices(self.space.X, job.labels)
            case "references":
                return lambda job: external_indices(job.labels, self.references)
            case "gap":
                return lambda job: gap_indices(self.space, job.labels)
            case "dbcv":
                return lambda job: dbcv_indices(self._sample.X, job.sampled)
            case "disco":
                merges = self._sample.shared(density_merges)
                return lambda job: disco_indices(merges, job.sampled)
            case "score":
                outline = self.space.shared(sketch)
                return lambda job: score_indices(outline, job.labels)
            case "neighbours":
                neighbours = self._sample.shared(other_neighbours)
                return lambda job: agreement_indices(neighbours, job.sampled)
        return None

    def _settle_degenerate(self, job: _Job) -> None:
        """Take from the job the indices that its scored rows cannot define."""
        if "score" in job.families and (cause := degeneracy(cluster_sizes(job.labels))):
            job.families.remove("score")
            job.findings.outcomes |= _undefined({"score"}, cause)
        families = job.families.intersection(_SAMPLED)
        if not families or not degeneracy(cluster_sizes(job.sampled)):
            return
        reason = degeneracy(cluster_sizes(job.labels))
        job.families -= families
        job.findings.outcomes |= _undefined(
            families, reason or "too few rows of these clusters are in the scoring sample"
        )
        if "pairs" in families and not reason and job.sampled.max() == 0:
            self._silhouette_of_rare_clusters(job)

    def _silhouette_of_rare_clusters(self, job: _Job) -> None:
        """The sample holds one cluster of several: measure its rows against the others' rows."""
        assert self.rows is not None
        rare = np.flatnonzero(~np.isin(job.labels, [NOISE, job.labels[self.rows].max()]))
        rows = np.append(self.rows, rare[:: 1 + len(rare) // len(self.rows)])
        labels = canonical(job.labels[rows])
        if not degeneracy(cluster_sizes(labels)):
            _, silhouettes = next(pair_indices(self.space.X[rows], [labels]))
            job.findings.silhouettes = silhouettes[: len(self.rows)]
            job.findings.outcomes |= mean_with_error("silhouette", job.findings.silhouettes)

    def _report(self, known: _Findings, names: list[str], families: set[str]) -> Scores:
        outcomes = dict(known.outcomes)
        if self.rows is not None and families.intersection(_SAMPLED):
            outcomes["estimated"] = 1
            errors = [f"{name}_se" for name in names if f"{name}_se" in outcomes]
            names = [*names, *errors, "estimated"]
        else:
            sampling = [name for name in names if METRICS[name].family == "sampling"]
            outcomes |= dict.fromkeys(sampling, "nothing was sampled")
        values, missing = {}, {}
        for name in names:
            outcome = outcomes.get(name, "its index was not computed")
            if isinstance(outcome, str):
                missing[name] = outcome
            elif math.isfinite(outcome):
                values[name] = float(outcome)
            else:
                missing[name] = "the distances overflow; rescale the data"
        silhouettes = known.silhouettes if "pairs" in families else None
        return Scores(values, missing, None if silhouettes is None else silhouettes.copy())


def _undefined(families: set[str], reason: str) -> Outcomes:
    return {name: reason for name, metric in METRICS.items() if metric.family in families}
