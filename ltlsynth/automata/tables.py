"""An automaton as arrays over the letters that a model has. Nothing here needs Spot."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ltlsynth.arrays import Array

NO_JUMP = -1


@dataclass(frozen=True, eq=False)
class Tables:
    """A Büchi automaton with one move per memory and letter, and ε-jumps.

    A memory is an automaton state with its accepting frontier. The last two are the sinks ``won`` and ``lost``.
    """

    atoms: tuple[str, ...]
    letters: Array  # [letter, atom] bool
    initial: int  # the memory before the first letter
    successor: Array  # [memory, letter] uint32
    accepting: Array  # [memory, letter] bool: the move completes a round
    advancing: Array  # [memory, letter] bool: the move shrinks the frontier
    jumps: Array  # [memory, jump] int32, padded with NO_JUMP
    origin: Array  # [memory] the automaton's state, or -1 for a sink that it lacks
    names: tuple[str, ...]

    @property
    def memories(self) -> int:
        """The number of memories, the sinks included."""
        return len(self.successor)

    @property
    def won(self) -> int:
        """The sink that accepts every word. It is also the number of undecided memories."""
        return self.memories - 2

    @property
    def lost(self) -> int:
        """The sink that accepts no word."""
        return self.memories - 1

    def with_endings(self) -> "Tables":
        """Tables for a learner: column 2l is letter l, and column 2l + 1 is a run that ends there and so repeats it."""
        verdict = self._accepts_repeated()
        successor = np.stack([self.successor, np.where(verdict, self.won, self.lost).astype(np.uint32)], axis=2)
        return replace(
            self,
            letters=np.repeat(self.letters, 2, axis=0),
            successor=successor.reshape(self.memories, -1),
            accepting=np.stack([self.accepting, verdict], axis=2).reshape(self.memories, -1),
            advancing=np.stack([self.advancing, verdict], axis=2).reshape(self.memories, -1),
        )

    def _accepts_repeated(self) -> Array:
        """For each memory and letter, whether that letter for ever is accepted. Pointer doubling finds each cycle."""
        column = np.arange(len(self.letters))
        ahead, seen = self.successor, self.accepting
        for _ in range(self.memories.bit_length()):
            ahead, seen = ahead[ahead, column], seen | seen[ahead, column]
        verdict = seen[ahead, column]
        if self.jumps.shape[1]:  # a jump may come at any time
            ahead, direct = self.successor, np.vstack([verdict, np.zeros(len(column), bool)])
            verdict = verdict | direct[self.jumps].any(axis=1)
            for _ in range(self.memories.bit_length()):
                ahead, verdict = ahead[ahead, column], verdict | verdict[ahead, column]
        return verdict


def letter_rows(letters: Sequence[Collection[str]], atoms: Sequence[str]) -> Array:
    """Sets of labels as a [letter, atom] array."""
    return np.array([[name in letter for name in atoms] for letter in letters], bool).reshape(len(letters), len(atoms))
