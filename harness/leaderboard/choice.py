"""The user's choice of a run, and of names for its clusters, in place of the winner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError
from clusterboard.harness.leaderboard.alternatives import best_by_clusters
from clusterboard.harness.leaderboard.ledger import Ledger
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.leaderboard.summary import Choice, Summary
from clusterboard.harness.output.terminal import note
from clusterboard.harness.output.wording import counted, listing
from clusterboard.harness.records import Record


@dataclass(frozen=True)
class Wish:
    """What `pick` was asked. Names alone go to the present answer."""

    clusters: int | None = None
    run: str | None = None
    names: Sequence[str] | None = None
    undo: bool = False
    dataset: str | None = None


def chosen(standings: Standings, wish: Wish) -> tuple[Standings, str]:
    """The standings with the wish as one dataset's choice, and that dataset."""
    ways = (wish.clusters is not None) + (wish.run is not None) + wish.undo
    if ways > 1 or (wish.undo and wish.names is not None) or not (ways or wish.names is not None):
        raise UserError(
            "Pick either a number of clusters (--clusters 5) or a run (--run ID), with or without "
            "--names a,b,c. --undo, by itself, goes back to the winner."
        )
    named = standings.run(wish.run, wish.dataset) if wish.run else None
    dataset = named.spec.dataset if named else standings.one(wish.dataset)
    verdict, choice = standings.summary.verdicts[dataset], Choice()
    if not wish.undo:
        record = _wanted(standings, dataset, wish)
        same = verdict.choice.get("run_id") == record.run_id
        names = wish.names if wish.names is not None else standings.names(dataset) * same
        choice = Choice(run_id=record.run_id, names=_checked(names, record))
    verdicts = {**standings.summary.verdicts, dataset: replace(verdict, choice=choice)}
    return replace(standings, summary=replace(standings.summary, verdicts=verdicts)), dataset


def carried_over(
    earlier: Summary | None,
    records: list[Record],
    datasets: Sequence[Dataset],
    ledger: Ledger,
) -> tuple[list[Record], dict[str, Choice]]:
    """The picked runs that a new sweep's records lack, and the choices that still hold."""
    verdicts, left_out, choices = earlier.verdicts if earlier else {}, [], {}
    picks = [d for d in datasets if d.name in verdicts and verdicts[d.name].choice]
    known = {record.run_id: record for record in ledger.records().values()} if picks else {}
    for dataset in picks:
        verdict = verdicts[dataset.name]
        picked = known.get(verdict.choice["run_id"]) if verdict.digest == dataset.digest else None
        own = [record for record in records if record.spec.dataset == dataset.name]
        if heir := picked and _heir(picked, own):
            choices[dataset.name] = verdict.choice | {"run_id": heir.run_id}
            if all(record.run_id != heir.run_id for record in own):
                left_out.append(replace(heir, spec=replace(heir.spec, trial=None)))
        else:
            names = (
                f" and its names ({', '.join(given)})" if (given := verdict.choice["names"]) else ""
            )
            note(f"Your pick for {dataset.name}{names} no longer applies, so the winner answers.")
    return left_out, choices


def _heir(picked: Record, records: Sequence[Record]) -> Record | None:
    """The run itself or, after a change of scoring or of its code, one with the same clusters."""
    own, specs = picked.spec, [record.spec for record in records]
    edited = any(
        (spec.algorithm, spec.scaler) == (own.algorithm, own.scaler)
        and spec.recipe.get("version") != own.recipe.get("version")
        for spec in specs
    )
    if not edited and any(spec.footing == own.footing for spec in specs):
        return picked
    alike = [record for record in records if record.outcome.partition == picked.outcome.partition]
    return max(alike, key=lambda r: r.spec.algorithm == own.algorithm, default=None)


def _wanted(standings: Standings, dataset: str, wish: Wish) -> Record:
    if wish.clusters is None:
        return standings.run(wish.run, dataset)
    if not isinstance(wish.clusters, Real):
        raise UserError(f"clusters takes a number, not {wish.clusters!r}. Use run= or names=.")
    offered = best_by_clusters(standings, dataset)
    if wish.clusters not in offered.index:
        counts = listing(map(str, offered.index), most=40)
        others = f"There are runs with {counts}; for others, sweep" if counts else "Sweep"
        raise UserError(
            f"No eligible run has {counted(wish.clusters, 'cluster')}. "
            f"{others} again with n_clusters={wish.clusters}."
        )
    return standings.records[offered.loc[wish.clusters, "run_id"]]


def _checked(given: Sequence[str], record: Record) -> list[str]:
    names, clusters = (
        [str(name).strip() for name in given],
        int(record.outcome.metrics["n_clusters"]),
    )
    if names and (len(set(names) - {""}), len(names)) != (clusters, clusters):
        raise UserError(
            f"That run has {counted(clusters, 'cluster')}, and needs as many different names, "
            f"from the largest cluster to the smallest. You gave {listing(map(repr, names))}."
        )
    return names
