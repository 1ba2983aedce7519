"""From a command's arguments to checked settings."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from clusterboard.harness.config import declarations
from clusterboard.harness.config.compose import Composed
from clusterboard.harness.config.documents import Tree, document
from clusterboard.harness.config.grammar import to_axis
from clusterboard.harness.config.groups import GROUPS, options, user_folder
from clusterboard.harness.config.interpolation import Filler, refers, variables
from clusterboard.harness.config.request import Request as Request
from clusterboard.harness.config.request import layers_of
from clusterboard.harness.config.settings import (
    Algorithm,
    Component,
    Interval,
    Limits,
    Scoring,
    Settings,
    Source,
    Suite,
)
from clusterboard.harness.config.sweep_keys import names_in
from clusterboard.harness.config.values import (
    as_list,
    choice,
    flag,
    share,
    text,
    whole,
    whole_or_none,
)
from clusterboard.harness.errors import UserError
from clusterboard.metrics.catalogue import METRICS

SAMPLERS = ("tpe", "random", "qmc", "nsga2")
_NAME_BYTES = 255
_PLACES = ("tracking", "scheduler", "workers", "retry")
"""Keys that say where and how a sweep runs. They may hold credentials, and are not saved."""


def resolve(request: Request) -> Settings:
    """Compose the config and check every value that needs neither data nor estimators."""
    folder = user_folder(request.config_dir)
    files = {group: options(group, folder) for group in GROUPS}
    layers, presets = layers_of(request, files, folder)
    composed = Composed(layers, files, folder)
    filler = Filler(composed.tree | composed.helpers | composed.sections)
    near = [*(preset.parent for preset in presets), folder]
    section = {
        name: _section(name, filler, [folder / composed.groups[name], *near])
        for name in composed.sections
    }
    tree = {key: filler.value(key) for key in composed.tree} | composed.chosen
    with filler.discreetly():
        settings = _settings(request, composed, tree, section)
    asked = frozenset(edit.key for layer in layers for edit in layer if edit.asked)
    if settings.budget and "trials" in asked:
        raise UserError(
            f"budget={settings.budget} takes the place of trials. Give one of them, and "
            "budget=null if a preset has set it."
        )
    secrets = tuple(variables(composed.helpers | composed.sections).values())
    config = written = _as_yaml(composed, filler.written)
    if "${" in written:  # ${now:...} or the caller's own resolver would not give the same again.
        config = _as_yaml(composed, filler.public)
    return replace(settings, config=config, written=written, asked=asked, secrets=secrets)


def _section(name: str, filler: Filler, folders: list[Path]) -> declarations.Section:
    """The last of `folders` is the user's conf/."""
    values = filler.value(name)
    private = frozenset(key for key in values if filler.private(name, key))
    return declarations.Section(name, values, private, folders, folders[-1].parent)


def _settings(
    request: Request, composed: Composed, tree: Tree, section: dict[str, declarations.Section]
) -> Settings:
    saved = isinstance(request.config, str | Path) and request.config
    tables = [table for table in request.data if not isinstance(table, str | Path)]
    reading = {key: value for key, value in tree["read"].items() if value is not None}
    sources = [Source(None, Path(str(path)), reading) for path in as_list(tree["data"])]
    sources += [Source(None, table, reading) for table in tables]
    if saved and not sources and not as_list(tree["dataset"]):
        raise UserError(
            f"{saved} names no data, since its table came from Python. Give the table again, as a "
            f"file or with run(table, config={str(saved)!r})."
        )
    if reading and not sources:
        raise UserError(f"--{next(iter(reading))} says how to read a file, but none was given.")
    for name in as_list(tree["dataset"]):
        sources += declarations.sources(section[name])
    for key in ("scaler", "algorithm", "objective"):
        if not as_list(tree[key]):
            raise UserError(f"Give at least one {key}; `clusterboard list` shows them.")
    if not sources:
        raise UserError("Give a file or a dataset; `clusterboard list` shows the built-in ones.")
    scoring = _scoring(tree, section)
    return Settings(
        name=_name(tree["name"]),
        sources=tuple(sources),
        suite=_suite(tree["suite"]),
        scalers=tuple(declarations.scaler(section[name]) for name in as_list(tree["scaler"])),
        algorithms=tuple(_algorithm(name, section) for name in tree["algorithm"]),
        k=declarations.k_axis("k", to_axis("k", tree["k"])),
        seeds=_seeds(tree["seed"]),
        trials=whole("trials", tree["trials"], 1),
        sampler=choice("sampler", tree["sampler"], SAMPLERS),
        objectives=tuple(names_in(tree["objective"])),
        limits=_limits(tree),
        scoring=scoring,
        trust=flag("trust", tree["trust"]),
        study_tables=flag("study_tables", tree["study_tables"]),
        timeout=_seconds("timeout", tree["timeout"]),
        retry=flag("retry", tree["retry"]),
        workers=whole_or_none("workers", tree["workers"]),
        store_table=flag("tracking.store_table", tree["tracking"]["store_table"]),
        scheduler=text("scheduler", tree["scheduler"]),
        tracking_uri=request.tracking_uri or text("tracking.uri", tree["tracking"]["uri"]),
        budget=whole_or_none("budget", tree["budget"]),
        time_budget=_seconds("time_budget", tree["time_budget"]),
        optional=composed.implied,
        adjusted=composed.implied & composed.edited,
    )


def named_scaler(name: str, params: Mapping[str, Any], config_dir: str | Path | None) -> Component:
    """A scaler of ours or of the user's conf/, with these arguments."""
    folder = user_folder(config_dir)
    files = options("scaler", folder)
    if name not in files:
        raise UserError(f"This run needs the scaler {name}. Point --config-dir at its conf/.")
    filler = Filler({name: document(files[name], "scaler", folder)})
    section = _section(name, filler, [folder / "scaler", folder])
    return replace(declarations.scaler(section), params=params)


def _algorithm(name: str, section: dict[str, declarations.Section]) -> Algorithm:
    own = names_in(section[name].values.get("_scalers_"))
    return declarations.algorithm(
        section[name], tuple(declarations.scaler(section[n]) for n in own)
    )


def _as_yaml(composed: Composed, value: Callable[[str], Any]) -> str:
    kept = {key: value(key) for key in composed.tree | composed.sections if key not in _PLACES}
    kept |= {f"~{key}": None for key in composed.deleted}
    while needed := [n for n in composed.helpers if n not in kept and refers(repr(kept), n)]:
        kept |= {name: value(name) for name in needed}
    return OmegaConf.to_yaml(kept)


def _name(value: Any) -> str | None:
    if len(str(value).encode(errors="replace")) > _NAME_BYTES:
        raise UserError(f"The name is too long for a folder. Keep it within {_NAME_BYTES} bytes.")
    return text("name", value)


def _scoring(tree: Tree, section: dict[str, declarations.Section]) -> Scoring:
    name, objectives = tree["scoring"]["scaler"], names_in(tree["objective"])
    if names_in(name) != [name]:
        raise UserError("scoring.scaler must be one scaler: all runs are scored in one space.")
    wanted = names_in([objectives, tree["scoring"]["metrics"]])
    scoring = Scoring(
        declarations.scaler(section[name]),
        flag("scoring.native", tree["scoring"]["native"]),
        plugins=tuple(declarations.metric(section[n]) for n in wanted if n not in METRICS),
    )
    for objective in objectives:
        if not scoring.measures()[objective].direction or objective == "fit_seconds":
            raise UserError(f"{objective} cannot be an objective. `clusterboard list` shows why.")
    ours = [METRICS[name] for name in wanted if name in METRICS]
    return replace(
        scoring,
        native=scoring.native or any(metric.name.startswith("native_") for metric in ours),
        extra=tuple(sorted(m.name for m in ours if not m.default and m.kind != "fit")),
    )


def _limits(tree: Tree) -> Limits:
    counts = tree["n_clusters"]
    bounds = counts if isinstance(counts, list) else [counts or 2, counts]
    if len(bounds) != 2:
        raise UserError("n_clusters takes the least and the most, as in 'n_clusters=[3,6]'.")
    least = whole("n_clusters", bounds[0], 2)
    if least * share("min_share", tree["min_share"]) > 1:
        raise UserError(
            f"{least} clusters cannot each hold min_share={tree['min_share']} of the rows. "
            "Lower min_share."
        )
    return Limits(
        least,
        whole_or_none("n_clusters", bounds[1], least),
        share("min_share", tree["min_share"]),
        share("min_coverage", tree["min_coverage"]),
        None if tree["max_share"] == "auto" else share("max_share", tree["max_share"]),
    )


def _suite(tree: Tree) -> Suite:
    return Suite(
        tuple(map(str, as_list(tree["include"]))),
        tuple(map(str, as_list(tree["exclude"]))),
        *(whole_or_none(f"suite.{k}", tree[k]) for k in ("min_rows", "max_rows", "max_features")),
    )


def _seeds(value: Any) -> tuple[int, ...]:
    if isinstance(axis := to_axis("seed", value), Interval):
        raise UserError("Seeds are repeats, and are never tuned. Give a list, such as seed=0,1,2.")
    return tuple(whole("seed", seed, 0, 2**32 - 1) for seed in axis)


def _seconds(key: str, value: Any) -> float | None:
    if value is not None and (type(value) not in (int, float) or not 0 < value < math.inf):
        raise UserError(f"{key} must be a number of seconds above 0, or null, not {value!r}.")
    return None if value is None else float(value)
