"""A whole dataset as bytes: an .npz of arrays, JSON and Parquet, none of which can hold code."""

import io
import json
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.data.variables import Variable
from clusterboard.harness.errors import UserError


def to_bytes(dataset: Dataset) -> bytes:
    """Not compressed, since measurements hardly shrink."""
    keys = ("name", "features", "classes", "reading", "distance")
    about = {key: getattr(dataset, key) for key in keys}
    about["variables"] = [
        vars(each) | {"columns": [each.columns.start, each.columns.stop]}
        for each in dataset.variables
    ]
    about["anchors"] = None if dataset.anchors is None else dataset.anchors.to_dict()
    blobs = {"about": json.dumps(about).encode()}
    if dataset.ids is not None:
        blobs["ids"] = dataset.ids.to_frame().to_parquet(index=False)
    if dataset.descriptors.shape[1]:
        blobs["descriptors"] = dataset.descriptors.to_parquet(index=False)
    arrays: dict[str, Any] = {key: np.frombuffer(blob, np.uint8) for key, blob in blobs.items()}
    arrays |= {key: getattr(dataset, key) for key in ("X", "weights", "kept")}
    buffer = io.BytesIO()
    np.savez(buffer, references=np.array(dataset.references, dtype=np.int64), **arrays)
    return buffer.getvalue()


def from_bytes(data: bytes) -> Dataset:
    """The dataset that `to_bytes` stored."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as stored:
            about = json.loads(stored["about"].tobytes())
            about = about if "variables" in about else _from_format_1(about)
            frames = {
                key: pd.read_parquet(io.BytesIO(stored[key].tobytes()))
                for key in ("ids", "descriptors")
                if key in stored
            }
            return Dataset(
                name=about["name"],
                X=stored["X"],
                features=tuple(about["features"]),
                weights=stored["weights"],
                kept=stored["kept"],
                references=tuple(stored["references"]),
                classes=tuple(about["classes"]),
                ids=frames["ids"].iloc[:, 0] if "ids" in frames else None,
                descriptors=frames.get("descriptors", pd.DataFrame()),
                reading=about["reading"],
                distance=about["distance"],
                variables=tuple(_variable(**each) for each in about["variables"]),
                anchors=None if about["anchors"] is None else pd.Series(about["anchors"]),
            )
    except (ValueError, KeyError, EOFError, OSError, zipfile.BadZipFile):
        raise UserError("The stored table is damaged. Run again on the original file.") from None


def _variable(
    name: str,
    columns: list[int],
    levels: list[str | None],
    codes: Sequence[float] = (),
    vector: str | None = None,
) -> Variable:
    return Variable(name, range(*columns), tuple(levels), tuple(codes), vector)


def _from_format_1(about: dict[str, Any]) -> dict[str, Any]:
    """That format knows Euclidean tables only, and lists a category's levels in the reading."""
    variables, start = [], 0
    for column in about["reading"].get("columns", []):
        if column["role"] == "feature":
            if levels := column.get("levels", []):
                column["levels"] = len(levels)
            stop = start + max(len(levels), 1)
            variables.append({"name": column["name"], "columns": [start, stop], "levels": levels})
            start = stop
    return about | {"distance": "euclidean", "variables": variables, "anchors": None}
