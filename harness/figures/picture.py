"""A finished figure, as it travels from a worker to the report. Imports no plotting library."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Picture:
    """Its text is left as text, so that the reader's browser supplies the fonts of any script."""

    name: str
    section: str
    """Where the report shows it: "clusters", "comparison", "search" or "data"."""
    title: str
    caption: str
    svg: bytes
    wide: bool = False
    """Whether it needs the page's whole width rather than half."""
    order: int = 0
    """Its place within the section."""
