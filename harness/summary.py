"""What a finished sweep records beside its runs: enough to derive every result again."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from clusterboard.harness.config.settings import Limits, Measure


@dataclass(frozen=True)
class Rules:
    """How runs are ranked."""

    objectives: tuple[str, ...]
    limits: Limits
    measures: dict[str, Measure]


@dataclass
class Verdict:
    """What is known about one dataset beyond its single runs."""

    footing: str
    digest: str
    table: str
    """The content hash under which the table is stored."""
    reading: dict[str, Any]
    """The options with which its file was read."""
    pool_scores: dict[str, float] = field(default_factory=dict)
    """By `run_id`, for each entry's chosen runs."""
    twins: dict[str, str] = field(default_factory=dict)
    """For a partition that cannot be told from a better-ranked one, that one."""
    trust: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    """The content of summary.json."""

    rules: Rules
    scoring_scaler: str
    study_tables: bool
    plan: list[tuple[str, str, int | None]]
    """Each planned run's key, track and trial number, in the order that breaks ties."""
    verdicts: dict[str, Verdict]
    unreadable: list[str]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        content = json.loads(text)
        rules = content["rules"]
        content["rules"] = Rules(
            tuple(rules["objectives"]),
            Limits(**rules["limits"]),
            {name: Measure(**measure) for name, measure in rules["measures"].items()},
        )
        content["verdicts"] = {name: Verdict(**v) for name, v in content["verdicts"].items()}
        return cls(**content)
