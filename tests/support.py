"""Models, random inputs and oracles that several test files share."""

import functools
import subprocess
import sys
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, settings

import ltlsynth as ls

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
WAREHOUSE, FETCH = EXAMPLES / "warehouse.toml", "!lava U (key & (!lava U door))"
LAKE_LEGEND = {"H": {"labels": "hole", "absorbing": True}, "G": {"labels": "goal", "absorbing": True}}


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


def model(rows, initial=0, rewards=None, **labels):
    """An MDP from rows[state][action] = {successor: probability}, or a bare successor."""
    table = np.zeros((len(rows), max(map(len, rows)), len(rows)))
    for state, actions in enumerate(rows):
        for action, outcomes in enumerate(actions):
            for successor, chance in (outcomes if isinstance(outcomes, dict) else {outcomes: 1}).items():
                table[state, action, successor] += chance
    return ls.MDP.from_arrays(
        table, labels={name: set(states) for name, states in labels.items()}, initial=initial, rewards=rewards
    )


def lake():
    """The classic frozen lake, whose optimum for reaching the goal is 14/17."""
    return ls.grid(["S...", ".H.H", "...H", "H..G"], LAKE_LEGEND, slip=2 / 3, slip_mode="sideways")


def random_model(random, atoms="ab"):
    """Undecided states that lead into small closed classes, so that many answers lie strictly between 0 and 1."""
    open_states, rows = int(random.integers(2, 5)), []
    total = open_states + 6
    for state in range(total):
        pair = open_states + 2 * ((state - open_states) // 2)
        among = np.arange(total) if state < open_states else np.array([pair, pair + 1])
        sizes = random.integers(2 if state < open_states else 1, min(4, len(among) + 1), random.integers(1, 3))
        rows.append(
            [
                dict(zip(random.choice(among, size, replace=False), random.dirichlet(np.full(size, 3)), strict=True))
                for size in sizes
            ]
        )
    return model(rows, **{name: np.flatnonzero(random.random(total) < 0.5).tolist() for name in atoms})


def random_formula(random, depth=3):
    """Fully bracketed text that Storm and we read alike."""
    if depth == 0 or (depth == 1 and random.random() < 0.4):
        return random.choice(['"a"', '"b"', '(!"a")', '(!"b")'])
    op = random.choice(["F", "G", "X", "F G", "G F", "U", "&", "|", "&", "|"])
    if op in "U&|":
        return f"({random_formula(random, depth - 1)} {op} {random_formula(random, depth - 1)})"
    return functools.reduce(
        lambda inner, letter: f"({letter} {inner})", reversed(op.split()), random_formula(random, depth - 1)
    )


def drn_text(mdp):
    lines = ["@type: MDP", "@parameters", "", "@reward_models", "", "@nr_states", str(mdp.num_states)]
    lines += ["@nr_choices", str(mdp.num_choices), "@model"]
    for state in range(mdp.num_states):
        lines.append(" ".join([f"state {state}", *["init"] * bool(mdp.initial[state]), *sorted(mdp.labels_of(state))]))
        for action in range(mdp.num_actions[state]):
            lines += [
                f"\taction {action}",
                *(f"\t\t{to} : {chance!r}" for to, chance in mdp.transitions(state, action).items()),
            ]
    return "\n".join(lines) + "\n"


def python(code, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-P", "-c", code, *map(str, arguments)], capture_output=True, text=True, **options
    )


def command(*arguments, **options):
    return python("from ltlsynth.cli.main import main; main()", *arguments, **options)
