"""How many workers the free memory holds."""

from contextlib import suppress
from pathlib import Path

import psutil

_IDLE_BYTES = 350_000_000
_COPIES = 14
"""Of its table: a worker holds one for each scaler, with components, samples and work space."""
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def free_bytes() -> int:
    """What new processes can take without swapping, and within a container's limit."""
    free = psutil.virtual_memory().available
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # There is no such file, or it says "max".
            free = min(free, int(Path(file).read_text()) - psutil.Process().memory_info().rss)
    return int(free)


def workers_within(free: int, table_bytes: int = 0) -> int:
    """At least one. The main process grows by about half as much as a worker."""
    return max(1, int(free / (_IDLE_BYTES + _COPIES * table_bytes) - 0.5))
