"""Deterministic automata for safe and co-safe formulas with step bounds, by formula progression.

Unrolling a bound, as Spot 2.13 does, takes time exponential in k on ``G(a -> F[0:k] b)``. Here a state is what is
still owed, in disjunctive form, and a bounded operator is a counter of which only the strictest is kept.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from ltlsynth.automata.backend import Allowance, Bdd, buddy, positions, to_bdd
from ltlsynth.automata.deterministic import Deterministic
from ltlsynth.logic.formula import MODAL, Formula, Op
from ltlsynth.logic.rewriting import positive_normal_form


class Duty(NamedTuple):
    """A subformula, by its number, with what is left of its bounds. (0, 0) stands for no bounds."""

    node: int
    low: int
    high: int


Debt: TypeAlias = frozenset[frozenset[Duty]]  # met when all the duties of one member are
Outcomes: TypeAlias = dict[Debt, Bdd]  # what is owed after each set of letters
PAID: Debt = frozenset({frozenset()})
BROKEN: Debt = frozenset()


def progress(formula: Formula, atoms: tuple[str, ...], letters: Bdd, allowance: Allowance) -> Deterministic | None:
    """The automaton, or None if the formula's syntax is neither safe nor co-safe."""
    formula = positive_normal_form(formula)
    unbounded = {node.op for node in formula.walk() if not node.bounds}
    is_co_safe = unbounded.isdisjoint({Op.GLOBALLY, Op.WEAK_UNTIL, Op.RELEASE})
    if not is_co_safe and not unbounded.isdisjoint({Op.FINALLY, Op.UNTIL, Op.STRONG_RELEASE}):
        return None
    rules = _Rules(atoms, letters, allowance)
    debts = [frozenset({frozenset({rules.duty(formula)})}), BROKEN]
    numbers = {debt: number for number, debt in enumerate(debts)}
    moves = []
    for source, debt in enumerate(debts):
        outcomes = rules.any_of(rules.all_of(map(rules.step, duties)) for duties in debt)
        uncovered = buddy.bddtrue
        for successor, guard in outcomes.items():
            if numbers.setdefault(successor, len(debts)) == len(debts):
                debts.append(successor)
            accepting = successor == PAID if is_co_safe else successor != BROKEN
            moves.append((source, guard, numbers[successor], frozenset({0} if accepting else ())))
            uncovered -= guard
        if uncovered != buddy.bddfalse:
            moves.append((source, uncovered, numbers[BROKEN], frozenset()))
        allowance.check(len(debts), len(moves))
    return Deterministic(atoms, len(debts), 0, tuple(moves), "Inf(0)")


class _Rules:
    def __init__(self, atoms: tuple[str, ...], letters: Bdd, allowance: Allowance) -> None:
        self.index, self.letters, self.allowance = positions(atoms), letters, allowance
        self.nodes: list[Formula] = []
        self.numbers: dict[Formula, int] = {}
        self.simplest: dict[Debt, Debt] = {}
        self.steps: dict[Duty, Outcomes] = {}

    def duty(self, formula: Formula) -> Duty:
        if self.numbers.setdefault(formula, len(self.nodes)) == len(self.nodes):
            self.nodes.append(formula)
        return Duty(self.numbers[formula], *(formula.bounds or ((1, 1) if formula.op is Op.NEXT else (0, 0))))

    def step(self, duty: Duty) -> Outcomes:
        if duty not in self.steps:
            self.steps[duty] = self._unfold(duty)
        return self.steps[duty]

    def all_of(self, parts: Iterable[Outcomes]) -> Outcomes:
        return self._fold(parts, PAID, lambda left, right: (a | b for a in left for b in right))

    def any_of(self, parts: Iterable[Outcomes]) -> Outcomes:
        return self._fold(parts, BROKEN, lambda left, right: left | right)

    def _unfold(self, duty: Duty) -> Outcomes:
        node = self.nodes[duty.node]
        if node.is_boolean:
            guard = to_bdd(node, self.index)
            return {PAID: guard, BROKEN: buddy.bdd_not(guard)}
        later = {frozenset({frozenset({Duty(duty.node, max(duty.low - 1, 0), max(duty.high - 1, 0))})}): buddy.bddtrue}
        if duty.low:
            return later
        now = [self.step(self.duty(operand)) for operand in node.operands]
        if node.op in (Op.UNTIL, Op.WEAK_UNTIL):
            return self.any_of([now[1], self.all_of([now[0], later])])
        if node.op in (Op.RELEASE, Op.STRONG_RELEASE):
            return self.all_of([now[1], self.any_of([now[0], later])])
        if node.op in MODAL - {Op.NEXT} and (duty.high or not node.bounds):
            now.append(later)
        return self.any_of(now) if node.op in (Op.OR, Op.FINALLY) else self.all_of(now)

    def _fold(
        self, parts: Iterable[Outcomes], unit: Debt, join: Callable[[Debt, Debt], Iterable[frozenset[Duty]]]
    ) -> Outcomes:
        total: Outcomes = {unit: buddy.bddtrue}
        for part in parts:
            before, total = total, {}
            for left, left_guard in before.items():
                self.allowance.check(edges=len(total))
                for right, right_guard in part.items():
                    guard = left_guard & right_guard
                    if buddy.bdd_have_common_assignment(guard, self.letters):
                        debt = self._simplified(frozenset(join(left, right)))
                        total[debt] = total.get(debt, buddy.bddfalse) | guard
        return total

    def _simplified(self, options: frozenset[frozenset[Duty]]) -> Debt:
        """Drop each duty that another of its set implies, and each set that implies another."""
        if frozenset() in options:
            return PAID
        if options not in self.simplest:
            self.allowance.check()
            sets = set(map(self._strictest, options))
            sharing = defaultdict(list)  # only sets with a subformula in common can imply each other
            for duties in sets:
                sharing[min(duties).node].append(duties)
            self.simplest[options] = frozenset(
                strong
                for strong in sets
                if not any(
                    weak != strong and all(any(self._implies(a, b) for a in strong) for b in weak)
                    for node in {duty.node for duty in strong}
                    for weak in sharing[node]
                )
            )
        return self.simplest[options]

    def _strictest(self, duties: frozenset[Duty]) -> frozenset[Duty]:
        if len({duty.node for duty in duties}) == len(duties):
            return duties
        return frozenset(
            duty for duty in duties if not any(other != duty and self._implies(other, duty) for other in duties)
        )

    def _implies(self, first: Duty, second: Duty) -> bool:
        if first.node != second.node:
            return False
        inner, outer = (first, second) if self.nodes[first.node].op is Op.FINALLY else (second, first)
        return outer.low <= inner.low and inner.high <= outer.high
