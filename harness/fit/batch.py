"""A task: runs that share their geometry, fitted, scored in one pass, and plotted."""

import math
from collections.abc import Sequence
from dataclasses import replace

from clusterboard.algorithms.base import Unsuitable
from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.partitions import fingerprint
from clusterboard.geometry.space import Space
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.fit.fitting import Fitted, fit_run
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.records import FIT_FILE, Fit, Outcome, RunSpec, Search, pack_fit
from clusterboard.metrics.catalogue import METRICS
from clusterboard.metrics.native import native_scores
from clusterboard.metrics.sampling import scored_rows
from clusterboard.metrics.score.sketch import sketch
from clusterboard.metrics.scorer import Scorer, Scores


def run_batch(bench: Workbench, search: Search, specs: Sequence[RunSpec]) -> list[Outcome]:
    """An outcome for each spec. A fit that raises fails alone."""
    attempts = [_attempt(bench, search, spec) for spec in specs]
    fits = [attempt for attempt in attempts if isinstance(attempt, Fitted)]
    if fits and search.labels is None:
        bench.keep_components(search.scaler, {spec.params.get("pca") for spec in specs})
    scorer = bench.scoring_space.shared(_scorer, bench.dataset)
    scores = iter(scorer.score([fitted.fit.labels for fitted in fits], _wanted(bench)))
    shared = sum(fitted.shared_seconds for fitted in fits) / max(len(fits), 1)
    outcomes = []
    for spec, attempt in zip(specs, attempts, strict=True):
        if isinstance(attempt, Outcome):
            outcomes.append(attempt)
            continue
        scored = next(scores)
        outcome = _measure(bench, search, spec, attempt, scored, shared)
        fit = replace(attempt.fit, silhouettes=scored.silhouettes)
        plots = _plots(bench, fit, scorer.rows) if bench.scoring.plots else {}
        outcomes.append(replace(outcome, files={FIT_FILE: pack_fit(fit), **plots}))
    return outcomes


def prepare_scoring(bench: Workbench) -> None:
    """Build the largest of the structures that every batch's scores need."""
    bench.scoring_space.shared(sketch)


def _plots(bench: Workbench, fit: Fit, scored: Ints | None) -> dict[str, bytes]:
    from clusterboard.harness.figures.run_plots import RunPlotter

    return bench.scoring_space.shared(RunPlotter).plots(fit, scored)


def _scorer(space: Space, dataset: Dataset) -> Scorer:
    return Scorer(space, dataset.references)


def _attempt(bench: Workbench, search: Search, spec: RunSpec) -> Fitted | Outcome:
    if search.labels is not None:
        return Fitted(Fit(search.labels), {})
    try:
        return fit_run(bench, search.scaler, search.algorithm, spec.params, spec.seed)
    except Unsuitable as error:
        return Outcome("skipped", str(error))
    except Exception as error:
        return Outcome("failed", f"{type(error).__name__}: {error}")


def _wanted(bench: Workbench) -> list[str] | None:
    if not bench.scoring.extra:
        return None
    kinds = ("internal", "external") if bench.dataset.references else ("internal",)
    return [
        name
        for name, metric in METRICS.items()
        if metric.kind in kinds and (metric.default or name in bench.scoring.extra)
    ]


def _measure(
    bench: Workbench, search: Search, spec: RunSpec, fitted: Fitted, scores: Scores, shared: float
) -> Outcome:
    labels = fitted.fit.labels
    values, missing = scores.values | fitted.diagnostics, dict(scores.missing)
    if search.labels is None:
        values["fit_seconds"] = fitted.seconds + shared
    if bench.scoring.native:
        X = bench.space(search.scaler, spec.params.get("pca")).X
        rows = slice(None) if (scored := scored_rows(len(X))) is None else scored
        references = tuple(reference[rows] for reference in bench.dataset.references)
        manhattan = search.algorithm.assign == "medians"
        values |= native_scores(X[rows], labels[rows], manhattan, references)
    _add_plugin_metrics(bench, labels, values, missing)
    finite = {name: float(value) for name, value in values.items() if math.isfinite(value)}
    missing |= {name: "not a finite number" for name in values if name not in finite}
    return Outcome("ok", "", finite, missing, fingerprint(labels))


def _add_plugin_metrics(
    bench: Workbench, labels: Ints, values: dict[str, float], missing: dict[str, str]
) -> None:
    """Users' metrics, under the same rules for noise as ours."""
    for metric, measure in bench.scoring.plugins:
        try:
            if not measure.uses_labels:
                clustered = labels >= 0
                value = metric(bench.scoring_space.X[clustered], labels[clustered])
                values[metric.name] = float(value)
            elif bench.dataset.references:
                noise = labels < 0
                apart = labels + noise * (labels.max() + 1 + noise.cumsum())
                values[metric.name] = measure.direction * max(
                    measure.direction * float(metric(truth[truth >= 0], apart[truth >= 0]))
                    for truth in bench.dataset.references
                )
        except Exception as error:
            missing[metric.name] = f"{type(error).__name__}: {error}"
