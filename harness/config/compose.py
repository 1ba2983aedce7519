"""The defaults, then presets, keywords and overrides, as one plain tree.

Hydra would merge a group's options into one node, and run once for each value of a sweep. Here
they compete in one run: beside the keys of conf/config.yaml, the tree has a section for each
dataset, scaler, algorithm and metric in use, under its name.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from filecmp import cmp
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from clusterboard.harness.config.defaults import expanded
from clusterboard.harness.config.documents import Tree, default_settings, document
from clusterboard.harness.config.edits import Edit, apply
from clusterboard.harness.config.groups import CHOSEN, DEFINING, Files
from clusterboard.harness.config.interpolation import Filler, refers
from clusterboard.harness.errors import UserError, unknown
from clusterboard.metrics.catalogue import METRICS


@dataclass(frozen=True)
class Composed:
    tree: Tree
    helpers: Tree
    """The user's own keys, which interpolations refer to."""
    sections: dict[str, Tree]
    groups: dict[str, str]
    """Each section's group."""
    chosen: dict[str, list[str]]
    """The names of each group's options that the sweep's keys choose."""
    implied: frozenset[str]
    """Those that only `auto` chose."""
    edited: frozenset[str]
    """Those that differ from our files."""
    deleted: list[str]
    """The files' keys that are gone."""


def compose(layers: Sequence[Sequence[Edit]], files: Files, folder: Path) -> Composed:
    """Later layers go over earlier ones."""
    defaults = default_settings()
    tree, rest = _settings(defaults, layers)
    stems = {name for found in files.values() for name in found}
    changes = [(_owner(edit.key, stems), edit) for edit in rest]
    own = {name: _changed(name, None, changes) for name, _ in changes if name not in {*stems, "k"}}

    sections: dict[str, Tree] = {}
    groups: dict[str, str] = {}
    edited: set[str] = set()
    deleted: list[str] = []

    def use(group: str, names: list[Any]) -> None:
        for name in names:
            if groups.get(str(name)) == group:
                continue
            file, inline = files[group].get(str(name)), own.get(str(name))
            if file is None and not (isinstance(inline, dict) and inline.keys() & DEFINING):
                raise unknown(group, name, [*files[group], *(METRICS if group == "metric" else ())])
            if (name := str(name)) in sections or name in tree:
                raise UserError(f"The name {name!r} is in use twice. Rename the {group}.")
            declared = document(file, group, folder)
            sections[name], groups[name] = _changed(name, declared, changes, group), group
            ours = BUILT_IN / group / f"{name}.yaml"
            if sections[name] != declared or not (file and ours.is_file() and cmp(file, ours)):
                edited.add(name)
            deleted.extend(_gone(name, declared, sections[name]))

    filler = Filler(own | tree)
    listed = {group: names_in(filler.value(group)) for group in CHOSEN}
    chosen = {group: _without_struck(group, names) for group, names in listed.items()}
    metrics = names_in([filler.value("objective"), filler.value("scoring", "metrics")])
    with filler.discreetly():
        for group in CHOSEN:
            use(group, chosen[group])
        use("scaler", names_in(filler.value("scoring", "scaler")))
        use("metric", [name for name in metrics if name not in METRICS])
    for name in chosen["algorithm"]:
        if "_scalers_" in sections[name]:
            use("scaler", names_in(Filler(own | tree | sections).value(name, "_scalers_")))

    text = repr([tree, sections, own])
    helpers = {n: value for n, value in own.items() if n not in sections and refers(text, n)}
    for name, edit in changes:
        if not (name in sections or name in tree or name in helpers or edit.referred):
            inline = isinstance(own.get(name), dict) and own[name].keys() & DEFINING
            if name not in stems and not inline:
                raise _unknown_key(edit.key, defaults, sections)
            if edit.asked:
                raise UserError(
                    f"{edit.key} has no effect: {name} is not part of this sweep. Add it."
                )
    implied = {name for group in CHOSEN for name in chosen[group] if name not in listed[group]}
    return Composed(
        tree, helpers, sections, groups, chosen, frozenset(implied), frozenset(edited), deleted
    )


def as_list(value: Any) -> list[Any]:
    """One value, none or several, as a list without repeats."""
    values = value if isinstance(value, list) else [] if value is None else [value]
    return [item for index, item in enumerate(values) if item not in values[:index]]


def names_in(value: Any) -> list[str]:
    """An interpolation may give a list within a list, and a variable gives text with commas."""
    if isinstance(value, list):
        return as_list([name for item in value for name in names_in(item)])
    return [] if value is None else [name.strip() for name in str(value).split(",")]


def _without_struck(group: str, names: list[str]) -> list[str]:
    """`~NAME` in a group's list takes out a name that stands before it."""
    found: list[str] = []
    for name in names:
        if not name.startswith("~"):
            found = as_list(found + (expanded(group, [name]) if group != "dataset" else [name]))
        elif name[1:] in found:
            found.remove(name[1:])
        else:
            raise UserError(f"Cannot take {name[1:]!r} out of {group}: it is not among {found}.")
    return found


def _settings(defaults: Tree, layers: Sequence[Sequence[Edit]]) -> tuple[Tree, list[Edit]]:
    """The keys of conf/config.yaml, and the edits that concern the sections."""
    tree = {key: dict(v) if isinstance(v, dict) else v for key, v in defaults.items()}
    known, rest = _keys(defaults), []
    for layer in layers:
        keys = {edit.sign + edit.key for edit in layer}
        if "data" in keys and "dataset" not in keys:
            tree["dataset"] = []
        # A layer's own k replaces the k that earlier layers gave to single algorithms.
        for edit in sorted(layer, key=lambda edit: edit.key != "k"):
            head, _, leaf = edit.key.partition(".")
            if edit.key in known:
                node = tree[head] if leaf else tree
                node[leaf or head] = _setting(edit, node[leaf or head], known[edit.key])
            elif head in CHOSEN:
                raise UserError(
                    f"Several {head}s can take part, so {edit.key} goes under the name of one, as "
                    "in kmeans.n_init=3."
                )
            elif head in defaults:
                raise _unknown_key(edit.key, defaults, {})
            if edit.key not in known or (edit.key == "k" and tree["k"] != "auto"):
                rest.append(edit)
    return tree, rest


def _setting(edit: Edit, old: Any, default: Any) -> Any:
    """`+` adds to a group's options and `~` takes from them. Any other setting, once deleted, has
    its default."""
    if edit.key in CHOSEN and edit.sign == "+":
        return [*as_list(old), *as_list(edit.value)]
    if edit.key in CHOSEN and edit.sign == "~" and edit.value is not None:
        return [*as_list(old), *(f"~{name}" for name in as_list(edit.value))]
    if edit.sign in ("+", "~"):
        apply(edit, OmegaConf.create({"it": old}), "it")
    if edit.sign == "~" and edit.asked and old == default:
        raise UserError(f"~{edit.key} has no effect: it has its default. Give it a value, or null.")
    return default if edit.sign == "~" else edit.value


def _owner(key: str, stems: set[str]) -> str:
    """The section that a key belongs to. A name may hold dots, as a file's may."""
    parts = key.split(".")
    heads = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next((head for head in heads if head in stems), parts[0])


def _changed(name: str, declared: Any, changes: list[tuple[str, Edit]], group: str = "") -> Any:
    """A section, or a key of the user's own, after its edits."""
    owners = (name, "k") if group == "algorithm" else (name,)
    if not (edits := [edit for owner, edit in changes if owner in owners]):
        return declared
    config = OmegaConf.create({"it": declared} if declared is not None else {})
    for edit in edits:
        if edit.key == "k":
            written: Any = OmegaConf.to_container(config.it)
            for key in ("k", written.get("_k_", "n_clusters")):
                if written.get(key) is not None:  # null says that the algorithm takes no k.
                    del config.it[key]
        elif group and edit.key == name:
            raise UserError(f"Write {name}.KEY=VALUE, or ~{group}={name} to leave it out.")
        else:
            apply(edit, config, f"it{edit.key.removeprefix(name)}")
    changed: Any = OmegaConf.to_container(config)
    return changed.get("it")


def _gone(place: str, before: Any, after: Any) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        yield from (f"{place}.{key}" for key in before if key not in after)
        for key in after:
            yield from _gone(f"{place}.{key}", before.get(key), after[key])


def _keys(defaults: Tree) -> Tree:
    inner = {
        f"{k}.{n}": v for k, d in defaults.items() if isinstance(d, dict) for n, v in d.items()
    }
    return inner | {key: value for key, value in defaults.items() if not isinstance(value, dict)}


def _unknown_key(key: str, defaults: Tree, sections: dict[str, Tree]) -> UserError:
    name, _, parameter = key.rpartition(".")
    near = [f"{option}.{parameter}" for option in get_close_matches(name, sections)]
    near += [f"{option}.{key}" for option in sections if key in sections[option]]
    return unknown("key", key, [*_keys(defaults), *near, "experiment"])
