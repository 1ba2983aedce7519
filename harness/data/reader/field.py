"""What a column holds, as far as its role depends on it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.data.reader import cells as cell
from clusterboard.harness.data.reader.limits import MAX_LEVELS
from clusterboard.harness.data.reader.table import Cells, Table

_DATE = r"^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[ -][A-Za-z]{3,9}[ -]\d{2,4})([ T].*)?$"
_MOST_GRADES = 12
_HEAD = 1000


@dataclass(eq=False)
class Field:
    """A column while its role is decided."""

    table: Table
    position: int
    decimal: str
    missing: tuple[str, ...]
    role: str = ""
    reason: str = ""
    codes: tuple[float, ...] = ()
    """The numbers that were found to stand for a gap."""

    def __post_init__(self) -> None:
        self.name = self.table.names[self.position]
        self.cells = self.table.columns[self.position]
        wordy = self.position in self.table.categories or cell.is_wordy(self.cells, self.missing)
        self.numbers = None if wordy else cell.as_numbers(self.cells, self.decimal, self.missing)
        self._survey()

    def _survey(self) -> None:
        self.known: Floats = np.empty(0)
        if self.numbers is not None:
            gaps = np.isnan(self.numbers.values)
            self.known = self.numbers.values[~gaps] if gaps.any() else self.numbers.values
        some = self.known if len(self.known) else np.zeros(1)
        self.low, self.high = float(some.min()), float(some.max())
        self.span = self.high - self.low
        self.strays = 0 if self.numbers is None else len(self.numbers.strays)
        few = self.strays <= max(2, len(self.known) / 10) and self.strays <= len(self.known)
        self.numeric = self.numbers is not None and few
        """Whether it is all numbers, or so nearly that the words must be mistakes."""

    def give(self, role: str, reason: str) -> None:
        self.role, self.reason = role, reason

    def blank(self, codes: tuple[float, ...]) -> int:
        """Make gaps of these values, and count them."""
        assert self.numbers
        coded = np.isin(self.numbers.values, codes)
        self.numbers = replace(self.numbers, values=np.where(coded, np.nan, self.numbers.values))
        self.codes = codes
        self._survey()
        return int(coded.sum())

    @cached_property
    def words(self) -> str:
        """The name as lower-case words: CustomerID and customer_id give "customer id"."""
        parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=ID)(?=[A-Z][a-z])", " ", self.name)
        return " ".join(re.findall(r"[^\W_]+|#", parted.lower()))

    @cached_property
    def text(self) -> Cells:
        return cell.as_category(self.cells, self.missing)

    @cached_property
    def lists(self) -> bool:
        return cell.is_vector(self.cells)

    @cached_property
    def lengths(self) -> list[int]:
        """The lengths of its lists, empty ones aside."""
        found = pc.unique(pc.list_value_length(self.cells)).to_pylist() if self.lists else []
        return sorted(filter(None, found))

    @property
    def filled(self) -> int:
        if self.lists:
            return len(self.cells) - int(self.cells.null_count)
        return len(self.known) if self.numeric else len(self.text) - int(self.text.null_count)

    @cached_property
    def whole(self) -> bool:
        parts = (self.known[:100], self.known)
        return self.numeric and all(np.array_equal(part, np.rint(part)) for part in parts)

    @property
    def exact(self) -> bool:
        """Whether its numbers tell its cells apart. Integers beyond 2⁵³ differ only as text."""
        return self.numeric and max(self.high, -self.low) < 2**53

    @property
    def digits(self) -> int:
        """How many digits its whole numbers have, or 0 if that varies."""
        low, high = f"{self.low:.0f}", f"{self.high:.0f}"
        return len(low) if self.whole and low.isdecimal() and len(low) == len(high) else 0

    @cached_property
    def distinct(self) -> int:
        values = pa.array(self.known) if self.exact else self.text
        # Keys are often sorted, which is ten times quicker to see than to count them.
        if (
            len(values) > 1000
            and pc.all(pc.less(values[:-1], values[1:]), skip_nulls=False).as_py()
        ):
            return len(values)
        return int(pc.count_distinct(values).as_py())

    def exceeds(self, count: int) -> bool:
        """Whether it has more different values than this. Its first cells mostly settle that."""
        if len(self.cells) > _HEAD > count and not self.numeric:
            first = cell.as_category(self.cells.slice(0, _HEAD), self.missing)
            if pc.count_distinct(first).as_py() > count:
                return True
        return self.distinct > count

    @property
    def unique(self) -> bool:
        """Whether each row has a word or an integer of its own."""
        first = cell.as_text(self.cells.slice(0, _HEAD))
        repeats = len(first.unique()) < len(first)
        return (self.whole or not self.numeric) and not repeats and self.distinct == len(self.cells)

    @cached_property
    def mostly_unique(self) -> bool:
        """Whether most of its filled cells hold a text that no other does."""
        counts = pc.value_counts(self.text.drop_null()).field("counts").to_numpy()
        return bool(2 * np.count_nonzero(counts == 1) > counts.sum())

    @cached_property
    def categorical(self) -> bool:
        """Whether it is text of a few recurring values. These may be the likes of 1, 2 and 3+."""
        if self.numeric or self.lists or self.dates:
            return False
        most = MAX_LEVELS if self.numbers is None else _MOST_GRADES
        return not (self.exceeds(most) or self.mostly_unique)

    @property
    def dates(self) -> bool:
        return self.all_match(_DATE)

    @property
    def nameless(self) -> bool:
        header = self.table.header
        return header is not None and bool(
            re.fullmatch(r"(Unnamed: ?\d+(\.\d+)?|__index_level_\d+__)?", header[self.position])
        )

    def all_match(self, pattern: str) -> bool:
        sample = cell.as_category(cell.spread(self.cells), self.missing)
        return bool(pc.all(pc.match_substring_regex(sample, pattern)).as_py())

    @property
    def zero_padded(self) -> bool:
        """Whether it holds codes such as 00417, all of one length."""
        if not (self.whole and cell.is_text(self.cells) and self.all_match(r"^\d{4,}$")):
            return False
        lengths = pc.count_distinct(pc.binary_length(self.text)).as_py()
        return bool(lengths == 1 and pc.any(pc.starts_with(self.text, "0")).as_py())
