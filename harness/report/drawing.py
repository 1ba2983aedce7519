"""Gathering the report's figures from the workers."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.figures.entries import leaders
from clusterboard.harness.figures.picture import Picture
from clusterboard.harness.figures.projection import Projection
from clusterboard.harness.leaderboard.findings import Findings
from clusterboard.harness.leaderboard.standings import Standings
from clusterboard.harness.output.terminal import note
from clusterboard.harness.workers.executor import Executor, TaskFailed, call_on

if TYPE_CHECKING:
    from clusterboard.harness.fit.workbench import Workbench

_ILLUSTRATED = 3
"""With more datasets than this, the report shows their comparison instead of their figures."""
_LARGE = 200_000
_NO_DATASET = Dataset("", np.empty((0, 0)), (), np.empty(0), np.empty(0, dtype=bool))


class Reporter:
    """Figures that need no runs start at once; the others, when the results are known."""

    def __init__(
        self, datasets: Sequence[Dataset], scoring_scaler: str, executor: Executor
    ) -> None:
        self._executor = executor
        self._pictures: dict[str, list[Future[list[Picture]]]] = {}
        self._planes: dict[str, Future[Projection]] = {}
        for dataset in datasets if len(datasets) <= _ILLUSTRATED else []:
            drawn = executor.submit(call_on(dataset, _draw_data, scoring_scaler))
            self._pictures[dataset.name] = [drawn]

    def prepare(self) -> None:
        """Do the part of `page` that needs no results."""
        from clusterboard.harness.report.page import compile_templates

        compile_templates()

    def draw_results(self, standings: Standings) -> None:
        """Share out the figures of the runs."""
        for name, futures in self._pictures.items():
            findings = standings.findings(name)
            # Figures show the answer and each algorithm's first entry; each part gets a copy.
            shown = {findings.answer, *(entry["run_id"] for entry in leaders(findings))}
            fits = {run_id: fit for run_id, fit in findings.fits.items() if run_id in shown}
            parts = min(self._executor.slots(), 4) if len(findings.dataset.X) < _LARGE else 1
            # The workers hold the dataset already.
            light = replace(findings, dataset=_NO_DATASET, fits=fits, plots={})
            plane = call_on(findings.dataset, _plane, findings.scoring_scaler)
            self._planes[name] = self._executor.submit(plane)
            for part in range(parts):
                call = call_on(findings.dataset, _draw_results, light, part, parts)
                futures.append(self._executor.submit(call))

    def page(self, standings: Standings) -> bytes:
        """report.html."""
        from clusterboard.harness.report.page import render_report

        comparison = None
        if len(standings.datasets) > 1:
            from clusterboard.harness.compare.comparison import across_datasets

            comparison = across_datasets(standings)
        pictures = {name: self._finished(name) for name in self._pictures}
        planes = {name: own.result() for name, own in self._planes.items() if not own.exception()}
        return render_report(standings, pictures, comparison, planes).encode()

    def _finished(self, dataset: str) -> list[Picture]:
        pictures = []
        for future in self._pictures[dataset]:
            try:
                pictures += future.result()
            except TaskFailed as error:
                note(f"Some figures of {dataset} could not be drawn: {error}")
        return pictures


def _plane(bench: "Workbench", scoring_scaler: str) -> Projection:
    return bench.drawing_space(scoring_scaler).shared(Projection)


def _draw_data(bench: "Workbench", scoring_scaler: str) -> list[Picture]:
    from clusterboard.harness.figures.catalogue import data_figures

    return data_figures(bench.dataset, scoring_scaler, bench.drawing_space(scoring_scaler))


def _draw_results(bench: "Workbench", findings: Findings, part: int, parts: int) -> list[Picture]:
    from clusterboard.harness.figures.catalogue import result_figures

    space = bench.drawing_space(findings.scoring_scaler)
    return result_figures(replace(findings, dataset=bench.dataset), part, parts, space)
