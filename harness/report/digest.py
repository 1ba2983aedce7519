"""The answer in about 25 lines, for a terminal or a notebook."""

from collections.abc import Iterator
from contextlib import suppress
from html import escape

from clusterboard.harness.data.profile import Profile
from clusterboard.harness.errors import UserError
from clusterboard.harness.leaderboard.alternatives import offers, pick_command
from clusterboard.harness.leaderboard.caveats import caveats
from clusterboard.harness.leaderboard.columns import for_people, shown_columns
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.plain import cell
from clusterboard.harness.output.wording import counted, index, percent
from clusterboard.harness.report.answer import answer_profile
from clusterboard.harness.report.verdict import conclusion, method, tied_algorithms

_DESCRIBED, _NAMED = 6, 10
"""Up to so many clusters get a line of facts; and so many, a line at all."""
_LEADING, _OFFERED = 3, 2


def summary_lines(standings: Standings) -> list[str]:
    """One dataset's answer and its alternatives, or a line for each of several."""
    if len(standings.datasets) == 1:
        lines = [*_answer(standings, *standings.datasets), ""]
    else:
        lines = [*_answers(standings), ""]
    lines += caveats(standings, standings.datasets)
    return list(map(cell, lines if lines[-1] else lines[:-1]))


def summary_text(standings: Standings) -> str:
    return "\n".join(summary_lines(standings))


def summary_html(standings: Standings) -> str:
    first, *rest = map(escape, summary_lines(standings))
    text = f'<pre style="white-space: pre-wrap"><b>{first}</b>\n' + "\n".join(rest) + "</pre>"
    board = standings.board
    shown = for_people(board[["dataset", *shown_columns(board, standings.summary.rules)]])
    table = shown.to_html(index=False, na_rep="", float_format="{:.4f}".format)
    return f"{text}<details><summary>Leaderboard</summary>{table}</details>"


def _answer(standings: Standings, dataset: str) -> Iterator[str]:
    found, board = conclusion(standings, dataset), standings.ranked(dataset)
    yield f"{dataset}: {found.headline}"
    yield " ".join([found.advice, *found.doubts])
    if standings.answer(dataset) is None:
        entries = standings.board.head(_NAMED).itertuples()
        yield from (f"  {entry.algorithm} ({entry.scaler}): {entry.reason}" for entry in entries)
        return
    if standings.picked(dataset):
        yield found.origin
    if found.evidence != "none" or standings.picked(dataset):
        # A server may not hold the table, and the rest is known without it.
        with suppress(UserError):
            if profile := answer_profile(standings, dataset):
                yield from ["", *_clusters(profile)]
        yield from _choices(standings, dataset)
    objective = standings.summary.rules.objectives[0]
    yield from ["", f"The best of {counted(len(standings.runs), 'run')}, by {objective}:"]
    for _, entry in board[board["tied_with"].isna()].head(_LEADING).iterrows():
        tied = int((board["tied_with"] == entry["rank"]).sum())
        result = f"{index(entry[objective])}  {counted(int(entry['n_clusters']), 'cluster')}"
        yield f"  {result} by {method(entry)}" + (f"; tied with {tied} more" if tied else "")


def _clusters(profile: Profile) -> Iterator[str]:
    brief = len(profile.clusters) > _DESCRIBED and profile.dataset.measured
    for at, cluster in enumerate(profile.clusters):
        if cluster == _NAMED:
            yield f"     and {counted(max(profile.clusters) + 1 - _NAMED, 'smaller cluster')}"
        if cluster < _NAMED:  # The noise too.
            size = f"{counted(profile.sizes[at], 'row')} ({percent(profile.shares[at])})"
            yield f"{cluster:>3}  {profile.names[at]}: {size}"
            if not brief and (facts := profile.facts(at, 2, ids=True)):
                yield f"     {'; '.join(facts)}"


def _choices(standings: Standings, dataset: str) -> Iterator[str]:
    """The best two other numbers of clusters, the best other grouping, and the rest in brief."""
    rules, (_, *others) = standings.summary.rules, offers(standings, dataset)
    if not others:
        return
    objective = rules.objectives[0]
    counts = [one for one in others if one.best_of_its_count]
    yield from ["", f"To take another run: {pick_command(standings, dataset)} OPTION"]
    best = sorted(counts, key=lambda one: -rules.measures[objective].direction * one.run[objective])
    for one in best[:_OFFERED] + [one for one in others if not one.best_of_its_count][:1]:
        count = "" if one.best_of_its_count else f", with {counted(one.clusters, 'cluster')},"
        yield f"  {one.option}{count} {one.relation} ({objective} {index(one.run[objective])})"
    if rest := [one for one in counts if one not in best[:_OFFERED]]:
        values = ", ".join(f"{one.clusters} ({index(one.run[objective])})" for one in rest)
        yield f"  Other numbers, with their {objective}: {values}"


def _answers(standings: Standings) -> Iterator[str]:
    from clusterboard.harness.compare.comparison import across_datasets

    if comparison := across_datasets(standings):
        yield from [comparison.conclusion, ""]
    for dataset in standings.datasets:
        found, tied = conclusion(standings, dataset), tied_algorithms(standings, dataset)
        line = f"{dataset}: {found.headline}"
        if tied and found.evidence != "none" and not standings.picked(dataset):
            ties = f"a tie of {len(tied)} algorithms" if tied[1:] else tied[0]
            line += f" by {ties}; evidence: {found.evidence}"
        yield line
