"""Keeping credentials out of everything that we print or store."""

import os
import re
from collections.abc import Iterable

_IN_ADDRESS = re.compile(r"(?<=://)[^\s/]*@|(?<=://)[^\s/:@]*:[^\s@]*@")
_QUERY = re.compile(r"(://[^\s?]*)\?\S*=[^\s'\"]*")
_SECRET_NAME = re.compile(r"PASSWORD|PASSWD|SECRET|TOKEN|CREDENTIAL|_KEY", re.IGNORECASE)


def without_credentials(text: str, private: Iterable[object] = ()) -> str:
    """`text` without addresses' users, passwords and queries, and without known secrets."""
    if not text:
        return text
    secrets = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for secret in sorted([*secrets, *map(str, private)], key=len, reverse=True):
        if len(secret) >= 6:
            text = text.replace(secret, "***")
    return _QUERY.sub(r"\1", _IN_ADDRESS.sub("", text))
