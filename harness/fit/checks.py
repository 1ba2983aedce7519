"""The checks that need the estimators themselves, and so run in a worker."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from clusterboard.algorithms.base import Clusterer
from clusterboard.harness.config.conditions import branches
from clusterboard.harness.config.hashing import digest
from clusterboard.harness.config.plugins import check_names
from clusterboard.harness.config.settings import Algorithm, Axis, Component, Interval
from clusterboard.harness.errors import UserError
from clusterboard.harness.fit.fitting import build_estimator
from clusterboard.harness.fit.spaces import DERIVED


def check_parts(
    algorithms: Sequence[Algorithm], components: Sequence[Component], k: Axis
) -> tuple[list[Algorithm], dict[str, str]]:
    """Load every target, and refuse names and values that no data could make valid."""
    identities = {}
    for part in components:
        assert part.target
        check_names(part.name, part.target.load(), [*part.params, *part.private])
        identities[part.name] = part.identity()
    completed = [_complete(algorithm, k) for algorithm in algorithms]
    for a in completed:
        code = a.target and a.target.code()
        identities[a.name] = digest(a.name, code, a.revision, a.k_name, a.assign, a.private)
    return completed, identities


def _complete(algorithm: Algorithm, k: Axis) -> Algorithm:
    if algorithm.target is None:
        return algorithm
    make, axes = algorithm.target.load(), dict(algorithm.axes)
    takes_k = algorithm.k_name in inspect.signature(make).parameters
    also = ("pca", "max_rows", "max_columns", *["k"] * takes_k)
    names = [name.partition(".")[0] for name in (*axes, *algorithm.private)]
    check_names(algorithm.name, make, names, also)
    if takes_k and algorithm.k_name not in axes:
        axes.setdefault("k", k)
    for branch in branches(axes, algorithm.conditions):
        _check_branch(algorithm, branch)
    return replace(algorithm, axes=axes)


def _check_branch(algorithm: Algorithm, axes: Mapping[str, Axis]) -> None:
    """Each value beside the first of the others. k is the largest, or 2 if it is derived later."""
    samples = {
        name: [axis.low, axis.high] if isinstance(axis, Interval) else list(axis[:1000])
        for name, axis in axes.items()
        if name not in DERIVED or axis not in (("auto",), ("reference",))
    }
    first = {name: values[0] for name, values in samples.items()}
    if "k" in axes:
        first["k"] = max(samples.get("k", [2]))
    derived = axes.keys() - first.keys()
    for params in [first, *(first | {n: v} for n, values in samples.items() for v in values)]:
        try:
            _check_values(build_estimator(algorithm, params, seed=0))
        except (TypeError, ValueError) as error:
            if not (derived and isinstance(error, TypeError)):  # It may lack what is derived later.
                raise UserError(f"{algorithm.name}: {error}") from error


def _check_values(estimator: Any) -> None:
    if isinstance(estimator, Clusterer):
        estimator.check_parameters()
    elif hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()  # scikit-learn has no public way to check without fitting.
