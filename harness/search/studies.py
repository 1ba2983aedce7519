"""A search's stored runs as an Optuna study, for Optuna's own plots and importances."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from clusterboard.harness.config.settings import Interval
from clusterboard.harness.errors import UserError, unknown
from clusterboard.harness.leaderboard.eligibility import objection, rounded
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.leaderboard.summary import Rules
from clusterboard.harness.records import Record
from clusterboard.harness.search.tuning import quiet_optuna


def stored_study(standings: Standings, **place: Any) -> optuna.Study:
    """`place` has the algorithm, dataset, scaler and seed; None stands for the only one.

    A run without the objectives is a failed trial, and one that cannot win breaks the constraint
    `eligible`. So `best_trial` is the run that the leaderboard shows.
    """
    records = _select([standings.records[run_id] for run_id in standings.runs["run_id"]], place)
    spec, rules = records[0].spec, standings.summary.rules
    searched = standings.summary.intervals.get(spec.dataset, {})
    intervals = searched.get(spec.algorithm, {}).get(spec.scaler, {})
    points = [{name: _plain(v) for name, v in record.spec.params.items()} for record in records]
    space = {
        name: _distribution([p[name] for p in points if name in p], intervals.get(name))
        for name in sorted({name for point in points for name in point})
    }
    higher = [rules.measures[name].direction > 0 for name in rules.objectives]
    with quiet_optuna():
        study = optuna.create_study(
            study_name=f"{spec.algorithm} | {spec.scaler} | {spec.dataset} | seed {spec.seed}",
            directions=["maximize" if up else "minimize" for up in higher],
        )
        study.set_metric_names(list(rules.objectives))
        study.add_trials(_trial(*run, space, rules) for run in zip(records, points, strict=True))
    return study


def _select(records: list[Record], place: Mapping[str, Any]) -> list[Record]:
    for kind, wanted in place.items():
        if wanted is not None:
            known = {str(getattr(record.spec, kind)) for record in records}
            if str(wanted) not in known:
                raise unknown(kind, wanted, known)
            records = [r for r in records if str(getattr(r.spec, kind)) == str(wanted)]
    left = {kind: list(dict.fromkeys(getattr(r.spec, kind) for r in records)) for kind in place}
    if several := [f"{kind}= (one of {found})" for kind, found in left.items() if len(found) > 1]:
        raise UserError(f"Several searches fit. Add {' and '.join(several)}.")
    return records


def _plain(value: Any) -> Any:
    """Optuna's categories are single values."""
    return json.dumps(value) if isinstance(value, list | dict) else value


def _distribution(values: Sequence[Any], interval: Mapping[str, Any] | None) -> BaseDistribution:
    """The interval that was searched, or else the span of the values that ran."""
    if not all(type(value) in (int, float) and math.isfinite(value) for value in values):
        return CategoricalDistribution(list(dict.fromkeys(values)))
    whole = all(type(value) is int for value in values)
    span = Interval(**interval) if interval else Interval(min(values), max(values), whole=whole)
    low, high = min(span.low, *values), max(span.high, *values)
    if span.whole:
        return IntDistribution(int(low), int(high), log=span.log)
    return FloatDistribution(low, high, log=span.log)


def _trial(
    record: Record, point: dict[str, Any], space: Mapping[str, BaseDistribution], rules: Rules
) -> FrozenTrial:
    metrics = record.outcome.metrics
    reason = objection(record.outcome, rules.limits, rules.objectives)
    complete = all(name in metrics for name in rules.objectives)
    return optuna.trial.create_trial(
        state=TrialState.COMPLETE if complete else TrialState.FAIL,
        values=[rounded(metrics[name]) for name in rules.objectives] if complete else None,
        params=point,
        distributions={name: space[name] for name in point},
        user_attrs={**metrics, "run_id": record.run_id, "reason": reason},
        constraints={"eligible": float(bool(reason))},
    )
