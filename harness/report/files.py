"""The files under results/NAME/, all derived from the store."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from clusterboard.harness.config.hashing import digest
from clusterboard.harness.leaderboard.columns import with_whole_numbers
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.spreadsheet import to_csv_text
from clusterboard.harness.output.terminal import note
from clusterboard.harness.output.wording import listing
from clusterboard.harness.report.answer import answer_files
from clusterboard.harness.report.folder import (
    OWN_NAMES,
    data_shown,
    results_folder,
    safe_name,
    save,
)


def dataset_folder(dataset: str) -> str:
    """Relative to the results folder. A suite's BATTERY/NAME gives two levels."""
    folder = "/".join(safe_name(part) or "_" for part in dataset.split("/"))
    plain = folder == dataset and dataset.partition("/")[0] not in (*OWN_NAMES, "compare")
    return folder if plain else f"{folder.replace('/', '_')}-{digest(dataset)[:4]}"


def repeat_command(name: str) -> str:
    """The command that repeats an experiment from its saved config."""
    return shlex.join(["clusterboard", "run", "--config", f"{results_folder(name)}/config.yaml"])


def overview_files(standings: Standings) -> dict[str, bytes]:
    """runs.csv and leaderboard.csv."""
    tables = {"runs.csv": standings.runs, "leaderboard.csv": standings.board}
    return {name: to_csv_text(with_whole_numbers(table)).encode() for name, table in tables.items()}


def say_what_is_replaced(name: str, now: Mapping[str, str], stored: Mapping[str, str]) -> None:
    """Datasets are hashes by name. The folder may show what another store, or none, holds."""
    before = {*stored.items(), *data_shown(results_folder(name)).items()}
    if other := sorted({dataset for dataset, _ in before - now.items()}):
        note(
            f"This replaces the results of {name} for {listing(other)}: that data has changed, is "
            "read differently, or is left out. To keep both, stop and sweep with another --name."
        )


def all_answer_files(standings: Standings) -> dict[str, bytes]:
    """Each dataset's, in its folder."""
    return {
        f"{dataset_folder(dataset)}/{name}": content
        for dataset in standings.datasets
        for name, content in answer_files(standings, dataset).items()
    }


def save_results(
    standings: Standings, files: Mapping[str, bytes], answers: Mapping[str, bytes] | None = None
) -> Path:
    """Write these files and `all_answer_files`. What showed other results goes."""
    answers = answers or all_answer_files(standings)
    summary = standings.summary
    shown = [(verdict.table, verdict.choice) for verdict in summary.verdicts.values()]
    edition = digest(sorted(standings.records), summary.rules, shown)
    return save(standings.name, {**files, **answers}, edition)
