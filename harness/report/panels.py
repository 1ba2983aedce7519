"""One partition as the page shows it: its clusters, their traits, and a view of the rows.

The page is passed on, so it tells nothing of a group of a few rows but its size, and gives no
means from which such rows could be worked out.
"""

from dataclasses import dataclass

import numpy as np

from clusterboard.geometry.space import Space
from clusterboard.harness.data.disclosure import FEW_ROWS, Audit
from clusterboard.harness.data.profile import Profile
from clusterboard.harness.data.traits import Trait
from clusterboard.harness.figures.colours import cluster_colours
from clusterboard.harness.figures.projection import (
    Projection,
    legible,
    name_places,
    overflows,
    view_limits,
    view_shares,
)
from clusterboard.harness.leaderboard.alternatives import Offer
from clusterboard.harness.report.grid import leading_traits, tint

VIEW = np.array([520, 400])
"""The view's width and height. A row's place in it is known to one of these steps."""
_MARGIN = 12
_TRAITS = 12


@dataclass(frozen=True)
class Detail:
    """How much a panel holds."""

    clusters: int
    dots: int


FULL, BRIEF = Detail(60, 2000), Detail(12, 800)


@dataclass(frozen=True)
class Card:
    """One cluster, or the noise."""

    cluster: int
    colour: str
    name: str
    size: int
    share: float
    facts: list[str]
    cells: list[tuple[str, str]]
    """The text and the tint for each of the panel's traits; none for a few rows."""


@dataclass(frozen=True)
class View:
    """The rows on a plane."""

    paths: dict[str, str]
    """By colour, an SVG path of dots."""
    marks: list[tuple[int, str, int, int]]
    """The number, colour and place of each cluster whose mark hides no other."""
    axes: tuple[str, str]
    dots: int
    lone: int
    """How many rows are left out, since their dots would give them away."""
    overflows: bool


@dataclass(frozen=True)
class Panel:
    offer: Offer
    cards: list[Card]
    traits: list[Trait]
    view: View


def panel(offer: Offer, profile: Profile, space: Space, detail: Detail, audit: Audit) -> Panel:
    colours = cluster_colours(space, offer.labels)
    shown = [at for at, cluster in enumerate(profile.clusters) if cluster < detail.clusters]
    told = [at for at in shown if profile.sizes[at] >= FEW_ROWS]
    traits = {t: profile.traits.all[t] for t in leading_traits(profile, told, _TRAITS)}
    places = profile.dataset.distance == "haversine"  # Their names are figures too.
    most_facts = 3 if len(shown) <= 5 else 2

    def card(at: int) -> Card:
        cluster, rows = profile.clusters[at], profile.rows[at]
        name, facts, cells = "noise" if cluster < 0 else "too few rows to describe", [], []
        if at in told and (not (traits or places) or audit.admits(rows)):
            name, facts = profile.names[at], profile.facts(at, most_facts)
            tints = map(tint, profile.contrasts[at, list(traits)])
            cells = [(t.text(t.value(rows)), next(tints)) for t in traits.values()]
        elif at in told:
            name = "too like another cluster to describe" if places else profile.names[at]
            telling = (profile.traits.all[t] for t in profile.telling(at, most_facts))
            facts = [f"{t.title}: {t.rough(rows)}" for t in telling]
            tints = map(tint, profile.contrasts[at, list(traits)])
            cells = [(t.rough(rows), next(tints)) for t in traits.values()]
        return Card(cluster, colours[cluster], name, len(rows), profile.shares[at], facts, cells)

    view = _view(offer, space, colours, detail.dots)
    return Panel(offer, list(map(card, shown)), list(traits.values()), view)


def _view(offer: Offer, space: Space, colours: list[str], most: int) -> View:
    plane = space.shared(Projection)
    rows, lone = plane.shown(offer.labels, most)
    points, labels = plane.place(space.X[rows])[:, :2], offer.labels[rows]
    frame = points if len(rows) else np.zeros((1, 2))
    shares = np.abs([0, 1] - view_shares(points, frame))
    if plane.is_map:
        steps = np.ptp([view_limits(axis) for axis in frame.T], axis=1) / VIEW
        shares = 0.5 + (shares - 0.5) * steps / steps.max()
    spots = np.rint(_MARGIN + shares * (VIEW - 2 * _MARGIN))
    shades = np.array(colours)[labels]
    paths = {
        colour: "".join(f"M{x} {y}h0" for x, y in spots[shades == colour].astype(int).tolist())
        for colour in dict.fromkeys(shades.tolist())
    }
    places = name_places(spots, labels, len(colours) - 1)
    marks = [(c, colours[c], int(places[c, 0]), int(places[c, 1])) for c in legible(places, 22, 22)]
    return View(paths, marks, (plane.title(0), plane.title(1)), len(rows), lone, overflows(frame))
