"""The figures' common look and layout. Lengths are inches, fixed so that no layout pass runs."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from clusterboard.harness.figures.captions import shorten
from clusterboard.harness.figures.colours import DISTINCT

HALF, WIDE = 5.0, 10.2
INK, MUTED, RULE = "#1f2933", "#5f6b7a", "#e4e7eb"
ACCENT = DISTINCT[0]
_LETTER = 0.075
_MARKERS = "os^Dv<>ph"
_OTHER_SCRIPTS = (
    "Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai", "Arial Unicode MS",
    "Microsoft YaHei", "Malgun Gothic", "Nirmala UI",
)  # fmt: skip
_STYLE: dict[str, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": "#9aa5b1",
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 5),
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "xtick.major.pad": 0,
    "ytick.major.pad": 0,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "clusterboard",
    "pdf.fonttype": 42,
}
_NO_DATES = {
    "png": {},
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


@dataclass(frozen=True)
class Drawing:
    """A figure, and what it shows in words."""

    figure: Figure
    caption: str


@contextmanager
def styled(format: str) -> Iterator[None]:
    """Draw and save inside this, whatever the user's own matplotlib settings are."""
    installed = set(fontManager.get_font_names())
    fallbacks = [name for name in _OTHER_SCRIPTS if name in installed]
    fonts = {"font.family": ["sans-serif", *([] if format == "svg" else fallbacks)]}
    with matplotlib.style.context(["default", _STYLE, fonts]), warnings.catch_warnings():
        if format == "svg":  # The viewer, not matplotlib, finds the glyphs of an SVG's text.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        yield


def save(figure: Figure, format: str) -> bytes:
    """The same bytes for the same figure."""
    file = BytesIO()
    figure.savefig(file, format=format, metadata=_NO_DATES[format])
    return file.getvalue()


def panels(
    columns: int = 1, *, height: float = 3.2, top: float = 0.2, right: float = 0.15
) -> tuple[Figure, list[Axes]]:
    """A row of plots with grids: one takes half of the page, and more take all of it."""
    figure = Figure(figsize=(HALF if columns == 1 else WIDE, height))
    step, left, bottom = figure.get_figwidth() / columns, 0.68, 0.48
    row = []
    for column in range(columns):
        box = (column * step + left, bottom, step - left - right, height - top - bottom)
        axes = place(figure, *box)
        axes.grid()
        axes.xaxis.set_major_locator(MaxNLocator(7 if columns < 3 else 6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        row.append(axes)
    return figure, row


def place(figure: Figure, left: float, bottom: float, across: float, up: float) -> Axes:
    """An Axes at a position in inches."""
    x, y = figure.get_size_inches()
    return figure.add_axes((left / x, bottom / y, across / x, up / y))


def name_axes(axes: Axes, x: str, y: str) -> None:
    """Axis titles at a fixed distance, which spares measuring the tick labels."""
    figure = axes.figure
    box = axes.bbox.transformed(figure.dpi_scale_trans.inverted())
    write = partial(
        figure.text, transform=figure.dpi_scale_trans, ha="center", rotation_mode="anchor"
    )
    write(box.x0 + box.width / 2, box.y0 - 0.38, shorten(x, 50))
    write(box.x0 - 0.52, box.y0 + box.height / 2, shorten(y, 36), rotation=90)


def whole_ticks(axes: Axes, axis: str) -> None:
    """Ticks at integers only, along "x" or "y"."""
    axes.locator_params(axis=axis, integer=True, min_n_ticks=1)  # type: ignore[arg-type]


def room(names: Sequence[str]) -> float:
    """The length of the longest name."""
    return _LETTER * max(map(cell_len, names)) + 0.15


def series_style(index: int) -> dict[str, Any]:
    """A colour and a marker, so that either tells the series apart."""
    return {"color": DISTINCT[index % len(DISTINCT)], "marker": _MARKERS[index % len(_MARKERS)]}


class Key:
    """A legend that flows along the top of a figure. Leave `height` free for it."""

    def __init__(self, names: Sequence[str], across: float) -> None:
        self.names = [shorten(name, 28) for name in names]
        self._spots: list[tuple[float, int]] = []
        x, line = 0.2, 0
        for name in self.names:
            if x + room([name]) > across:
                x, line = 0.2, line + 1
            self._spots.append((x, line))
            x += room([name]) + 0.15
        self.height = 0.2 * line + 0.35 if names else 0.1

    def draw(self, axes: Axes, styles: Sequence[dict[str, Any]]) -> None:
        """Each name beside a marker in its style."""
        inches = axes.figure.dpi_scale_trans
        top = axes.figure.bbox.transformed(inches.inverted()).y1
        for name, (x, line), style in zip(self.names, self._spots, styles, strict=True):
            y = top - 0.13 - 0.2 * line
            marker = {"marker": "s", **style, "markersize": 6}
            axes.plot(x, y, transform=inches, clip_on=False, scalex=False, scaley=False, **marker)
            axes.figure.text(x + 0.1, y - 0.04, name, transform=inches, size=8)
