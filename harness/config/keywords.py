"""Settings from Python: keywords, a dict or a DictConfig, as edits."""

import os
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf

from clusterboard.harness.config.edits import Edit, edits_of
from clusterboard.harness.config.interpolation import detached, literal, refers
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.errors import UserError

_READING = {option.name for option in fields(ReadOptions)}


def python_edits(settings: Mapping[str, Any], asked: bool) -> list[Edit]:
    """The keys are the config's, and `label` is `read.label` as on the command line."""
    tree = {}
    for key, value in plain("the settings", settings).items():
        if key in _READING and value is None:
            continue
        key = f"read.{key}" if key in _READING else key.replace("tracking_uri", "tracking.uri")
        names_columns = key.startswith("read.") and not isinstance(settings, DictConfig)
        tree[key] = literal(value) if names_columns else value
    written = repr(OmegaConf.to_container(settings)) if isinstance(settings, DictConfig) else ""
    edits = edits_of(tree, asked)
    return [replace(edit, referred=refers(written, edit.key.split(".")[0])) for edit in edits]


def plain(key: str, value: Any) -> Any:
    """What YAML can hold, since the config is saved and travels to the workers."""
    if isinstance(value, DictConfig | ListConfig):
        value = detached(value)
    elif hasattr(value, "tolist"):  # From NumPy or pandas.
        value = value.tolist()
    if isinstance(value, Mapping):
        return {name: plain(str(name), item) for name, item in value.items()}
    if isinstance(value, list | tuple | set | range):
        return [plain(key, item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str | int | float | None):
        return value
    raise UserError(
        f"{key} cannot be a {type(value).__name__}. Give text, numbers, lists or dicts; an object "
        "is written as {'_target_': 'module.Class', ...}."
    )
