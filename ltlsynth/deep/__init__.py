"""Function approximation, trained by Stable-Baselines3 on our wrappers. It needs the extra [deep]."""

from ltlsynth.deep.training import ALGORITHMS, learn

__all__ = ["ALGORITHMS", "learn"]
