"""The formula that each rule of the grammar builds."""

import re

from lark import Token, Transformer, v_args

from ltlsynth.logic.formula import FALSE, TRUE, Formula, Op, atom, junction, modal

Bound = tuple[int, int | None]
_RELATIONS = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">=", "⩽": "<=", "⩾": ">="}
_RELATIONS |= {"\\le": "<=", "\\ge": ">=", "\\ne": "!=", "\\lt": "<", "\\gt": ">"}


class TokenError(Exception):
    """A fault at a token. The parser turns it into an error with a caret."""

    def __init__(self, token: Token, problem: str) -> None:
        self.token, self.problem = token, problem


@v_args(inline=True)
class Builder(Transformer[Token, Formula]):
    """Called by Lark as it reduces each rule of grammars/ltl.lark."""

    def atom(self, token: Token) -> Formula:
        if token.type == "NUMBER" and token.value not in ("0", "1"):
            raise TokenError(token, f"the number {token} is not a formula")
        if token.type in ("NAME", "QUOTED"):
            return atom(_name(token))
        return TRUE if token.type == "TRUE" or token.value == "1" else FALSE

    def sum(self, *tokens: Token | None) -> str:
        words = []
        for index in range(0, len(tokens), 3):
            sign, term, *operator = tokens[index : index + 3]
            assert term is not None
            text = {"TRUE": "1", "FALSE": "0"}.get(term.type) or _name(term)
            words += ["-" + text if sign else text, *(str(token).replace("−", "-") for token in operator)]
        return " ".join(words)

    def comparison(self, *parts: str) -> Formula:
        pairs = zip(parts[::2], parts[1::2], parts[2::2], strict=False)
        return junction(Op.AND, [atom(f"{left} {_relation(sign)} {right}") for left, sign, right in pairs])

    def group(self, _open: Token, inner: Formula, _close: Token) -> Formula:
        return inner

    def negation(self, _token: Token, operand: Formula) -> Formula:
        return ~operand

    def conjunction(self, *operands: Formula) -> Formula:
        return junction(Op.AND, operands)

    def disjunction(self, *operands: Formula) -> Formula:
        return junction(Op.OR, operands)

    def boolean(self, left: Formula, token: Token, right: Formula) -> Formula:
        return Formula(Op[token.type], (left, right))

    def bound(self, *tokens: Token) -> Bound:
        text = "".join(tokens)
        if re.search(r"\d{19}", text) or (tokens[-1].type == "NUMBER" and not tokens[-1].isdecimal()):
            raise TokenError(tokens[-1], "a bound is a whole number of steps")
        first, *second = (int(digits) for digits in re.findall(r"\d+", text))
        bound: Bound
        if sign := re.search(r"[<>!=]=?|[≤≥≠⩽⩾]|\\[lgn][et]", text):
            ranges: dict[str, Bound] = {"<=": (0, first), "<": (0, first - 1), "=": (first, first)}
            ranges |= {">=": (first, None), ">": (first + 1, None), "!=": (1, 0)}
            bound = ranges[_relation(sign[0])]
        elif second:
            bound = (first, second[0] - (")" in text))
        else:
            bound = (first, None if re.search(r"[:,.]", text) else first)
        if bound[1] is not None and bound[0] > bound[1]:
            raise TokenError(tokens[0], f"empty interval {text}")
        return bound

    def modal(self, token: Token, bound: Bound | None, operand: Formula) -> Formula:
        op = Op[token.type]
        if bound is None:
            return modal(op, operand)
        low, high = bound
        if op is Op.NEXT and low != high:
            raise TokenError(token, "X takes one number of steps, as in X[3]")
        return _delayed(modal(op, operand), low) if high is None else modal(op, operand, (low, high))

    def temporal(self, left: Formula, token: Token, bound: Bound | None, right: Formula) -> Formula:
        op = Op[token.type]
        if bound is None:
            return Formula(op, (left, right))
        if op in (Op.UNTIL, Op.WEAK_UNTIL):
            return _bounded_until(op, left, right, bound)
        return ~_bounded_until(Op.UNTIL if op is Op.RELEASE else Op.WEAK_UNTIL, ~left, ~right, bound)


def _name(token: Token) -> str:
    if token.type != "QUOTED":
        return str(token.value)
    if len(token) == 2:
        raise TokenError(token, "empty name")
    return re.sub(r"\\(.)", r"\1", token[1:-1], flags=re.DOTALL) if token[0] in "\"'" else token[1:-1]


def _relation(sign: str) -> str:
    return _RELATIONS.get(sign[:3], str(sign))


def _delayed(formula: Formula, steps: int) -> Formula:
    return modal(Op.NEXT, formula, (steps, steps)) if steps else formula


def _bounded_until(op: Op, left: Formula, right: Formula, bound: Bound) -> Formula:
    low, high = bound
    core = Formula(op, (left, right))
    if high is not None:
        window = (0, high - low)
        core = Formula(Op.UNTIL, (left, right)) & modal(Op.FINALLY, right, window)
        if op is Op.WEAK_UNTIL:
            core |= modal(Op.GLOBALLY, left, window)
    return modal(Op.GLOBALLY, left, (0, low - 1)) & _delayed(core, low) if low else core
