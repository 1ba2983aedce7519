"""What is handed over for one dataset. These files name rows, and so stay on this machine."""

from clusterboard.harness.data.contrasts import Traits
from clusterboard.harness.data.profile import Profile
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.spreadsheet import to_csv_text
from clusterboard.harness.output.workbook import workbook
from clusterboard.harness.report.sheets import sheets

WORKBOOK = "clusters.xlsx"
_HANDED_OVER = 10
"""Among more datasets than this, as in a benchmark suite, only a pick gets a workbook."""


def answer_profile(standings: Standings, dataset: str) -> Profile | None:
    """What the answer's clusters are like, under the user's names if they gave any."""
    answer = standings.answer(dataset)
    if answer is None:
        return None
    table, labels = standings.table(dataset), standings.fit(answer.run_id).labels
    return Profile(table, Traits(table), labels, standings.names(dataset))


def answer_files(standings: Standings, dataset: str) -> dict[str, bytes]:
    """labels.csv, profile.csv and the workbook, if the dataset has an answer."""
    profile = answer_profile(standings, dataset)
    if profile is None:
        return {}
    labels = profile.dataset.labels_table(profile.labels, standings.names(dataset))
    tables = {"labels.csv": labels, "profile.csv": profile.table()}
    files = {name: to_csv_text(table).encode() for name, table in tables.items()}
    if len(standings.datasets) <= _HANDED_OVER or standings.picked(dataset):
        files[WORKBOOK] = workbook(sheets(standings, profile))
    return files
