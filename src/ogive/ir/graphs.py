"""The parts of a graph that its links hold together."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def connected_sets(nodes: Iterable[Node], links: Iterable[Sequence[Node]]) -> list[list[Node]]:
    """A link joins all of its nodes. The sets, and their members, come in the order of `nodes`."""
    leaders: dict[Node, Node] = {}

    def leader(node: Node) -> Node:
        while (above := leaders.get(node, node)) != node:
            leaders[node] = node = leaders.get(above, above)
        return node

    for link in links:
        for node in link[1:]:
            leaders[leader(node)] = leader(link[0])
    sets: dict[Node, list[Node]] = {}
    for node in dict.fromkeys(nodes):
        sets.setdefault(leader(node), []).append(node)
    return list(sets.values())
