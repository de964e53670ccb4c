"""One copy of a vector environment, as an environment."""

from typing import Any

import gymnasium
import numpy as np


class SingleCopy(gymnasium.Env):
    """Shows the first copy. The others take its actions too, and are reset with it or when they end."""

    def __init__(self, vector: Any) -> None:
        self.vector, self.spec = vector, vector.spec
        self.action_space, self.observation_space = vector.single_action_space, vector.single_observation_space

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        return copies(self.vector, *self.vector.reset(seed=seed))[0]

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict]:
        observations, rewards, terminated, truncated, infos = self.vector.step(np.full(self.vector.num_envs, action))
        observation, info = copies(self.vector, observations, infos)[0]
        ended = terminated | truncated
        if ended.any() and not ended[0]:
            self.vector.reset(options={"reset_mask": ended})
        return observation, rewards[0], terminated[0], truncated[0], info


def copies(vector: Any, observations: Any, infos: dict) -> list[tuple[Any, dict]]:
    """Each copy's observation and info; those from before an automatic reset, if there was one."""
    pairs = []
    for index, observation in enumerate(gymnasium.vector.utils.iterate(vector.observation_space, observations)):
        info = _own_info(infos, index)
        pairs.append((info.get("final_obs", observation), info.get("final_info", info)))
    return pairs


def _own_info(infos: dict, index: int) -> dict:
    present = {name: value for name, value in infos.items() if f"_{name}" in infos and infos[f"_{name}"][index]}
    return {
        name: _own_info(value, index) if isinstance(value, dict) else value[index] for name, value in present.items()
    }
