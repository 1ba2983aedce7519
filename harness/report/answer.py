"""What is handed over for one dataset. These files name rows, and so stay on this machine."""

from clusterboard.harness.data.profile import profile
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.spreadsheet import to_csv_text


def answer_files(standings: Standings, dataset: str) -> dict[str, bytes]:
    """labels.csv and profile.csv, if the dataset has an answer."""
    answer = standings.answer(dataset)
    if answer is None:
        return {}
    table, labels = standings.table(dataset), standings.fit(answer.run_id).labels
    made = {"labels.csv": table.labels_table(labels), "profile.csv": profile(table, labels)}
    return {name: to_csv_text(frame).encode() for name, frame in made.items()}
