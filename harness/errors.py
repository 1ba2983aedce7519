"""The one kind of error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """A mistake in the input. Its message names the cause and the remedy; the exit code is 2."""


def unknown(kind: str, name: object, known: Iterable[str]) -> UserError:
    """The error for a misspelt name, with the nearest right one."""
    choices = sorted(set(known))
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    nearest = [choice for choice in choices if choice.endswith(f".{name}")] or nearest
    if nearest:
        return UserError(f"Unknown {kind} {name!r}. Did you mean {nearest[0]!r}?")
    return UserError(f"Unknown {kind} {name!r}. Choose from: {', '.join(choices) or 'none yet'}.")
