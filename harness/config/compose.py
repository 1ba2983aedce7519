"""Defaults, a preset or saved config, and the overrides, merged into one plain tree.

Beside the keys of conf/config.yaml, the tree has a section for each dataset, scaler, algorithm and
metric in use, under its name: the option's YAML file with the later layers' changes.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from clusterboard.harness.config.defaults import expanded
from clusterboard.harness.config.grammar import parse_override
from clusterboard.harness.config.groups import BUILT_IN, GROUPS, options
from clusterboard.harness.errors import UserError, unknown
from clusterboard.metrics.catalogue import METRICS

Tree = dict[str, Any]


@dataclass(frozen=True)
class Composed:
    """The tree, and the folders in which each section's .py files are looked for."""

    tree: Tree
    sections: dict[str, Tree]
    folders: dict[str, list[Path]]


def compose(overrides: Sequence[str], folder: Path, saved: Path | None, given: Tree) -> Composed:
    """`given` holds what the command's own arguments set; it goes under the overrides."""
    files = {group: options(group, folder) for group in GROUPS}
    names = {group: list(found) for group, found in files.items()}
    parsed = [parse_override(text, names) for text in overrides]
    presets = [saved] if saved else []
    for name in (value for key, value in parsed if key == "experiment"):
        if isinstance(name, list):
            raise UserError("Give one experiment at a time; `compare` can join them afterwards.")
        if name not in names["experiment"]:
            raise unknown("experiment", name, names["experiment"])
        presets.append(files["experiment"][name])
    layers = [list(_settings(preset)) for preset in presets]
    layers += [list(given.items()), [pair for pair in parsed if pair[0] != "experiment"]]

    tree = load(BUILT_IN / "config.yaml")
    known = dict(_flatten(tree))
    changes: list[tuple[str, Any]] = []
    for layer in layers:
        keys = {key for key, _ in layer}
        if "data" in keys and "dataset" not in keys:
            tree["dataset"] = []
        # A layer's own k replaces the k that earlier layers gave to single algorithms.
        for key, value in sorted(layer, key=lambda pair: pair[0] != "k"):
            if key in known:
                group, _, leaf = key.rpartition(".")
                (tree[group] if group else tree)[leaf] = value
            if key not in known or (key == "k" and value != "auto"):
                changes.append((key, value))

    inline = {key.rpartition(".")[0] for key, _ in changes if key.endswith(_DEFINING)}
    sections, folders = _sections(tree, files, inline)
    for name in folders:
        folders[name] += [*(preset.parent for preset in presets), folder]
    for key, value in changes:
        name, _, parameter = key.rpartition(".")  # A name may hold dots, as a file's may.
        if key == "k":
            for algorithm in expanded("algorithm", as_list(tree["algorithm"])):
                sections[algorithm].pop("k", None)
                sections[algorithm].pop("n_clusters", None)
        elif name in sections:
            sections[name][parameter] = value
        elif not (name in inline or any(name in f for f in files.values())):
            alike = get_close_matches(name, sections)
            near = [f"{option}.{parameter}" for option in alike]
            near += [f"{option}.{key}" for option in sections if key in sections[option]]
            raise unknown("key", key, [*known, *near, "experiment"])
        elif (key, value) in parsed:
            raise UserError(f"{key} has no effect: {name} is not part of this sweep. Add it.")
    return Composed(tree, sections, folders)


_DEFINING = ("._target_", "._labels_", ".path")


def as_list(value: Any) -> list[Any]:
    """One value, none or several, as a list without repeats."""
    values = value if isinstance(value, list) else [] if value is None else [value]
    return [item for index, item in enumerate(values) if item not in values[:index]]


def load(file: Path) -> Tree:
    """A YAML file's mapping, with interpolations left as they are."""
    try:
        content = OmegaConf.to_container(OmegaConf.load(file), resolve=False)
    except (OSError, UnicodeError, yaml.YAMLError, OmegaConfBaseException) as error:
        raise UserError(f"Cannot read {file}: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise UserError(f"{file} must hold `key: value` lines.")
    return {str(key): value for key, value in content.items()}


def _settings(file: Path) -> Iterator[tuple[str, Any]]:
    """A preset's keys. It may also choose options in Hydra's `defaults` list."""
    content = load(file)
    content.pop("_about_", None)
    for entry in as_list(content.pop("defaults", None)):
        if isinstance(entry, dict):
            yield from ((re.sub(r"^(override )?/?", "", key), item) for key, item in entry.items())
    yield from _flatten(content)


def _flatten(tree: Tree) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", item) for inner, item in value.items())
        else:
            yield key, value


def _sections(
    tree: Tree, files: dict[str, dict[str, Path]], inline: set[str]
) -> tuple[dict[str, Tree], dict[str, list[Path]]]:
    metrics = as_list(tree["objective"]) + as_list(tree["scoring"]["metrics"])
    chosen = {
        "dataset": as_list(tree["dataset"]),
        "scaler": as_list(
            expanded("scaler", as_list(tree["scaler"])) + as_list(tree["scoring"]["scaler"])
        ),
        "algorithm": expanded("algorithm", as_list(tree["algorithm"])),
        "metric": [name for name in as_list(metrics) if str(name) not in METRICS],
    }
    sections: dict[str, Tree] = {}
    folders: dict[str, list[Path]] = {}
    for group, names in chosen.items():
        for name in names:
            file = files[group].get(name) if isinstance(name, str) else None
            if file is None and str(name) not in inline:
                raise unknown(group, name, [*files[group], *(METRICS if group == "metric" else ())])
            if name in sections or name in tree:
                raise UserError(f"The name {name!r} is in use twice. Rename the {group}.")
            sections[name] = load(file) if file else {}
            sections[name].pop("_about_", None)
            folders[name] = [file.parent] if file else []
    return sections, folders
