"""Writing files so that no reader sees half of one."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from clusterboard.harness.errors import UserError


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write each file under another name, and rename it."""
    for name, content in files.items():
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(f".{uuid.uuid4().hex[:8]}.tmp")
        try:
            draft.write_bytes(content)
            draft.replace(file)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise


@contextmanager
def explained(place: Path) -> Iterator[None]:
    """Say why writing there failed."""
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Cannot write to {place}: {error.strerror}. Check that the disk has room and that "
            "the folder can be written, then run the same command again. Stored runs are kept."
        ) from None
