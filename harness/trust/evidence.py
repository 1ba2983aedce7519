"""Whether a dataset has clusters at all, judged against structureless data of the same shape.

Gaps and valleys are compared with uniform data, in which chance opens wider ones than in any other
single-peaked density (Hartigan and Hartigan, 1985). Groups that touch leave no gap; they show as
tighter k-means clusters than the same columns give under a Gaussian copula. A bent cloud can do
that too, so tightness alone is never more than weak evidence.
"""

from dataclasses import dataclass, replace

import numpy as np

from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.components import on_components
from clusterboard.geometry.sampling import sample
from clusterboard.geometry.space import Space
from clusterboard.harness.fit.workbench import Workbench
from clusterboard.harness.leaderboard.summary import Trust
from clusterboard.harness.trust.continuous import continuous_rows, normal_scores
from clusterboard.harness.trust.separation import gap, local_dimension, tightness, valley

MIN_ROWS, MAX_ROWS = 12, 2000
_MAX_CELLS, _ROWS_IF_WIDE = 400_000, 300
_MAX_AXES, _VALLEY_AXES = 12, 4
_UNIFORM_TABLES, _COPULA_TABLES, _SHUFFLED_TABLES = 8, 24, 16
_WEAK_RATIO, _CLEAR_RATIO = 1.6, 2.2
_WEAK_DEVIATIONS, _WEAK_EXCESS = 4.5, 0.02
_VERDICTS = ("none", "weak", "clear")


@dataclass(frozen=True)
class _Finding:
    """`level` indexes the verdicts; `strength` is 1 at the threshold of weak evidence."""

    level: int
    strength: float
    words: str


def evidence(bench: Workbench) -> Trust:
    """The data's own level, "clear", "weak" or "none", and a sentence with its numbers."""
    rng = np.random.default_rng(0)
    size = min(MAX_ROWS, max(_ROWS_IF_WIDE, _MAX_CELLS // bench.dataset.X.shape[1]))
    X = continuous_rows(bench, size, rng)
    if len(X) < MIN_ROWS:
        detail = f"Fewer than {MIN_ROWS} distinct rows are too few to tell clusters from chance."
        return {"structure": "none", "evidence_detail": detail}
    findings = [*_findings(X, rng), *_against_shuffled(bench, len(X), rng)]
    best = max(findings, key=lambda finding: (finding.level, finding.strength))
    return {
        "structure": _VERDICTS[best.level],
        "evidence_detail": f"In a test on {len(X):,} rows, {best.words}.",
    }


def _findings(X: Floats, rng: np.random.Generator) -> list[_Finding]:
    axes = _principal(X)
    lines = np.hstack([X, axes[:, :_VALLEY_AXES]])
    chance = [valley(rng.random(lines.shape)) for _ in range(_UNIFORM_TABLES)]
    found = [_against_uniform("deepest dip between crowds of rows", valley(lines), chance)]
    # Chance gaps are wider in fewer dimensions, so a curve or a sheet is held to its own standard.
    views = [Space(axes[:, :2]), Space(axes)][: 1 + (axes.shape[1] > 2)]
    found += [_gap_finding(view, local_dimension(view), rng) for view in views]
    if local_dimension(views[0]) < views[0].X.shape[1]:
        # Thin strands that lie close together, as in spirals, stand out only against a plane.
        strands = _gap_finding(views[0], 2, rng)
        found.append(replace(strands, level=min(strands.level, 1)))
    return found + _against_copula(X, rng)


def _gap_finding(space: Space, dimension: int, rng: np.random.Generator) -> _Finding:
    sides = space.X.std(axis=0)[:dimension]
    boxes = rng.random((_UNIFORM_TABLES, len(space.X), len(sides))) * sides
    chance = [gap(Space(box)) for box in boxes]
    return _against_uniform("widest gap between dense groups", gap(space), chance)


def _against_uniform(what: str, seen: float, chance: list[float]) -> _Finding:
    ratio = seen / max(*chance, 1e-3)
    words = f"the {what} is {ratio:,.1f} times the largest in {len(chance)} random tables"
    return _Finding((ratio >= _WEAK_RATIO) + (ratio >= _CLEAR_RATIO), ratio / _WEAK_RATIO, words)


def _against_copula(X: Floats, rng: np.random.Generator) -> list[_Finding]:
    """The made-up tables are Gaussian, with exactly the covariance of the normal scores."""
    axes = _principal(normal_scores(X))
    if axes.shape[1] < 2:
        return []
    spreads = np.linalg.norm(axes, axis=0)
    chance = []
    for _ in range(_COPULA_TABLES):
        noise = rng.standard_normal(axes.shape)
        chance.append(tightness(np.linalg.qr(noise - noise.mean(axis=0))[0] * spreads))
    return [_tighter(tightness(axes), chance, "random tables with the same correlations")]


def _against_shuffled(bench: Workbench, size: int, rng: np.random.Generator) -> list[_Finding]:
    """Categories have no valleys. Their groups show as levels that go together."""
    categories = [list(each.columns) for each in bench.dataset.variables if each.levels]
    if not categories:
        return []
    X = sample(bench.scoring_space, size).space.X
    if not np.ptp(X, axis=0).any() or (axes := _principal(X)).shape[1] < 2:
        return []
    chance, shuffled = [], X.copy()
    for _ in range(_SHUFFLED_TABLES):
        for columns in categories:
            shuffled[:, columns] = rng.permutation(X[:, columns])
        chance.append(tightness(on_components(Space(shuffled), _MAX_AXES).X))
    return [_tighter(tightness(axes), chance, "the same table with each category shuffled")]


def _tighter(seen: Floats, chance: list[Floats], where: str) -> _Finding:
    usual = np.mean(chance, axis=0)
    deviations = (seen - usual) / np.maximum(np.std(chance, axis=0, ddof=1), 1e-9)
    strengths = np.minimum(deviations / _WEAK_DEVIATIONS, (seen - usual) / _WEAK_EXCESS)
    at = int(strengths.argmax())
    words = (
        f"a trial split by k-means explains "
        f"{seen[at]:.1%} of the variance, against {usual[at]:.1%} in {where}"
    )
    return _Finding(int(strengths[at] >= 1), float(strengths[at]), words)


def _principal(X: Floats) -> Floats:
    """The rows on their leading principal axes, without those that hold rounding error alone."""
    axes = on_components(Space(X), _MAX_AXES).X
    spreads = axes.std(axis=0)
    return axes[:, spreads > 1e-8 * spreads[0]]
