"""A partition of a box into cells, numbered in row-major order. Everything outside the box is one more cell."""

import bisect
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ltlsynth.arrays import Array
from ltlsynth.errors import LimitError, ModelError


class CellArrays(NamedTuple):
    """The edges of all dimensions end to end, and where each dimension's begin."""

    edges: Array
    starts: Array


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells between rising ``edges`` in each dimension. A cell holds its lower edge; the last holds both."""

    edges: tuple[Array, ...]

    def __post_init__(self) -> None:
        if not self.edges or not all(len(axis) > 1 and (np.diff(axis) > 0).all() for axis in self.edges):
            raise ModelError("the edges of the cells must rise, with at least two in each dimension")
        if self.count >= 2**62:
            raise LimitError(f"{self.count:.3g} cells cannot be numbered; use wider ones")

    @property
    def dimension(self) -> int:
        """The number of coordinates."""
        return len(self.edges)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of cells along each dimension."""
        return tuple(len(axis) - 1 for axis in self.edges)

    @cached_property
    def count(self) -> int:
        """The number of cells inside the box. It is also the number of the outside."""
        return math.prod(self.shape)

    @property
    def diameter(self) -> float:
        """The greatest side of any cell."""
        return max(float(np.diff(axis).max()) for axis in self.edges)

    @cached_property
    def arrays(self) -> CellArrays:
        """The form that compiled code and files take."""
        return CellArrays(np.concatenate(self.edges), np.cumsum([0, *map(len, self.edges)]))

    @cached_property
    def _axes(self) -> list[tuple[float, float, int, list[float]]]:
        return [(float(axis[0]), float(axis[-1]), len(axis) - 1, axis[1:-1].tolist()) for axis in self.edges]

    def number(self, state: Any) -> int:
        """The cell of one state."""
        number = 0
        try:
            for value, (low, high, size, inner) in zip(coordinates(state), self._axes, strict=True):
                if not low <= value <= high:
                    return self.count
                number = number * size + bisect.bisect_right(inner, value)
        except (TypeError, ValueError):
            raise ModelError(f"a state is {self.dimension} real numbers, not {state!r}") from None
        return number

    def interior_number(self, state: Any) -> int | None:
        """The cell of a state that is on no edge, and None for any other value. Regions are constant within cells."""
        values, number = state.tolist() if type(state) is np.ndarray else state, 0
        try:
            for value, (low, high, size, inner) in zip(values, self._axes, strict=True):
                index = bisect.bisect_right(inner, value)
                if not low < value < high or (index and inner[index - 1] == value):
                    return None
                number = number * size + index
        except (TypeError, ValueError):
            return None
        return number

    def numbers(self, states: Array) -> Array:
        """The cell of each row of states."""
        number, inside = np.zeros(len(states), np.int64), np.ones(len(states), bool)
        for values, axis in zip(states.T, self.edges, strict=True):
            inside &= (axis[0] <= values) & (values <= axis[-1])
            number = number * (len(axis) - 1) + np.searchsorted(axis[1:-1], values, "right")
        return np.where(inside, number, self.count)

    def centres(self, numbers: Array) -> Array:
        """The centre of each numbered cell; NaN for the outside."""
        indices = np.unravel_index(np.minimum(numbers, self.count - 1), self.shape)
        middles = [(axis[index] + axis[index + 1]) / 2 for axis, index in zip(self.edges, indices, strict=True)]
        return np.where((numbers < self.count)[:, None], np.column_stack(middles), np.nan)


def coordinates(state: Any) -> Any:
    """A state as a sequence of Python numbers."""
    values = state.tolist() if isinstance(state, np.ndarray | np.generic) else state
    return [values] if isinstance(values, int | float) else values
