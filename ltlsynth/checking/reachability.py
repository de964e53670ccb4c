"""Maximal reachability probabilities between proved bounds.

The lower bound rises from 0 by strict improvements only, so the policy that it records makes progress and achieves it.
The upper bound is a vector that no backup can raise; any such vector lies above the least fixed point, end components
or not. It is found by guessing a little above the lower bound and repairing the guess upwards. Both statements hold up
to the rounding of single backups in double precision.
"""

import itertools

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
_ROOMY = 20_000  # nodes of a component up to which those settings need no tightening
_BATCH = 50  # smaller components are solved together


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
        care = min(_ROOMY / np.diff(self.starts).max(initial=1), 1.0)  # errors add up along longer runs
        sweep = self.lower(probability, _ATTEMPTS[0][0] * care)
        for attempt, (tolerance, step) in enumerate(_ATTEMPTS):
            if attempt:
                solved = sweep.choice.copy() if attempt > 1 and self._solve_cycles(sweep) else np.zeros(0)
                sweep.stale[:] = True
                self._converge(sweep, tolerance * care)
                if np.array_equal(solved, sweep.choice) and (upper := self._unbeaten_guess(sweep)) is not None:
                    return sweep, upper
            if (upper := self._repaired_guess(sweep, step * care**0.5)) is not None:
                return sweep, upper
        raise LtlSynthError(
            f"the bounds cannot be brought within {GAP:g} in double precision: some runs of this model take "
            "astronomically many steps to be decided"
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
            if rounds > _MAX_SOLVES or not solve_component(graph, sweep, nodes):
                component, rounds = stuck + 1, 0

    def _solve_cycles(self, sweep: Sweep) -> bool:
        """Gains too small to see may add up. So evaluate the policy directly, a run of components at a time."""
        large = np.flatnonzero(np.diff(self.starts) > _BATCH)
        cuts = np.unique(np.concatenate([self.starts[large], self.starts[large + 1], self.starts[[0, -1]]]))
        return all(
            solve_component(self.graph, sweep, sweep.order[begin:end]) for begin, end in itertools.pairwise(cuts)
        )

    def _unbeaten_guess(self, sweep: Sweep) -> Array | None:
        """The guess, if no other choice raises it. A solved policy's own cannot, and rechecking it only adds noise."""
        others = self.enabled.copy()
        others[sweep.choice[self.order]] = False
        return self._repaired_guess(sweep._replace(enabled=others), 1e-16, may_rise=False)

    def _repaired_guess(self, sweep: Sweep, step: float, *, may_rise: bool = True) -> Array | None:
        lower, upper = sweep.value, sweep.value.copy()
        undecided = lower[self.order]
        # The concave term leaves slack wherever the successors' values differ, which absorbs what is left to gain.
        upper[self.order] = np.minimum(undecided + GAP * (0.1 + undecided * (1 - undecided)), 1.0)
        guess = sweep._replace(value=upper, choice=sweep.choice.copy(), stale=np.ones(self.graph.nodes, bool))
        cap = lower + 0.99 * GAP if may_rise else upper.copy()
        outcome = iterate(self.graph.forward, guess, 0, 4.0, 0.0, step, cap)
        return upper if outcome == len(self.starts) - 1 else None
