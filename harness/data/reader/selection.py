"""The columns that the user names: outright, by a pattern, with a plus, or as `all`."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from clusterboard.harness.config.reading import Column, ReadOptions
from clusterboard.harness.data.reader.field import Field
from clusterboard.harness.data.reader.table import find, folded
from clusterboard.harness.errors import UserError

UNNAMED = "not named in --features"


@dataclass(frozen=True)
class Selection:
    """What `--features` leaves open until the columns have their roles."""

    matched: list[Field]
    """By a pattern. It passes over the label, the ID, and what cannot be clustered."""
    only: bool
    """Whether the default features make way."""
    everything: bool

    def apply(self, fields: list[Field]) -> None:
        for field in self.matched:
            if field.reason == "lists of numbers" or (
                field.role in ("feature", "descriptor") and (field.numeric or field.categorical)
            ):
                field.give("feature", "named in --features")
        for field in fields:
            if self.only and field.reason == "numbers":
                field.give("descriptor", UNNAMED)


def obey(fields: list[Field], options: ReadOptions) -> Selection:
    """Give their roles to the columns that the options name outright."""
    names = fields[0].table.names
    known = set(map(folded, names)) if options.features or options.drop else set()

    def is_name(given: Column) -> bool:
        return not isinstance(given, str) or folded(given) in known

    def is_pattern(given: Column) -> bool:
        return not is_name(given) and any(mark in str(given) for mark in "*?[")

    def lookup(given: Column, flag: str) -> list[Field]:
        if not is_pattern(given):
            return [fields[find(given, names, flag)]]
        found = [field for field in fields if fnmatchcase(folded(field.name), folded(str(given)))]
        if not found:
            raise UserError(f"{flag}: no column fits {given!r}. `inspect` lists the columns.")
        return found

    for flag, role, given in (("--label", "label", options.label), ("--id", "id", options.id)):
        if given is not None:
            _give(fields[find(given, names, flag)], role, flag)
    everything, added, matched = False, 0, []
    for given in options.features:
        if not is_name(given) and folded(str(given)) == "all":
            everything = True
            continue
        if not is_name(given) and str(given).startswith("+"):
            given, added = str(given)[1:], added + 1
        if is_pattern(given):
            matched += lookup(given, "--features")
        else:
            _give(lookup(given, "--features")[0], "feature", "--features")
    for given in options.drop:
        for field in lookup(given, "--drop"):
            if not (field.role and is_pattern(given)):
                _give(field, "ignored", "--drop")
    return Selection(matched, not everything and added < len(options.features), everything)


def _give(field: Field, role: str, flag: str) -> None:
    if field.role not in ("", role):
        raise UserError(f"{field.name!r} is {field.reason} and in {flag}. Choose one.")
    if role in ("label", "feature") and not field.filled:
        raise UserError(f"{field.name!r} is empty. Take it out of {flag}.")
    field.give(role, f"named in {flag}")
