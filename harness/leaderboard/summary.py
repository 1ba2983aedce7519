"""What a finished sweep records beside its runs: enough to derive every result again."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self, TypedDict

from clusterboard.harness.config.settings import Limits, Measure, Settings
from clusterboard.harness.errors import UserError, unknown


@dataclass(frozen=True)
class Rules:
    """How runs are ranked."""

    objectives: tuple[str, ...]
    limits: Limits
    measures: Mapping[str, Measure]

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.objectives, settings.limits, settings.scoring.measures())


STABLE, DISSOLVED = 0.75, 0.5
"""Hennig (2007): a cluster is stable from this mean Jaccard index, and dissolves up to that."""


class Stability(TypedDict, total=False):
    """How well refits recover one run, or the `problem` that kept them from it."""

    stability: list[float]
    seed_agreement: float | None
    feature_agreement: float | None
    deciding_feature: str | None
    problem: str


class Trust(TypedDict, total=False):
    """What was measured of one dataset; docs/trust.md explains it. `entries` is by `run_id`."""

    evidence: str
    """The one verdict, on the data and the answer together: "clear", "weak" or "none"."""
    doubts: list[str]
    """Why it is not "clear", in sentences."""
    structure: str
    """The level of the test on the data alone, which `evidence_detail` describes."""
    evidence_detail: str
    problem: str
    entries: dict[str, Stability]
    preferred_k: list[dict[str, Any]]


class Choice(TypedDict, total=False):
    """The run that the user picked as the answer, and their names for its clusters."""

    run_id: str
    names: list[str]


@dataclass(frozen=True)
class Verdict:
    """What is known about one dataset beyond its single runs."""

    footing: str
    digest: str
    table: str
    """The content hash under which the table is stored."""
    reading: Mapping[str, Any]
    """The options with which its file was read."""
    twins: Mapping[str, str] = field(default_factory=dict)
    """For a partition that cannot be told from a better-ranked one, that one."""
    trust: Trust = field(default_factory=lambda: Trust())
    choice: Choice = field(default_factory=lambda: Choice())


@dataclass(frozen=True)
class Summary:
    """The content of summary.json."""

    rules: Rules
    scoring_scaler: str
    study_tables: bool
    plan: Sequence[tuple[str, str, int | None]]
    """Each planned run's key, track and trial number."""
    verdicts: Mapping[str, Verdict]
    unreadable: Sequence[str]
    """The names of the files left out. The reasons may quote cells, and are not stored."""
    trials: int | None = None
    budget: int | None = None
    time_budget: float | None = None
    unfinished: int = 0
    """How many searches the time budget cut short."""
    intervals: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    """Those that were searched, by dataset, algorithm, scaler and parameter."""
    carried: Sequence[str] = ()
    """The keys of runs in `plan` that are there only as an earlier pick, and do not compete."""

    @property
    def digests(self) -> dict[str, str]:
        """The hash of each dataset."""
        return {name: verdict.digest for name, verdict in self.verdicts.items()}

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        content = _known(cls, json.loads(text))
        rules = content["rules"]
        content["rules"] = Rules(
            tuple(rules["objectives"]),
            Limits(**_known(Limits, rules["limits"])),
            {name: Measure(**measure) for name, measure in rules["measures"].items()},
        )
        verdicts = content["verdicts"].items()
        content["verdicts"] = {name: Verdict(**_known(Verdict, v)) for name, v in verdicts}
        return cls(**content)


def _known(kind: Any, stored: dict[str, Any]) -> dict[str, Any]:
    """Within one format, a reader ignores what it does not know."""
    return {each.name: stored[each.name] for each in fields(kind) if each.name in stored}


def rankable(metric: str, measures: Mapping[str, Measure], measured: bool) -> str:
    """The metric, if runs can be ranked by it. `measured` says whether any run has it."""
    if metric not in measures:
        raise unknown("metric", metric, measures)
    if not measures[metric].direction:
        raise UserError(f"{metric} cannot rank runs. `clusterboard list` shows which metrics can.")
    if not measured:
        needs = f"'scoring.metrics=[{metric}]'"
        needs = "datasets with labels (--label)" if measures[metric].uses_labels else needs
        raise UserError(f"No run has {metric}. It needs {needs} in the sweep.")
    return metric
