"""Reading single config values, with a clear error for each wrong kind."""

import math
from typing import Any

from clusterboard.harness.errors import UserError, unknown


def whole(key: str, value: Any, least: int, most: float = math.inf) -> int:
    """A whole number within bounds."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not int or not least <= value <= most:
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise UserError(f"{key} must be a whole number {bounds}, not {value!r}.")
    return value


def whole_or_none(key: str, value: Any, least: int = 1) -> int | None:
    """A whole number, or null for no limit."""
    return None if value is None else whole(key, value, least)


def share(key: str, value: Any) -> float:
    """A number from 0 to 1."""
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise UserError(f"{key} must be a share from 0 to 1, such as 0.05, not {value!r}.")
    return float(value)


def flag(key: str, value: Any) -> bool:
    """True or false."""
    if not isinstance(value, bool):
        raise UserError(f"{key} must be true or false, not {value!r}.")
    return value


def text(key: str, value: Any) -> str | None:
    """One piece of text, or null. The error does not quote it, since an address may be secret."""
    if isinstance(value, list):
        raise UserError(f"{key} takes one value. If it holds a comma, write \"{key}='...'\".")
    return None if value is None else str(value)


def choice(key: str, value: Any, choices: tuple[str, ...]) -> str:
    """One of a few words."""
    if value not in choices:
        raise unknown(key, value, choices)
    return str(value)


def as_list(value: Any) -> list[Any]:
    """One value, none or several, as a list without repeats."""
    values = value if isinstance(value, list) else [] if value is None else [value]
    return [item for index, item in enumerate(values) if item not in values[:index]]
