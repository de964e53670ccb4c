"""Cost-optimal control: minimise the expected integral of exp(−β t) · cost rate.

Uniformised at rate γ, that is a discrete problem with discount γ / (β + γ) and step cost c / (β + γ). Its Bellman
equation, multiplied out, is β V = min over a of (c + Q V), in which γ no longer appears.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ltlsynth.arrays import Array, owners
from ltlsynth.errors import ModelError, require_number
from ltlsynth.models.continuous_time.processes import CTMDP
from ltlsynth.models.from_arrays import numeric


@dataclass(frozen=True, eq=False)
class Control:
    """The best action and the least cost of each state, and that cost from the start."""

    actions: Array
    values: Array
    cost: float


def optimal_control(process: CTMDP, cost_rate: Any, *, discount: float) -> Control:
    """Solve by policy iteration. ``cost_rate`` is indexed by state, or by state and action as the rates were."""
    from scipy.sparse import identity
    from scipy.sparse.linalg import spsolve

    jumps, rates = process.jumps, numeric(cost_rate, "cost_rate")
    state, owner = owners(jumps.choice_start), owners(jumps.branch_start)
    if (
        rates.shape not in ((jumps.num_states,), (jumps.num_states, len(jumps.action_names)))
        or not np.isfinite(rates).all()
    ):
        raise ModelError(
            f"cost_rate must be finite, of shape ({jumps.num_states},) or ({jumps.num_states}, "
            f"{len(jumps.action_names)})"
        )
    cost = rates[state] if rates.ndim == 1 else rates[state, jumps.action_of_choice]
    decay = require_number("discount", discount, 0, strict=True) * identity(jumps.num_states, format="csr")
    first, actions = jumps.choice_start[:-1].astype(np.int64), np.zeros(jumps.num_states, np.int64)
    while True:
        values = np.atleast_1d(spsolve((decay - process.under(actions).generator()).tocsc(), cost[first + actions]))
        drift = process.exit_rate * np.bincount(
            owner, jumps.probability * (values[jumps.successor] - values[state[owner]])
        )
        worth = cost + drift
        best = np.lexsort((worth, state))[first]
        noise = 1e-13 * (process.exit_rate.max() + discount) * (1 + np.abs(values))
        if not (better := worth[best] < worth[first + actions] - noise).any():
            return Control(actions, values, float(jumps.initial @ values))
        actions = np.where(better, best - first, actions)
