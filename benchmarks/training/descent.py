"""Fitting the network by gradient descent, one table's pool at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from clusterboard.geometry.arrays import Floats
from clusterboard.metrics.score.network import POWERS, Inputs, Weights, forward, harmonic_mean

WIDTHS = (48, 24, 48)
POOLS_PER_STEP = 6
RANKING, PICKING = 0.04, 0.15
"""The weights of ranking well and of picking well, against that of estimating well."""
_SHARP = 0.04


class Schedule(NamedTuple):
    epochs: int
    rate: float
    decay: float


class Example(NamedTuple):
    """A pool of m labellings, with the true cohesion and separation (m, 2) of each."""

    inputs: Inputs
    targets: Floats
    temperature: float = _SHARP
    """Runs whose ARI is within a few of these of the pool's best count as good picks."""
    jitter: Floats | float = 0
    """The spread of the noise added to each trait of the whole, so that no table is known by it."""
    cluster_jitter: float = 0


def initial_weights(rng: Generator, inputs: Inputs) -> dict[str, Floats]:
    first, second, third = WIDTHS
    own, whole = inputs.clusters.shape[1], inputs.whole.shape[1]
    shapes = {
        "first": (own, first),
        "context": (whole, first),
        "second": (first, second),
        "third": (len(POWERS) * second + whole, third),
        "last": (third, 2),
    }
    weights = {name: rng.normal(0, 0.7 / np.sqrt(s[0]), s) for name, s in shapes.items()}
    weights |= {f"{name}_bias": np.zeros(s[1]) for name, s in shapes.items() if name != "context"}
    return {name: values.astype(inputs.clusters.dtype) for name, values in weights.items()}


def loss_and_gradient(weights: Weights, example: Example) -> tuple[float, dict[str, Floats]]:
    """Squared error, plus cross-entropy with the ranking by ARI (ListNet), less the pick's ARI."""
    inputs, targets, temperature = example[:3]
    first, second, pooled, third, estimates = forward(weights, inputs)
    merits, scores = harmonic_mean(targets), harmonic_mean(estimates)
    wanted, ranked = softmax(merits / temperature), softmax(scores / temperature)
    picked, errors = softmax(scores / _SHARP), estimates - targets
    loss = np.square(errors).sum() / len(errors) - RANKING * wanted @ np.log(ranked)
    loss -= PICKING * picked @ merits

    at_scores = RANKING / temperature * (ranked - wanted)
    at_scores -= PICKING / _SHARP * picked * (merits - picked @ merits)
    slopes = 2 * np.square(estimates[:, ::-1] / (estimates.sum(axis=1, keepdims=True) + 1e-12))
    at_last = 2 * errors / len(errors) + at_scores[:, None] * slopes
    at_last *= estimates * (1 - estimates)
    at_third = at_last @ weights["last"].T * (third > 0)
    at_pooled = at_third @ weights["third"][: len(POWERS) * second.shape[1]].T
    averaged = zip(inputs.averages, np.hsplit(at_pooled, len(POWERS)), strict=True)
    at_second = sum(average.T @ part for average, part in averaged) * (second > 0)
    at_first = at_second @ weights["second"].T * (first > 0)
    gradient = {"context": inputs.whole.T @ (inputs.owners.T @ at_first)}
    for name, below, above in (
        ("first", inputs.clusters, at_first),
        ("second", first, at_second),
        ("third", pooled, at_third),
        ("last", third, at_last),
    ):
        gradient[name], gradient[f"{name}_bias"] = below.T @ above, above.sum(axis=0)
    return float(loss), gradient


def descend(
    rng: Generator, weights: Weights, examples: Sequence[Example], schedule: Schedule
) -> dict[str, Floats]:
    """AdamW (Loshchilov and Hutter, 2019), with a rate that falls to 0."""
    weights = {name: values.copy() for name, values in weights.items()}
    means = {name: np.zeros_like(values) for name, values in weights.items()}
    squares = {name: np.zeros_like(values) for name, values in weights.items()}
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(schedule.epochs)])
    steps = np.array_split(order, max(1, len(order) // POOLS_PER_STEP))
    for step, chosen in enumerate(steps, 1):
        gradients = [loss_and_gradient(weights, _jittered(rng, examples[i]))[1] for i in chosen]
        rate = schedule.rate * min(step / 50, 1 - step / len(steps))
        for name, values in weights.items():
            gradient = sum(each[name] for each in gradients)
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.01 * (gradient**2 - squares[name])
            scale = np.sqrt(squares[name] / (1 - 0.99**step)) + 1e-8
            values -= rate * (means[name] / scale + schedule.decay * values)
            if step % 20 == 0:  # Subnormal numbers are slow.
                for own in (values, means[name], squares[name]):
                    own[np.abs(own) < 1e-20] = 0
    return weights


def _jittered(rng: Generator, example: Example) -> Example:
    """All labellings of a table get the same noise, which leaves their differences."""
    inputs = example.inputs
    clusters, whole = (
        traits + rng.normal(0, spread, traits.shape[1]).astype(traits.dtype)
        for traits, spread in (
            (inputs.clusters, example.cluster_jitter),
            (inputs.whole, example.jitter),
        )
    )
    return example._replace(inputs=inputs._replace(clusters=clusters, whole=whole))
