"""Asking of each dataset's leaders: are they tied, and are they real?"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from clusterboard.geometry.arrays import Ints
from clusterboard.harness.config.settings import Settings
from clusterboard.harness.data.disclosure import without_arrays
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.leaderboard.summary import Stability, Summary, Trust, Verdict
from clusterboard.harness.output.secrets import without_credentials
from clusterboard.harness.records import RunSpec, Search
from clusterboard.harness.trust.judgement import judgement
from clusterboard.harness.trust.preferred_k import preferred_k
from clusterboard.harness.trust.ties import indistinguishable
from clusterboard.harness.workers.executor import Executor, TaskFailed, call_on

if TYPE_CHECKING:
    from clusterboard.harness.fit.workbench import Workbench

LEADERS = 3
"""How many entries with distinct partitions are refitted to test their stability."""

Measured = TypeVar("Measured", Trust, Stability)


@dataclass(frozen=True)
class _Pending:
    """One dataset's verdict. Each part is known already, or a worker is measuring it."""

    verdict: Verdict
    evidence: Trust | Future[Trust]
    entries: Mapping[str, Stability | Future[Stability]]


class Assessment:
    """Workers start measuring at once. What an earlier summary holds is not measured again."""

    def __init__(
        self,
        standings: Standings,
        searches: Sequence[Search],
        earlier: Summary | None,
        settings: Settings,
        executor: Executor,
    ) -> None:
        self._standings, self._settings, self._executor = standings, settings, executor
        self._searches = {(s.dataset, s.scaler.name, s.algorithm.name, s.seed): s for s in searches}
        before = earlier.verdicts if earlier else {}
        self._pending = {name: self._start(name, before.get(name)) for name in standings.datasets}

    def result(self) -> Standings:
        """The standings with their verdicts, once all are in."""
        verdicts = {}
        for name, pending in self._pending.items():
            trust = pending.verdict.trust | self._finished(pending.evidence)
            if self._settings.trust:
                trust["entries"] = {run: self._finished(e) for run, e in pending.entries.items()}
            if "structure" in trust:
                answer = self._standings.answer(name)
                score = answer.outcome.metrics.get("score", 0.0) if answer else None
                refits = trust["entries"].get(answer.run_id, {}) if answer else {}
                winner = self._standings.records.get(self._standings.winner(name) or "")
                rival = winner.outcome.metrics.get("score", 0.0) if winner else 0.0
                trust |= judgement(trust["structure"], score, refits, rival)
            verdicts[name] = replace(pending.verdict, trust=trust)
        return replace(self._standings, summary=replace(self._standings.summary, verdicts=verdicts))

    def _start(self, name: str, before: Verdict | None) -> _Pending:
        standings = self._standings
        leaders, twins = _distinct_leaders(standings, name)
        trust = Trust(preferred_k=preferred_k(standings.runs[standings.runs["dataset"] == name]))
        verdict = replace(standings.summary.verdicts[name], twins=twins, trust=trust)
        if not self._settings.trust:
            return _Pending(verdict, {}, {})
        known = before.trust if before and before.footing == verdict.footing else Trust()
        evidence: Trust | Future[Trust]
        if "structure" in known:
            evidence = Trust(structure=known["structure"], evidence_detail=known["evidence_detail"])
        else:
            evidence = self._executor.submit(call_on(standings.table(name), _evidence))
        entries = {run: e for run, e in known.get("entries", {}).items() if "problem" not in e}
        answer = standings.answer(name)
        tested = dict.fromkeys([*leaders[:LEADERS], *([answer.run_id] if answer else [])])
        refits = {run: own for run in tested if (own := entries.get(run) or self._refit(run))}
        return _Pending(verdict, evidence, refits)

    def _refit(self, run_id: str) -> Future[Stability] | None:
        spec = self._standings.records[run_id].spec
        search = self._searches.get((spec.dataset, spec.scaler, spec.algorithm, spec.seed))
        if search is None:
            return None
        labels = self._standings.fit(run_id).labels
        call = call_on(self._standings.table(spec.dataset), _stability, search, spec, labels)
        return self._executor.submit(call.within(self._settings.timeout, self._settings.targets))

    def _finished(self, part: Measured | Future[Measured]) -> Measured:
        try:
            return part.result() if isinstance(part, Future) else part
        except TaskFailed as error:
            problem = without_credentials(str(error), self._settings.private_values)
            return {"problem": without_arrays(problem)}


def _distinct_leaders(standings: Standings, dataset: str) -> tuple[list[str], dict[str, str]]:
    """The ranked runs that can be told from every better one, and the others' twins."""
    leaders: dict[str, tuple[str, Ints]] = {}
    twins = {}
    entries = standings.entries
    ranked = entries[(entries["dataset"] == dataset) & entries["eligible"]]
    for run_id, partition in ranked.drop_duplicates("partition")[
        ["run_id", "partition"]
    ].to_numpy():
        labels = standings.fit(run_id).labels
        if twin := next((p for p, own in leaders.values() if indistinguishable(own, labels)), None):
            twins[partition] = twin
        else:
            leaders[run_id] = partition, labels
    return list(leaders), twins


def _evidence(bench: "Workbench") -> Trust:
    from clusterboard.harness.trust.evidence import evidence

    return evidence(bench)


def _stability(bench: "Workbench", search: Search, spec: RunSpec, labels: Ints) -> Stability:
    from clusterboard.harness.trust.stability import entry_trust

    return entry_trust(bench, search, spec, labels)
