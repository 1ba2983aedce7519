"""What kind of table it is, and so which columns are clustered under which distance."""

import re
from dataclasses import dataclass

import numpy as np

from clusterboard.harness.data.reader.field import Field
from clusterboard.harness.data.reader.selection import UNNAMED, Selection
from clusterboard.harness.data.reader.vectors import LEAST_ELEMENTS, find_vectors
from clusterboard.harness.errors import UserError
from clusterboard.harness.output.wording import listing

_LATITUDE = re.compile(r"(.* )?(lat|latitude?|latitudine|breitengrad)( deg(rees)?| dd)?")
_LONGITUDE = re.compile(r"(.* )?(lon|lng|long|longitude?|longitudine|längengrad)( deg(rees)?| dd)?")
_TEXT = ("text", "numbers mixed with words")


@dataclass(frozen=True)
class Kind:
    """A `Dataset.distance`, why it was chosen, and the features in order."""

    distance: str
    reason: str
    features: list[Field]


def choose_kind(fields: list[Field], selection: Selection, distance: str | None) -> Kind:
    """Settle the features. `distance` is the user's, if any."""
    lists = [field for field in fields if field.reason == "lists of numbers"]
    if lists and not selection.only and distance not in ("haversine", "mixed"):
        longest = max(lists, key=lambda field: field.lengths[0])
        # A list that is shorter than the rest of the row is only some more of its numbers.
        least = max(LEAST_ELEMENTS, len(_features(fields)))
        if longest.lengths[0] >= least and not selection.everything:
            _narrow(fields, [], "beside vectors")
        longest.give("feature", "vectors")
    categories = [field for field in fields if field.reason in _TEXT and field.categorical]
    if selection.everything or (distance == "mixed" and not selection.only):
        for field in categories:
            field.give("feature", "categories")
    features = _features(fields)
    if distance == "haversine":
        return Kind(
            distance, "asked for", _narrow(fields, _asked_places(features), "beside places")
        )
    if distance == "cosine":
        if words := [repr(f.name) for f in features if not (f.numeric or f.lists)]:
            raise UserError(f"--distance cosine needs numbers. Leave out {listing(words)}.")
        if len(features) == 1 and not features[0].lists:
            raise UserError("--distance cosine needs two columns or more, or one of lists.")
        return Kind(distance, "asked for", features)
    if distance is None:
        if len(features) == 1 and max(features[0].lengths, default=0) >= LEAST_ELEMENTS:
            return Kind("cosine", "a column of vectors", features)
        if len(features) == 2 and (places := _places(features)):
            return Kind("haversine", "latitude and longitude are the only features", places)
        if vectors := find_vectors(features, fields):
            elements, reason = vectors
            return Kind("cosine", reason, _narrow(fields, elements, "beside vectors"))
        if not (selection.only or selection.everything or any(field.lists for field in features)):
            enough = len(categories) >= sum(field.numeric for field in features)
            for field in categories:
                field.give("feature" if enough else "descriptor", "categories")
    features = _features(fields)
    if distance != "euclidean" and any(not (f.numeric or f.lists) for f in features):
        return Kind("mixed", "there are categories among the features", features)
    return Kind("euclidean", "asked for" if distance == "euclidean" else "numbers", features)


def _features(fields: list[Field]) -> list[Field]:
    return [field for field in fields if field.role == "feature"]


def _narrow(fields: list[Field], kept: list[Field], reason: str) -> list[Field]:
    """Other columns of numbers describe, unless the user named them."""
    chosen = set(kept)
    for field in fields:
        if field.reason == "numbers" and field not in chosen:
            field.give("descriptor", f"numbers {reason}")
    return kept


def describes_by_number(field: Field) -> bool:
    """Whether a descriptor holds measurements, as against text or codes."""
    passed_over = field.reason == UNNAMED or field.reason.startswith("numbers beside")
    return passed_over or (field.numeric and not field.whole)


def _places(features: list[Field]) -> list[Field]:
    """The latitude and the longitude, if names and ranges show one of each."""
    north = [f for f in features if f.numeric and _LATITUDE.fullmatch(f.words)]
    east = [f for f in features if f.numeric and _LONGITUDE.fullmatch(f.words)]
    return north + east if len(north) == len(east) == 1 and _on_globe(*north, *east) else []


def _on_globe(north: Field, east: Field) -> bool:
    """A few rows off the globe are slips, and are reported. Many mean other units."""
    return bool(np.mean(abs(north.known) <= 90) > 0.9 and np.mean(abs(east.known) <= 360) > 0.9)


def _asked_places(features: list[Field]) -> list[Field]:
    named = {field for field in features if field.reason != "numbers"}
    if (places := _places(features)) and named <= set(places):
        return places
    if len(features) != 2 or not all(field.numeric for field in features):
        raise UserError(
            "--distance haversine needs two columns of degrees. Name the latitude and the "
            "longitude in --features."
        )
    first, second = features
    swapped = _LONGITUDE.fullmatch(first.words) or _LATITUDE.fullmatch(second.words)
    if swapped or abs(first.known).max() > 90 >= abs(second.known).max():
        first, second = second, first
    if not _on_globe(first, second):
        raise UserError(
            f"--distance haversine needs degrees, but {first.name!r} goes beyond 90 or "
            f"{second.name!r} beyond 360. For map coordinates, use --distance euclidean."
        )
    return [first, second]
