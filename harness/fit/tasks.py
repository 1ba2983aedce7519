"""What the main process asks of a worker. Only the worker imports the libraries behind each."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from clusterboard.harness.config.settings import Algorithm, Axis, Component, Limits
from clusterboard.harness.records import Outcome, RunSpec, Search

if TYPE_CHECKING:
    from clusterboard.harness.fit.workbench import Workbench


Checked = tuple[list[Algorithm], dict[str, str]]
"""The algorithms, with a `k` axis wherever one applies, and each part's identity by name."""


def check_parts(
    algorithms: Sequence[Algorithm], components: Sequence[Component], k: Axis
) -> Checked:
    from clusterboard.harness.fit import checks

    return checks.check_parts(algorithms, components, k)


def derive(
    bench: "Workbench", scaler: Component, algorithm: Algorithm, limits: Limits
) -> dict[str, Axis]:
    from clusterboard.harness.fit import spaces

    return spaces.derive(bench, scaler, algorithm, limits)


def prepare_scoring(bench: "Workbench") -> None:
    from clusterboard.harness.fit import batch

    batch.prepare_scoring(bench)


def run_batch(bench: "Workbench", search: Search, specs: Sequence[RunSpec]) -> list[Outcome]:
    from clusterboard.harness.fit import batch

    return batch.run_batch(bench, search, specs)
