"""Start-up, and every feature through the interfaces that users call."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import ltlsynth as ls
from benchmarks.measuring import (
    IN_ORDER,
    ROOT,
    fastest,
    holed_grid,
    open_grid,
    run_python,
    seconds,
    section,
    timed,
    write_drn,
)

EXAMPLE = ("-m", "ltlsynth", "learn", "!lava U (key & (!lava U door))", "examples/warehouse.toml")


def start_up() -> str:
    commands = {
        "`import ltlsynth`": ("-c", "import ltlsynth"),
        "`ltlsynth --help`": ("-m", "ltlsynth", "--help"),
        "`ltlsynth automaton 'GF a & FG b'`": ("-m", "ltlsynth", "automaton", "GF a & FG b"),
        "the README's example": EXAMPLE,
    }
    rows = [(name, seconds(fastest(partial(run_python, *command)))) for name, command in commands.items()]
    with tempfile.TemporaryDirectory() as cache:
        rows.append(
            (
                "the same with an empty cache",
                seconds(timed(run_python, *EXAMPLE, env=os.environ | {"NUMBA_CACHE_DIR": cache})[1]),
            )
        )
    return section("Whole processes; the best of three, but one for the first run.", ("command", "time"), rows)


def _stepping(env: gymnasium.Env, steps: int) -> None:
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist():
        if any(env.step(action)[2:4]):
            env.reset()


def _acting(policy: Any, states: list[Any], repeats: int) -> None:
    agent = policy.controller()
    for _ in range(repeats):
        agent.reset()
        for state in states:
            agent.act(state)


def _jobs(size: int, folder: Path) -> dict[str, Callable[[], Any]]:
    """Each feature at a size of 1 or 10."""
    side = round(100 * size**0.5)
    world, sideways = holed_grid(side, 5), holed_grid(side, 5, slip_mode="sideways")
    policy = ls.check("F c", sideways).policy
    drn = write_drn(world, folder / "m.drn")
    traffic = ls.load_model(ROOT / "examples/traffic.toml")
    (folder / "m.nm").write_text(
        f"mdp\nmodule m\nx : [0..{side**2}];\n[a] x < {side**2} -> 0.5 : (x'=x+1) + 0.5 : (x'=0);\nendmodule\n"
    )
    policy.save(folder / "p")
    steps, small, patrol = 1_000_000 * size, open_grid(20), " & ".join(f"GF p{i}" for i in range(20 * size))

    def learning(model: Any = small, formula: str = "GF a & GF b", **options: Any) -> Callable[[], Any]:
        return partial(ls.learn, formula, model, steps=steps, verify=False, **options)

    return {
        "make a grid of 10,000 cells": partial(holed_grid, side),
        "load it from DRN": partial(ls.load_model, drn),
        "load 10,000 states from PRISM": partial(ls.load_model, folder / "m.nm"),
        "translate a patrol of 20 cells": partial(ls.translate, patrol),
        "translate `G[0:500] safe`": partial(ls.translate, f"G[0:{500 * size}] safe"),
        "check `F[0:500] a` on 400 cells": partial(ls.check, f"F[0:{500 * size}] a", small),
        **{
            f'1 M steps of method="{name}"': learning(method=name)
            for name in ("q", "double-q", "sarsa", "zeta", "average", "marked", "frontier")
        },
        "1 M steps with a potential and advice": learning(
            method="marked", potential=ls.Manhattan(cells=[(0, 19)]), advice=ls.Advice()
        ),
        "1 M steps of the traffic cell": learning(traffic, "G[0:10] safe"),
        "a shield with a risk, 10,000 states": partial(ls.synthesize_shield, "G !hole", world, risk=0.5),
        "a sure shield, 100,000 states": partial(
            ls.synthesize_shield, "G !hole", holed_grid(round(side * 10**0.5), 5, slip_mode="sideways")
        ),
        "10,000 steps of `ProductWrapper`": partial(
            _stepping, ls.ProductWrapper(ls.make_env(world), IN_ORDER), 10_000 * size
        ),
        "10,000 steps of `ShieldWrapper`": partial(
            _stepping, ls.ShieldWrapper(ls.make_env(sideways), ls.synthesize_shield("G !hole", sideways)), 10_000 * size
        ),
        "a stationary distribution, 100,000 states": ls.queues.MM1(50, 60, 100_000 * size).chain().stationary,
        "save a policy of 10,000 states": partial(policy.save, folder / "q"),
        "load it": partial(ls.load_policy, folder / "p"),
        "draw it": lambda: ls.plotting.save_figure(ls.plotting.policy_figure(policy, sideways), folder / "p.png"),
    }


def features() -> str:
    times: dict[str, list[str]] = {}
    for size in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            for name, job in _jobs(size, Path(folder)).items():
                times.setdefault(name, []).append(seconds(fastest(job, 2 if size == 1 else 1)))
    shares = []
    for name, formula, goal in (("FrozenLake8x8-v1", "F goal", 63), ("CliffWalkingSlippery-v1", "F goal", 47)):
        env, steps = gymnasium.make(name), 200_000
        bare = steps / fastest(partial(_stepping, env, steps), 2)
        for method in ("auto", "q"):
            learn = partial(
                ls.learn,
                formula,
                env,
                labels=lambda seen, _, goal=goal: {"goal"} if seen == goal else set(),
                method=method,
                verify=False,
            )
            learn(steps=1000)
            result, spent = timed(learn, steps=steps)
            shares.append(f'{result.steps / spent / bare:.0%} on {name} with "{method}"')
    calls = []
    for model, formula in ((holed_grid(30), IN_ORDER), (ls.load_model(ROOT / "examples/traffic.toml"), "G[0:10] safe")):
        policy = ls.check(formula, model).policy
        states = [state if isinstance(state, int) else np.array(state) for state in ls.simulate(policy, model).states]
        calls.append(seconds(fastest(partial(_acting, policy, states, 1000)) / 1000 / len(states)))
    return section(
        "Each job at the size named, and ten times larger.",
        ("job", "time", "ten times larger"),
        [(name, *both) for name, both in times.items()],
        f"""Learning runs at this share of an environment's bare stepping rate under random actions:
        {", ".join(shares)}.
        A controller's `act` takes {calls[0]} on a finite model, and {calls[1]} on a real-valued state.""",
    )


def continuous_time() -> str:
    import stormpy

    rows = []
    for uniformized in (False, True):
        simulate = partial(ls.queues.MM1(50, 60, 20).simulate, uniformized=uniformized)
        simulate(1)
        run, spent = timed(simulate, 200_000)
        rows.append(
            (
                f"simulating a queue{', uniformised' * uniformized}",
                f"{run.events / spent / 1e6:.0f} M events per second",
                "",
            )
        )
    with tempfile.TemporaryDirectory() as folder:
        modules = [
            (
                f"module m{v}\n{v} : [0..999];\n[] {v} < 999 -> 50 : ({v}'={v}+1);\n[] {v} > 0 -> 60 : "
                f"({v}'={v}-1);\nendmodule"
            )
            for v in "xy"
        ]
        (path := Path(folder, "two.sm")).write_text("\n".join(["ctmc", *modules]))
        program = stormpy.parse_prism_program(path, prism_compatibility=True)
        (query,) = stormpy.parse_properties("P=? [ F[2,2] x < 5 ]", program)
        built, chain = stormpy.build_model(program, [query]), ls.load_model(path)
        ls.queues.MM1(1, 2, 3).chain().transient(1)
        (answer, theirs), (shares, ours) = timed(stormpy.model_checking, built, query), timed(chain.transient, 2)
        gap = abs(float(answer[built.initial_states[0]]) - shares[chain.variables["x"] < 5].sum())
        rows.append(
            (
                "the distribution of two queues, a million states, at time 2",
                seconds(ours),
                f"{seconds(theirs)}; the answers differ by {gap:.0e}",
            )
        )
    return section(
        "Storm computes one transient probability; we compute the whole distribution.", ("job", "ours", "Storm"), rows
    )
