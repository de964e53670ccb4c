"""Between Gymnasium's spaces, Stable-Baselines3's networks, and ``NeuralPolicy``."""

from typing import Any

import numpy as np
from gymnasium import spaces

from ltlsynth.arrays import Array
from ltlsynth.errors import LtlSynthError, ModelError
from ltlsynth.product.neural import ACTIVATIONS, Encoding


def encoding_of(space: Any, memories: int) -> Encoding:
    """Bounded real coordinates are scaled to [−1, 1]; discrete ones become one-hot."""
    if isinstance(space, spaces.Box):
        low, high = space.low.astype(float).ravel(), space.high.astype(float).ravel()
        bounded = (np.abs(low) < 1e30) & (np.abs(high) < 1e30) & (low < high)
        low, high = np.where(bounded, low, -1.0), np.where(bounded, high, 1.0)
        return Encoding((low + high) / 2, (high - low) / 2, 0, memories)
    origin, sizes = np.array(_discrete_parts(space), float).T
    return Encoding(origin, sizes, 1, memories)


def layers_of(agent: Any) -> tuple[tuple[Array, Array, str], ...]:
    """The deterministic actor of a trained agent, as weights, biases and activations."""
    policy = agent.policy
    if not hasattr(policy, "actor"):
        modules, squashed = [*policy.mlp_extractor.policy_net, policy.action_net], False
    elif hasattr(policy.actor, "latent_pi"):
        modules, squashed = [*policy.actor.latent_pi, policy.actor.mu], True
    else:
        modules, squashed = list(policy.actor.mu), False
    layers: list[tuple[Array, Array, str]] = []
    for module in modules:
        kind = type(module).__name__
        if kind == "Linear":
            layers.append(
                (module.weight.detach().cpu().numpy().copy(), module.bias.detach().cpu().numpy().copy(), "Identity")
            )
        elif kind in ACTIVATIONS:
            layers[-1] = (*layers[-1][:2], kind)
        else:
            raise LtlSynthError(f"a network with a {kind} layer cannot be saved as data; use Tanh or ReLU")
    return (*layers[:-1], (*layers[-1][:2], "Tanh")) if squashed else tuple(layers)


def _discrete_parts(space: Any) -> list[tuple[int, int]]:
    if isinstance(space, spaces.Discrete):
        return [(int(space.start), int(space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        return list(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
    if isinstance(space, spaces.Tuple):
        return [part for inner in space for part in _discrete_parts(inner)]
    raise ModelError(
        f"deep.learn takes Box, Discrete, MultiDiscrete or Tuple observations, not {space}; flatten them first"
    )
