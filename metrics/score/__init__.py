"""`score`, the default objective. Importing this package alone loads nothing numerical."""

from functools import cache
from hashlib import sha256
from pathlib import Path

MODEL_FILE = Path(__file__).with_name("model.json")


@cache
def model_digest() -> str:
    """A hash of the weights, which is part of each run's identity. Line ends do not count."""
    return sha256(b"".join(MODEL_FILE.read_bytes().split())).hexdigest()[:32]
