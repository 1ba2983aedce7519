"""Identities of plain data."""

import json
from hashlib import sha256


def digest(*parts: object) -> str:
    """A hash of JSON-like values that is the same in every process and on every machine."""
    return sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]
