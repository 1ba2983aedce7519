"""The files under results/NAME/, all derived from the store."""

import re
import shlex
from pathlib import Path

from clusterboard.harness.data.profile import profile
from clusterboard.harness.errors import UserError
from clusterboard.harness.leaderboard.columns import with_whole_numbers
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.spreadsheet import to_csv_text
from clusterboard.harness.output.writing import write_files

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


def overview_files(standings: Standings) -> dict[str, bytes]:
    """runs.csv and leaderboard.csv."""
    tables = {"runs.csv": standings.runs, "leaderboard.csv": standings.board}
    return {name: to_csv_text(with_whole_numbers(table)).encode() for name, table in tables.items()}


def save_winners(standings: Standings) -> None:
    """Each dataset's labels.csv and profile.csv. Without a winner, earlier ones are removed."""
    for name in standings.datasets:
        folder = results_folder(standings.name) / dataset_folder(name)
        if winner := standings.winner(name):
            dataset, labels = standings.table(name), standings.fit(winner).labels
            tables = {
                "labels.csv": dataset.labels_table(labels),
                "profile.csv": profile(dataset, labels),
            }
            save(folder, {file: to_csv_text(table).encode() for file, table in tables.items()})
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
