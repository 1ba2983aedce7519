"""Which columns are features, and which identify, label or describe the rows."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterboard.geometry.arrays import Floats
from clusterboard.harness.config.reading import ReadOptions
from clusterboard.harness.data.reader import cells as cell
from clusterboard.harness.data.reader.table import Cells, Table, each, find
from clusterboard.harness.errors import UserError

LABEL_NAMES = ("class", "label", "target", "diagnosis", "species", "classes", "labels")
_THING = (
    "(customer|cust|client|user|member|account|patient|subject|sample|student|employee|person"
    "|passenger|respondent|order|invoice|transaction|product|item|record|case|row|serial|id)"
)
_ID_NAME = re.compile(rf"(.* )?(id|uuid|guid|identifier)|id .*|{_THING}id")
_KEY_NAME = re.compile(
    rf"{_THING}( code)? ?(no|nr|num|number|code|key)?|(s|sl|sr|lfd) ?n[or]"
    "|index|idx|no|nr|obs|observation|key|#|level 0"
)
_CODE_NAME = re.compile(
    r"year|date|timestamp|(.* )?(zip|zip ?code|post(al)? ?code|phone( number)?)"
)
_DATE = r"^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[ -][A-Za-z]{3,9}[ -]\d{2,4})([ T].*)?$"
_DATE_WORDS = frozenset({"date", "dt", "dob", "born", "joined", "created", "updated", "signup"})
_DAY_NUMBER = r"^((19|20)\d\d[01]\d[0-3]\d|[1-4]\d{4})$"
"""As 20240131, or as a spreadsheet counts days."""


@dataclass(eq=False)
class Field:
    """A column while its role is decided."""

    table: Table
    position: int
    decimal: str
    missing: tuple[str, ...]
    role: str = ""
    reason: str = ""

    def __post_init__(self) -> None:
        self.name = self.table.names[self.position]
        self.cells = self.table.columns[self.position]
        wordy = self.position in self.table.categories or cell.is_wordy(self.cells, self.missing)
        self.numbers = None if wordy else cell.as_numbers(self.cells, self.decimal, self.missing)
        self.known: Floats = np.empty(0)
        if self.numbers is not None:
            gaps = np.isnan(self.numbers.values)
            self.known = self.numbers.values[~gaps] if gaps.any() else self.numbers.values
        self.span = float(self.known.max()) - float(self.known.min()) if len(self.known) else 0.0

    def give(self, role: str, reason: str) -> None:
        self.role, self.reason = role, reason

    @cached_property
    def words(self) -> str:
        """The name as lower-case words: CustomerID and customer_id give "customer id"."""
        parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=ID)(?=[A-Z][a-z])", " ", self.name)
        return " ".join(re.findall(r"[^\W_]+|#", parted.lower()))

    @cached_property
    def text(self) -> Cells:
        return cell.as_category(self.cells, self.missing)

    @property
    def strays(self) -> int:
        return 0 if self.numbers is None else len(self.numbers.strays)

    @property
    def numeric(self) -> bool:
        """Whether it is all numbers, or so nearly that the words must be mistakes."""
        few = self.strays <= max(2, len(self.known) / 10) and self.strays <= len(self.known)
        return self.numbers is not None and few

    @property
    def filled(self) -> int:
        return len(self.known) if self.numeric else len(self.text) - int(self.text.null_count)

    @cached_property
    def whole(self) -> bool:
        parts = (self.known[:100], self.known)
        return self.numeric and all(np.array_equal(part, np.rint(part)) for part in parts)

    @cached_property
    def distinct(self) -> int:
        # Integers beyond 2⁵³ differ only as text.
        exact = self.numeric and np.abs(self.known).max(initial=0) < 2**53
        return int(pc.count_distinct(pa.array(self.known) if exact else self.text).as_py())

    @property
    def unique(self) -> bool:
        """Whether each row has a word or an integer of its own."""
        first = cell.as_text(self.cells.slice(0, 1000))
        repeats = len(first.unique()) < len(first)
        return (self.whole or not self.numeric) and not repeats and self.distinct == len(self.cells)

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


def assign_roles(table: Table, options: ReadOptions, decimal: str) -> list[Field]:
    """Every column with its role. The first rule that applies to a column decides."""
    missing = tuple(map(str, options.missing))
    positions = range(len(table.columns))
    fields = each(lambda at: Field(table, at, decimal, missing), positions, len(table))
    _obey(fields, options)
    for field in _open(fields):
        _ignore_if_void(field)
    _find_id(fields)
    _find_label(fields)
    for field in _open(fields):
        if reason := _why_it_describes(field):
            field.give("descriptor", reason)
        elif options.features:
            field.give("descriptor", "not named in --features")
        else:
            field.give("feature", "numbers")
    return fields


def doubts(fields: list[Field]) -> list[str]:
    """What a user should check about the roles."""
    notes = []
    roles = {field.role for field in fields}
    guessed = [field for field in fields if field.reason == "numbers"]
    codes = [field for field in guessed if "label" not in roles and _is_coded(field)]
    # Many such columns are counts or ratings, and a label is nearly always at one end.
    ends = [field for field in codes if field in (guessed[0], guessed[-1])]
    for field in codes if len(codes) <= 3 else ends:
        flag = field.position + 1 if field.table.header is None else repr(field.name)
        notes.append(
            f"{field.name!r} holds {field.distinct} integer codes and is clustered. "
            f"If they are known classes, pass --label {flag}."
        )
    first = fields[0]
    if (
        first in guessed
        and "id" not in roles
        and len(first.cells) >= 20
        and first.whole
        and first.unique
    ):
        notes.append(
            f"{first.name!r} is clustered, but never repeats. If it is an ID, pass --id 1."
        )
    for field in fields:
        if field.role == "descriptor" and field.numbers is not None and field.strays:
            places = cell.name_cells(field.table, field.position, field.numbers.strays)
            notes.append(f"{field.name!r} is not clustered: among its numbers are {places}.")
    return notes


def _open(fields: list[Field]) -> list[Field]:
    return [field for field in fields if not field.role]


def _obey(fields: list[Field], options: ReadOptions) -> None:
    names = fields[0].table.names
    for flag, role, columns in (
        ("--label", "label", [options.label]),
        ("--id", "id", [options.id]),
        ("--drop", "ignored", options.drop),
        ("--features", "feature", options.features),
    ):
        for field in (fields[find(given, names, flag)] for given in columns if given is not None):
            if field.role not in ("", role):
                raise UserError(f"{field.name!r} is {field.reason} and in {flag}. Choose one.")
            if role in ("label", "feature") and not field.filled:
                raise UserError(f"{field.name!r} is empty. Take it out of {flag}.")
            field.give(role, f"named in {flag}")


def _ignore_if_void(field: Field) -> None:
    if cell.is_bulk(field.cells):
        field.give("ignored", "files or documents")
    elif not field.filled:
        field.give("ignored", "empty")
    elif field.nameless and field.position and 2 * field.filled < len(field.cells):
        field.give("ignored", "no name, and mostly empty")
    elif field.numeric:
        if not field.strays and field.span == 0 and field.distinct == 1:
            field.give("ignored", "constant")
    elif field.distinct == 1 and field.filled == len(field.cells):
        field.give("ignored", "constant")


def _find_id(fields: list[Field]) -> None:
    """The best candidate is the ID; no other candidate becomes a feature."""
    found = [(*verdict, field) for field in _open(fields) if (verdict := _as_id(field, fields))]
    taken = any(field.role == "id" for field in fields)
    for _, reason, field in sorted(found, key=lambda candidate: candidate[0]):
        if not taken and (field.nameless or 2 * field.distinct > len(field.cells)):
            field.give("id", reason)
            taken = True
        else:
            field.give("ignored" if field.numeric and field.unique else "descriptor", reason)


def _as_id(field: Field, fields: list[Field]) -> tuple[int, str] | None:
    """Why a column identifies rows, after a rank: the lower, the surer."""
    table = field.table
    if field.position == table.index:
        return 3 if field.nameless or table.header is None else 1, "the DataFrame's index"
    if field.numeric and not field.whole:
        return None
    if field.nameless and all(other.nameless for other in fields[: field.position]):
        return 3, "a saved index"
    if _ID_NAME.fullmatch(field.words):
        return 0, "named as an ID"
    if _KEY_NAME.fullmatch(field.words) and field.unique:
        return 1, "named as a key, and never repeats"
    if field.words != "year" and _counts_rows(field):
        return 3, "a row counter"
    if field.position > 0 or not field.unique or field.all_match(_DATE):
        return None
    if not field.numeric or field.zero_padded:
        return 2, "a first column of unique text"
    if table.header is None and not pa.types.is_floating(field.cells.type):
        # One of several integer coordinates may well be unique by chance.
        others = [other for other in fields[1:] if other.numeric and other.filled]
        span = field.span
        alike = others and others[0].whole and span / 4 < others[0].span < span * 4
        if others and not (alike and not np.all(np.diff(field.known) > 0)):
            return 2, "a first column of unique integers, and no header"
    return None


def _counts_rows(field: Field) -> bool:
    """Steps of exactly 1, for longer than a sorted measurement such as age could keep them up."""
    rows = len(field.cells)
    if not field.whole or field.filled < rows or abs(field.known[-1] - field.known[0]) != rows - 1:
        return False
    enough = 25 if field.known.min() in (0, 1) else 200
    return rows >= enough and bool(np.all(np.abs(np.diff(field.known)) == 1))


def _find_label(fields: list[Field]) -> None:
    named = [field for field in _open(fields) if field.words in LABEL_NAMES]
    taken = any(field.role == "label" for field in fields)
    for field in sorted(named, key=lambda field: LABEL_NAMES.index(field.words)):
        if taken:
            field.give("descriptor", "named as a label, but another column is the label")
        elif field.numeric and field.distinct > (max(20, field.filled / 4) if field.whole else 10):
            field.give("descriptor", "named as a label, but its values are not classes")
        else:
            field.give("label", "named as a label")
            taken = True
    if not taken and fields[0].table.header is None:
        texts = [f for f in _open(fields) if not f.numeric and not f.all_match(_DATE)]
        if len(texts) == 1 and texts[0].numbers is None and not texts[0].unique:
            texts[0].give("label", "the only text column, and no header")


def _why_it_describes(field: Field) -> str | None:
    if not field.numeric:
        if field.numbers is not None:
            return "numbers mixed with words"
        return "dates" if field.all_match(_DATE) else "text"
    if _CODE_NAME.fullmatch(field.words) and (field.whole or " " not in field.words):
        return f"named {field.words}"
    if _DATE_WORDS.intersection(field.words.split()) and field.all_match(_DAY_NUMBER):
        return "dates"
    return "codes with leading zeros" if field.zero_padded else None


def _is_coded(field: Field) -> bool:
    if not field.whole or not field.span <= 20:
        return False
    return bool(field.distinct <= field.filled / 5 and field.span <= field.distinct + 1)
