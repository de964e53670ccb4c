"""Stationary and transient distributions of a chain."""

import math
from typing import Any

import numpy as np

from ltlsynth.arrays import Array, owners
from ltlsynth.errors import LimitError
from ltlsynth.jit import kernel
from ltlsynth.models.continuous_time.processes import CTMC

MAX_TICKS = 100_000_000
_TAIL = 1e-13


def stationary(chain: CTMC) -> Array:
    """Each closed class's own distribution, weighted by the probability of ending up in it."""
    from scipy.sparse import identity
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import splu

    def solver(matrix: Any) -> Any:
        return splu(
            matrix.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True}
        ).solve

    generator, jumps = chain.generator(), chain.jumps
    count, component = connected_components(generator, connection="strong")
    source = component[owners(jumps.branch_start)]
    closed = ~np.isin(component, source[source != component[jumps.successor]])
    arriving = jumps.initial[closed]
    if not closed.all():
        passing = generator[~closed]
        arriving = arriving + solver(-passing[:, ~closed].T)(jumps.initial[~closed]) @ passing[:, closed]
    group, rate = component[closed], np.where(chain.exit_rate[closed] > 0, chain.exit_rate[closed], 1.0)
    # Inverse iteration on the jump chain: unlike pinning one state, it cannot overflow where that state is rare.
    solve = solver(1e-13 * identity(len(group)) - (generator[closed][:, closed] / rate[:, None]).T)
    visits = np.ones(len(group))
    for _ in range(200):
        before, visits = visits, np.abs(solve(visits))
        visits /= np.bincount(group, visits)[group]
        if np.allclose(before, visits, 1e-12, 1e-300):
            break
    shares = np.zeros(chain.num_states)
    shares[closed] = (
        visits / rate * (np.bincount(group, arriving, count)[group] / np.bincount(group, visits / rate)[group])
    )
    return shares / shares.sum()


def transient(chain: CTMC, time: float) -> Array:
    """Σ Poisson(k; rate · time) π₀ Pᵏ, for the uniformised P."""
    from scipy.special import gammaln, xlogy

    rate = float(chain.exit_rate.max())
    ticks = _ticks(rate * time)
    weights = np.exp(xlogy(ticks, rate * time) - rate * time - gammaln(ticks + 1))
    return _weighted_powers(chain, rate, weights / weights.sum())


def occupation(chain: CTMC, horizon: float, discount: float) -> Array:
    """The same sum, with each Poisson weight integrated over time."""
    from scipy.special import gammainc

    rate = float(chain.exit_rate.max()) or 1.0
    ticks, total = _ticks((rate + discount) * horizon), rate + discount
    return _weighted_powers(chain, rate, (rate / total) ** ticks * gammainc(ticks + 1, total * horizon) / total)


def _ticks(mean: float) -> Array:
    if mean > MAX_TICKS:
        raise LimitError(
            f"that is about {mean:.3g} events, past the limit of {MAX_TICKS:,}; use the stationary distribution"
        )
    return np.arange(math.ceil(mean + 8 * math.sqrt(mean) + 30))


def _weighted_powers(chain: CTMC, rate: float, weights: Array) -> Array:
    from scipy.sparse import csr_array

    jumps, moves = chain.jumps, chain.exit_rate / (rate or 1.0)
    weights = weights[: len(weights) - np.searchsorted(weights[::-1].cumsum(), _TAIL * weights.sum())]
    flows = jumps.probability * moves[owners(jumps.branch_start)]
    into = csr_array(
        (flows, jumps.successor.astype(np.int32), jumps.branch_start.astype(np.int32)), shape=(len(moves),) * 2
    ).tocsc()
    total, vectors = np.zeros(len(moves)), np.stack([jumps.initial, jumps.initial])
    _accumulate(
        into.indptr.astype(np.uint32), into.indices.astype(np.uint32), into.data, 1 - moves, weights, vectors, total
    )
    return total


@kernel
def _accumulate(
    starts: Array, sources: Array, flows: Array, stays: Array, weights: Array, vectors: Array, total: Array
) -> None:
    for tick in range(len(weights)):
        now, later, weight = vectors[tick & 1], vectors[1 - (tick & 1)], weights[tick]
        for state in range(len(stays)):
            mass = stays[state] * now[state]
            for entry in range(starts[state], starts[state + 1]):
                mass += flows[entry] * now[sources[entry]]
            later[state] = mass if mass > 1e-290 else 0.0  # denormal numbers are a hundred times slower
            total[state] += weight * now[state]
