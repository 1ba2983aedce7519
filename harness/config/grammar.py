"""Hydra's override grammar, read by Hydra's parser into plain values and axes."""

import math
import re
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, IntervalSweep, Override
from hydra.errors import HydraException

from clusterboard.harness.config.settings import MAX_RUNS, Axis, Interval
from clusterboard.harness.errors import UserError

_SWEEP = re.compile(r"\s*(range|interval|choice|tag|int|float|sort)\s*\(")


def parse_override(text: str, choices: dict[str, list[str]]) -> tuple[str, Any]:
    """The key, and the value as it would stand in YAML. `choices` is what `glob` picks from."""
    override = _parse(text)
    if override.is_delete() or override.package:
        raise UserError(f"Cannot use {text!r}: give KEY=VALUE, or KEY=null to switch one off.")
    key, value = override.key_or_group, override.value()
    if isinstance(value, Glob):
        return key, value.filter(choices.get(key, []))
    if not override.is_sweep_override():
        return key, value
    axis = _axis(override)
    return key, str(axis) if isinstance(axis, Interval) else list(axis)


def to_axis(key: str, value: Any) -> Axis:
    """A config value as an axis: lists sweep, and so does text such as `range(2,9)`."""
    if isinstance(value, str) and _SWEEP.match(value):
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
    if override.is_range_sweep():  # Steps of 0.1 give 1.2, not 1.2000000000000002.
        return to_axis(key, [float(f"{v:.14g}") if isinstance(v, float) else v for v in values])
    # Hydra unquotes the items of a list, but not those of a sweep.
    return to_axis(key, _parse(f"{key}=[{','.join(override.sweep_string_iterator())}]").value())
