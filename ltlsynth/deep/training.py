"""``deep.learn``: an actor-critic over the observation and the automaton's state."""

import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import asdict
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import RescaleAction, TimeLimit, TransformObservation

from ltlsynth.api.continuous import SystemProblem
from ltlsynth.api.problem import Problem, Trial
from ltlsynth.api.resolving import is_environment, resolve_problem
from ltlsynth.api.results import LearnResult
from ltlsynth.automata.requirement import Specification
from ltlsynth.checking.runs import UNSCORED
from ltlsynth.deep.networks import encoding_of, layers_of
from ltlsynth.envs.model_env import labels_from_info, make_env
from ltlsynth.errors import LtlSynthError, require_choice, require_count, require_extra
from ltlsynth.logic.semantics import label_set
from ltlsynth.models.cells import Cells
from ltlsynth.models.from_gymnasium import observation_key
from ltlsynth.models.loading import resolve_model
from ltlsynth.models.mdp import MDP
from ltlsynth.product.neural import NeuralPolicy
from ltlsynth.product.observers import Listed, Observer, Quantised
from ltlsynth.product.shield import Shield
from ltlsynth.product.tracker import VARIES, Tracker
from ltlsynth.wrappers import ProductWrapper, ShieldWrapper

ALGORITHMS = {"ppo": "PPO", "a2c": "A2C", "ddpg": "DDPG", "td3": "TD3", "sac": "SAC"}
_CONTINUOUS = ("ddpg", "td3", "sac")
_RUNS = 1000


def learn(
    formula: Specification,
    model: Any,
    *,
    steps: int,
    algorithm: str = "ppo",
    labels: Callable[[Any, dict], Any] | None = None,
    shield: Shield | None = None,
    episode_steps: int = 500,
    reward: Mapping[str, Any] | None = None,
    seed: int = 0,
    verify: bool = True,
    runs: int = _RUNS,
    horizon: int | None = None,
    confidence: float = 0.99,
    **hyperparameters: Any,
) -> LearnResult:
    """Train on an environment, a finite model or a system for ``steps`` samples, and score by fresh runs.

    "ddpg", "td3" and "sac" take continuous inputs; on a system, any between its listed ones. "ppo" is masked when the
    actions are discrete, so it keeps to a ``shield``. ``reward`` holds the keywords of ``ProductWrapper``, and
    ``hyperparameters`` go to the algorithm.
    """
    started, trial = time.perf_counter(), Trial(seed, runs, horizon, confidence)
    require_choice("algorithm", algorithm, ALGORITHMS)
    baselines, contrib = (require_extra(name, "deep", "deep learning") for name in ("stable_baselines3", "sb3_contrib"))
    model = resolve_model(model)
    base: Any = model if is_environment(model) else make_env(model, continuous_inputs=algorithm in _CONTINUOUS)
    labels = labels if base is model else labels_from_info
    problem = (
        resolve_problem(formula, base, labels)
        if base is model or isinstance(model, MDP)
        else resolve_problem(formula, model, None)
    )
    is_box = isinstance(base.action_space, spaces.Box)
    if (algorithm in _CONTINUOUS and not is_box) or (shield and (is_box or algorithm != "ppo")):
        raise LtlSynthError("ddpg, td3 and sac need continuous actions, and a shield needs discrete ones and ppo")

    seen: dict[Hashable, frozenset[str] | None] = {}
    env = TimeLimit(ShieldWrapper(base, shield) if shield else base, require_count("episode_steps", episode_steps))
    env = RescaleAction(env, np.float32(-1), np.float32(1)) if is_box else env  # type: ignore[assignment]
    product = ProductWrapper(env, problem.requirement, _recording(labels, problem, base, seen), **(reward or {}))
    encoding = encoding_of(base.observation_space, product.tables.memories)
    features = spaces.Box(-np.inf, np.inf, (encoding.size,), np.float32)
    encoded = TransformObservation(product, lambda pair: encoding(pair["observation"], pair["memory"]), features)
    if algorithm in ("ddpg", "td3"):
        size = product.action_space.shape or ()
        hyperparameters.setdefault(
            "action_noise", baselines.common.noise.NormalActionNoise(np.zeros(size), np.full(size, 0.2))
        )
    kind = contrib.MaskablePPO if algorithm == "ppo" and not is_box else getattr(baselines, ALGORITHMS[algorithm])
    agent = kind("MlpPolicy", encoded, **{"seed": trial.seed, "device": "cpu"} | hyperparameters)
    budget = require_count("steps", steps)
    stopped = "budget"
    try:
        agent.learn(budget, callback=lambda *_: agent.num_timesteps < budget)
    except KeyboardInterrupt:
        stopped = "interrupted"

    limits = np.array([base.action_space.low, base.action_space.high], float) if is_box else None
    policy = NeuralPolicy(
        _tracker(problem, product, base, seen), product.tables.jumps, encoding, layers_of(agent), limits, shield
    )
    score = problem.score(policy, trial) if verify else UNSCORED  # type: ignore[arg-type]
    described: dict[str, Any] = {
        "formula": policy.formula,
        "notes": problem.requirement.notes,
        "method": algorithm,
        "stopped": stopped,
    }
    described["interventions"] = encoded.get_wrapper_attr("interventions") if shield else None
    return LearnResult(
        **asdict(score), **described, policy=policy, steps=agent.num_timesteps, seconds=time.perf_counter() - started
    )


def _recording(labels: Any, problem: Problem, env: gymnasium.Env, seen: dict[Hashable, frozenset[str] | None]) -> Any:
    """The labelling function, noting each discrete observation's labels, or None where they vary."""
    if isinstance(env.observation_space, spaces.Box):
        return labels

    def record(observation: Any, info: dict) -> frozenset[str]:
        shown = label_set(labels(observation, info)).intersection(problem.requirement.atoms)
        key = observation_key(observation)
        seen[key] = shown if seen.get(key, shown) == shown else None
        return shown

    return record


def _tracker(
    problem: Problem, product: ProductWrapper, env: gymnasium.Env, seen: dict[Hashable, frozenset[str] | None]
) -> Tracker:
    formula, tables, observer = str(problem.requirement), product.tables, Listed(list(seen))
    if not isinstance(env.observation_space, spaces.Box):
        blank = Tracker.of(formula, tables, observer, np.zeros(0))
        return Tracker.of(
            formula,
            tables,
            observer,
            np.array([VARIES if shown is None else blank.column(shown) for shown in seen.values()]),
        )
    whole: Observer = Quantised(
        Cells((np.array([-np.inf, np.inf]),) * int(np.prod(env.observation_space.shape))), np.zeros(0, np.int64), None
    )
    if isinstance(problem, SystemProblem):
        whole = Quantised(
            Cells(tuple(problem.system.bounds)), np.zeros(0, np.int64), problem.system.boxes(tables.atoms)
        )
    return Tracker.of(formula, tables, whole, np.zeros(0))
