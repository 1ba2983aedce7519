"""The plug-in bandwidth and ks's mean shift in blocked NumPy, for two or more dimensions."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from clusterboard.geometry.arrays import Floats, Ints

BLOCK = 64


def _pairs(z: Floats, width: float, order: int) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Blocks of differences (d, pairs), their squared lengths and their weights."""
    n, d = z.shape
    columns = z.T.copy() / width
    scale = 2 / (n**2 * (2 * np.pi) ** (d / 2) * width ** (d + order))
    for first in range(0, n, BLOCK):
        v = columns[:, first : first + BLOCK, None] - columns[:, None, first:]
        t = np.einsum("aij,aij->ij", v, v)
        weights = scale * np.exp(-t / 2)
        weights[:, :BLOCK] /= 2
        yield v.reshape(d, -1), t.ravel(), weights.ravel()


def _curvature(z: Floats) -> Floats:
    n, d = z.shape
    c = d * (d + 2) * (d + 4)
    g6 = 2 ** (d / 2) / (n * (d + 4 + np.sqrt((d + 4) ** 2 + (d + 6) / 512)))
    cubic = [1, -3 * (d + 4), 3 * (d + 2) * (d + 4), -c]
    eta = sum(w @ np.polyval(cubic, t) for _, t, w in _pairs(z, g6 ** (1 / (d + 8)), 6))
    g4 = 12 * c / (2 * np.pi) ** (d / 2) / (n * -eta)
    g4 /= 3 * (d + 2) + np.sqrt(9 * (d + 2) ** 2 + 24 * c)
    a, b = np.triu_indices(d)
    m, M, N = 0.0, np.zeros(len(a)), np.zeros((len(a), len(a)))
    for v, _, w in _pairs(z, g4 ** (1 / (d + 6)), 4):
        products = v[a] * v[b]
        m, M, N = m + w.sum(), M + products @ w, N + products * w @ products.T
    place, eye = np.empty((d, d), dtype=int), np.eye(d)
    place[a, b] = place[b, a] = range(len(a))
    psi = N[place[:, :, None, None], place]
    for pairing in "ab,cd", "ac,bd", "ad,bc":
        psi += np.einsum(pairing, m * eye - M[place], eye) - np.einsum(pairing, eye, M[place])
    return psi.reshape(d * d, d * d)


def bandwidth(X: Floats) -> Floats:
    """The plug-in bandwidth matrix."""
    n, d = X.shape
    root = np.linalg.cholesky(np.cov(X.T))
    psi = _curvature(X @ np.linalg.inv(root).T)
    H = (4 / ((d + 2) * n)) ** (2 / (d + 4)) * np.eye(d)

    def variance(H: Floats) -> float:
        return (4 * np.pi) ** (-d / 2) / (n * np.sqrt(np.linalg.det(H)))

    def error(H: Floats) -> float:
        definite = np.linalg.eigvalsh(H)[0] > 0
        return variance(H) + H.ravel() @ psi @ H.ravel() / 4 if definite else np.inf

    for _ in range(15):
        V, P = variance(H), np.linalg.inv(H)
        hessian = psi + V * (np.outer(P, P) / 2 + np.kron(P, P))
        step = np.linalg.solve(hessian, V * P.ravel() - psi @ H.ravel()).reshape(d, d)
        while error(H + step) > error(H) * (1 + 1e-12):
            step /= 2
        H = H + (step + step.T) / 2
    return root @ H @ root.T


def _climb(X: Floats, H: Floats, tolerance: float) -> Floats:
    root = np.linalg.cholesky(H).T
    z = (X - X.mean(axis=0)) @ np.linalg.inv(root)
    ones = np.ones(len(z))
    # With these extra columns, one product gives the exponents and another the sums and weights.
    sources = np.column_stack([z, ones, -(z**2).sum(axis=1) / 2])
    y = z
    for _ in range(399):
        movers = np.column_stack([y, -(y**2).sum(axis=1) / 2, ones])
        sums = np.empty_like(sources)
        for first in range(0, len(z), BLOCK):
            weights = movers[first : first + BLOCK] @ sources.T
            sums[first : first + BLOCK] = np.exp(weights, out=weights) @ sources
        before, y = y, sums[:, :-2] / sums[:, -2:-1]
        if np.linalg.norm((y - before) @ root, axis=1).max() <= tolerance:
            break
    return y @ root


def mean_shift(X: Floats, H: Floats) -> Ints:
    """Labels in order of first appearance."""
    ranges = np.subtract(*np.percentile(X, [75, 25], axis=0))
    ends = _climb(X, H, 0.001 * ranges.min())
    cut = fcluster(linkage(ends, "complete"), 0.01 * ranges.max(), "distance")
    labels = np.argsort(np.argsort(np.unique(cut, return_index=True)[1]))[cut - 1]
    modes = np.array([ends[labels == group].mean(axis=0) for group in range(cut.max())])
    while len(modes) > 1 and (sizes := np.bincount(labels)).min() <= round(len(X) / 100):
        distances = np.linalg.norm(modes - modes[sizes.argmin()], axis=1)
        low, high = np.sort(np.argpartition(distances, 1)[:2])
        labels = np.where(labels == high, low, labels - (labels > high))
        modes = np.delete(modes, high, axis=0)
    return labels
