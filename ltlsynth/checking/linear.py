"""The value of the current policy on one component, by a sparse solve: the cure for slow mixing."""

import numpy as np

from ltlsynth.arrays import Array, entries, owners
from ltlsynth.checking.iteration import Sweep
from ltlsynth.graphs.graph import Graph


def solve_component(graph: Graph, sweep: Sweep, nodes: Array) -> None:
    """Raise the values of ``nodes`` to what their choices achieve, less a bound on the error of the solve."""
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import splu

    nodes, forward, value = np.sort(nodes), graph.forward, sweep.value
    choices = sweep.choice[nodes]
    branches, starts = entries(forward.branch_start, choices)
    row = owners(starts)
    target = forward.target[branches]
    chance = sweep.probability[branches - forward.branch_start[choices][row] + forward.weight_start[choices][row]]
    chance = np.where(target == nodes[row], 0.0, chance)
    chance /= np.bincount(row, chance)[row]
    column = np.searchsorted(nodes, target).clip(max=len(nodes) - 1)
    inside, diagonal = nodes[column] == target, np.arange(len(nodes))
    weights = np.append(np.ones(len(nodes)), -chance[inside])
    matrix = csc_array((weights, (np.append(diagonal, row[inside]), np.append(diagonal, column[inside]))))
    try:
        factors = splu(matrix, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True})
    except RuntimeError:  # singular in floating point
        return
    outside, current = value[target], value[nodes]

    def residual(base: Array, correction: Array) -> Array:
        """The gains at ``base + correction``, without the rounding of that sum."""
        rise = np.where(inside, base[column], outside) - base[row]
        return np.bincount(row, chance * (rise + (np.where(inside, correction[column], 0.0) - correction[row])))

    correction = np.zeros(len(nodes))
    for _ in range(4):
        current = current + correction
        correction = factors.solve(residual(current, 0.0 * correction))
    error = factors.solve(np.abs(residual(current, correction)))
    steps = factors.solve(np.ones(len(nodes)))
    if np.isfinite(error).all() and steps.min() > 0.5 and steps.max() < 1e15:
        value[nodes] = np.clip(current + (correction - 2.0 * error), value[nodes], 1.0)
        sweep.stale[sweep.order] = True
