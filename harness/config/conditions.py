"""Parameters that apply only when others have certain values, as `_when_` declares them."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from clusterboard.harness.config.settings import Axis, Conditions, Interval
from clusterboard.harness.errors import UserError, unknown


def read_conditions(owner: str, declared: Any, axes: Mapping[str, Axis], k_name: str) -> Conditions:
    """Check `_when_` against the algorithm's axes. k needs none: the sweep may supply it."""
    if not isinstance(declared, dict) or not all(isinstance(n, dict) for n in declared.values()):
        raise UserError(f"{owner}._when_ takes lines such as `gamma: {{kernel: rbf}}`.")
    conditions = {}
    for name, needs in declared.items():
        if name not in (*axes, "k", k_name):
            raise unknown(f"parameter in {owner}._when_", name, axes)
        if k_name not in axes:
            needs = {"k" if parent == k_name else parent: on for parent, on in needs.items()}
        for parent in needs:
            if parent not in axes:
                raise unknown(f"parameter in {owner}._when_.{name}", parent, axes)
            if isinstance(axes[parent], Interval):
                raise UserError(f"{owner}.{name} depends on {parent}, so give {parent} a list.")
        conditions["k" if name == k_name else name] = {
            parent: tuple(values) if isinstance(values, list) else (values,)
            for parent, values in needs.items()
        }
    try:
        parents_first(conditions, conditions)
    except CycleError as error:
        names = " and ".join(sorted(set(error.args[1])))
        raise UserError(f"In {owner}._when_, {names} may not depend on each other.") from None
    return conditions


def parents_first(names: Iterable[str], conditions: Conditions) -> list[str]:
    """The names by the alphabet, except that each comes after those that it depends on."""
    graph = {name: list(conditions.get(name, ())) for name in sorted(names)}
    return [name for name in TopologicalSorter(graph).static_order() if name in graph]


def active(name: str, params: Mapping[str, Any], conditions: Conditions) -> bool:
    """Whether a parameter applies, given the active ones before it."""
    needs = conditions.get(name, {})
    return all(parent in params and params[parent] in values for parent, values in needs.items())


def branches(axes: Mapping[str, Axis], conditions: Conditions) -> list[dict[str, Axis]]:
    """The space as disjoint parts without conditions: one for each choice of the parents."""
    parents = {parent for needs in conditions.values() for parent in needs}
    found: list[tuple[dict[str, Any], dict[str, Axis]]] = [({}, {})]
    for name in parents_first(axes, conditions):
        axis, grown = axes[name], []
        for chosen, part in found:
            if not active(name, chosen, conditions):
                grown.append((chosen, part))
            elif name in parents and isinstance(axis, tuple):
                grown += [(chosen | {name: value}, part | {name: (value,)}) for value in axis]
            else:
                grown.append((chosen, part | {name: axis}))
        found = grown
    return [part for _, part in found]
