"""Which hyperparameters matter, by Optuna's PED-ANOVA (Watanabe, Bansal and Hutter, 2023)."""

import json
from typing import Any

import numpy as np
import pandas as pd

from clusterboard.harness.compare.contest import ENTRY

MIN_RUNS, MAX_RUNS = 20, 200
_TOP_SHARE = 0.2


def importance(runs: pd.DataFrame, by: str, direction: int) -> pd.DataFrame:
    """Each varied parameter's share in reaching the best fifth of a search, for each contestant.

    Results and numeric parameters become percentiles within their own search, so that searches
    on datasets of any scale or difficulty can be pooled. Runs without a result come last.
    """
    runs = runs.sort_values([*ENTRY, "seed", "params"], ignore_index=True)
    search = runs.groupby([*ENTRY, "seed"]).ngroup()
    merits = (direction * runs[by]).where(runs["eligible"]).round(9).fillna(-np.inf)
    losses = _percentiles(-merits, search)
    informative = losses.groupby(search).transform("nunique") > 1
    rows = []
    for name, own in runs.loc[informative, "params"].groupby(runs["contestant"]):
        varied = _varied_parameters(own, search[own.index])
        if len(own) >= MIN_RUNS and varied.shape[1]:
            drawn = varied.sample(min(len(own), MAX_RUNS), random_state=0)
            shares = _shares(drawn.dropna(axis=1, how="all"), losses[drawn.index])
            rows += [(name, parameter, share, len(drawn)) for parameter, share in shares]
    return pd.DataFrame(rows, columns=["algorithm", "parameter", "importance", "runs"])


def _percentiles(values: pd.Series, search: pd.Series) -> pd.Series:
    groups = values.groupby(search)
    return (groups.rank() - 0.5) / groups.transform("size")


def _varied_parameters(params: pd.Series, search: pd.Series) -> pd.DataFrame:
    """Percentiles of numbers, text for anything else, and NaN where a parameter is inactive."""
    points = pd.Series(json.loads(f"[{','.join(params)}]"), index=params.index)
    varied = {}
    for name in sorted(set().union(*points)):
        values = pd.Series({run: point[name] for run, point in points.items() if name in point})
        numeric = values.dtype.kind in "if" and values.notna().all()
        column = _percentiles(values, search) if numeric else values.map(str)
        if column.groupby(search).nunique().max() > 1:
            varied[name] = column
    return pd.DataFrame(varied, index=params.index)


def _shares(params: pd.DataFrame, losses: pd.Series) -> list[tuple[str, float]]:
    if params.shape[1] == 1:
        return [(params.columns[0], 1.0)]
    if losses.quantile(_TOP_SHARE, interpolation="higher") == losses.max():
        return []
    import optuna
    from optuna.distributions import CategoricalDistribution, FloatDistribution

    space: dict[str, Any] = {
        name: FloatDistribution(0, 1)
        if values.dtype.kind == "f"
        else CategoricalDistribution(sorted(set(values.dropna())))
        for name, values in params.items()
    }
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    optuna.logging.set_verbosity(verbosity)
    for row, loss in zip(params.to_dict("records"), losses, strict=True):
        point = {name: value for name, value in row.items() if pd.notna(value)}
        active = {name: space[name] for name in point}
        study.add_trial(optuna.trial.create_trial(params=point, distributions=active, value=loss))
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=_TOP_SHARE)
    shares = optuna.importance.get_param_importances(study, evaluator=evaluator, params=list(space))
    return [(name, float(share)) for name, share in shares.items()]
