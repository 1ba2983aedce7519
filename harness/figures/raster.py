"""A small palette image with axes, for plots that must cost about a millisecond."""

import zlib
from functools import cache, lru_cache
from io import BytesIO

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from clusterboard.geometry.arrays import Floats, Ints
from clusterboard.harness.figures.colours import NOISE_COLOUR, PALETTE, blend

Pixels = NDArray[np.uint8]
WIDTH, HEIGHT = 480, 360
LEFT, RIGHT, TOP, BOTTOM = 52, 468, 30, 316

# The palette: 16 greys from white to ink, the clusters' colours and noise, then their tints.
PAPER, GRID, FRAME, INK = 0, 1, 6, 15
FIRST_COLOUR = INK + 1
_SOLIDS = (*PALETTE, NOISE_COLOUR)
NOISE_INDEX = FIRST_COLOUR + len(PALETTE)
TINT = len(_SOLIDS)
_COLOURS = (
    *(blend("#ffffff", 30, level / INK) for level in range(INK + 1)),
    *_SOLIDS,
    *(blend(colour, 255, 0.5) for colour in _SOLIDS),
)
_PALETTE_BYTES = bytes.fromhex("".join(colour[1:] for colour in _COLOURS))


class Scale:
    """An axis: the values `low` and `high` fall on the pixels `start` and `end`."""

    def __init__(self, low: float, high: float, start: int, end: int) -> None:
        self.low, self.high, self.start, self.end = low, high, start, end

    def pixels(self, values: ArrayLike) -> Ints:
        """Values beyond the axis are pinned to its ends."""
        shares = np.clip((np.asarray(values) - self.low) / (self.high - self.low), 0, 1)
        return np.asarray(np.rint(self.start + shares * (self.end - self.start)), np.int64)

    def from_zero(self) -> "Scale":
        """The same axis, counted from its start."""
        return Scale(0, self.high - self.low, self.start, self.end)

    def ticks(self) -> Floats:
        """Up to seven round values."""
        rough = (self.high - self.low) / 7
        steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
        step = steps[steps >= rough][0]
        return np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1) * float(step) + 0


def blank() -> Pixels:
    """An empty image."""
    return np.full((HEIGHT, WIDTH), PAPER, dtype=np.uint8)


def axes(x: Scale | None, x_title: str, y: Scale | None, y_title: str) -> Pixels:
    """An image with a frame and titles, and a grid with ticks for each scale."""
    image = blank()
    if x is not None:
        for value, column in zip(x.ticks(), x.pixels(x.ticks()), strict=True):
            image[TOP:BOTTOM, column] = GRID
            write(image, f"{value:g}", column, BOTTOM + 11)
    if y is not None:
        for value, row in zip(y.ticks(), y.pixels(y.ticks()), strict=True):
            image[row, LEFT:RIGHT] = GRID
            write(image, f"{value:g}", LEFT - 5, row, align=1)
    image[BOTTOM, LEFT:RIGHT] = image[TOP:BOTTOM, LEFT] = FRAME
    write(image, x_title, (LEFT + RIGHT) // 2, HEIGHT - 14)
    write(np.rot90(image, -1), y_title, HEIGHT - (TOP + BOTTOM) // 2, 11)
    return image


def write(image: Pixels, text: str, x: int, y: int, align: float = 0.5) -> None:
    """Write ASCII text centred on the height `y`; `align` is 0 to start at `x`, 1 to end there."""
    letters = np.hstack([_letter(letter) for letter in text])
    covered = _window(image, letters, x - int(align * letters.shape[1]), y - len(letters) // 2)
    np.copyto(covered, letters, where=letters > GRID)


def paste(image: Pixels, patch: Pixels, left: int, top: int) -> None:
    """Copy a patch in, over whatever is there."""
    _window(image, patch, left, top)[:] = patch


def _window(image: Pixels, patch: Pixels, left: int, top: int) -> Pixels:
    """The part of the image that a patch covers, moved as far as is needed to keep it whole."""
    height, width = patch.shape
    left = max(0, min(left, image.shape[1] - width))
    top = max(0, min(top, image.shape[0] - height))
    return image[top : top + height, left : left + width]


@lru_cache(maxsize=4096)
def badge(number: int, colour: int) -> Pixels:
    """A cluster's number in a box of its colour."""
    digits = np.hstack([_letter(digit) for digit in str(number)])[2:-2]
    return np.pad(np.pad(digits, ((0, 0), (2, 2))), 2, constant_values=colour)


def encode(image: Pixels) -> bytes:
    """The image as a PNG."""
    picture = Image.fromarray(image)
    picture.putpalette(_PALETTE_BYTES)
    file = BytesIO()
    picture.save(file, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    return file.getvalue()


@cache
def _letter(letter: str) -> Pixels:
    font = ImageFont.load_default(13)
    image = Image.new("L", (round(font.getlength(letter)), 17))
    ImageDraw.Draw(image).text((0, 0), letter, fill=255, font=font)
    return np.asarray(np.rint(np.asarray(image) * (INK / 255)), np.uint8)
