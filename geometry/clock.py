"""The clock that times fits. It can be stopped while code is compiled."""

from time import perf_counter

_excused = 0.0


def now() -> float:
    """Seconds from an arbitrary start, without those that were excused."""
    return perf_counter() - _excused


def excuse(seconds: float) -> None:
    """Take time that has just passed off the clock."""
    global _excused
    _excused += seconds
