"""Places as points in space, in kilometres from the Earth's centre.

The straight line between two points, their chord, grows with their distance on the surface. So
neighbours, trees and density are those of the globe, and no meridian or pole is special.
"""

import numpy as np
from numpy.typing import ArrayLike

from clusterboard.geometry.arrays import Floats
from clusterboard.geometry.space import Space

RADIUS = 6371.0088
"""The Earth's mean radius in kilometres."""


class Globe(Space):
    """A space whose rows are places."""


def to_points(latitude: ArrayLike, longitude: ArrayLike) -> Floats:
    """(..., 3) from degrees."""
    north, east = np.radians(latitude), np.radians(np.mod(longitude, 360))
    ring = np.cos(north)
    unit = np.stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)], axis=-1)
    return np.asarray(RADIUS * unit)


def to_degrees(points: Floats) -> tuple[Floats, Floats]:
    """The latitude and longitude above each point, which may be a mean of places."""
    x, y, z = np.moveaxis(points, -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def arc(chords: ArrayLike) -> Floats:
    """Kilometres on the surface."""
    return np.asarray(2 * RADIUS * np.arcsin(np.minimum(np.divide(chords, 2 * RADIUS), 1)))


def chord(kilometres: float) -> float:
    """The inverse of `arc`."""
    return float(2 * RADIUS * np.sin(min(kilometres / (2 * RADIUS), np.pi / 2)))


def flattened(points: Floats, centre: Floats) -> Floats:
    """(m, 2) kilometres east and north on the azimuthal equidistant map about `centre`."""
    latitude, longitude = map(float, to_degrees(centre))
    axes = to_points([0, latitude + 90, latitude], [longitude + 90, longitude, longitude]) / RADIUS
    east, north, up = axes @ points.T
    distance, bearing = RADIUS * np.arctan2(np.hypot(east, north), up), np.arctan2(east, north)
    return np.column_stack([distance * np.sin(bearing), distance * np.cos(bearing)])
