"""Hydra's override grammar, read by Hydra's parser into plain values and axes."""

import math
import re
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, IntervalSweep, Override, RangeSweep
from hydra.errors import HydraException

from clusterboard.harness.config.edits import Edit
from clusterboard.harness.config.settings import MAX_RUNS, Axis, Interval
from clusterboard.harness.errors import UserError

_SWEEP = re.compile(r"\s*(range|interval|choice|tag|int|float|sort|shuffle)\s*\(")


def parse_override(text: str, choices: dict[str, list[str]]) -> Edit:
    """The value is as it would stand in YAML. `choices` is what `glob` picks from."""
    override = _parse(text)
    key, value = override.key_or_group, override.value()
    sign = text[: len(text) - len(text.lstrip("+~"))]
    if override.package and key in choices:
        raise UserError(
            f"Cannot place {key} at @{override.package}: each option stands under its own name. "
            f"For a variant, write conf/{key}/{override.package}.yaml with `defaults: [{value}]`."
        )
    key = override.get_key_element().removeprefix(sign)
    if isinstance(value, Glob):
        return Edit(sign, key, value.filter(choices.get(key, [])))
    if not override.is_sweep_override():
        return Edit(sign, key, value)
    axis, written = _axis(override), text.partition("=")[2]
    if isinstance(axis, Interval) or override.is_range_sweep():
        return Edit(sign, key, written)
    return Edit(sign, key, list(axis), written if is_sweep(written) else f"choice({written})")


def is_sweep(value: Any) -> bool:
    """Whether it is text such as `range(2,9)`."""
    return isinstance(value, str) and bool(_SWEEP.match(value))


def to_axis(key: str, value: Any) -> Axis:
    """A config value as an axis: lists sweep, and so does text such as `range(2,9)`."""
    if is_sweep(value):
        return _axis(_parse(f"{key}={value}"))
    values = value if isinstance(value, list) else [value]
    if not values:
        raise UserError(f"{key} has no values. Give at least one; a range leaves out its end.")
    return tuple(
        {item if type(item) in (int, float) else repr(item): item for item in values}.values()
    )


def _parse(text: str) -> Override:
    try:
        return OverridesParser.create().parse_override(text)
    except HydraException as error:
        key = text.partition("=")[0]
        shown = f"the value of {key}" if "://" in text else repr(text)
        cause = "" if "://" in text else f" ({str(error).splitlines()[0]})"
        raise UserError(
            f"Cannot read {shown}{cause}. Write KEY=VALUE, and put quotes inside the shell's "
            f"quotes around a value with special characters: \"{key}='...'\"."
        ) from None


def _axis(override: Override) -> Axis:
    key, sweep = override.key_or_group, override.value()
    if getattr(sweep, "tags", set()) - ({"log"} if isinstance(sweep, IntervalSweep) else set()):
        raise UserError(f"{key}: the only tag that has an effect is log, on an interval.")
    if isinstance(sweep, IntervalSweep):
        assert sweep.start is not None and sweep.end is not None
        log = "log" in sweep.tags
        if not -math.inf < sweep.start < sweep.end < math.inf or (log and sweep.start <= 0):
            raise UserError(f"{key}: an interval must rise, and start above 0 on a log scale.")
        return Interval(sweep.start, sweep.end, log, isinstance(sweep.start, int))
    if not override.is_sweep_override():
        return (sweep,)
    try:
        values = list(islice(override.sweep_iterator(), MAX_RUNS + 1))
    except (ValueError, HydraException) as error:
        raise UserError(f"{key}: {error}.") from error
    if len(values) > MAX_RUNS:
        raise UserError(f"{key} has more than {MAX_RUNS:,} values, the limit of planned runs.")
    if isinstance(sweep, RangeSweep):
        # Steps of 0.1 give 1.2, not 1.2000000000000002, and a hair short of the end is the end.
        digits = 12 - math.floor(math.log10(max(abs(sweep.start or 0), abs(sweep.stop or 0)) or 1))
        steps = (round(v, digits) + 0 if isinstance(v, float) else v for v in values)
        return to_axis(key, [step for step in steps if step != sweep.stop])
    # Hydra unquotes the items of a list, but not those of a sweep.
    return to_axis(key, _parse(f"{key}=[{','.join(override.sweep_string_iterator())}]").value())
