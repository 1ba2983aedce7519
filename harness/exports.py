"""The files under results/NAME/, all derived from the store."""

import re
import shlex
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clusterboard.geometry.arrays import Ints
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError
from clusterboard.harness.profile import profile
from clusterboard.harness.ranking import with_whole_numbers
from clusterboard.harness.spreadsheet import to_csv_text
from clusterboard.harness.standings import Standings
from clusterboard.harness.writing import write_files

_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.+$')
_OWN = ("runs.csv", "leaderboard.csv", "report.html", "config.yaml", "provenance.json", "compare")


def safe_name(name: str) -> str:
    """A name that any system takes for one folder."""
    return _UNSAFE.sub("_", name)


def results_folder(name: str) -> Path:
    return Path("results") / safe_name(name)


def dataset_folder(dataset: str) -> str:
    """Relative to the results folder. A suite's BATTERY/NAME gives two levels."""
    folder = "/".join(safe_name(part) or "_" for part in dataset.split("/"))
    return f"{folder}_" if folder in _OWN else folder


def repeat_command(name: str) -> str:
    """The command that repeats an experiment from its saved config."""
    return shlex.join(["clusterboard", "run", "--config", f"{results_folder(name)}/config.yaml"])


def row_labels(dataset: Dataset, labels: Ints) -> Any:
    """Labels for every input row: missing for a row that was left out of the fit."""
    if dataset.kept.all():
        return labels
    values = np.zeros(len(dataset.kept), dtype=np.int64)
    values[dataset.kept] = labels
    return pd.arrays.IntegerArray(values, ~dataset.kept)


def labels_table(dataset: Dataset, labels: Ints) -> pd.DataFrame:
    """The cluster of each input row, beside its ID or else its number from 1."""
    ids = pd.Series(range(1, len(dataset.kept) + 1), name="row")
    if dataset.ids is not None:
        ids = dataset.ids.reset_index(drop=True)
    name = "id" if ids.name == "cluster" else ids.name
    return pd.DataFrame({name: ids, "cluster": row_labels(dataset, labels)})


def csv(table: pd.DataFrame) -> bytes:
    return to_csv_text(table).encode()


def overview_files(standings: Standings) -> dict[str, bytes]:
    """runs.csv and leaderboard.csv."""
    tables = {"runs.csv": standings.runs, "leaderboard.csv": standings.board}
    return {name: csv(with_whole_numbers(table)) for name, table in tables.items()}


def save_winners(standings: Standings) -> None:
    """Each dataset's labels.csv and profile.csv. Without a winner, earlier ones are removed."""
    for name in standings.datasets:
        folder = results_folder(standings.experiment.name) / dataset_folder(name)
        if winner := standings.winner(name):
            dataset, labels = standings.table(name), standings.fit(winner).labels
            tables = {"labels.csv": labels_table, "profile.csv": profile}
            save(folder, {file: csv(make(dataset, labels)) for file, make in tables.items()})
        else:
            for file in ("labels.csv", "profile.csv"):
                (folder / file).unlink(missing_ok=True)


def save(folder: Path, files: dict[str, bytes]) -> None:
    """Write result files, or say why not."""
    try:
        write_files(folder, files)
    except OSError as error:
        raise UserError(
            f"Cannot write to {folder}: {error.strerror}. Check that the disk has room and that "
            "the folder can be written, then run the same command again. Stored runs are kept."
        ) from None
