"""An Optuna study, asked and told in batches of a fixed size.

The study lives in memory. Replaying stored outcomes from the first trial gives the same proposals
again, which is how a sweep resumes and how raising `trials` continues a search.
"""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import optuna

from clusterboard.harness.config.conditions import active, parents_first
from clusterboard.harness.config.settings import Axis, Settings
from clusterboard.harness.leaderboard.eligibility import breaches, objection, rounded
from clusterboard.harness.records import Outcome, RunSpec, Search

FIRST_BATCH = 6
BATCH = 3
_PATIENCE = 10
"""Repeated proposals in a row before points are drawn at random instead."""
_GIVE_UP = 1000
_PENALTY = -1e30
"""Below any real value. Samplers ignore failed trials, so they would return to a bad region."""


class Tuning:
    """Proposes `search.size` distinct runs."""

    def __init__(self, search: Search, settings: Settings) -> None:
        self.search, self.settings = search, settings
        names = parents_first(search.axes, search.algorithm.conditions)
        self._axes = {name: _ordered(search.axes[name]) for name in names}
        seed = (search.seed + search.draws) % 2**32
        with quiet_optuna():
            self._sampler = _sampler(settings.sampler, seed)
            self._random = optuna.samplers.RandomSampler(seed)
            self._study = optuna.create_study(
                directions=["maximize"] * len(settings.objectives), sampler=self._sampler
            )
        self._proposed: set[str] = set()
        self._open: dict[str, optuna.Trial] = {}

    def ask(self) -> list[RunSpec]:
        """The next batch; empty once the budget or the space is used up."""
        size = BATCH if self._proposed else FIRST_BATCH
        size = min(size, self.search.size - len(self._proposed))
        with quiet_optuna():
            return [spec for _ in range(size) if (spec := self._propose())]

    def tell(self, outcomes: Mapping[str, Outcome]) -> None:
        """Report the last batch's outcomes, by key."""
        with quiet_optuna():
            for key, trial in self._open.items():
                self._study.tell(trial, self._values(outcomes[key]))
        self._open.clear()

    def _propose(self) -> RunSpec | None:
        for attempt in range(_GIVE_UP):
            self._study.sampler = self._sampler if attempt < _PATIENCE else self._random
            trial = self._study.ask()
            params: dict[str, Any] = {}
            for name, axis in self._axes.items():
                if active(name, params, self.search.algorithm.conditions):
                    params[name] = _draw(trial, name, axis)
            spec = self.search.spec(params, trial=len(self._proposed))
            if spec.key not in self._proposed:
                self._proposed.add(spec.key)
                self._open[spec.key] = trial
                return spec
            self._study.tell(trial, state=optuna.trial.TrialState.FAIL)
        return None

    def _values(self, outcome: Outcome) -> list[float]:
        objectives, limits = self.settings.objectives, self.settings.limits
        if not objection(outcome, limits, objectives):
            measures = self.settings.scoring.measures()
            return [measures[n].direction * rounded(outcome.metrics[n]) for n in objectives]
        # A near miss is better than a far one, which leads the search to eligible runs.
        distance = sum(breaches(outcome.metrics, limits).values()) if outcome.status == "ok" else 9
        return [_PENALTY * rounded(1 + distance)] * len(objectives)


@contextmanager
def quiet_optuna() -> Iterator[None]:
    """Optuna says nothing of our studies, and as much as before of the caller's own."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def _sampler(name: str, seed: int) -> optuna.samplers.BaseSampler:
    match name:
        case "tpe":
            return optuna.samplers.TPESampler(seed=seed, n_startup_trials=FIRST_BATCH)
        case "qmc":
            return optuna.samplers.QMCSampler(seed=seed, scramble=True)
        case "nsga2":
            return optuna.samplers.NSGAIISampler(seed=seed, population_size=FIRST_BATCH)
        case _:
            return optuna.samplers.RandomSampler(seed)


def _numeric(axis: tuple[Any, ...]) -> bool:
    return all(type(value) in (int, float) for value in axis)


def _ordered(axis: Axis) -> Axis:
    return tuple(sorted(axis)) if isinstance(axis, tuple) and _numeric(axis) else axis


def _draw(trial: optuna.Trial, name: str, axis: Axis) -> Any:
    """Lists are searched by position: numbers in their order, other values as categories."""
    if isinstance(axis, tuple) and _numeric(axis):
        return axis[trial.suggest_int(name, 0, len(axis) - 1)]
    if isinstance(axis, tuple):
        return axis[trial.suggest_categorical(name, range(len(axis)))]
    if axis.whole:
        return trial.suggest_int(name, int(axis.low), int(axis.high), log=axis.log)
    drawn = trial.suggest_float(name, axis.low, axis.high, log=axis.log)
    short = float(f"{drawn:.4g}")
    close = abs(short - drawn) < (axis.high - axis.low) / 500
    return short if close and axis.low <= short <= axis.high else rounded(drawn)
