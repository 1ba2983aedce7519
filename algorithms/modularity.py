"""Maximising a graph's modularity by the Louvain method (Blondel et al. 2008).

With total weight W over ordered pairs, modularity is the sum over communities of
inner weight / W - resolution (summed degree / W)².
"""

from typing import Any, NamedTuple

import numpy as np

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.disjoint_sets import number_sets, unite
from clusterboard.geometry.kernels import kernel

_LEAST_GAIN = 1e-9  # Rounding must not pass a vertex back and forth.


class Graph(NamedTuple):
    """Symmetric, in compressed rows. Loops count in the degrees, but are not listed as edges."""

    starts: Ints
    ends: Ints
    weights: Floats
    degrees: Floats


def from_sparse(matrix: Any) -> Graph:
    """The graph of a symmetric CSR array with an empty diagonal."""
    starts, ends = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    return Graph(starts, ends, matrix.data, matrix.sum(axis=1))


def communities(graph: Graph, resolution: float, seed: int) -> Ints:
    """Each vertex's community, numbered from 0. Every community is connected.

    Vertices move to the best community among their neighbours', communities become vertices, and
    so on until nothing moves. The result is then carried back down, and each finer level moves its
    vertices again (Rotta and Noack 2011). A community that falls apart is split, which can only
    raise the modularity.
    """
    rng = np.random.default_rng(seed)
    price = resolution / (graph.degrees.sum() or 1.0)
    finer: list[tuple[Graph, Ints]] = []
    while True:
        labels = np.arange(len(graph.degrees))
        count = _improve(graph, price, labels, rng)
        if count == len(labels):
            break
        finer.append((graph, labels))
        graph = _contracted(graph, labels, count)
    for graph, coarse in reversed(finer):
        labels = labels[coarse]
        _improve(graph, price, labels, rng)
    return labels


def _improve(graph: Graph, price: float, labels: Ints, rng: np.random.Generator) -> int:
    """Move vertices, renumber `labels` by connected community, and count those."""
    n = len(labels)
    volumes = np.bincount(labels, graph.degrees, n).astype(np.float64)
    waiting, touched = np.ones((2, n + 1), dtype=np.int64)
    _move(graph, price, labels, volumes, rng.permutation(n), waiting, np.zeros(n), touched)
    parents = np.arange(n)
    _connect(graph, labels, parents)
    return number_sets(parents, labels)


@kernel()
def _move(
    graph: Graph,
    price: float,
    labels: Ints,
    volumes: Floats,
    queue: Ints,
    waiting: Ints,
    links: Floats,
    touched: Ints,
) -> None:
    """A vertex is visited again only after a neighbour has moved (Traag et al. 2019)."""
    starts, ends, weights, degrees = graph
    n = length = len(queue)
    head = 0
    while length:
        vertex = queue[head]
        head, length, waiting[vertex] = (head + 1) % n, length - 1, 0
        # Unsigned indices spare numba its test for negative ones.
        first, last, count = np.uint64(starts[vertex]), np.uint64(starts[vertex + 1]), 0
        for edge in range(first, last):
            label = np.uint64(labels[np.uint64(ends[edge])])
            touched[np.uint64(count)] = label
            count += links[label] == 0
            links[label] += weights[edge]
        best = own = labels[vertex]
        volumes[own] -= degrees[vertex]
        cost = price * degrees[vertex]
        most = links[own] - cost * volumes[own] + _LEAST_GAIN * degrees[vertex]
        for i in range(count):
            label = np.uint64(touched[i])
            gain, links[label] = links[label] - cost * volumes[label], 0.0
            if gain > most:
                best, most = touched[i], gain
        labels[vertex] = best
        volumes[best] += degrees[vertex]
        if best != own:
            for edge in range(first, last):
                other = np.uint64(ends[edge])
                if not waiting[other] and labels[other] != best:
                    queue[(head + length) % n], waiting[other] = other, 1
                    length += 1


@kernel()
def _connect(graph: Graph, labels: Ints, parents: Ints) -> None:
    for vertex in range(len(labels)):
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            other = graph.ends[edge]
            if other < vertex and labels[other] == labels[vertex]:
                unite(parents, vertex, other)


def _contracted(graph: Graph, labels: Ints, count: int) -> Graph:
    starts = np.zeros(count + 1, dtype=np.int64)
    degrees = np.bincount(labels, graph.degrees).astype(np.float64)
    coarse = Graph(starts, np.empty_like(graph.ends), np.empty_like(graph.weights), degrees)
    _contract(graph, labels, np.argsort(labels, kind="stable"), np.full(count, -1), coarse)
    return coarse._replace(ends=coarse.ends[: starts[-1]], weights=coarse.weights[: starts[-1]])


@kernel()
def _contract(graph: Graph, labels: Ints, order: Ints, places: Ints, coarse: Graph) -> None:
    """`order` lists the vertices community by community."""
    size = 0
    for vertex in order:
        own = labels[vertex]
        for edge in range(graph.starts[vertex], graph.starts[vertex + 1]):
            label = labels[graph.ends[edge]]
            if label == own:
                continue
            if places[label] < coarse.starts[own]:
                places[label], coarse.ends[size], coarse.weights[size] = size, label, 0.0
                size += 1
            coarse.weights[places[label]] += graph.weights[edge]
        coarse.starts[own + 1] = size
