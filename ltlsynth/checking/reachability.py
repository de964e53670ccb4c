"""Maximal reachability probabilities between proved bounds.

The lower bound rises from 0 by strict improvements only, so the policy that it records makes progress and achieves it.
The upper bound is a vector that no backup can raise; any such vector lies above the least fixed point, end components
or not. It is found by guessing a little above the lower bound and repairing the guess upwards. Both statements hold up
to the rounding of single backups in double precision.
"""

import numpy as np

from ltlsynth.arrays import Array
from ltlsynth.checking.iteration import Sweep, iterate
from ltlsynth.checking.linear import solve_component
from ltlsynth.errors import LtlSynthError
from ltlsynth.graphs.attractors import can_reach
from ltlsynth.graphs.components import ordered_components
from ltlsynth.graphs.graph import NONE, Graph

GAP = 1e-6
_ATTEMPTS = ((1e-10, 4e-10), (1e-12, 1e-12), (1e-14, 1e-14), (0.0, 1e-16))  # tolerance, step of the repair
_MAX_SOLVES = 200


class Reachability:
    """The problem of reaching a mask of targets by the enabled choices."""

    def __init__(self, graph: Graph, enabled: Array, targets: Array) -> None:
        self.graph, self.enabled, self.targets = graph, enabled, targets
        order, self._via = can_reach(graph, enabled, targets)
        self._groups = ordered_components(graph, enabled, order[np.count_nonzero(targets) :])
        self.order, _, self.starts = self._groups
        self._sources = graph.predecessors(self._via != NONE)

    def lower(self, probability: Array, tolerance: float) -> Sweep:
        """Values that the recorded choices achieve, and that no backup raises by more than the tolerance."""
        stale = np.ones(self.graph.nodes, bool)
        value = self.targets.astype(np.float64)
        sweep = Sweep(probability, self.enabled, *self._groups, *self._sources, value, self._via.copy(), stale)
        self._converge(sweep, tolerance)
        return sweep

    def bounds(self, probability: Array) -> tuple[Sweep, Array]:
        """A lower bound with its choices, and an upper bound at most ``GAP`` above it."""
        sweep = self.lower(probability, _ATTEMPTS[0][0])
        for attempt, (tolerance, step) in enumerate(_ATTEMPTS):
            if attempt:
                sweep.stale[:] = True
                self._converge(sweep, tolerance)
            if (upper := self._repaired_guess(sweep, step)) is not None:
                return sweep, upper
        raise LtlSynthError(
            f"the bounds cannot be brought within {GAP:g} in double precision: some runs of this model take more than "
            "1e15 steps to be decided"
        )

    def _converge(self, sweep: Sweep, tolerance: float) -> None:
        graph, component, rounds = self.graph, 0, 0
        while True:
            patience = 1.0 if rounds < 2 else 0.25
            stuck = iterate(graph.forward, sweep, component, patience, tolerance, 0.0, sweep.value)
            if stuck == len(self.starts) - 1:
                return
            component, rounds = stuck, rounds + 1 if stuck == component else 1
            nodes = sweep.order[self.starts[stuck] : self.starts[stuck + 1]]
            if rounds > _MAX_SOLVES:
                component, rounds = stuck + 1, 0
            else:
                solve_component(graph, sweep, nodes)

    def _repaired_guess(self, sweep: Sweep, step: float) -> Array | None:
        lower, upper = sweep.value, sweep.value.copy()
        undecided = lower[self.order]
        # The concave term leaves slack wherever the successors' values differ, which absorbs what is left to gain.
        upper[self.order] = np.minimum(undecided + GAP * (0.1 + undecided * (1 - undecided)), 1.0)
        guess = sweep._replace(value=upper, choice=sweep.choice.copy(), stale=np.ones(self.graph.nodes, bool))
        outcome = iterate(self.graph.forward, guess, 0, 4.0, 0.0, step, lower + 0.99 * GAP)
        return upper if outcome == len(self.starts) - 1 else None
