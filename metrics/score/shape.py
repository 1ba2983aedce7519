"""What moments and projections say of each cluster: is it one cloud, apart from its rival?"""

import numpy as np
from scipy.special import expit

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.geometry.kernels import kernel

_BINS = 40
_AXIS = np.linspace(-3, 3, _BINS)
_BLUR = np.exp(-0.5 * np.square((_AXIS - _AXIS[:, None]) / 0.24))
_FLOOR = 1e-4
"""The least variance in any direction, where the table's mean is 1."""
_PRIOR_ROWS = 3


def shape_traits(points: Floats, labels: Ints, sizes: Ints) -> dict[str, Floats]:
    """Each cluster's traits. Noise rows take no part."""
    k, d = len(sizes), points.shape[1]
    grouped = points[
        np.argsort(labels.astype(np.int16), kind="stable")[len(labels) - sizes.sum() :]
    ]
    bounds = np.append(0, np.cumsum(sizes))
    means = np.add.reduceat(grouped, bounds[:-1]) / sizes[:, None]
    centred = [grouped[bounds[c] : bounds[c + 1]] - means[c] for c in range(k)]
    scatters = np.array([rows.T @ rows for rows in centred])
    pooled = scatters.sum(axis=0) / sizes.sum() + _FLOOR * np.eye(d)
    offsets = means - sizes @ means / sizes.sum()
    total = pooled + (offsets.T * sizes) @ offsets / sizes.sum()
    covariances = (scatters + _PRIOR_ROWS * pooled) / (sizes + _PRIOR_ROWS)[:, None, None]
    covariances += _FLOOR * np.eye(d)
    variances, axes = np.linalg.eigh(covariances)
    spread, ridge = variances.sum(axis=1), 0.02 * pooled.trace() / d
    volume = np.log(variances + ridge).sum(axis=1)
    surprise = np.log(sizes.sum() / sizes)

    def gain(volumes: Floats) -> Floats:
        """Log likelihood per row over that of one Gaussian, less the cost of the label."""
        whole = np.linalg.slogdet(total + ridge * np.eye(d))[1]
        return np.asarray(np.arcsinh((whole - volumes) / 2 - surprise))

    traits = {
        "spread": np.log(spread / total.trace()),
        "relative_spread": np.log(spread / pooled.trace()),
        "remoteness": np.log(np.square(offsets).sum(axis=1) / total.trace() + 0.05),
        "elongation": variances[:, -1] / spread,
        "dimension": np.log(spread**2 / np.square(variances).sum(axis=1)),
        "gain": gain(volume),
        "pooled_gain": gain(np.linalg.slogdet(pooled + ridge * np.eye(d))[1]),
        "round_gain": np.arcsinh(d / 2 * np.log(total.trace() / spread) - surprise),
    }

    lines = means[None] - means[:, None]
    widths = np.sqrt(((lines @ covariances) * lines).sum(axis=2))
    gaps = np.square(lines).sum(axis=2) / (widths + widths.T + 1e-12)
    np.fill_diagonal(gaps, np.inf)
    own, rival = np.arange(k), gaps.astype(np.float32).argmin(axis=1)
    line, both = lines[own, rival], covariances + covariances[rival]
    shrinkage = (spread + spread[rival]) * (1 / (sizes + sizes[rival]) + 0.01 / d)
    fisher = np.linalg.solve(both + shrinkage[:, None, None] * np.eye(d), line[..., None])[..., 0]
    traits["rival_size"] = np.arcsinh(np.log(sizes[rival] / sizes))
    traits["crowding"] = np.log(np.exp(-gaps).sum(axis=1) + 0.01)
    whitening, costs = axes / np.sqrt(variances[:, None]), np.log(variances).sum(axis=1) / 2
    traits |= _claims(centred, line, whitening, costs + surprise, rival, bounds)

    def profile(origins: Floats, directions: Floats, partners: Ints) -> Floats:
        counts = np.zeros((k, _BINS))
        _project(grouped, bounds, partners, origins, np.ascontiguousarray(directions), counts)
        return counts

    for name, direction in (("line", line), ("fisher", fisher)):
        apart = (direction * line).sum(axis=1)
        near, far = (
            np.sqrt(np.einsum("ki,kij,kj->k", direction, c, direction)) + 1e-12
            for c in (covariances, covariances[rival])
        )
        traits[f"{name}_gap"] = np.log(apart / (near + far) + 0.2)
        unit = np.sqrt(apart**2 / 4 + (near**2 + far**2) / 2)
        counts = profile(means + line / 2, direction / unit[:, None], rival)
        traits[f"{name}_dip"], traits[f"{name}_dip_significance"] = _dip(counts)
    for name, axis in (("first", -1), ("second", max(-2, -d))):
        counts = profile(means, axes[:, :, axis] / np.sqrt(variances[:, axis, None]), own)
        traits[f"{name}_dip"], traits[f"{name}_dip_significance"] = _dip(counts)
        traits[f"{name}_split"] = _best_split(counts)
        traits[f"{name}_skew"] = np.abs(counts @ _AXIS**3) / sizes
        traits[f"{name}_tails"] = np.log(counts @ _AXIS**4 / sizes + 0.5)
    return traits


def _claims(
    centred: list[Floats], line: Floats, whitening: Floats, costs: Floats, rival: Ints, bounds: Ints
) -> dict[str, Floats]:
    """The share of each cluster's rows that its rival would take, if both were Gaussians."""
    odds = np.concatenate(
        [
            np.square(rows @ whitening[c]) - np.square((rows - line[c]) @ whitening[other])
            for c, (rows, other) in enumerate(zip(centred, rival, strict=True))
        ]
    )
    sizes = np.diff(bounds)
    odds = odds.sum(axis=1) / 2 + (costs - costs[rival]).repeat(sizes)
    claims = {"doubted": expit(odds), "misplaced": np.maximum(np.tanh(odds), 0)}
    return {name: np.cbrt(np.add.reduceat(x, bounds[:-1]) / sizes) for name, x in claims.items()}


def _dip(counts: Floats) -> tuple[Floats, Floats]:
    """The deepest valley of each histogram: as a share of the peak, and in standard errors."""
    heights = counts @ _BLUR
    left = np.maximum.accumulate(heights, axis=1)
    rims = np.minimum(left, np.maximum.accumulate(heights[:, ::-1], axis=1)[:, ::-1])
    depths = (rims - heights) / (rims + 0.05 * left[:, -1:] + 1)
    return depths.max(axis=1), np.log1p((np.sqrt(rims + 1) - np.sqrt(heights + 1)).max(axis=1))


def _best_split(counts: Floats) -> Floats:
    """The share of the variance that the best cut explains: 0.64 if normal, 0.75 if uniform."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    centred = _AXIS - (shares @ _AXIS)[:, None]
    below, sums = shares.cumsum(axis=1), (shares * centred).cumsum(axis=1)
    between = (sums**2 / (below * (1 - below) + 1e-6)).max(axis=1)
    return np.asarray(between / ((shares * centred**2).sum(axis=1) + 0.01))


@kernel()
def _project(
    grouped: Floats,
    bounds: Ints,
    partners: Ints,
    origins: Floats,
    directions: Floats,
    counts: Floats,
) -> None:
    """Linearly binned projections of each cluster's rows, with its partner's if it has one."""
    for c in range(len(partners)):
        for side in range(1 + (partners[c] != c)):
            part = partners[c] if side else c
            for row in range(bounds[part], bounds[part + 1]):
                x = 0.0
                for f in range(grouped.shape[1]):
                    x += (grouped[row, f] - origins[c, f]) * directions[c, f]
                place = min(max((x + 3) / 6, 0.0), 1.0) * (_BINS - 1)
                low = min(int(place), _BINS - 2)
                counts[c, low] += low + 1 - place
                counts[c, low + 1] += place - low
