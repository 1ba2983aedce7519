"""`clusterboard predict`."""

import argparse
import sys
from pathlib import Path

import numpy as np

from clusterboard.harness import exports
from clusterboard.harness.data.options import from_arguments
from clusterboard.harness.data.reading import read_like, summary_lines
from clusterboard.harness.errors import UserError
from clusterboard.harness.prediction import Predictor, local_scaler
from clusterboard.harness.standings import Standings, load_standings
from clusterboard.harness.terminal import note, printable
from clusterboard.harness.tracking import summaries
from clusterboard.harness.tracking.encoding import run_name
from clusterboard.harness.tracking.location import locate
from clusterboard.harness.tracking.store import Store


def execute(args: argparse.Namespace) -> int:
    file, output = Path(args.file), args.output and Path(args.output)
    if output and output.exists() and file.exists() and output.samefile(file):
        raise UserError(f"-o {output} would overwrite the input. Choose another file.")
    if output and output.is_dir():
        raise UserError(f"-o {output} is a folder. Name a file, such as {output / 'labels.csv'}.")
    with Store(locate(args.tracking_uri)) as store:
        name = args.name or (args.run and summaries.experiment_of(store, args.run))
        standings = load_standings(store, name, everything=bool(args.run))
        standings.supply(args.data)
        run_id = _run_id(standings, args)
        spec = standings.records[run_id].spec
        training, scaler = standings.table(spec.dataset), local_scaler(spec, args.config_dir)
        predictor = Predictor(training, spec, standings.fit(run_id), scaler)
        rows = read_like(file, training, from_arguments(args))
        note("\n".join([*summary_lines(rows), f"Run: {run_name(spec)}"]))
        if args.log_model:
            _log_model(standings, run_id, predictor)
    table = exports.labels_table(rows, predictor.labels(rows.X))
    if (memberships := predictor.memberships(rows.X)) is not None:
        every_row = np.full((len(table), memberships.shape[1]), np.nan)
        every_row[rows.kept] = memberships
        table[[f"membership_{j}" for j in range(memberships.shape[1])]] = every_row
    content = exports.csv(table)
    if output:
        exports.save(output.parent, {output.name: content})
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
            f"{standings.experiment.name} has no run {args.run} on its latest data. "
            "Take a run_id from runs.csv."
        )
    if record.outcome.status != "ok":
        raise UserError(f"Run {args.run} has no clusters: {record.outcome.reason}")
    return str(args.run)


def _log_model(standings: Standings, run_id: str, predictor: Predictor) -> None:
    from clusterboard.harness.tracking.model import log_model

    table = standings.summary.verdicts[predictor.spec.dataset].table
    if summaries.read_table(standings.experiment, table) is None:
        raise UserError(
            "A model holds the clustered table, which this server was not given. "
            "Allow that by running the sweep again with tracking.store_table=true."
        )
    note(f"Logged the model as {log_model(standings.experiment, run_id, predictor)}")
