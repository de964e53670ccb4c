"""The immutable formula tree, and its printing."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from ltlsynth.errors import LimitError

MAX_DEPTH = 150
MAX_NODES = 200_000
MAX_BOUND = 10_000
_SPOT_MAX_BOUND = 250  # Spot refuses larger bounds, so they are printed as nested operators


class Op(StrEnum):
    """The operators, by their printed form."""

    ATOM = "atom"
    TRUE = "true"
    FALSE = "false"
    NOT = "!"
    AND = "&"
    OR = "|"
    XOR = "xor"
    IMPLIES = "->"
    IFF = "<->"
    NEXT = "X"
    FINALLY = "F"
    GLOBALLY = "G"
    UNTIL = "U"
    WEAK_UNTIL = "W"
    RELEASE = "R"
    STRONG_RELEASE = "M"


MODAL = frozenset({Op.NEXT, Op.FINALLY, Op.GLOBALLY})
TEMPORAL = MODAL | {Op.UNTIL, Op.WEAK_UNTIL, Op.RELEASE, Op.STRONG_RELEASE}
WORDS = {
    **{op.name.lower(): op for op in Op if op is not Op.ATOM},
    **{"always": Op.GLOBALLY, "eventually": Op.FINALLY, "unless": Op.WEAK_UNTIL, "weakuntil": Op.WEAK_UNTIL},
    **{"releases": Op.RELEASE, "equivalent": Op.IFF, "stronguntil": Op.UNTIL},
}


@dataclass(frozen=True, repr=False)
class Formula:
    """A node of an LTL formula. ``bounds`` is the closed range of steps of a bounded X, F or G."""

    op: Op
    operands: tuple["Formula", ...] = ()
    name: str = ""
    bounds: tuple[int, int] | None = None
    depth: int = field(init=False, compare=False)
    size: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "depth", 1 + max((operand.depth for operand in self.operands), default=0))
        object.__setattr__(self, "size", 1 + sum(operand.size for operand in self.operands))
        if self.depth > MAX_DEPTH:
            raise LimitError(f"the formula nests operators deeper than the limit of {MAX_DEPTH}")
        if self.size > MAX_NODES:
            raise LimitError(f"the formula has more than the limit of {MAX_NODES:,} operators and atoms")
        if self.bounds and self.bounds[1] > MAX_BOUND:
            raise LimitError(f"the step bound {self.bounds[1]:,} is past the limit of {MAX_BOUND:,}")

    def walk(self) -> Iterator["Formula"]:
        """Every node, each before its operands."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.operands))

    @property
    def atoms(self) -> tuple[str, ...]:
        """The atomic propositions, in order of first appearance."""
        return tuple(dict.fromkeys(node.name for node in self.walk() if node.op is Op.ATOM))

    @property
    def is_boolean(self) -> bool:
        """Whether it speaks of the current step alone."""
        return not any(node.op in TEMPORAL for node in self.walk())

    def substitute(self, replacement: Callable[[str], "Formula"]) -> "Formula":
        """The formula with each atom replaced."""
        if self.op is Op.ATOM:
            return replacement(self.name)
        return Formula(self.op, tuple([operand.substitute(replacement) for operand in self.operands]), "", self.bounds)

    def __and__(self, other: "Formula") -> "Formula":
        return junction(Op.AND, (self, other))

    def __or__(self, other: "Formula") -> "Formula":
        return junction(Op.OR, (self, other))

    def __invert__(self) -> "Formula":
        return Formula(Op.NOT, (self,))

    def __repr__(self) -> str:
        return f"parse({str(self)!r})"

    def __str__(self) -> str:
        if self.op is Op.ATOM:
            bare = re.fullmatch(r"[a-z][a-z0-9_]*", self.name) and self.name not in WORDS
            return self.name if bare else quoted(self.name)
        if not self.operands:
            return self.op.value
        if len(self.operands) > 1:
            return f" {self.op} ".join([_bracketed(operand) for operand in self.operands])
        (operand,) = self.operands
        if self.op is Op.NOT:
            return "!" + _bracketed(operand)
        return _modal_prefix(self.op, self.bounds) + (str(operand) if operand.op in MODAL else _bracketed(operand))


TRUE = Formula(Op.TRUE)
FALSE = Formula(Op.FALSE)


def atom(name: str) -> Formula:
    """The atomic proposition of that name."""
    return Formula(Op.ATOM, name=name)


def junction(op: Op, operands: Iterable[Formula]) -> Formula:
    """A conjunction or disjunction, with nested ones of the same kind flattened."""
    flat = tuple(part for operand in operands for part in (operand.operands if operand.op is op else (operand,)))
    if len(flat) < 2:
        return flat[0] if flat else TRUE if op is Op.AND else FALSE
    return Formula(op, flat)


def modal(op: Op, operand: Formula, bounds: tuple[int, int] | None = None) -> Formula:
    """X, F or G of the operand. Directly nested bounds add up."""
    if bounds and operand.op is op and operand.bounds:
        return Formula(op, operand.operands, "", (bounds[0] + operand.bounds[0], bounds[1] + operand.bounds[1]))
    return Formula(op, (operand,), "", bounds)


def quoted(text: str) -> str:
    """Text in double quotes, as LTL and HOA escape it."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _bracketed(formula: Formula) -> str:
    tight = not formula.operands or formula.op is Op.NOT
    return str(formula) if tight else f"({formula})"


def _modal_prefix(op: Op, bounds: tuple[int, int] | None) -> str:
    if bounds is None:
        return f"{op} "
    low, high = bounds
    prefix = ""
    while high or not prefix:
        step_high = min(high, _SPOT_MAX_BOUND)
        step_low = min(low, step_high)
        prefix += f"X[{step_high}] " if op is Op.NEXT else f"{op}[{step_low}:{step_high}] "
        low, high = low - step_low, high - step_high
    return prefix
