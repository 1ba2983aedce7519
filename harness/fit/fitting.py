"""Fitting one run."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusterboard.algorithms.base import Clusterer
from clusterboard.algorithms.requirements import require_distinct_rows
from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.clock import now
from clusterboard.geometry.neighbours import nearest_rows
from clusterboard.geometry.partitions import canonical, size_order
from clusterboard.geometry.sampling import sample
from clusterboard.geometry.space import Space
from clusterboard.harness.config.settings import Algorithm, Component
from clusterboard.harness.fit.assignment import CENTRE_RULES, highest_discriminants, nearest_centres
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.records import Fit

_MARKED_COLUMNS = 500


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fit with its own metrics. `shared_seconds` went into structures that others reuse."""

    fit: Fit
    diagnostics: dict[str, float]
    seconds: float = 0.0
    shared_seconds: float = 0.0


def build_estimator(algorithm: Algorithm, params: Mapping[str, Any], seed: int) -> Any:
    """The estimator for one run's parameters."""
    assert algorithm.target
    make, arguments = algorithm.target.load(), algorithm.arguments(params)
    if "random_state" in inspect.signature(make).parameters:
        arguments.setdefault("random_state", seed)
    return algorithm.target(**arguments, **algorithm.private)


def fit_run(
    bench: Workbench, scaler: Component, algorithm: Algorithm, params: Mapping[str, Any], seed: int
) -> Fitted:
    """Fit, on a sample if the table is too large for the algorithm, and label every row."""
    space = bench.space(scaler, params.get("pca"))
    part = sample(space, algorithm.max_rows)
    if "k" in params:  # Plug-ins do not check this themselves.
        require_distinct_rows(part.space, params["k"])
    estimator = build_estimator(algorithm, bench.arguments(params, scaler), seed)
    start, shared_before = now(), part.space.shared_seconds
    labels = _fit_labels(estimator, part.space, seed)
    centres = _attribute(estimator, "cluster_centers_", algorithm.assign in CENTRE_RULES)
    diagnostics = estimator.diagnostics() if isinstance(estimator, Clusterer) else {}
    linear = _discriminants(estimator, labels) if algorithm.assign == "linear" else None
    if (
        algorithm.max_columns
        and bench.dataset.X.shape[1] > algorithm.max_columns >= space.X.shape[1]
    ):
        diagnostics["fitted_components"] = space.X.shape[1]
    if part.space is not space:
        diagnostics["fitted_rows"] = len(part.rows)
        if algorithm.assign in CENTRE_RULES:
            spread = nearest_centres(space.X, centres, algorithm.assign)
        elif linear is not None:
            spread = highest_discriminants(space.X, linear)
        else:
            spread = labels[space.shared(_nearest_sampled, len(part.rows))]
        spread[part.rows] = labels
        labels = spread
    seconds, shared = now() - start, part.space.shared_seconds - shared_before

    fit = Fit(
        canonical(labels), discriminants=None if linear is None else linear[size_order(labels)]
    )
    if centres is not None and labels.max() < len(centres):
        # Centres without rows come last: they still take a share of the memberships.
        used = size_order(labels)
        order = np.concatenate([used, np.setdiff1d(np.arange(len(centres)), used)])
        memberships = _attribute(estimator, "memberships_", algorithm.assign == "memberships")
        fit = replace(
            fit,
            centres=centres[order].astype(np.float64),
            landmarks=_landmarks(bench, scaler, params.get("pca"), centres[used]),
            memberships=None if memberships is None else memberships[:, order],
        )
    if algorithm.assign == "cores":
        fit = replace(fit, cores=part.rows[_attribute(estimator, "core_sample_indices_", True)])
    return Fitted(fit, diagnostics, seconds - shared, shared)


def _fit_labels(estimator: Any, space: Space, seed: int) -> Ints:
    if isinstance(estimator, Clusterer):
        return np.asarray(estimator.fit_space(space).labels_, dtype=np.int64)
    # A plug-in may change its input, or draw from NumPy's global generator.
    np.random.seed(seed)
    if hasattr(estimator, "fit_predict"):
        labels = np.asarray(estimator.fit_predict(space.X.copy()))
    else:
        estimator.fit(space.X.copy())
        labels = np.asarray(estimator.labels_)
    if labels.shape != (len(space.X),):
        raise ValueError(f"expected {len(space.X)} labels, got an array of shape {labels.shape}")
    if labels.dtype.kind == "f" and (labels != labels.round()).any():
        raise ValueError("labels must be whole numbers or text")
    small = labels.dtype.kind in "iu" and labels.max() <= len(labels)
    return labels.astype(np.int64) if small else canonical(labels)


def _attribute(estimator: Any, name: str, needed: bool) -> Any:
    value = getattr(estimator, name) if needed else getattr(estimator, name, None)
    return None if value is None else np.asarray(value)


def _discriminants(estimator: Any, labels: Ints) -> Floats:
    """A cluster that holds no fitted row takes no other."""
    used = np.isin(np.arange(len(estimator.coef_)), labels)
    return np.column_stack([np.where(used, estimator.intercept_, -np.inf), estimator.coef_])


def _nearest_sampled(space: Space, size: int) -> NDArray[np.int32]:
    return nearest_rows(sample(space, size).space.X, space.X)[0].astype(np.int32)


def _landmarks(
    bench: Workbench, scaler: Component, pca: int | None, centres: Floats
) -> Floats | None:
    """Centres in the scoring space, by the linear map between the spaces (exact if affine).

    A wide table has none: the map would grow with the square of its columns.
    """
    space = bench.space(scaler, pca)
    if centres.shape[1:] != space.X.shape[1:] or bench.dataset.X.shape[1] > _MARKED_COLUMNS:
        return None
    if space is bench.scoring_space:
        return centres
    origin, linear, image = space.shared(_linear_map, bench.scoring_space)
    return np.asarray((centres - origin) @ linear + image)


def _linear_map(space: Space, onto: Space) -> tuple[Floats, Floats, Floats]:
    step = max(1, len(space.X) // 2000)
    rows, images = space.X[::step], onto.X[::step]
    origin, image = rows.mean(axis=0), images.mean(axis=0)
    return origin, np.linalg.lstsq(rows - origin, images - image)[0], image
