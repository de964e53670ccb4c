"""A shield for a water tank, from bounds on its flows alone; after section 4.3 of Heiker (2021).

The tank must neither run dry nor overflow, and its valve must keep each setting for three steps. The inflow is 1 or 2
while the valve is open, and the outflow 0 or 1.
"""

import gymnasium
from harness import options

import ltlsynth as ls

CAPACITY = 30
RULES = [
    "G (!dry & !overflow)",
    "G ((open & X !open) -> G[1:3] !open)",
    "G ((!open & X open) -> G[1:3] open)",
]


def number(level, valve):
    return 2 * min(max(level, 0), CAPACITY) + valve


def labels(state, info=None):
    level, valve = divmod(state, 2)
    return {
        "dry": level == 0,
        "overflow": level == CAPACITY,
        "open": valve == 1,
        "low": level <= 5,
        "high": level >= 24,
    }


class Tank(gymnasium.Env):
    """The real tank, whose probabilities the shield does not know. It counts its own accidents."""

    observation_space, action_space = gymnasium.spaces.Discrete(number(CAPACITY, 1) + 1), gymnasium.spaces.Discrete(2)
    accidents = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.level, self.valve, self.held = CAPACITY // 2, 0, 3
        return number(self.level, self.valve), {}

    def step(self, valve):
        too_soon = valve != self.valve and self.held < 3
        self.valve, self.held = valve, self.held + 1 if valve == self.valve else 1
        self.level += valve * (1 + (self.np_random.random() < 0.3)) - (self.np_random.random() < 0.8)
        self.accidents += too_soon or not 0 < self.level < CAPACITY
        return number(self.level, valve), 0.0, not 0 < self.level < CAPACITY, False, {}


def make_shield():
    states = range(Tank.observation_space.n)
    may_happen = [
        [{number(s // 2 + change, valve) for change in ((0, 1, 2) if valve else (-1, 0))} for valve in (0, 1)]
        for s in states
    ]
    masks = {name: [labels(state)[name] for state in states] for name in ("dry", "overflow", "open")}
    return ls.synthesize_shield(RULES, ls.Abstraction(may_happen, masks, initial=number(CAPACITY // 2, 0)))


if __name__ == "__main__":
    steps = round(100_000 * options(__doc__).scale)
    for name, shield in {"without": None, "with": make_shield()}.items():
        tank = Tank()
        result = ls.learn([*RULES, "GF low & GF high"], tank, labels=labels, shield=shield, steps=steps, verify=False)
        print(
            f"{name} the shield: {tank.accidents:,} accidents in {result.steps:,} steps; estimate {result.estimate:.3f}"
        )
