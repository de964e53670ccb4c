"""Atoms such as ``speed <= 30``: their name is their text, and a model's variables give their truth."""

import operator
import re
from collections.abc import Mapping
from typing import Any

_RELATIONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq}
_RELATIONS |= {"!=": operator.ne, ">=": operator.ge, ">": operator.gt}
_NUMBER = re.compile(r"(\d+(\.\d+)?|\.\d+)([eE][-+]?\d+)?")
_SIDE = r"\S+(?: [-+*] \S+)*"
_COMPARISON = re.compile(f"({_SIDE}) ({'|'.join(_RELATIONS)}) ({_SIDE})")


def is_comparison(name: str) -> bool:
    """Whether an atom's name is a comparison, as the parser writes them."""
    return _COMPARISON.fullmatch(name) is not None


def variables_of(name: str) -> list[str]:
    """The names that an atom needs: a comparison's variables, or else the atom itself."""
    if not is_comparison(name):
        return [name]
    terms = [term.removeprefix("-") for term in name.split(" ")[::2]]
    return [term for term in terms if not _NUMBER.fullmatch(term)]


def compare(name: str, variables: Mapping[str, Any]) -> Any:
    """The truth of a comparison, given numbers or arrays for its variables."""
    match = _COMPARISON.fullmatch(name)
    assert match is not None
    return _RELATIONS[match[2]](_total(match[1], variables), _total(match[3], variables))


def _total(side: str, variables: Mapping[str, Any]) -> Any:
    total, term = 0.0, 1.0
    for word in side.split(" "):
        if word in ("+", "-"):
            total, term = total + term, 1.0 if word == "+" else -1.0
        elif word != "*":
            bare = word.removeprefix("-")
            term = (
                term * (1.0 if bare == word else -1.0) * (float(bare) if _NUMBER.fullmatch(bare) else variables[bare])
            )
    return total + term
