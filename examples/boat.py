"""Cross a river with a current to a quay 10 wide, with and without a curriculum of wider quays."""

import math
import time

from harness import options

import ltlsynth as ls

INERTIA, TOP_SPEED, CRUISE, GAIN, CURRENT, CURRENT_NOISE = 0.1, 2.5, 1.75, 0.9, 1.25, 0.5
RUDDER_LIMIT = math.radians(45)
HEADINGS = [math.radians(degrees) for degrees in (-100, -90, -75, -60, -45, -30, -15, 0, 15, 45, 75, 90)]


def step(state, wanted, noise):
    x, y, heading, turning, speed = state[0], state[1], state[2], state[3], state[4]
    rudder = min(max(GAIN * (wanted[0] - heading), -RUDDER_LIMIT), RUDDER_LIMIT)
    speed += INERTIA * (CRUISE - speed)
    turning += (rudder - turning) * speed / TOP_SPEED
    heading += INERTIA * turning
    x = min(max(x + speed * math.cos(heading), 0.0), 200.0)
    drift = (CURRENT + CURRENT_NOISE * noise[0]) * (x / 50 - (x / 100) ** 2)
    return x, min(max(y - speed * math.sin(heading) - drift, 0.0), 200.0), heading, turning, speed


def quay(low, high):
    return [(199, 200), (low, high), None, None, None]


arguments = options(__doc__)
system = ls.System(
    step,
    inputs=HEADINGS,
    noise_dimension=1,
    bounds=[(0, 200), (0, 200), (-2.2, 2.2), (-1, 1), (0, TOP_SPEED)],
    initial=[0, 100, 0, 0, 0],
    spread=[0, 40, 0, 0, 0],
    regions={"quay": quay(95, 105), "bank": quay(0, 200)},
)
cells = system.quantize([10, 5, 0.4, 2, TOP_SPEED], mode="trajectory")
steps = round(2e7 * arguments.scale)
widths = [(50, 150), (80, 120), (85, 115), (90, 110), (95, 105)]
zetas = [0.995, 0.9965, 0.998, 0.9995, 0.9999]
stages = [ls.Stage(steps=steps, regions={"quay": quay(*width)}, zeta=z) for width, z in zip(widths, zetas, strict=True)]

for name, plan in {
    "without": {"steps": steps * len(stages), "zeta": zetas[-1]},
    "with": {"curriculum": stages},
}.items():
    started = time.perf_counter()
    result = ls.learn("!bank U quay", cells, method="q", reward="zeta", **plan)
    print(
        f"{name} the curriculum: {result.satisfied:.2%} of fresh runs succeed, 99% bounds "
        f"[{result.lower:.4f}, {result.upper:.4f}]; {result.steps:,} samples, {time.perf_counter() - started:.0f} s"
    )

result.policy.save(arguments.output / "boat.zip")
figure = ls.plotting.policy_figure(result.policy, system, result.formula, names=("across the river", "along the river"))
ls.plotting.save_figure(figure, arguments.output / "boat.png")
