"""Executors, and the killable processes behind them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clusterboard.harness.config.settings import Settings
    from clusterboard.harness.workers.executor import Executor


def open_executor(settings: "Settings") -> "Executor":
    """Workers start at once, so that they import their libraries while we read the data."""
    if settings.scheduler:
        from clusterboard.harness.workers.cluster import ClusterExecutor

        return ClusterExecutor(settings.scheduler, settings.scoring)
    from clusterboard.harness.workers.local import LocalExecutor

    return LocalExecutor(settings.workers, settings.scoring)
