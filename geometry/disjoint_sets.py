"""Union-find on an array of parents, which starts as `arange(n)`."""

from clusterboard.geometry.arrays import Ints
from clusterboard.geometry.kernels import kernel


@kernel(forceinline=True)
def find(parents: Ints, item: int) -> int:
    """The root of the item's set."""
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@kernel(forceinline=True)
def unite(parents: Ints, a: int, b: int) -> bool:
    """Join two items' sets under the lowest item of both. False if they were one already."""
    a, b = find(parents, a), find(parents, b)
    parents[max(a, b)] = min(a, b)
    return a != b


@kernel()
def number_sets(parents: Ints, numbers: Ints) -> int:
    """Number the sets from 0 in the order of their lowest items, and count them."""
    count = 0
    for item in range(len(parents)):
        if parents[item] == item:
            numbers[item] = count
            count += 1
        else:
            numbers[item] = numbers[parents[item]]
    return count
