"""Solving the safety game between an agent and its model."""

from dataclasses import dataclass

import numpy as np

from ltlsynth.arrays import Array
from ltlsynth.automata.tables import Tables
from ltlsynth.checking.optimum import maximise
from ltlsynth.errors import LtlSynthError
from ltlsynth.graphs.attractors import doomed_nodes
from ltlsynth.graphs.graph import NONE, Backward, Forward
from ltlsynth.jit import kernel
from ltlsynth.models.mdp import MDP
from ltlsynth.product.arena import arena
from ltlsynth.product.budget import Budget, slack_levels
from ltlsynth.product.product import LOST, SINKS, Product, build_product


class NoShieldError(LtlSynthError):
    """No shield keeps the risk that low.

    ``path`` lists the states of a run that the environment can force against an agent that holds out longest.
    ``least_risk`` is the least probability of a violation that any policy has; None for an abstraction.
    """

    def __init__(self, message: str, path: tuple[int, ...] = (), least_risk: float | None = None) -> None:
        super().__init__(message)
        self.path, self.least_risk = path, least_risk


@dataclass(frozen=True, eq=False)
class Game:
    """The product of a model and a safety automaton, from every state, with the sure game solved."""

    mdp: MDP
    product: Product
    doomed: Array  # the nodes that the environment wins, soonest first
    safe_choices: Array

    @classmethod
    def solve(cls, mdp: MDP, tables: Tables, letter_of_state: Array) -> "Game":
        """Find the greatest set of choices that can avoid a violation for ever."""
        product = build_product(arena(mdp, letter_of_state), tables, everywhere=True)
        return cls(mdp, product, *doomed_nodes(product.graph, np.arange(product.graph.nodes) == LOST))

    @property
    def is_won(self) -> bool:
        """Whether the agent is surely safe from the start."""
        return not (self.doomed == self.product.root).any()

    def safe(self) -> Array:
        """[automaton state, choice] whether the choice is surely safe."""
        return self._by_memory(self.safe_choices, True, False)[:, 1:].copy()

    def forced_path(self) -> tuple[int, ...]:
        """The states of a violating run, against the actions that put it off longest."""
        product, forward = self.product, self.product.graph.forward
        rank = np.full(product.graph.nodes, NONE)
        rank[self.doomed] = np.arange(len(self.doomed))
        node, path = product.root, []
        while node != LOST:
            replies = []
            for choice in range(forward.choice_start[node], forward.choice_start[node + 1]):
                targets = forward.target[forward.branch_start[choice] : forward.branch_start[choice + 1]]
                worst = int(rank[targets].argmin())
                replies.append((rank[targets[worst]], targets[worst], forward.weight_start[choice] + worst))
            _, node, branch = max(replies)
            path.append(int(product.arena.successor[branch]) - 1)
        return tuple(path)

    def least_risks(self) -> tuple[Array, Array]:
        """An upper bound β on each node's least risk, and for the nodes at risk a choice with E[β] ≤ β."""
        optimum = maximise(self.product, everywhere=True)
        return 1.0 - optimum.lower, optimum.choice

    def budget(self, risk: float, least: Array, cautious: Array, steps: int) -> Budget:
        """The tables that spend ``risk``, given the result of ``least_risks``."""
        product, graph = self.product, self.product.graph
        forward, owner = graph.forward, graph.backward.owner
        cost = np.empty(graph.choices)
        _costs(forward, graph.backward, product.arena.probability, least, cost)
        cost[cautious[cautious != NONE]] = 0.0
        cost[0] = 0.0
        need = np.full(graph.nodes, np.inf)
        np.minimum.at(need, owner[cost > 0], cost[cost > 0])
        _spread_needs(forward, product.arena.probability, need)
        levels = slack_levels(risk, steps)
        need_level = np.searchsorted(levels, need * (1 - 1e-12)).clip(min=1).astype(np.uint32)[product.node[:, 1:]]
        costs = np.roll(self._by_memory(cost, 0.0, 0.0), -1, axis=1)
        costs[:, -1] = min(least[product.root] - risk, 0.0)  # drawing the start releases the slack
        starts = np.flatnonzero(self.mdp.initial).astype(np.uint32)
        return Budget(
            levels,
            costs,
            np.ascontiguousarray(need_level),
            np.append(self.mdp.branch_start, np.uint32(len(self.mdp.successor) + len(starts))),
            np.append(self.mdp.successor, starts),
            np.append(self.mdp.probability, self.mdp.initial[starts]),
        )

    def _by_memory(self, of_choice: Array, won: float, lost: float) -> Array:
        """Values of the product's choices as a table [automaton state, arena's choice]."""
        width = self.mdp.num_choices + 1
        sinks = np.repeat(np.array([[won], [lost]], of_choice.dtype), width, axis=1)
        return np.vstack([of_choice[1:].reshape(-1, width), sinks])


@kernel
def _costs(graph: Forward, backward: Backward, probability: Array, least: Array, cost: Array) -> None:
    for choice in range(len(cost)):
        own, total = least[backward.owner[choice]], 0.0
        for k in range(graph.branch_start[choice + 1] - graph.branch_start[choice]):
            total += probability[graph.weight_start[choice] + k] * (
                least[graph.target[graph.branch_start[choice] + k]] - own
            )
        cost[choice] = min(max(total, 0.0), 1.0)


@kernel
def _spread_needs(graph: Forward, probability: Array, need: Array) -> None:
    """A node also needs the slack that one of its free choices must pass on for a successor to open an action.

    Only nodes with no need of their own take one from a successor, so that loops do not shrink needs to nothing.
    """
    spreading = True
    while spreading:
        spreading = False
        for step in range(2 * (len(need) - SINKS)):
            node = SINKS + min(step, 2 * (len(need) - SINKS) - 1 - step)
            if need[node] == np.inf:
                for choice in range(graph.choice_start[node], graph.choice_start[node + 1]):
                    for k in range(graph.branch_start[choice + 1] - graph.branch_start[choice]):
                        later = need[graph.target[graph.branch_start[choice] + k]]
                        need[node] = min(need[node], probability[graph.weight_start[choice] + k] * later)
                spreading |= need[node] < np.inf
