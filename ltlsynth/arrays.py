"""The array type of our signatures, and index arithmetic on compressed rows."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def offsets(lengths: Array) -> Array:
    """Where rows of these lengths start when laid end to end, and last where they end."""
    starts = np.zeros(len(lengths) + 1, np.uint32)
    np.cumsum(lengths, out=starts[1:], dtype=np.uint32)
    return starts


def owners(starts: Array) -> Array:
    """For each entry of compressed rows, its row."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.uint32), np.diff(starts))


def entries(starts: Array, rows: Array) -> tuple[Array, Array]:
    """The entries of the given rows in turn, and the offsets of the rows among them."""
    first = starts[rows].astype(np.int64)
    lengths = starts[rows + 1] - first
    packed = offsets(lengths)
    return np.repeat(first - packed[:-1], lengths) + np.arange(packed[-1]), packed


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """An uninitialised array that starts on a cache line, so that its short rows do not straddle two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
