"""A change to the config, from an override or from a key of a mapping, and how it applies."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from clusterboard.harness.config.groups import CHOSEN, DEFINING
from clusterboard.harness.config.hydra_settings import refusal
from clusterboard.harness.errors import UserError

_ABSENT = object()


@dataclass(frozen=True)
class Edit:
    """`sign` is Hydra's: none to set, `+` to add, `++` to do either, `~` to delete."""

    sign: str
    key: str
    value: Any
    sweep: str = ""
    """A sweep as text, for the places where a list is one value."""
    asked: bool = True
    """Whether it must take effect. A preset may hold settings for options that are not in use."""
    referred: bool = False
    """Whether an interpolation that is filled in already drew on it."""


def edits_of(tree: Mapping[Any, Any], asked: bool) -> list[Edit]:
    """Those of a preset or of keywords, whose keys are written as overrides are."""
    edits: list[Edit] = []
    for written, value in tree.items():
        key = str(written).lstrip("+~")
        edits += spread(Edit(str(written).removesuffix(key), key, value, asked=asked))
    return edits


def spread(edit: Edit) -> Iterator[Edit]:
    """An edit for each key of a mapping. One that stands for an option declares it."""
    key, value = edit.key, edit.value
    if key.replace("/", ".").partition(".")[0] == "hydra":
        raise refusal(key, value)
    if not isinstance(value, dict):
        yield edit
    elif key in CHOSEN:
        named = {_name_for(value): value} if value.keys() & DEFINING else value
        if not all(isinstance(own, dict | None) for own in named.values()):
            raise UserError(f"Give {key} a name, and settings under that name: `NAME: {{...}}`.")
        yield replace(edit, value=list(named))
        yield from edits_of({name: own or {} for name, own in named.items()}, edit.asked)
    else:
        sign = "~" if edit.sign == "~" else ""
        for name in [name for name in value if name != "_about_"]:
            yield Edit(sign, f"{key}.{name}", value[name], asked=edit.asked)


def _name_for(declared: Mapping[str, Any]) -> str:
    if "_target_" in declared:
        return str(declared["_target_"]).rpartition(".")[2]
    return Path(str(declared["path"])).stem if "path" in declared else "labels"


def apply(edit: Edit, config: DictConfig, key: str) -> None:
    """Change `config` at `key` as Hydra would, except that a new parameter needs no `+`."""
    old = OmegaConf.select(config, key, default=_ABSENT, throw_on_resolution_failure=False)
    value = edit.sweep if edit.sweep and key.count(".") > 1 else edit.value
    if edit.sign == "~":
        if edit.asked and (old is _ABSENT or value not in (None, old)):
            raise UserError(f"Cannot delete {edit.key}: it is not set{' to that' * bool(value)}.")
        parent, _, leaf = key.rpartition(".")
        with suppress(KeyError, TypeError):
            node = OmegaConf.select(config, parent) if parent else config
            del node[int(leaf) if OmegaConf.is_list(node) else leaf]
        return
    if edit.sign == "+" and old not in (_ABSENT, None) and not isinstance(value, list):
        raise UserError(f"{edit.key} is set already. Leave out the +, or write ++{edit.key}.")
    try:
        OmegaConf.update(
            config, key, value, merge=isinstance(value, dict) and OmegaConf.is_dict(old)
        )
    except (OmegaConfBaseException, ValueError, TypeError) as error:
        raise UserError(f"Cannot set {edit.key}: {str(error).splitlines()[0]}") from None
