"""`clusterboard leaderboard`."""

import argparse

from clusterboard.harness.cli.printing import print_standings
from clusterboard.harness.leaderboard.caveats import labels_helped
from clusterboard.harness.leaderboard.columns import for_people, shown_columns, with_whole_numbers
from clusterboard.harness.output.tables import render
from clusterboard.harness.output.terminal import note, say
from clusterboard.harness.tracking.opening import reading
from clusterboard.harness.tracking.summaries import load_standings


def execute(args: argparse.Namespace) -> int:
    with reading(args.tracking_uri, args.name) as experiment:
        standings = load_standings(experiment, args.by, args.all)
    if args.format == "table":
        print_standings(standings)
        return 0
    board = standings.board
    for caveat in labels_helped(board):
        note(caveat)
    if args.format in ("markdown", "latex"):
        shown = shown_columns(board, standings.summary.rules)
        board = for_people(board[["dataset", *shown, "track", "evidence", "reason"]])
    say(render(with_whole_numbers(board), args.format).rstrip("\n"))
    return 0
