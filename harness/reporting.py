"""Gathering the report's figures from the workers."""

from concurrent.futures import Future
from dataclasses import replace

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.execute.executor import Call, Executor, TaskFailed
from clusterboard.harness.exports import repeat_command
from clusterboard.harness.figures.entries import leaders
from clusterboard.harness.figures.picture import Picture
from clusterboard.harness.standings import Standings
from clusterboard.harness.terminal import note

_ILLUSTRATED = 3
"""With more datasets than this, the report shows their comparison instead of their figures."""
_LARGE = 200_000


class Reporter:
    """Figures that need no runs start at once; the others, when the results are known."""

    def __init__(self, datasets: list[Dataset], scoring_scaler: str, executor: Executor) -> None:
        self._executor = executor
        self._pictures: dict[str, list[Future[list[Picture]]]] = {}
        for dataset in datasets if len(datasets) <= _ILLUSTRATED else []:
            call = Call("execute.drawing:draw_data", (scoring_scaler,))
            self._pictures[dataset.name] = [executor.submit(call, dataset)]

    def draw_results(self, standings: Standings) -> None:
        """Share out the figures of the runs."""
        for name, futures in self._pictures.items():
            findings = standings.findings(name)
            # Figures show each algorithm's first entry only, and each part gets a copy of those.
            fits = {entry["run_id"]: findings.fits[entry["run_id"]] for entry in leaders(findings)}
            findings = replace(findings, fits=fits, plots={})
            parts = min(self._executor.slots(), 4) if len(findings.dataset.X) < _LARGE else 1
            # The workers hold the dataset already.
            content = {key: value for key, value in vars(findings).items() if key != "dataset"}
            for part in range(parts):
                call = Call("execute.drawing:draw_results", (content, part, parts))
                futures.append(self._executor.submit(call, findings.dataset))

    def page(self, standings: Standings) -> bytes:
        """report.html."""
        from clusterboard.harness.report.page import render_report

        name = standings.experiment.name
        sections = [
            (standings.findings(dataset, dataset in self._pictures), self._finished(dataset))
            for dataset in standings.datasets
        ]
        return render_report(name, repeat_command(name), sections, _comparison(standings)).encode()

    def _finished(self, dataset: str) -> list[Picture]:
        pictures = []
        for future in self._pictures.get(dataset, []):
            try:
                pictures += future.result()
            except TaskFailed as error:
                note(f"Some figures of {dataset} could not be drawn: {error}")
        return pictures


def _comparison(standings: Standings) -> list[Picture]:
    board = standings.board
    if len(standings.datasets) < 2 or board.loc[board["eligible"], "algorithm"].nunique() < 2:
        return []
    from clusterboard.harness.compare.comparison import compare

    name = {"experiment": standings.experiment.name}
    tables = standings.runs.assign(**name), board.assign(**name)
    return compare(*tables, None, standings.summary.rules.measures).pictures()
