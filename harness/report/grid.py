"""The table of traits against clusters, which the report and the workbook share."""

from collections.abc import Sequence

import numpy as np

from clusterboard.harness.data.profile import Profile
from clusterboard.harness.data.traits import Period, Share
from clusterboard.harness.figures.colours import blend

_ABOVE, _BELOW = "#f0a04b", "#6fb1e0"
_FAINTEST, _DEEPEST = 0.25, 2.0
"""In standard deviations."""


def leading_traits(profile: Profile, groups: Sequence[int], most: int) -> list[int]:
    """Clustered traits and then the others, up to `most` and half as many.

    Those that name one of these groups all come first, and then those that differ most.
    """
    traits = profile.traits.all
    naming = [trait for at in groups for trait in profile.telling(at, 2)]
    strength = np.abs(profile.contrasts[list(groups)]).max(axis=0, initial=0)
    for at, trait in enumerate(traits):
        if isinstance(trait, Period):
            strength[at] = np.inf
        elif isinstance(trait, Share) and strength[at] < _FAINTEST:
            # Of levels that all groups have alike, the common ones say most.
            strength[at] = _FAINTEST * float(trait.overall)
    # One of two levels says it all, and a category must not crowd out the other columns.
    room = {c.column: most // 4 if len(c.traits) > 2 else 1 for c in profile.traits.categories}
    chosen: dict[bool, list[int]] = {True: [], False: []}
    for at in dict.fromkeys([*naming, *np.argsort(-strength, kind="stable").tolist()]):
        trait = traits[at]
        own, left = chosen[trait.clustered], room.get(trait.column, 1)
        fits = len(own) < (most if trait.clustered else most // 2) and left > 0
        if fits or at in naming:
            own.append(at)
            room[trait.column] = left - 1
    found = chosen[True] + chosen[False]
    columns = list(dict.fromkeys(traits[at].column for at in found))
    return sorted(found, key=lambda at: columns.index(traits[at].column))


def tint(contrast: float) -> str:
    """Orange above the whole table and blue below it; white for no real difference."""
    depth = min(abs(contrast) / _DEEPEST, 1) if abs(contrast) >= _FAINTEST else 0
    return blend(_ABOVE if contrast > 0 else _BELOW, 255, 1 - round(depth, 1))
