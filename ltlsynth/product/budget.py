"""The risk budget of a probabilistic shield.

Let β(s) bound the least risk from s, with min over a of E_a[β] ≤ β. The shield's memory holds a slack σ: the run may
still risk β(s) + σ. An action is allowed if its cost E_a[β] − β(s) is at most σ, and what is left is shared among the
successors so that their expected slack is no more than that. So β + σ is a supermartingale, and it is 1 at a
violation: the probability of ever violating is at most its value at the start. Slack is rounded down to levels.
"""

from typing import NamedTuple

import numpy as np

from ltlsynth.arrays import Array
from ltlsynth.jit import helper, kernel


class Budget(NamedTuple):
    """The tables of a budget. The last choice draws the start."""

    levels: Array  # [level] the slack, rising from 0
    cost: Array  # [automaton state, choice]
    need: Array  # [automaton state, state] uint32: the least level at which slack opens an action, here or later
    branch_start: Array
    successor: Array
    probability: Array


def slack_levels(risk: float, steps: int) -> Array:
    """``steps`` even levels up to the risk, then levels that grow by a sixteenth, up to 1."""
    growth = np.ceil(np.log(1 / risk) / np.log(17 / 16))
    return np.append(np.linspace(0, risk, steps + 1), np.minimum(risk * (17 / 16) ** np.arange(1, growth + 1), 1.0))


@kernel
def share_slack(budget: Budget, choices: Array, slack: Array, after: Array, starts: Array, level: Array) -> None:
    """Share each choice's slack among its branches, which lead to the automaton states ``after``; fill in ``level``.

    Successors get what they need to open an action, the cheapest first. The rest goes evenly to those so served or,
    if there are none, to all that could ever use any.
    """
    levels, top = budget.levels, len(budget.levels)
    for row in range(len(choices)):
        first, count = np.int64(starts[row]), np.int64(starts[row + 1] - starts[row])
        shift, left, served = budget.branch_start[choices[row]] - first, slack[row] * (1 + 1e-14), False
        for at in range(first, first + count):
            level[at] = 0
        while True:
            cheapest, price = -1, left
            for at in range(first, first + count):
                need = budget.need[after[at], budget.successor[at + shift]]
                if level[at] == 0 and need < top and budget.probability[at + shift] * levels[need] <= price:
                    cheapest, price = at, budget.probability[at + shift] * levels[need]
            if cheapest < 0:
                break
            level[cheapest] = budget.need[after[cheapest], budget.successor[cheapest + shift]]
            left, served = left - price, True
        low, high = 0, top - 1  # bisect for the highest common level that can be paid
        while low < high:
            middle, price = (low + high + 1) // 2, 0.0
            for at in range(first, first + count):
                if _takes_more(budget, after[at], at + shift, level[at], served):
                    price += budget.probability[at + shift] * max(levels[middle] - levels[level[at]], 0.0)
            low, high = (middle, high) if price <= left else (low, middle - 1)
        for goal in range(low, min(low + 2, top)):  # then one level more for those that the remainder covers
            for at in range(first, first + count):
                price = budget.probability[at + shift] * (levels[goal] - levels[level[at]])
                if _takes_more(budget, after[at], at + shift, level[at], served) and 0.0 < price <= left:
                    level[at], left = goal, left - price


@helper
def _takes_more(budget: Budget, memory: int, branch: int, level: int, some_served: bool) -> bool:
    return level > 0 if some_served else budget.need[memory, budget.successor[branch]] < len(budget.levels)
