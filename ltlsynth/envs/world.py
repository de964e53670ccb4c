"""All that a learner knows of a model: a batch of agents asks for one step each, and gets samples back.

An agent in ``ROOT`` asks for a reset. A sample is a state, a reward, and a column: twice the letter, plus 1 if the run
has ended there. A finite model is sampled from alias tables; anything else through a function pointer.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ltlsynth.arrays import Array
from ltlsynth.jit import helper

PAUSE, STATES = 0, 1  # entries of World.status: Python must attend before learning goes on; states met so far
GO_ON, CUT, IDLE = 0, 1, 2  # values of Batch.signal: a normal step; the last one before a reset; no step was made


class Batch(NamedTuple):
    """One entry for each agent."""

    state: Array  # uint32, asked
    action: Array  # uint32, asked
    target: Array  # uint32, answered
    column: Array  # uint32, answered
    signal: Array  # uint32, answered
    reward: Array  # float64, answered

    @classmethod
    def of(cls, agents: int) -> "Batch":
        """Agents that all ask for a reset."""
        return cls(*(np.zeros(agents, np.uint32) for _ in range(5)), np.zeros(agents))  # type: ignore[call-arg]


class World(NamedTuple):
    """A model behind samples."""

    function: int  # the address of void f(int64 context, int64 agents), or 0 for the tables below
    context: int
    status: Array  # int64
    actions: Array  # [state] uint32: the actions 0 to this are enabled
    row_start: Array  # [state × width + action + 1] uint32
    alias: Array  # [slot, 4] uint32: a threshold, the states below and above it, and both their columns
    rewards: Array  # [slot, 2], or empty
    width: np.uint32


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
    return np.uint32(bits) * 2.0**-32  # type: ignore[return-value]


@intrinsic
def call(_context: Any, address: Any, first: Any, second: Any) -> Any:
    """Call ``void f(int64, int64)`` at an address. Unlike a function argument, this keeps the caller cacheable."""

    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 2).as_pointer()
        builder.call(builder.inttoptr(arguments[0], pointer), arguments[1:])

    return types.void(types.int64, types.int64, types.int64), generate


@helper
def sample(world: World, batch: Batch, agents: int, counter: np.uint64) -> np.uint64:
    """Answer the first ``agents`` entries of the batch. Returns the random counter."""
    if world.function:
        call(world.function, world.context, agents)
        return counter
    for agent in range(agents):
        counter = tick(counter)
        bits = mix(counter)
        row = np.uint64(batch.state[agent]) * np.uint64(world.width) + np.uint64(batch.action[agent])
        first = world.row_start[row]
        slot = np.uint32(first + below(bits, world.row_start[row + np.uint64(1)] - first))
        side = np.uint32(np.uint32(bits) >= world.alias[slot, 0])
        batch.target[agent] = world.alias[slot, 1 + side]
        batch.column[agent] = (world.alias[slot, 3] >> (16 * side)) & 0xFFFF
        if len(world.rewards):
            batch.reward[agent] = world.rewards[slot, side]
    return counter
