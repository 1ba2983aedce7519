"""Which columns are features, and which identify, label or describe the rows."""

import re

from clusterboard.harness.data.reader import cells as cell
from clusterboard.harness.data.reader.field import Field
from clusterboard.harness.data.reader.identity import find_id
from clusterboard.harness.output.wording import listing

LABEL_NAMES = ("class", "label", "target", "diagnosis", "species", "classes", "labels")
_CODE_NAME = re.compile(
    r"year|date|timestamp|(.* )?(zip|zip ?code|post(al)? ?code|phone( number)?)"
)
_DATE_NAME = re.compile(
    "day|month|(.* )?(date|datum|fecha|dt|dob|born|joined|created|updated|signup)( .*)?"
)
_DAY_NUMBER = r"^((19|20)\d\d[01]\d[0-3]\d|[1-4]\d{4})$"
"""As 20240131, or as a spreadsheet counts days."""
_PERSON = re.compile(
    "((first|last|given|family|full|sur|fore|nick|user) ?)?name|(.* )?(e ?mail|phone|address|mrn"
    "|ssn)( address| number)?|(subject|member) ?id|(customer|cust|client|user|patient|employee"
    "|student|person|respondent|participant) ?(name|id|no|nr|number)?"
)
_MAIL = r"^\S+@\S+\.\w+$"


def assign_roles(fields: list[Field], format_1: bool) -> None:
    """Give a role to each column that has none. The first rule that applies decides."""
    for field in _open(fields):
        _ignore_if_void(field)
    find_id(fields, serials=not format_1)
    _find_label(fields, None if format_1 else fields[0].table.label)
    for field in _open(fields):
        if field.lists:
            field.give("ignored", "lists of numbers")
        elif reason := _why_it_describes(field):
            field.give("descriptor", reason)
        else:
            field.give("feature", "numbers")
    for field in fields:
        if field.role == "descriptor" and _names_people(field):
            field.give("ignored", "may identify people")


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
            f"{field.name!r} has only {field.distinct} different values and is clustered. "
            f"If it holds the known groups, pass --label {flag}."
        )
    keys = [
        field
        for field in guessed
        if field.whole
        and len(field.cells) >= 20
        and (field.digits >= 6 or (field.position == 0 and "id" not in roles))
        and field.unique
    ]
    if keys:
        notes.append(
            f"Clustered, though no value repeats: {listing(repr(field.name) for field in keys)}. "
            "Name an ID in --id or --drop."
        )
    for field in fields:
        if field.role == "descriptor" and field.numbers is not None and field.strays:
            places = cell.name_cells(field.table, field.position, field.numbers.strays)
            notes.append(f"{field.name!r} is not clustered: among its numbers are {places}.")
    return notes


def _open(fields: list[Field]) -> list[Field]:
    return [field for field in fields if not field.role]


def _ignore_if_void(field: Field) -> None:
    if cell.is_bulk(field.cells):
        field.give("ignored", "files or documents")
    elif not field.filled:
        field.give("ignored", "empty")
    elif field.lists:
        if len(field.lengths) != 1:
            field.give("ignored", "lists of different lengths" if field.lengths else "empty")
    elif field.nameless and field.position and 2 * field.filled < len(field.cells):
        field.give("ignored", "no name, and mostly empty")
    elif field.numeric:
        if not field.strays and field.span == 0 and field.distinct == 1:
            field.give("ignored", "constant")
    elif not field.exceeds(1) and field.filled == len(field.cells):
        field.give("ignored", "constant")


def _find_label(fields: list[Field], declared: int | None) -> None:
    named = [field for field in _open(fields) if field.words in LABEL_NAMES and not field.lists]
    taken = any(field.role == "label" for field in fields)
    for field in sorted(named, key=lambda field: LABEL_NAMES.index(field.words)):
        if taken:
            field.give("descriptor", "named as a label, but another column is the label")
        elif field.numeric and field.distinct > (max(20, field.filled / 4) if field.whole else 10):
            field.give("descriptor", "named as a label, but its values are not classes")
        else:
            field.give("label", "named as a label")
            taken = True
    if not taken and declared is not None and not fields[declared].role:
        fields[declared].give("label", "declared as the class")
    elif not taken and fields[0].table.header is None:
        texts = [f for f in _open(fields) if not (f.numeric or f.lists or f.dates)]
        only = texts[0] if len(texts) == 1 else None
        if only and only.numbers is None and not (only.unique or _names_people(only)):
            only.give("label", "the only text column, and no header")


def _names_people(field: Field) -> bool:
    """Whether people recur in it, who would pass for a category's levels and be quoted.

    A few values under such a name are kinds of people, or answers such as yes and no.
    """
    named = _PERSON.fullmatch(field.words) and field.whole == field.numeric and field.exceeds(4)
    return bool(named or field.all_match(_MAIL)) and not field.mostly_unique


def _why_it_describes(field: Field) -> str | None:
    if not field.numeric:
        if field.numbers is not None:
            return "numbers mixed with words"
        return "dates" if field.dates else "text"
    if _CODE_NAME.fullmatch(field.words) and (field.whole or " " not in field.words):
        return f"named {field.words}"
    if _DATE_NAME.fullmatch(field.words) and field.all_match(_DAY_NUMBER):
        return "dates"
    return "codes with leading zeros" if field.zero_padded else None


def _is_coded(field: Field) -> bool:
    if not field.whole or not field.span <= 20:
        return False
    return bool(field.distinct <= field.filled / 5 and field.span <= field.distinct + 1)
