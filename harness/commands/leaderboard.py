"""`clusterboard leaderboard`."""

import argparse

from clusterboard.harness.formats import render
from clusterboard.harness.presentation import for_people, print_standings, shown_columns
from clusterboard.harness.ranking import with_whole_numbers
from clusterboard.harness.records import TRACKS
from clusterboard.harness.standings import load_standings
from clusterboard.harness.terminal import note, say
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.store import Store


def execute(args: argparse.Namespace) -> int:
    with Store(locate(args.tracking_uri)) as store:
        standings = load_standings(store, args.name, args.by, args.all)
    if args.format == "table":
        print_standings(standings)
        return 0
    board = standings.board
    if TRACKS[2] in set(board["track"]):
        note("This ranking used the labels: it is an upper bound, not a label-free result.")
    if args.format in ("markdown", "latex"):
        shown = shown_columns(board, standings.summary.rules)
        board = for_people(board[["dataset", *shown, "track", "evidence", "reason"]])
    say(render(with_whole_numbers(board), args.format).rstrip("\n"))
    return 0
