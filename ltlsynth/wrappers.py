"""Gymnasium wrappers for any observation space: the product with a formula's automaton, and a shield."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from ltlsynth.arrays import Array
from ltlsynth.automata.requirement import Requirement, Specification
from ltlsynth.automata.tables import NO_JUMP
from ltlsynth.envs.gym_source import Labeller, discrete_actions
from ltlsynth.envs.letters import LetterBook
from ltlsynth.envs.model_env import labels_from_info
from ltlsynth.errors import LtlSynthError, require_choice
from ltlsynth.learning.methods import Method, resolve_method
from ltlsynth.learning.schemes import lower_method
from ltlsynth.logic.semantics import label_set
from ltlsynth.product.shield import Shield

_OPTIONS = ["zeta", "marked_reward", "forbidden_reward", "frontier_reward", "detached_frontier", "shaping"]
_OPTIONS += ["environment_weight", "discount", "accepting_discount", "colour_rewards"]
_REWARDS = ("zeta", "two-discount", "marked", "frontier")


class ProductWrapper(gymnasium.Wrapper, RecordConstructorArgs):
    """Observes ``{"observation": ..., "memory": the automaton's state}``, and pays a reward scheme of the formula.

    An episode terminates when the formula is decided, and ``info["verdict"]`` says how; a time limit only truncates.
    If the automaton has ε-jumps, an action also chooses one, made before the step: a Discrete action is jump × n + the
    environment's action, and a Box gets one more coordinate. "zeta" suits agents with one fixed discount near 1, and
    "two-discount" those that use ``info["discount"]``.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        formula: Specification,
        labels: Labeller = labels_from_info,
        *,
        reward: str = "zeta",
        **options: Any,
    ) -> None:
        RecordConstructorArgs.__init__(
            self, formula=formula, labels=labels, reward=reward, _disable_deepcopy=True, **options
        )
        gymnasium.Wrapper.__init__(self, env)
        require_choice("reward", reward, _REWARDS)
        for option in options:
            require_choice("option", option, _OPTIONS)
        method = resolve_method(reward, options)
        assert isinstance(method, Method)
        self.requirement, self._method, self._labeller = Requirement.of(formula), method, labels
        self._automaton, self._book = self.requirement.automaton(), LetterBook(self.requirement.atoms)
        self._lower()
        self.memory, self._owed = self.tables.initial, 0.0
        self.observation_space = spaces.Dict(
            observation=env.observation_space, memory=spaces.Discrete(self.tables.memories)
        )
        self.action_space = with_jumps(env.action_space, self.tables.jumps.shape[1])

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.memory = self.tables.initial
        self._owed = self._read(observation, info, False)[0]  # the first label counts, and is paid with the first step
        return {"observation": observation, "memory": self.memory}, info | {"verdict": self._verdict()}

    def step(self, action: Any) -> tuple[dict, float, bool, bool, dict]:
        jump, action = split_action(self.env.action_space, self.tables.jumps.shape[1], action)
        if jump and self.tables.jumps[self.memory, jump - 1] != NO_JUMP:
            self.memory = self.tables.jumps.item(self.memory, jump - 1)
        observation, earned, terminated, truncated, info = self.env.step(action)
        paid, discount, sink = self._read(observation, info, terminated)
        sunk = sink > 0 and bool(self.np_random.random() < sink)
        reward, self._owed = paid + self._owed + sunk + self._method.environment_weight * float(earned), 0.0
        done = bool(terminated) or sunk or self.memory >= self.tables.won
        info = info | {"verdict": self._verdict(), "discount": 0.0 if done else discount}
        return {"observation": observation, "memory": self.memory}, reward, done, bool(truncated) and not done, info

    def action_masks(self) -> Array:
        """The actions that the inner environment allows, with the jumps that the memory has."""
        inner = inner_masks(self.env)
        return np.outer(np.append(True, self.tables.jumps[self.memory] != NO_JUMP), inner).ravel()

    def _lower(self) -> None:
        self._lowered = lower_method(self._method, self._automaton, self._book)
        self.tables = self._lowered.tables
        self._scheme = self._lowered.scheme(self._method.discount or 0.0, self._method.accepting_discount or 0.0)

    def _read(self, observation: Any, info: dict, ended: bool) -> tuple[float, float, float]:
        """Move the automaton. Returns the reward, the discount, and the chance of the sink."""
        letter = self._book.number(self._labeller(observation, info))
        if letter >= len(self.tables.letters):
            self._lower()
        if self.memory >= self.tables.won:
            return 0.0, 0.0, 0.0
        move, sink = (self.memory, 2 * letter + bool(ended)), self._lowered.payments.sink
        self.memory = self._lowered.columns.successor.item(move)
        reward, discount, *_ = self._scheme.moves.item(move)
        return reward, discount, sink.item(move) if sink.size else 0.0

    def _verdict(self) -> str:
        return "undecided" if self.memory < self.tables.won else self.tables.names[self.memory]


class ShieldWrapper(gymnasium.Wrapper, RecordConstructorArgs):
    """Keeps an agent within a shield. ``action_masks()`` says beforehand what is allowed; anything else is replaced.

    An action may be a ranking, of which the first allowed one is taken. A replaced action earns its substitute's
    reward or, if ``punishment`` is given, that instead. ``state`` maps an observation to the shield's state, and
    ``labels`` is needed only where labels belong to steps. ``info["action"]`` is the action taken.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        shield: Shield,
        *,
        state: Callable[[Any], Any] | None = None,
        labels: Labeller | None = None,
        punishment: float | None = None,
    ) -> None:
        RecordConstructorArgs.__init__(
            self, shield=shield, state=state, labels=labels, punishment=punishment, _disable_deepcopy=True
        )
        gymnasium.Wrapper.__init__(self, env)
        self.shield, self._abstract, self._labeller, self._punishment = shield, state, labels, punishment
        self._actions, self.interventions = discrete_actions(env), 0
        self._state: Any = None
        self.memory = 0

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._state, labels = self._seen(observation, info)
        self.memory = self.shield.initial_memory(self._state, labels=labels)
        return observation, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict]:
        if self._state is None:
            raise LtlSynthError("call reset before step")
        ranking = [int(choice) - self._actions.start for choice in np.ravel(action)]
        known = len(self.shield.allowed(self._state, self.memory))
        taken = self.shield.correct(
            self._state, self.memory, [a for a in ranking if not known <= a < len(self._actions)]
        )
        observation, reward, terminated, truncated, info = self.env.step(self._actions.start + taken)
        (before, (self._state, labels)), replaced = (self._state, self._seen(observation, info)), ranking[:1] != [taken]
        self.memory = self.shield.next_memory(self.memory, before, taken, self._state, labels=labels)
        self.interventions += replaced
        reward = self._punishment if replaced and self._punishment is not None else reward
        return (
            observation,
            reward,
            terminated,
            truncated,
            info | {"action": self._actions.start + taken, "intervened": replaced},
        )

    def action_masks(self) -> Array:
        """Which actions the shield allows now."""
        allowed = self.shield.allowed(self._state, self.memory)
        return np.pad(allowed, (0, len(self._actions) - len(allowed)))

    def _seen(self, observation: Any, info: dict) -> tuple[Any, Any]:
        state = self._abstract(observation) if self._abstract else observation
        return state, self._labeller and label_set(self._labeller(observation, info))


def inner_masks(env: gymnasium.Env) -> Array:
    """An environment's action mask; all true if it has none."""
    return (
        env.get_wrapper_attr("action_masks")()
        if env.has_wrapper_attr("action_masks")
        else np.ones(len(discrete_actions(env)), bool)
    )


def with_jumps(space: Any, jumps: int) -> Any:
    """The action space that also chooses among that many jumps, or none."""
    if not jumps:
        return space
    if isinstance(space, spaces.Discrete):
        return spaces.Discrete(int(space.n) * (1 + jumps), start=int(space.start))
    if isinstance(space, spaces.Box) and len(space.shape) == 1:
        return spaces.Box(
            np.append(space.low, -1).astype(space.dtype),
            np.append(space.high, 1).astype(space.dtype),
            dtype=space.dtype.type,
        )
    return spaces.Tuple((space, spaces.Discrete(1 + jumps)))


def split_action(space: Any, jumps: int, action: Any) -> tuple[int, Any]:
    """The jump (0 for none) and the inner action of an action of ``with_jumps``. In a Box, up to 0 is no jump."""
    if not jumps:
        return 0, action
    if isinstance(space, spaces.Discrete):
        jump, inner = divmod(int(action) - int(space.start), int(space.n))
        return jump, inner + int(space.start)
    if isinstance(space, spaces.Box) and len(space.shape) == 1:
        return int(np.clip(np.ceil(action[-1] * jumps), 0, jumps)), action[:-1]
    return int(action[1]), action[0]
