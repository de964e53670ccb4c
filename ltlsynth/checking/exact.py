"""Model checking of a requirement on a finite model."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ltlsynth.arrays import Array, owners
from ltlsynth.automata.automaton import Automaton
from ltlsynth.automata.lowering import lower
from ltlsynth.automata.requirement import Requirement
from ltlsynth.automata.tables import Tables
from ltlsynth.checking.optimum import Optimum, maximise
from ltlsynth.checking.runs import Score
from ltlsynth.errors import FormulaError
from ltlsynth.graphs.attractors import can_reach
from ltlsynth.models.mdp import MDP
from ltlsynth.product.arena import ROOT, Arena, Labelling, arena, labelling
from ltlsynth.product.observers import observer_of
from ltlsynth.product.policy import Policy
from ltlsynth.product.product import WON, build_product
from ltlsynth.product.restriction import under_policy
from ltlsynth.product.sink import with_sink
from ltlsynth.product.tracker import Tracker


@dataclass(frozen=True, eq=False)
class Checker:
    """A requirement and a model. It translates once for any number of questions."""

    requirement: Requirement
    mdp: MDP

    @cached_property
    def labelling(self) -> Labelling:
        """The model's letters."""
        return labelling(self.mdp, self.requirement.atoms)

    @cached_property
    def automaton(self) -> Automaton:
        """An automaton that is good for this model."""
        return self.requirement.automaton(self.labelling.letters)

    @cached_property
    def tables(self) -> Tables:
        """That automaton over the model's letters."""
        return lower(self.automaton, self.labelling.letters)

    def solve(self, automaton: Automaton | None = None, *, everywhere: bool = False) -> Optimum:
        """The greatest probability that the requirement's automaton, or another over its atoms, accepts."""
        tables = lower(automaton, self.labelling.letters) if automaton else self.tables
        return maximise(build_product(arena(self.mdp, self.labelling.of_state), tables), everywhere=everywhere)

    def solve_negation(self) -> Optimum:
        """The greatest probability of a violation. Minimising over an automaton's jumps would prove nothing."""
        return self.solve(self.requirement.negation(self.labelling.letters))

    def policy(self, optimum: Optimum) -> Policy:
        """A policy that achieves the lower bound of an optimum."""
        tracker = Tracker.of(
            str(self.requirement), optimum.product.tables, observer_of(self.mdp), self.labelling.of_state
        )
        action, jump = optimum.strategy()
        return Policy(tracker, self.mdp.num_actions.astype(np.int32), action[1:], jump[1:])

    def score(self, policy: Policy) -> Score:
        """The probability that the policy's runs satisfy the requirement, whatever its own automaton believes."""
        return score_of(maximise(build_product(self._chain(policy), self.tables)))

    def values(self, policy: Policy) -> Array:
        """[policy's memory, state] its probability from there, as its own runs arrive; NaN where they never do."""
        chain = under_policy(self.mdp, policy)
        optimum = maximise(
            build_product(arena(chain.mdp, self.labelling.of_state[chain.origin]), self.tables), everywhere=True
        )
        nodes = np.flatnonzero(optimum.product.state != ROOT)
        at = optimum.product.state[nodes] - 1
        values = np.full((policy.tracker.memories, self.mdp.num_states), np.nan)
        np.fmax.at(values, (chain.memory[at], chain.origin[at]), optimum.lower[nodes])
        return values

    def negation_bound(self, policy: Policy, zeta: float) -> float:
        """1 − the greatest chance of reaching a sink that each accepting step of the negation enters with 1 − ζ."""
        tables = lower(self.requirement.negation(self.labelling.letters), self.labelling.letters)
        return 1 - (score_of(maximise(build_product(*with_sink(self._chain(policy), tables, zeta)))).upper or 0.0)

    def expected_rounds(self, policy: Policy) -> float:
        """How often, in expectation, the policy's runs complete a round before they violate the requirement."""
        from scipy.sparse import csc_array, identity
        from scipy.sparse.linalg import spsolve

        if self.automaton.jumps:
            raise FormulaError("rounds are counted by a deterministic automaton, and this formula has none")
        product = build_product(self._chain(policy), self.tables)
        graph, forward = product.graph, product.graph.forward
        if maximise(product).lower[product.root] > 0:
            return math.inf
        choice = owners(forward.branch_start)
        chance = product.arena.probability[
            forward.weight_start[choice] + np.arange(len(choice)) - forward.branch_start[choice]
        ]
        source, completes = graph.backward.owner[choice], product.completing_branches()
        earned = np.bincount(source, chance * completes, graph.nodes) * (np.arange(graph.nodes) != WON)
        counting = np.zeros(graph.nodes, bool)
        counting[can_reach(graph, np.ones(graph.choices, bool), earned > 0).order] = True
        steps = csc_array((chance * counting[source], (source, forward.target)), shape=(graph.nodes,) * 2)
        return float(spsolve(identity(graph.nodes, format="csc") - steps, earned)[product.root])

    def _chain(self, policy: Policy) -> Arena:
        chain = under_policy(self.mdp, policy)
        return arena(chain.mdp, self.labelling.of_state[chain.origin])


def score_of(optimum: Optimum, *, negated: bool = False) -> Score:
    """The bounds at the start. ``probability`` is the one that the optimum's policy is known to achieve."""
    low, high = (float(bound[optimum.product.root]) for bound in (optimum.lower, optimum.upper))
    return (
        Score(probability=1 - low, lower=1 - high, upper=1 - low)
        if negated
        else Score(probability=low, lower=low, upper=high)
    )
