"""The keys of conf/config.yaml after their edits, and the options that they choose."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from omegaconf import OmegaConf

from clusterboard.harness.config.defaults import expanded
from clusterboard.harness.config.documents import Tree, default_settings
from clusterboard.harness.config.edits import Edit, apply
from clusterboard.harness.config.groups import CHOSEN
from clusterboard.harness.config.values import as_list
from clusterboard.harness.errors import UserError, unknown


def sweep_keys(layers: Sequence[Sequence[Edit]]) -> tuple[Tree, list[Edit]]:
    """The tree, and the edits that are left for the options."""
    tree = default_settings()
    known, rest = _keys(tree), []
    for layer in layers:
        # A file replaces the datasets of earlier layers.
        if any(edit.key == "data" and edit.sign != "~" for edit in layer):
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
            elif head in tree:
                raise unknown_key(edit.key, {})
            # A saved config has `k: auto` only as the default.
            if edit.key not in known or (edit.key == "k" and (edit.asked or tree["k"] != "auto")):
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


def names_in(value: Any) -> list[str]:
    """An interpolation may give a list within a list, and a variable gives text with commas."""
    if isinstance(value, list):
        return as_list([name for item in value for name in names_in(item)])
    return [] if value is None else [name.strip() for name in str(value).split(",")]


def chosen_options(group: str, names: list[str]) -> list[str]:
    """The names with `auto` spelt out. `~NAME` takes out one that stands before it."""
    found: list[str] = []
    for name in names:
        if not name.startswith("~"):
            found = as_list(found + (expanded(group, [name]) if group != "dataset" else [name]))
        elif name[1:] in found:
            found.remove(name[1:])
        else:
            raise UserError(f"Cannot take {name[1:]!r} out of {group}: it is not among {found}.")
    return found


def _keys(defaults: Tree) -> Tree:
    inner = {
        f"{k}.{n}": v for k, d in defaults.items() if isinstance(d, dict) for n, v in d.items()
    }
    return inner | {key: value for key, value in defaults.items() if not isinstance(value, dict)}


def unknown_key(key: str, sections: dict[str, Tree]) -> UserError:
    """The error for a misspelt key, with the nearest setting or parameter."""
    name, _, parameter = key.rpartition(".")
    near = [f"{option}.{parameter}" for option in get_close_matches(name, sections)]
    near += [f"{option}.{key}" for option in sections if key in sections[option]]
    return unknown("key", key, [*_keys(default_settings()), *near, "experiment"])
