"""Gauss-Seidel value iteration for reachability, from below, in the order of the components.

A backup is computed as a gain, Σ p·(v[t] − v[s]), so that a plateau has a gain of exactly 0 and tiny probabilities
are not lost beside large ones. A self-loop is solved in the same backup.
"""

from typing import NamedTuple

import numpy as np

from ltlsynth.arrays import Array
from ltlsynth.graphs.graph import Forward
from ltlsynth.jit import kernel

ROUNDING = 2.0**-51
TOO_HIGH = -1


class Sweep(NamedTuple):
    """What one iteration works on."""

    probability: Array
    enabled: Array  # [choice]
    order: Array  # the undecided nodes, grouped by component, the nearest to a target first
    by_number: Array  # the same groups, each in the order of memory
    starts: Array  # where each component starts in the order
    source_start: Array  # compressed rows of each node's predecessors
    source: Array
    value: Array  # [node]
    choice: Array  # [node] the choice that last raised the value
    stale: Array  # [node] whether a successor has risen since the node's last backup


@kernel
def iterate(
    graph: Forward, sweep: Sweep, first: int, patience: float, tolerance: float, step: float, cap: Array
) -> int:
    """Raise values, from component ``first`` on, until no backup gains more than the relative tolerance.

    With ``step`` > 0 each rise is rounded up to a multiple of it, but never above all the successors, and a value above
    its ``cap`` returns TOO_HIGH. Otherwise returns the first component that is not done after about the work
    of ``patience`` sparse solves, or the number of components.
    """
    value, stale = sweep.value, sweep.stale
    for component in range(first, len(sweep.starts) - 1):
        begin, end = sweep.starts[component], sweep.starts[component + 1]
        size = int(end - begin)
        work = np.int64(16 * patience * (size + 32) * (20 + 1.1 * np.sqrt(size)))
        rising, passes = True, 0
        while rising:
            if work < 0:
                return component
            rising, passes, work = False, passes + 1, work - size
            # One pass carries value outwards from the targets. Then to and fro through memory is fastest.
            order = sweep.order if passes == 1 else sweep.by_number
            for offset in range(size):
                node = order[np.uint64(begin + offset if passes & 1 else end - 1 - offset)]
                if not stale[node]:
                    continue
                stale[node] = False
                work -= 15
                own, best, chosen, peak = value[node], 0.0, np.uint32(0), 0.0
                for choice in range(graph.choice_start[node], graph.choice_start[node + 1]):
                    if not sweep.enabled[choice]:
                        continue
                    first_branch, weight = graph.branch_start[choice], graph.weight_start[choice]
                    count, gain = graph.branch_start[choice + 1] - first_branch, 0.0
                    for k in range(count):
                        gain += sweep.probability[weight + k] * (value[graph.target[first_branch + k]] - own)
                    if gain <= 0.0:
                        continue
                    leaving = differing = highest = 0.0
                    for k in range(count):
                        target, chance = graph.target[first_branch + k], sweep.probability[weight + k]
                        leaving += chance if target != node else 0.0
                        differing += chance if value[target] != own else 0.0
                        highest = max(highest, value[target])
                    if gain > own * (tolerance * leaving + ROUNDING * differing) and gain > best * leaving:
                        best, chosen, peak = gain / leaving, np.uint32(choice), highest
                if best == 0.0:
                    continue
                raised = own + best
                if step > 0.0:
                    raised = max((np.floor(raised / step) + 1.0) * step, raised + own * ROUNDING)
                raised = min(raised, peak)
                if raised > own:
                    if step > 0.0 and raised > cap[node]:
                        return TOO_HIGH
                    value[node], sweep.choice[node], rising = raised, chosen, size > 1
                    for entry in range(sweep.source_start[node], sweep.source_start[node + 1]):
                        stale[sweep.source[entry]] = True
    return len(sweep.starts) - 1
