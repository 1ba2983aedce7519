"""What `run` was asked, on the command line or from Python, as layers of edits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clusterboard.harness.config.documents import Tree, choices, default_settings, document
from clusterboard.harness.config.edits import Edit, edits_of, spread
from clusterboard.harness.config.grammar import parse_override
from clusterboard.harness.config.groups import GROUPS, Files, options
from clusterboard.harness.config.interpolation import Filler, literal
from clusterboard.harness.config.keywords import plain, python_edits
from clusterboard.harness.errors import UserError, unknown


@dataclass(frozen=True)
class Request:
    """From the bottom: `config_name`, `config`, the experiment, keywords, and `overrides`."""

    data: Sequence[Any] = ()
    overrides: Sequence[str] | Mapping[str, Any] = ()
    reading: Mapping[str, Any] = field(default_factory=dict)
    name: str | None = None
    workers: int | None = None
    tracking_uri: str | None = None
    config_dir: str | Path | None = None
    config: str | Path | Mapping[str, Any] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Keys of the config with their values, nested or dotted."""
    config_name: str | None = None


def layers_of(request: Request, files: Files, folder: Path) -> tuple[list[list[Edit]], list[Path]]:
    """The layers, and the files that some came from."""
    presets = [] if request.config_name is None else [_named(request.config_name, folder)]
    inline: list[Edit] = []
    if isinstance(request.config, Mapping):
        inline = python_edits(request.config, asked=False)
    elif request.config:
        presets.append(Path(request.config))
    keywords = python_edits(request.settings, True) + edits_of(_arguments(request), True)
    overrides, for_hydra = _overrides(request, files, folder)
    given = [inline, keywords, overrides]
    chosen = [edit for layer in given for edit in layer if edit.key == "experiment"]

    layers = []
    for file in presets:
        # A choice from a group goes to the file that lists the group, or else to the last one.
        listed, last = choices(file), file is presets[-1] and not chosen
        own = [text for text in for_hydra if last or text.lstrip("+~").split("=")[0] in listed]
        for_hydra = [text for text in for_hydra if text not in own]
        own += ["~experiment"] if chosen and listed.get("experiment") else []
        layers.append(edits_of(document(file, "", folder, own), asked=False))
    if name := _experiment([edit for layer in layers + given for edit in layer], files):
        presets.append(files["experiment"][name])
        preset = document(presets[-1], "experiment", folder, for_hydra)
        if "experiment" in preset:
            raise UserError(f"{presets[-1]} builds on another with `defaults: [NAME, _self_]`.")
        layers += [[Edit("", "name", literal(name))], edits_of(preset, asked=False)]
    elif for_hydra:
        layers.append(edits_of(document(None, "", folder, for_hydra), asked=False))
    return [[e for e in layer if e.key != "experiment"] for layer in layers + given], presets


def _named(name: str, folder: Path) -> Path:
    path = Path(name.removesuffix(".yaml").removesuffix(".yml"))
    if path.name not in (found := options(str(path.parent), folder)):
        raise unknown(f"config in {folder / path.parent}", path.name, found)
    return found[path.name]


def _arguments(request: Request) -> Tree:
    given: Tree = {f"read.{key}": value for key, value in request.reading.items()}
    if request.data:
        given["data"] = [path for path in request.data if isinstance(path, str | Path)]
    named = {"name": request.name, "workers": request.workers}
    given |= {key: value for key, value in named.items() if value is not None}
    return {key: literal(plain(key, value)) for key, value in given.items()}


def _overrides(request: Request, files: Files, folder: Path) -> tuple[list[Edit], list[str]]:
    """Ours, and those that choose from a config group of the user's own."""
    if isinstance(request.overrides, Mapping):
        return python_edits(request.overrides, asked=True), []
    edits: list[Edit] = []
    for_hydra: list[str] = []
    for text in request.overrides:
        edit = parse_override(text, {group: list(found) for group, found in files.items()})
        group = edit.key.partition("@")[0]
        theirs = group not in GROUPS and not group.startswith("hydra") and options(group, folder)
        # A project's own conf/data/ or conf/sampler/ does not take over our key of that name.
        if theirs and (str(edit.value) in theirs or group not in default_settings()):
            for_hydra.append(text)
        else:
            edits += spread(edit)
    return edits, for_hydra


def _experiment(edits: list[Edit], files: Files) -> str | None:
    """The last word counts, as in Hydra; `~experiment` and null choose none."""
    chosen = [None if e.sign == "~" else e.value for e in edits if e.key == "experiment"]
    filler = Filler({"experiment": chosen[-1] if chosen else None})
    name = filler.value("experiment")
    if isinstance(name, list):
        raise UserError("Give one experiment at a time; `compare` can join them afterwards.")
    if name is not None and str(name) not in files["experiment"]:
        with filler.discreetly():
            raise unknown("experiment", name, files["experiment"])
    return None if name is None else str(name)
