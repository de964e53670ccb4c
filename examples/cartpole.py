"""Drive a cart into [0.4, 1] while it stays within [-1, 1] and its pole within 12 degrees, over 500 steps."""

import math
import time

from harness import options

import ltlsynth as ls

GRAVITY, CART, POLE, HALF_LENGTH, PERIOD, NOISE = 9.8, 1.0, 0.1, 0.5, 0.02, 0.01
TILT = math.radians(12)


def step(state, force, noise):
    position, speed, angle, spin = state[0], state[1], state[2], state[3]
    sine, cosine = math.sin(angle), math.cos(angle)
    push = (force[0] + POLE * HALF_LENGTH * spin**2 * sine) / (CART + POLE)
    turning = (GRAVITY * sine - cosine * push) / (HALF_LENGTH * (4 / 3 - POLE * cosine**2 / (CART + POLE)))
    acceleration = push - POLE * HALF_LENGTH * turning * cosine / (CART + POLE)
    return (
        position + PERIOD * speed,
        speed + PERIOD * acceleration,
        angle + PERIOD * spin,
        spin + PERIOD * turning + NOISE * noise[0],
    )


arguments, started = options(__doc__), time.perf_counter()
system = ls.System(
    step,
    inputs=[-10, 10],
    noise_dimension=1,
    bounds=[(-1, 1), (-3, 3), (-TILT, TILT), (-3, 3)],
    initial=[0, 0, 0, 0],
    spread=0.05,
    regions={"goal": [(0.4, 1), None, None, None], "safe": [(-1, 1), None, (-TILT, TILT), None]},
)

# An accepting discount is the ζ-sink in expectation, without the noise of sampling it.
# The policy is learned with no deadline, which keeps time out of its memory, and is then held to the deadline.
steps = round(4e7 * arguments.scale)
learned = ls.learn(
    "F goal & G safe",
    system.quantize([0.2, 0.2, 0.015, 0.15], mode="trajectory"),
    method="two-discount",
    discount=0.998,
    initial_value=0.0,  # optimism would steer towards the cells that were seldom visited
    episode_steps=600,
    curriculum=[
        ls.Stage(steps=steps, regions={"goal": [(-1, 1), None, None, None]}, accepting_discount=0.95),
        ls.Stage(steps=steps, regions={"goal": [(0.01, 1), None, None, None]}, accepting_discount=0.98),
        ls.Stage(steps=6 * steps, accepting_discount=0.99),
    ],
    verify=False,
)
task = "F[0:500] goal & G[0:500] safe"
score = ls.check(task, system, policy=learned.policy)
print(f"{score.satisfied:.2%} of {score.runs:,} fresh runs succeed; 99% bounds [{score.lower:.4f}, {score.upper:.4f}]")
print(f"{learned.steps:,} samples, {time.perf_counter() - started:.0f} s")

learned.policy.save(arguments.output / "cartpole.zip")
figure = ls.plotting.policy_figure(learned.policy, system, task, axes=(0, 2), names=("position", "angle"))
ls.plotting.save_figure(figure, arguments.output / "cartpole.png")
