"""The value of the current policy on one component, by a direct solve: the cure for slow mixing.

Sparse LU is quick, but loses as many digits as the expected time to leave the component has. Where that is too many, or
the component is small, states are eliminated in a band without subtraction (Grassmann, Taksar and Heyman 1985).
"""

from typing import NamedTuple

import numpy as np

from ltlsynth.arrays import Array, entries, owners
from ltlsynth.checking.iteration import Sweep
from ltlsynth.graphs.graph import Graph
from ltlsynth.jit import kernel

_MOST_STEPS = 1e12
_CHEAP, _AFFORDABLE = 1e7, 1e11  # multiplications of an elimination
_MAX_BAND_CELLS = 300_000_000


class _Chain(NamedTuple):
    """The branches of a component's states under the policy, without self-loops."""

    size: int
    row: Array
    column: Array
    inside: Array  # whether the branch stays in the component; ``column`` means nothing otherwise
    chance: Array
    outside: Array  # the value where it leads


def solve_component(graph: Graph, sweep: Sweep, nodes: Array) -> bool:
    """Raise the values of ``nodes`` to what their choices achieve, less a bound on the error. False if it cannot."""
    nodes, forward = np.sort(nodes), graph.forward
    choices = sweep.choice[nodes]
    branches, starts = entries(forward.branch_start, choices)
    row, target = owners(starts), forward.target[branches]
    chance = sweep.probability[branches - forward.branch_start[choices][row] + forward.weight_start[choices][row]]
    chance = np.where(target == nodes[row], 0.0, chance)
    column = np.searchsorted(nodes, target).clip(max=len(nodes) - 1)
    chain = _Chain(
        len(nodes), row, column, nodes[column] == target, chance / np.bincount(row, chance)[row], sweep.value[target]
    )
    solved = _by_elimination(chain, np.arange(len(nodes)), _CHEAP)
    if solved is None:
        solved = _by_factoring(chain, sweep.value[nodes])
    if solved is None:
        solved = _by_elimination(chain, _narrow_order(chain), _AFFORDABLE)
    if solved is None:
        return False
    sweep.value[nodes] = np.clip(solved, sweep.value[nodes], 1.0)
    sweep.stale[:] = True
    return True


def _by_factoring(chain: _Chain, current: Array) -> Array | None:
    from scipy.sparse import csc_array, identity
    from scipy.sparse.linalg import splu

    size, row, column, inside, chance, outside = chain
    moves = csc_array((chance[inside], (row[inside], column[inside])), shape=(size, size))
    try:
        options = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0.0, "options": {"SymmetricMode": True}}
        solve = splu(identity(size, format="csc") - moves, **options).solve
    except RuntimeError:  # singular in floating point
        return None
    steps = solve(np.ones(size))
    if not (steps.min() > 0.5 and steps.max() < _MOST_STEPS):
        return None

    def residual(base: Array, correction: Array) -> Array:
        """The gains at ``base + correction``, without the rounding of that sum."""
        rise = np.where(inside, base[column], outside) - base[row]
        return np.bincount(row, chance * (rise + (np.where(inside, correction[column], 0.0) - correction[row])))

    correction = np.zeros(size)
    for _ in range(4):
        current = current + correction
        correction = solve(residual(current, 0.0 * correction))
    return current + (correction - 2.0 * solve(np.abs(residual(current, correction))))


def _narrow_order(chain: _Chain) -> Array:
    """A place for each state that keeps the band narrow."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    ends = (chain.row[chain.inside].astype(np.int32), chain.column[chain.inside].astype(np.int32))
    pattern = csr_array((np.ones(len(ends[0])), ends), shape=(chain.size, chain.size))
    return np.argsort(reverse_cuthill_mckee(pattern, symmetric_mode=False))


def _by_elimination(chain: _Chain, place: Array, most_work: float) -> Array | None:
    size, row, column, inside, chance, outside = chain
    source, offset = place[row[inside]], place[column[inside]] - place[row[inside]]
    width = int(np.abs(offset).max(initial=0))
    if size * width**2 > most_work or size * (2 * width + 1) > _MAX_BAND_CELLS:
        return None
    band = np.zeros((size, 2 * width + 1))
    np.add.at(band, (source, width + offset), chance[inside])
    leaving, value = (np.bincount(place[row], weights * ~inside, size) for weights in (chance, chance * outside))
    _eliminate(band, leaving, value)
    return value[place] * (1 - 1e-13) if np.isfinite(value).all() else None


@kernel
def _eliminate(band: Array, leaving: Array, value: Array) -> None:
    """``band[i, width + j − i]`` is the chance from i to j. ``value`` holds what leaving earns, and then the answer."""
    size, width = len(band), band.shape[1] // 2
    for state in range(size):
        reach, total = min(width, size - 1 - state), leaving[state]
        for ahead in range(width + 1, width + 1 + reach):
            total += band[state, ahead]
        leaving[state], value[state] = leaving[state] / total, value[state] / total
        for ahead in range(width + 1, width + 1 + reach):
            band[state, ahead] /= total
        for later in range(1, reach + 1):
            through = band[state + later, width - later]
            if through:
                for ahead in range(width + 1, width + 1 + reach):
                    band[state + later, ahead - later] += through * band[state, ahead]
                leaving[state + later] += through * leaving[state]
                value[state + later] += through * value[state]
    for state in range(size - 1, -1, -1):
        for step in range(1, min(width, size - 1 - state) + 1):
            value[state] += band[state, width + step] * value[state + step]
