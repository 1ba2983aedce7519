"""The report's figures as calls that a worker can run."""

from typing import Any

from clusterboard.harness.execute.workbench import Workbench
from clusterboard.harness.figures.catalogue import data_figures, result_figures
from clusterboard.harness.figures.picture import Picture
from clusterboard.harness.findings import Findings


def draw_data(bench: Workbench, scoring_scaler: str) -> list[Picture]:
    return data_figures(bench.dataset, scoring_scaler)


def draw_results(bench: Workbench, content: dict[str, Any], part: int, parts: int) -> list[Picture]:
    return result_figures(Findings(bench.dataset, **content), part, parts)
