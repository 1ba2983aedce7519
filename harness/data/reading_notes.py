"""How a table was read, in a few lines."""

from typing import Any

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.output.wording import counted, listing, percent


def summary_lines(dataset: Dataset, notes: bool = True) -> list[str]:
    """What `run` prints before it starts. Without `notes`, no line quotes the file."""
    reading = dataset.reading
    columns = reading.get("columns", [])
    features = reading.get("features", dataset.features)
    size = f"{counted(len(dataset.X), 'row')} × {counted(len(features), 'feature')}"
    lines = [f"{dataset.name}: {size} ({listing(features, most=6)})"]
    left_out = len(dataset.kept) - len(dataset.X)
    if dataset.distance != "euclidean":
        lines.append(f"Distance: {distance_in_words(dataset)}")
    if dataset.ids is not None:
        lines.append(f"ID: {dataset.ids.name}")
    if dataset.references:
        noise = int((dataset.references[0] < 0).sum())
        classes = f"{dataset.references[0].max() + 1} classes"
        classes += f", {counted(noise, 'row')} of noise or unknown" if noise else ""
        lines.append(f"Label, for scoring only: {reading.get('label') or 'built in'} ({classes})")
    lines += _unclustered(columns)
    lines += _gaps(dataset, columns)
    for reason, count in reading.get("left_out", {"without any feature": left_out}).items():
        lines += [f"{counted(count, 'row')} {reason} left out of the fit"] if count else []
    if reading.get("decimal") == ",":
        lines.append("Numbers have a decimal comma")
    if not reading.get("encoding", "utf").startswith("utf"):
        lines.append(f"Text is read as {reading['encoding']}. If names look wrong, give --encoding")
    lines += reading.get("notes", []) if notes else []
    return [lines[0], *(f"  {line}" for line in lines[1:])]


def distance_in_words(dataset: Dataset) -> str:
    """How rows are compared, and why."""
    reading, width = dataset.reading, dataset.X.shape[1]
    categories = [variable.name for variable in dataset.variables if variable.levels]
    words = {
        "euclidean": "the straight line between rows",
        "mixed": f"with the categories {listing(categories, most=6)}",
        "cosine": f"the angle between vectors of {width:,} numbers",
        "haversine": "kilometres on the globe",
        "precomputed": f"as given, by {counted(width, 'principal coordinate')}",
    }[dataset.distance]
    if (kept := reading.get("distance_kept")) is not None:
        words += f", keeping {percent(round(kept, 6))} of the matrix"
    reason = reading.get("distance_reason") if dataset.distance != "mixed" else None
    return f"{dataset.distance}, {words}" + (f" ({reason})" if reason else "")


def _unclustered(columns: list[dict[str, Any]]) -> list[str]:
    described = [column for column in columns if column["role"] == "descriptor"]
    categories = [column["name"] for column in described if column["reason"] == "categories"]
    lines = [
        f"Categories, not clustered as there are more columns of numbers: {listing(categories)}. "
        "To cluster on them too, pass --features all, or --features +NAME"
    ] * bool(categories)
    for title, group in (
        ("Descriptors, not clustered", [c for c in described if c["reason"] != "categories"]),
        ("Ignored", [column for column in columns if column["role"] == "ignored"]),
    ):
        if found := [f"{column['name']} ({column['reason']})" for column in group]:
            lines.append(f"{title}: {listing(found)}")
    return lines


def _gaps(dataset: Dataset, columns: list[dict[str, Any]]) -> list[str]:
    lines = []
    encoded = [f"{c['name']} ({c['levels']} levels)" for c in columns if "levels" in c]
    if encoded and dataset.distance == "euclidean":
        lines.append(f"Encoded, each weighing as one feature: {listing(encoded)}")
    numbers = "filled with the median" if dataset.measured else "taken as 0"
    levels = "in categories" if dataset.distance == "mixed" else "given no level"
    for category, title in ((False, numbers), (True, levels)):
        alike = [c for c in columns if ("levels" in c) == category]
        if gaps := {c["name"]: c["missing"] for c in alike if c.get("missing")}:
            each = listing(f"{name} ({count:,})" for name, count in gaps.items())
            lines.append(f"{counted(sum(gaps.values()), 'missing value')} {title}: {each}")
    return lines
