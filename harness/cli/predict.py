"""`clusterboard predict`."""

import argparse
import sys
from pathlib import Path

import numpy as np

from clusterboard.harness.cli.arguments import reading_options
from clusterboard.harness.data.reader.new_rows import read_like
from clusterboard.harness.data.reading_notes import summary_lines
from clusterboard.harness.errors import UserError
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.spreadsheet import to_csv_text
from clusterboard.harness.output.terminal import note, printable
from clusterboard.harness.output.writing import explained, write_files
from clusterboard.harness.prediction import Predictor, local_scaler
from clusterboard.harness.tracking.encoding import run_name
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.opening import reading
from clusterboard.harness.tracking.summaries import load_standings


def execute(args: argparse.Namespace) -> int:
    file, output = Path(args.file), args.output and Path(args.output)
    if output and output.exists() and file.exists() and output.samefile(file):
        raise UserError(f"-o {output} would overwrite the input. Choose another file.")
    if output and output.is_dir():
        raise UserError(f"-o {output} is a folder. Name a file, such as {output / 'labels.csv'}.")
    with reading(args.tracking_uri, args.name, args.run) as experiment:
        standings = load_standings(experiment, everything=bool(args.run)).supplied(args.data)
        run_id = _run_id(standings, args)
        spec = standings.records[run_id].spec
        training, scaler = standings.table(spec.dataset), local_scaler(spec, args.config_dir)
        predictor = Predictor(training, spec, standings.fit(run_id), scaler)
        rows = read_like(file, training, reading_options(args))
        note("\n".join([*summary_lines(rows), f"Run: {run_name(spec)}"]))
        if args.log_model:
            _log_model(experiment, standings, run_id, predictor)
    table = rows.labels_table(predictor.labels(rows.X))
    if (memberships := predictor.memberships(rows.X)) is not None:
        every_row = np.full((len(table), memberships.shape[1]), np.nan)
        every_row[rows.kept] = memberships
        table[[f"membership_{j}" for j in range(memberships.shape[1])]] = every_row
    content = to_csv_text(table).encode()
    if output:
        with explained(output):
            write_files(output.parent, {output.name: content})
    elif sys.stdout.isatty():
        sys.stdout.write(printable(content.decode()))
    else:
        sys.stdout.buffer.write(content)
    return 0


def _run_id(standings: Standings, args: argparse.Namespace) -> str:
    if not args.run:
        winner = standings.winner(standings.one(args.dataset))
        if winner is None:
            raise UserError("No run is eligible, so there is no winner. Name a run with --run.")
        return winner
    record = standings.records.get(args.run)
    if record is None:
        raise UserError(
            f"{standings.name} has no run {args.run} on its latest data. "
            "Take a run_id from runs.csv."
        )
    if record.outcome.status != "ok":
        raise UserError(f"Run {args.run} has no clusters: {record.outcome.reason}")
    return str(args.run)


def _log_model(
    experiment: Experiment, standings: Standings, run_id: str, predictor: Predictor
) -> None:
    from clusterboard.harness.tracking.model import log_model

    table = standings.summary.verdicts[predictor.spec.dataset].table
    if experiment.table(table) is None:
        raise UserError(
            "A model holds the clustered table, which this server was not given. "
            "Allow that by running the sweep again with tracking.store_table=true."
        )
    note(f"Logged the model as {log_model(experiment, run_id, predictor)}")
