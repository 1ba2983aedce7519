"""Pools and their traits take most of the training's time, so they can be kept between runs."""

from pathlib import Path

from joblib import Memory

from benchmarks.training.examples import Described, described_pool
from benchmarks.training.pools import Source, pool


def remembered(source: Source, folder: Path | None) -> Described:
    """Delete `folder`/traits after changing a trait, and all after changing a table or pool."""
    pools, traits = (Memory(folder and folder / name, verbose=0) for name in ("pools", "traits"))
    return traits.cache(described_pool)(source, pools.cache(pool)(source))  # type: ignore[no-any-return]
