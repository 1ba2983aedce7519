"""The defaults, then presets, keywords and overrides, as one plain tree.

Hydra would merge a group's options into one node, and run once for each value of a sweep. Here
they compete in one run: beside the keys of conf/config.yaml, the tree has a section for each
dataset, scaler, algorithm and metric in use, under its name.
"""

from collections.abc import Iterator, Sequence
from filecmp import cmp
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from clusterboard.harness.config.documents import Tree, document
from clusterboard.harness.config.edits import Edit, apply
from clusterboard.harness.config.grammar import is_sweep
from clusterboard.harness.config.groups import BUILT_IN, CHOSEN, DEFINING, Files
from clusterboard.harness.config.interpolation import Filler, refers
from clusterboard.harness.config.sweep_keys import chosen_options, names_in, sweep_keys, unknown_key
from clusterboard.harness.errors import UserError, unknown
from clusterboard.metrics.catalogue import METRICS


class Composed:
    """Later layers go over earlier ones. Interpolations are left as they are."""

    def __init__(self, layers: Sequence[Sequence[Edit]], files: Files, folder: Path) -> None:
        self.tree, self._edits = sweep_keys(layers)
        self._files, self._folder = files, folder
        self._stems = {name for found in files.values() for name in found}
        owners = dict.fromkeys(_owner(edit.key, self._stems) for edit in self._edits)
        fileless = [name for name in owners if name not in self._stems and name != "k"]
        self._own = {name: _changed(name, None, self._edits_of(name)) for name in fileless}
        self.sections: dict[str, Tree] = {}
        self.groups: dict[str, str] = {}
        self._declared: dict[str, Tree] = {}

        filler = Filler(self._own | self.tree)
        listed = {group: names_in(filler.value(group)) for group in CHOSEN}
        self.chosen = {group: chosen_options(group, names) for group, names in listed.items()}
        self.implied = frozenset(n for g in CHOSEN for n in self.chosen[g] if n not in listed[g])
        """The options that only `auto` chose."""
        with filler.discreetly():
            self._use_all(filler)
        text = repr([self.tree, self.sections, self._own])
        loose = {name: value for name, value in self._own.items() if name not in self.sections}
        self.helpers = {name: value for name, value in loose.items() if refers(text, name)}
        """The user's own keys, which interpolations refer to."""
        self._refuse_idle_edits()

    @property
    def edited(self) -> set[str]:
        """The options that differ from our files."""

        def ours(name: str, group: str) -> bool:
            file, built_in = self._files[group].get(name), BUILT_IN / group / f"{name}.yaml"
            return bool(file and built_in.is_file() and cmp(file, built_in))

        return {
            name
            for name, group in self.groups.items()
            if self.sections[name] != self._declared[name] or not ours(name, group)
        }

    @property
    def deleted(self) -> list[str]:
        """The files' keys that are gone."""
        return [key for n, own in self.sections.items() for key in _gone(n, self._declared[n], own)]

    def _use_all(self, filler: Filler) -> None:
        metrics = names_in([filler.value("objective"), filler.value("scoring", "metrics")])
        for group, names in self.chosen.items():
            self._use(group, names)
        self._use("scaler", names_in(filler.value("scoring", "scaler")))
        self._use("metric", [name for name in metrics if name not in METRICS])
        for name in self.chosen["algorithm"]:
            if "_scalers_" in self.sections[name]:
                filler = Filler(self._own | self.tree | self.sections)
                self._use("scaler", names_in(filler.value(name, "_scalers_")))

    def _use(self, group: str, names: list[str]) -> None:
        files = self._files[group]
        for name in [name for name in names if self.groups.get(name) != group]:
            if name not in files and not self._inline(name):
                raise unknown(group, name, [*files, *(METRICS if group == "metric" else ())])
            if name in self.sections or name in self.tree:
                raise UserError(f"The name {name!r} is in use twice. Rename the {group}.")
            edits = self._edits_of(name, "k") if group == "algorithm" else self._edits_of(name)
            if any(edit.key == name for edit in edits):
                raise UserError(f"Write {name}.KEY=VALUE, or ~{group}={name} to leave it out.")
            swept = [edit.key for edit in edits if edit.sweep or is_sweep(edit.value)]
            if swept and group in ("scaler", "metric"):
                raise UserError(
                    f"{swept[0]}: a {group}'s parameters do not sweep. Write a list as [a,b], and "
                    f"each variant as a file in conf/{group}/ with `defaults: [{name}]`."
                )
            declared = self._declared[name] = document(files.get(name), group, self._folder)
            self.sections[name], self.groups[name] = _changed(name, declared, edits), group

    def _edits_of(self, *owners: str) -> list[Edit]:
        return [edit for edit in self._edits if _owner(edit.key, self._stems) in owners]

    def _inline(self, name: str) -> bool:
        """Whether the edits alone declare an option."""
        return isinstance(own := self._own.get(name), dict) and bool(own.keys() & DEFINING)

    def _refuse_idle_edits(self) -> None:
        used = self.sections | self.tree | self.helpers
        for edit in self._edits:
            if (name := _owner(edit.key, self._stems)) in used or edit.referred:
                continue
            if name not in self._stems and not self._inline(name):
                raise unknown_key(edit.key, self.sections)
            if edit.asked:
                raise UserError(
                    f"{edit.key} has no effect: {name} is not part of this sweep. Add it."
                )


def _owner(key: str, stems: set[str]) -> str:
    """The section that a key belongs to. A name may hold dots, as a file's may."""
    parts = key.split(".")
    heads = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next((head for head in heads if head in stems), parts[0])


def _changed(name: str, declared: Any, edits: list[Edit]) -> Any:
    """A section, or a key of the user's own, after its edits."""
    if not edits:
        return declared
    config = OmegaConf.create({"it": declared} if declared is not None else {})
    for edit in edits:
        if edit.key == "k":
            written: Any = OmegaConf.to_container(config.it)
            for key in ("k", written.get("_k_", "n_clusters")):
                if written.get(key) is not None:  # null says that the algorithm takes no k.
                    del config.it[key]
        else:
            apply(edit, config, f"it{edit.key.removeprefix(name)}")
    changed: Any = OmegaConf.to_container(config)
    return changed.get("it")


def _gone(place: str, before: Any, after: Any) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        yield from (f"{place}.{key}" for key in before if key not in after)
        for key in after:
            yield from _gone(f"{place}.{key}", before.get(key), after[key])
