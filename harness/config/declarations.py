"""From a section of the config to the dataset, scaler, algorithm or metric that it declares."""

import math
from dataclasses import dataclass, fields
from itertools import product
from pathlib import Path
from typing import Any

from clusterboard.harness.config.conditions import read_conditions
from clusterboard.harness.config.documents import Tree
from clusterboard.harness.config.grammar import is_sweep, to_axis
from clusterboard.harness.config.plugins import INSTANTIATION, Target, find_target
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.config.settings import (
    Algorithm,
    Axis,
    Component,
    Interval,
    Measure,
    Source,
)
from clusterboard.harness.config.values import choice, flag, whole, whole_or_none
from clusterboard.harness.errors import UserError, unknown

ASSIGNMENTS = ("centres", "medians", "memberships", "linear", "cores", "neighbour")
MAX_VARIANTS = 10_000
_CENTRES = ("init", "means_init", "seeds")
"""Parameters that take rows of numbers, which are then one value and no sweep."""


@dataclass(frozen=True)
class Section:
    """An option's keys, with interpolations filled in."""

    name: str
    values: Tree
    private: frozenset[str]
    """The keys whose values come from the environment."""
    folders: list[Path]
    project: Path
    """The folder that holds conf/; relative paths start there."""

    def target(self, function: bool = False) -> Target:
        if "_target_" not in self.values:
            raise UserError(f"{self.name} needs a _target_, such as sklearn.cluster.Birch.")
        if self.values.get("_partial_") and not function:
            raise UserError(f"{self.name} cannot be _partial_: a sweep needs the object itself.")
        return find_target(self.values, self.folders)

    def arguments(self, *reserved: str) -> tuple[Tree, Tree]:
        """What is passed to the target: the public part, and what came from the environment."""
        known = ("_target_", *INSTANTIATION, *reserved)
        public: Tree = {}
        private: Tree = {}
        for key, value in self.values.items():
            if key.startswith("_") and key not in known:
                raise unknown(f"key of {self.name}", key, known)
            if key not in known:
                (private if key in self.private else public)[key] = value
        return public, private


def scaler(section: Section) -> Component:
    """A transformer with `fit` and `transform`."""
    return Component(section.name, section.target(), *section.arguments())


def metric(section: Section) -> tuple[Component, Measure]:
    """A function of (X, labels), or of (reference, labels) if it uses the labels."""
    name, values = section.name, section.values
    better = choice(f"{name}._better_", values.get("_better_", "higher"), ("higher", "lower"))
    uses_labels = flag(f"{name}._uses_labels_", values.get("_uses_labels_", False))
    if not (name.isascii() and name.isidentifier()):
        raise UserError(f"Name the metric {name!r} with letters, digits and _ only.")
    arguments = section.arguments("_better_", "_uses_labels_")
    function = Component(name, section.target(function=True), *arguments)
    return function, Measure(1 if better == "higher" else -1, uses_labels)


def algorithm(section: Section, scalers: tuple[Component, ...]) -> Algorithm:
    """An estimator and its search space, or labels computed elsewhere."""
    name, values = section.name, section.values
    if "_labels_" in values:
        if extra := section.arguments("_labels_", "_noise_")[0]:
            raise unknown(f"key of {name}", next(iter(extra)), ("_labels_", "_noise_"))
        file = str(section.project / str(values["_labels_"]))
        return Algorithm(name, None, {}, labels=file, noise=str(values.get("_noise_", -1)))
    public, private = section.arguments(
        "_k_", "_assign_", "_batch_", "_revision_", "_when_", "_scalers_", "max_rows", "max_columns"
    )
    k_name = str(values.get("_k_", "n_clusters"))
    if shown := sorted(private.keys() & {"k", k_name, "pca"}):
        raise UserError(f"{name}.{shown[0]} is logged, so it cannot come from the environment.")
    for key, value in private.items():
        if swept := sorted(_with_inner_sweeps(key, value).keys() - {key}):
            raise UserError(
                f"{name}.{swept[0]} cannot sweep: {key} holds a value from the environment, so "
                "none of it is logged. Make one of the two a parameter of its own."
            )
    axes: dict[str, Axis] = {}
    for key, value in public.items():
        value = [value] if key in _CENTRES and _is_matrix(value) else value
        for inner, item in _with_inner_sweeps("k" if key == k_name else key, value).items():
            axes[inner] = to_axis(f"{name}.{inner}", item)
    if isinstance(counts := axes.get("k"), tuple) and None in counts:
        axes[k_name] = axes.pop("k")  # The estimator finds the count, so it is no k of ours.
    elif counts is not None:
        axes["k"] = k_axis(f"{name}.k", counts)
    if "pca" in axes:
        axes["pca"] = _counts(f"{name}.pca", axes["pca"], (None,))
    return Algorithm(
        name,
        section.target(),
        axes,
        private,
        k_name,
        choice(f"{name}._assign_", values.get("_assign_", "neighbour"), ASSIGNMENTS),
        whole_or_none(f"{name}.max_rows", values.get("max_rows"), least=2),
        whole(f"{name}._batch_", values.get("_batch_", Algorithm.batch), 1),
        whole(f"{name}._revision_", values.get("_revision_", 1), 1),
        conditions=read_conditions(name, values.get("_when_") or {}, axes, k_name),
        max_columns=whole_or_none(f"{name}.max_columns", values.get("max_columns")),
        scalers=scalers,
    )


def _is_matrix(value: Any) -> bool:
    rows = value if isinstance(value, list) else [None]
    return all(isinstance(row, list) and set(map(type, row)) <= {int, float} for row in rows)


def _with_inner_sweeps(key: str, value: Any) -> Tree:
    """A sweep within a mapping becomes a parameter of its own, with a dotted name."""
    if not isinstance(value, dict):
        return {key: value}
    rest: Tree = {}
    inner: Tree = {}
    for name, item in value.items():
        found = _with_inner_sweeps(f"{key}.{name}", item)
        if not is_sweep(item):
            rest[name] = found.pop(f"{key}.{name}")
        inner |= found
    return {key: rest, **inner}


def k_axis(key: str, axis: Axis) -> Axis:
    """Cluster counts, or just `auto` or `reference`."""
    if isinstance(axis, tuple) and len(axis) == 1 and isinstance(axis[0], str):
        return (choice(key, axis[0], ("auto", "reference")),)
    return _counts(key, axis)


def _counts(key: str, axis: Axis, also: tuple[Any, ...] = ()) -> Axis:
    if isinstance(axis, Interval):
        return Interval(whole(key, axis.low, 1), whole(key, axis.high, 1), axis.log, whole=True)
    return tuple(value if value in also else whole(key, value, 1) for value in axis)


def sources(section: Section) -> list[Source]:
    """A file with its reading options, or a generator once for each point of its grid."""
    name, values = section.name, section.values
    if "_target_" not in values:
        known = ["path", *(option.name for option in fields(ReadOptions))]
        for key in values:
            if key not in known:
                raise unknown(f"key of {name}", key, known)
        if "path" not in values:
            raise UserError(f"The dataset {name} needs a `path` or a `_target_`.")
        reading = {key: value for key, value in values.items() if key != "path"}
        return [Source(name, section.project / Path(str(values["path"])).expanduser(), reading)]
    public, private = section.arguments()
    grid = {}
    for key, value in public.items():
        if isinstance(axis := to_axis(f"{name}.{key}", value), Interval):
            raise UserError(f"{name}.{key}: data is not tuned. Give a list or a range.")
        grid[key] = axis
    if math.prod(map(len, grid.values())) > MAX_VARIANTS:
        raise UserError(f"{name} has more than {MAX_VARIANTS:,} variants. Sweep fewer values.")
    target, variants = section.target(), []
    for point in product(*grid.values()):
        params = dict(zip(grid, point, strict=True))
        swept = [f"{key}={value}" for key, value in params.items() if len(grid[key]) > 1]
        variants.append(Source("-".join([name, *swept]), Component(name, target, params, private)))
    return variants
