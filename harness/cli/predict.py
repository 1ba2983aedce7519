"""`clusterboard predict`."""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from clusterboard.harness.cli.arguments import reading_options
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.reader.new_rows import read_like
from clusterboard.harness.data.reading_notes import summary_lines
from clusterboard.harness.errors import UserError
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.spreadsheet import to_csv_text
from clusterboard.harness.output.table_files import writer_for
from clusterboard.harness.output.terminal import note, printable
from clusterboard.harness.output.wording import counted
from clusterboard.harness.output.writing import explained, write_files
from clusterboard.harness.prediction.predictor import Predictor, predictor_of
from clusterboard.harness.prediction.ranges import far_outside
from clusterboard.harness.records import Record
from clusterboard.harness.tracking.encoding import run_name
from clusterboard.harness.tracking.opening import reading
from clusterboard.harness.tracking.summaries import load_standings


def execute(args: argparse.Namespace) -> int:
    file, output = Path(args.file), Path(args.output) if args.output else None
    if output and output.exists() and file.exists() and output.samefile(file):
        raise UserError(f"-o {output} would overwrite the input. Choose another file.")
    if output and output.is_dir():
        raise UserError(f"-o {output} is a folder. Name a file, such as {output / 'labels.csv'}.")
    writer = writer_for(output) if output else None
    with reading(args.tracking_uri, args.name, args.run) as experiment:
        standings = load_standings(experiment, everything=bool(args.run)).supplied(args.data)
        record = standings.run(args.run, args.dataset)
        predictor = predictor_of(standings, record, args.config_dir)
        rows = read_like(file, predictor.training, reading_options(args))
        remarks = far_outside(predictor.training, rows)
        note(
            "\n".join([*summary_lines(rows), _source(standings, record, bool(args.run)), *remarks])
        )
        if args.log_model:
            from clusterboard.harness.tracking.model import log_model

            note(log_model(experiment, record.run_id, predictor))
    dataset = record.spec.dataset
    table = _table(
        predictor, rows, standings.names(dataset) * (record is standings.answer(dataset))
    )
    if output and writer:
        with explained(output):
            write_files(output.parent, {output.name: writer(table)})
    elif sys.stdout.isatty():
        sys.stdout.write(printable(to_csv_text(table)))
    else:
        sys.stdout.buffer.write(to_csv_text(table).encode())
    return 0


def _source(standings: Standings, record: Record, named: bool) -> str:
    role = "your pick" if standings.picked(record.spec.dataset) else "the winner"
    role = "the run that you named" if named else role
    clusters = counted(int(record.outcome.metrics["n_clusters"]), "cluster")
    return (
        f"Using {role} in the experiment {standings.name}, with {clusters}: "
        f"run {record.run_id} ({run_name(record.spec)})."
    )


def _table(predictor: Predictor, rows: Dataset, names: tuple[str, ...]) -> pd.DataFrame:
    table = rows.labels_table(predictor.labels(rows.X), names)
    if (memberships := predictor.memberships(rows.X)) is not None:
        every_row = np.full((len(table), memberships.shape[1]), np.nan)
        every_row[rows.kept] = memberships
        table[[f"membership_{j}" for j in range(memberships.shape[1])]] = every_row
    return table
