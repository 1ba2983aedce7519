"""Asking of each dataset's leaders: are they tied, and are they real?"""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from clusterboard.harness.config.settings import Settings, private_values
from clusterboard.harness.execute.executor import Call, Executor, TaskFailed
from clusterboard.harness.search.plan import Search
from clusterboard.harness.secrets import without_credentials
from clusterboard.harness.standings import Standings
from clusterboard.harness.summary import Summary
from clusterboard.harness.trust.preferred_k import preferred_k
from clusterboard.harness.trust.ties import indistinguishable

LEADERS = 3
"""How many entries with distinct partitions are refitted to test their stability."""


@contextmanager
def assess(
    standings: Standings,
    plan: list[Search],
    earlier: Summary | None,
    settings: Settings,
    executor: Executor,
) -> Iterator[None]:
    """Fill in each dataset's verdict by the end of the block, during which workers measure.

    What an earlier summary holds is not measured again.
    """
    searches = {(s.dataset, s.scaler.name, s.algorithm.name, s.seed): s for s in plan}
    pending: list[tuple[dict[str, Any], Future[dict[str, Any]]]] = []
    for name, verdict in standings.summary.verdicts.items():
        leaders = _distinct_leaders(standings, name)
        verdict.trust["preferred_k"] = preferred_k(
            standings.runs[standings.runs["dataset"] == name]
        )
        if not settings.trust:
            continue
        before = earlier.verdicts.get(name) if earlier else None
        known = before.trust if before and before.footing == verdict.footing else {}
        dataset, entries = standings.table(name), verdict.trust.setdefault("entries", {})
        verdict.trust.update({key: known[key] for key in known if key.startswith("evidence")})
        if "evidence" not in known:
            pending.append(
                (verdict.trust, executor.submit(Call("trust.evidence:evidence"), dataset))
            )
        for run_id in leaders[:LEADERS]:
            entries[run_id] = known.get("entries", {}).get(run_id, {})
            if not entries[run_id]:
                spec = standings.records[run_id].spec
                search = searches[name, spec.scaler, spec.algorithm, spec.seed]
                arguments = search, spec, standings.fit(run_id).labels
                call = Call("trust.stability:entry_trust", arguments, settings.timeout)
                pending.append((entries[run_id], executor.submit(call, dataset)))
    standings.rank()
    yield
    for found, future in pending:
        try:
            found.update(future.result())
        except TaskFailed as error:
            found["problem"] = without_credentials(str(error), private_values(settings))
    standings.rank()


def _distinct_leaders(standings: Standings, dataset: str) -> list[str]:
    """The ranked runs that can be told from every better one. The others are noted as twins."""
    leaders: dict[str, str] = {}
    twins = standings.summary.verdicts[dataset].twins
    ranked = standings.ranked(dataset).drop_duplicates("partition")
    for run_id, partition in zip(ranked["run_id"], ranked["partition"], strict=True):
        labels = standings.fit(run_id).labels
        alike = (
            p for r, p in leaders.items() if indistinguishable(standings.fit(r).labels, labels)
        )
        if twin := next(alike, None):
            twins[partition] = twin
        else:
            leaders[run_id] = partition
    return list(leaders)
