"""Where a plan does less than its settings suggest, in words."""

from collections.abc import Iterator

from clusterboard.harness.records import Search


def shortfalls(searches: list[Search]) -> Iterator[str]:
    """Parameters that never apply, and spaces that are smaller than the budget."""
    by_algorithm: dict[str, list[Search]] = {}
    for search in searches:
        if not (search.obstacle or search.algorithm.labels):
            by_algorithm.setdefault(search.algorithm.name, []).append(search)
    smaller = []
    for name, own in by_algorithm.items():
        used = {parameter for branch in own[0].branches for parameter in branch}
        for parameter, needs in own[0].algorithm.conditions.items():
            if parameter not in used:
                when = " and ".join(f"{n}={','.join(map(str, v))}" for n, v in needs.items())
                yield f"{name}.{parameter} is not used: it applies only with {when}."
        if sizes := sorted({s.size for s in own if s.size < (s.budget or 0)}):
            smaller.append(f"{name} has {sizes[0]}" + f" to {sizes[-1]}" * (len(sizes) > 1))
    if smaller:
        yield (
            f"Some spaces hold fewer configurations than budget={searches[0].budget}, and run "
            f"whole: {', '.join(smaller)}."
        )
