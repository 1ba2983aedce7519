"""A whole dataset as bytes: an .npz of arrays, JSON and Parquet, none of which can hold code."""

import io
import json
import zipfile
from typing import Any

import numpy as np
import pandas as pd

from clusterboard.harness.data.dataset import Dataset
from clusterboard.harness.errors import UserError


def to_bytes(dataset: Dataset) -> bytes:
    """Not compressed, since measurements hardly shrink."""
    about = {key: getattr(dataset, key) for key in ("name", "features", "classes", "reading")}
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
            )
    except (ValueError, KeyError, EOFError, OSError, zipfile.BadZipFile):
        raise UserError("The stored table is damaged. Run again on the original file.") from None
