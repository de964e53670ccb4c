"""The learner beside a C loop, and beside LCRL."""

import contextlib
import io
import random
import statistics
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import ltlsynth as ls
from benchmarks.measuring import open_grid, seconds, section, timed

STEPS = 100_000_000
TASK = "F (goal1 & F goal2) & G !unsafe"


def speed(baseline: Path) -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cc", "-O3", "-march=native", baseline, "-o", f"{folder}/loop"], check=True)
        for side in (8, 50, 300):
            world, rates = open_grid(side), []

            def ours(threads: int, steps: int = STEPS, world: ls.MDP = world) -> float:
                options: Any = {"method": "q", "counterfactual": False, "verify": False, "threads": threads}
                return steps / timed(ls.learn, "GF a & GF b", world, steps=steps, **options)[1]

            ours(2, 1000)
            for _ in range(3):
                theirs = float(subprocess.check_output([f"{folder}/loop", str(side), str(STEPS)]).split()[0])
                rates.append((theirs, ours(1), ours(2)))
            theirs, one, two = np.median(rates, axis=0) / 1e6
            rows.append(
                (
                    f"{side}×{side}",
                    f"{theirs:.0f}",
                    f"{one:.0f}",
                    f"{one / theirs:.2f}×",
                    f"{two:.0f}",
                    f"{two / one:.2f}×",
                )
            )
    method = f"""Millions of steps per second of `learn("GF a & GF b", grid, method="q", counterfactual=False,
    verify=False)`,
        set-up included, over {STEPS:,} steps; the median of three turns."""
    return section(method, ("grid", "C loop", "one thread", "against C", "two threads", "against one"), rows)


class _ForLcrl:
    """One of our grids with the interface that LCRL expects."""

    def __init__(self, world: ls.MDP) -> None:
        self.action_space, self.current_state, self.steps = list(range(4)), [0], 0
        self.moves = [
            [tuple(zip(*world.transitions(s, a).items(), strict=True)) for a in range(4)]
            for s in range(world.num_states)
        ]
        self.names = [" ".join(world.labels_of(state)) for state in range(world.num_states)]

    def reset(self) -> None:
        self.current_state = [0]

    def step(self, action: int) -> list[int]:
        self.current_state, self.steps = random.choices(*self.moves[self.current_state[0]][action]), self.steps + 1
        return self.current_state

    def state_label(self, state: list[int]) -> str:
        return self.names[state[0]]


def against_lcrl() -> str:
    legend = {"H": {"labels": "unsafe", "absorbing": True}, "1": "goal1", "2": {"labels": "goal2", "absorbing": True}}
    world = ls.grid(["S....1", "..H...", "......", "...H..", ".H....", ".....2"], legend, slip=0.15)
    best = ls.check(TASK, world)

    def lcrl(budget: int, seed: int) -> tuple[float, int, float]:
        from lcrl.automata.goal1_then_goal2 import goal1_then_goal2
        from lcrl.core.lcrl_core import LCRL

        random.seed(seed)
        learner = LCRL(MDP=_ForLcrl(world), LDBA=goal1_then_goal2)
        with contextlib.redirect_stdout(io.StringIO()):
            _, spent = timed(learner.train_ql, budget // 100, 100)
        actions = best.policy.actions.copy()
        for state, memory in np.ndindex(world.num_states, 2):  # its first two automaton states are ours
            values = learner.Q.get(str([state, memory]), {0: 0})
            actions[state, memory] = max(values, key=values.get)
        return ls.check(TASK, world, policy=replace(best.policy, actions=actions)).probability, learner.MDP.steps, spent

    def ours(method: str) -> Any:
        def run(budget: int, seed: int) -> tuple[float, int, float]:
            result, spent = timed(ls.learn, TASK, world, method=method, steps=budget, seed=seed, verify=False)
            return ls.check(TASK, world, policy=result.policy).probability, result.steps, spent

        run(1000, 0)
        return run

    rows = []
    for name, learner in {
        "ltlsynth, default": ours("auto"),
        'ltlsynth, method="q"': ours("q"),
        "LCRL, its defaults": lcrl,
    }.items():
        for budget in (1000 * 2**doubling for doubling in range(10 if learner is lcrl else 15)):
            probability, steps, spent = map(
                statistics.median, zip(*(learner(budget, seed) for seed in range(3)), strict=True)
            )
            if probability >= best.probability - 0.01:
                break
        rows.append(
            (
                name,
                "yes" if probability >= best.probability - 0.01 else "no",
                f"{probability:.4f}",
                f"{steps:,}",
                seconds(spent),
            )
        )
    method = f"""`{TASK}` on a slippery 6×6 grid, whose optimum is {best.probability:.4f}. Each learner's budget is
    doubled
        until the median of three seeds is within 0.01, or a limit is reached. LCRL gets its own hand-built
        automaton."""
    return section(method, ("learner", "within 0.01", "probability", "samples", "time"), rows)
