"""A sweep's progress on standard error: a bar in a terminal, and an occasional line in a log."""

import math
import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
from rich.progress import Progress as Bar

from clusterboard.harness.output.terminal import SILENT, note

_LINE_EVERY = 10.0
_SOUND_SHARE, _SOUND_SECONDS = 1 / 3, 3.0
"""Runs come in batches, an algorithm at a time, so the pace is known only after this much."""


class Progress:
    """The estimate rests on the runs made now; stored ones take no time."""

    def __init__(self, total: int, deadline: float = math.inf) -> None:
        self._deadline = deadline
        self._total, self._made, self._reused = total, 0, 0
        self._start = self._first = self._told = time.monotonic()
        console = Console(stderr=True)
        self._bar = Bar(
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
            disable=SILENT.get() or not (console.is_terminal or console.is_jupyter),
        )
        self._task = self._bar.add_task("runs", total=total)

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        if error is None:
            seconds = time.monotonic() - self._start
            note(
                f"Fitted {self._made} runs in {seconds:.1f} s; {self._reused} were stored already."
            )

    def advance(self, made: bool) -> None:
        """Count a run that was made now, or one that was found in the store."""
        self._made += made
        self._reused += not made
        now, done = time.monotonic(), self._made + self._reused
        if made and self._made == 1:
            self._first = now
        text = f"runs{self._time_left(now)}"
        self._bar.update(self._task, completed=done, description=text)
        if self._bar.disable and now - self._told > _LINE_EVERY:
            self._told = now
            note(f"{done}/{self._total} {text}")

    def _time_left(self, now: float) -> str:
        """The wait for the first run is left out of the pace: it may have been for compiling."""
        to_make, seconds = self._total - self._reused, now - self._first
        word, left = "at most", max(0, self._deadline - now)
        if self._made > _SOUND_SHARE * to_make and seconds > _SOUND_SECONDS:
            word, left = "about", min(left, seconds / self._made * (to_make - self._made))
        return f", {word} {timedelta(seconds=round(left))} left" if left < math.inf else ""
