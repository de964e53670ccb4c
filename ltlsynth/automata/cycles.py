"""Cycles and reachability in small graphs whose arcs carry colours."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

from ltlsynth.automata.backend import strong_components

Arc: TypeAlias = tuple[int, int, frozenset[int]]  # source, target, colours


def cycle_arcs(
    states: int, arcs: Sequence[Arc], *, avoid: Collection[int] = (), visit: Collection[int] = ()
) -> set[int]:
    """The indices of the arcs on cycles that show no colour of ``avoid`` and every colour of ``visit``."""
    usable = [index for index, (_, _, colours) in enumerate(arcs) if colours.isdisjoint(avoid)]
    component = strong_components(states, (arcs[index][:2] for index in usable))
    inner = [index for index in usable if component[arcs[index][0]] == component[arcs[index][1]]]
    shown: dict[int, set[int]] = defaultdict(set)
    for index in inner:
        shown[component[arcs[index][0]]] |= arcs[index][2]
    return {index for index in inner if shown[component[arcs[index][0]]].issuperset(visit)}


def ancestors(arcs: Iterable[Arc], targets: Iterable[int]) -> set[int]:
    """The states that can reach a target, the targets included."""
    sources = defaultdict(list)
    for source, target, _ in arcs:
        sources[target].append(source)
    found = set(targets)
    pending = list(found)
    while pending:
        fresh = set(sources[pending.pop()]) - found
        found |= fresh
        pending += fresh
    return found
