"""A policy with its memory, for deployment."""

from typing import Any

from ltlsynth.logic.semantics import Labels


class Controller:
    """Call ``reset`` before each run, then ``act`` on every observation, the first too."""

    __slots__ = ("_moves", "memory", "policy")

    def __init__(self, policy: Any) -> None:
        self.policy = policy
        self.memory: int | None = None
        self._moves: dict[tuple[Any, ...], tuple[int, Any]] = {}

    def reset(self) -> None:
        """Start a new run."""
        self.memory = None

    def act(self, observation: Any, labels: Labels = None) -> Any:
        """Read an observation, and return the action's index."""
        key = (self.memory, observation) if labels is None else (self.memory, observation, _frozen(labels))
        try:
            self.memory, action = self._moves[key]
        except KeyError:
            self.memory, action = self._moves[key] = self._move(observation, labels)
        except TypeError:  # an array is no key
            self.memory, action = self._move(observation, labels)
        return action

    def _move(self, observation: Any, labels: Labels) -> tuple[int, Any]:
        if len(self._moves) > 1_000_000:
            self._moves.clear()
        if self.memory is None:
            memory = self.policy.initial_memory(observation, labels=labels)
        else:
            memory = self.policy.next_memory(self.memory, observation, labels=labels)
        return memory, self.policy.action(observation, memory)


def _frozen(labels: Any) -> Any:
    return frozenset(labels) if isinstance(labels, set) else tuple(labels) if isinstance(labels, list) else labels
