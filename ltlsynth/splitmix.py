"""Random numbers for compiled code: a counter, and a function that scrambles it."""

import numpy as np

from ltlsynth.jit import helper


@helper
def mix(counter: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014)."""
    z = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@helper
def tick(counter: np.uint64) -> np.uint64:
    """The next counter of SplitMix64."""
    return counter + np.uint64(0x9E3779B97F4A7C15)


@helper
def below(bits: np.uint64, count: int) -> np.uint32:
    """A number in range(count) from the high 32 bits."""
    return np.uint32(((bits >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@helper
def fraction(bits: np.uint64) -> float:
    """A number in [0, 1) from the low 32 bits."""
    return np.uint32(bits) * 2.0**-32
