"""How a table was read, in a few lines."""

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.output.wording import counted, listing


def summary_lines(dataset: Dataset, notes: bool = True) -> list[str]:
    """What `run` prints before it starts."""
    reading = dataset.reading
    columns = reading.get("columns", [])
    features = reading.get("features", dataset.features)
    size = f"{counted(len(dataset.X), 'row')} × {counted(len(features), 'feature')}"
    lines = [f"{dataset.name}: {size} ({listing(features, most=6)})"]
    if dataset.ids is not None:
        lines.append(f"ID: {dataset.ids.name}")
    if dataset.references:
        noise = int((dataset.references[0] < 0).sum())
        classes = f"{dataset.references[0].max() + 1} classes"
        classes += f", {counted(noise, 'row')} of noise or unknown" if noise else ""
        lines.append(f"Label, for scoring only: {reading.get('label') or 'built in'} ({classes})")
    for title, role in (("Descriptors, not clustered", "descriptor"), ("Ignored", "ignored")):
        if found := [f"{c['name']} ({c['reason']})" for c in columns if c["role"] == role]:
            lines.append(f"{title}: {listing(found)}")
    if encoded := [f"{c['name']} ({c['levels']} levels)" for c in columns if "levels" in c]:
        lines.append(f"Encoded, each weighing as one feature: {listing(encoded)}")
    for category, title in ((False, "imputed with the median"), (True, "given no level")):
        alike = [c for c in columns if ("levels" in c) == category]
        if gaps := {c["name"]: c["missing"] for c in alike if c.get("missing")}:
            each = listing(f"{name} ({count:,})" for name, count in gaps.items())
            lines.append(f"{counted(sum(gaps.values()), 'missing value')} {title}: {each}")
    if left_out := len(dataset.kept) - len(dataset.X):
        lines.append(f"{counted(left_out, 'row')} without any feature left out of the fit")
    if reading.get("decimal") == ",":
        lines.append("Numbers have a decimal comma")
    if not reading.get("encoding", "utf").startswith("utf"):
        lines.append(f"Text is read as {reading['encoding']}; --encoding overrules")
    lines += reading.get("notes", []) if notes else []
    return [lines[0], *(f"  {line}" for line in lines[1:])]
