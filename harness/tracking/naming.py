"""Which experiment a sweep goes into, so that other data never takes another's place unasked."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import yaml

from clusterboard.harness.config.hashing import digest
from clusterboard.harness.config.settings import Component, Settings, Source
from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.tracking.experiment import Experiment
from clusterboard.harness.tracking.location import FORMAT_TAG
from clusterboard.harness.tracking.store import Store
from clusterboard.harness.tracking.summaries import latest_summary, summary_run

_ORIGIN = "clusterboard.origin"
_CONTENT = "clusterboard.content"
_WANTED = "clusterboard.wanted"
"""The name that the data asked for. The experiment's own may have a number added."""


@dataclass(frozen=True)
class Claim:
    """A sweep's claim to a name. One that the user gave is always granted."""

    store: Store
    settings: Settings
    datasets: Sequence[Dataset]
    wanted: str

    def names(self) -> Iterator[str]:
        """Those to try, in order. Data keeps its numbered name when a lower one comes free."""
        if not self.settings.name:
            for known in self.store.experiments():
                if known.tags.get(_WANTED) == self.wanted == known.name.rpartition("-")[0]:
                    yield known.name
        yield self.wanted
        yield from (f"{self.wanted}-{number}" for number in count(2))

    def tags(self, name: str) -> dict[str, str] | None:
        """What marks that experiment as this data's, or None if it is another's.

        It is this data's if it was last swept on the same content, or first on the same files.
        """
        found = self.store.experiment(name)
        tags = {_ORIGIN: self._origin(), _CONTENT: digest(sorted(d.digest for d in self.datasets))}
        if self.settings.name:
            return tags
        if found and FORMAT_TAG not in found.tags:
            return None
        if found is None or found.lifecycle_stage == "deleted":
            return tags | {_WANTED: self.wanted}
        if _ORIGIN not in found.tags:
            return tags if self._same_as_format_1(Experiment(self.store, name, found)) else None
        if any(found.tags.get(key) == value for key, value in tags.items()):
            return tags | {_ORIGIN: found.tags[_ORIGIN]}
        return None

    def _origin(self) -> str:
        return digest([self._place(source) for source in self.settings.sources])

    def _place(self, source: Source) -> object:
        """A file is known by its way from a local store, with which it may move."""
        origin = source.origin
        if isinstance(origin, Component):
            return "dataset", origin.name
        if isinstance(origin, Path) and (origin.is_file() or origin.is_dir()):
            file, database = origin.resolve(), self.store.location.database
            near = database and database.anchor == file.anchor
            return os.path.relpath(file, database) if near else file
        return [dataset.digest for dataset in self.datasets]

    def _same_as_format_1(self, experiment: Experiment) -> bool:
        """That format has no such tags, but its saved config names the files."""
        summary = latest_summary(experiment)
        if summary is None:
            return True
        if set(summary.digests.values()) == {d.digest for d in self.datasets}:
            return True
        configs = experiment.file(summary_run(experiment), "config.yaml"), self.settings.config
        then, now = (yaml.safe_load(config).get("data") or [] for config in configs)
        return bool(then == now)
