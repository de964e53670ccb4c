"""How near the optimum the learners come, with one setting for all models."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

import ltlsynth as ls
from benchmarks.measuring import IN_ORDER, corpus_rows, holed_grid, seconds, section

SEEDS = range(5)
NEAR = 0.01
# Absolute liveness properties for the models whose own formula is none.
VARIANTS = {
    "frozenSmall": "GF goal",
    "frozenLarge": "GF goal",
    "grid5x5": "GF start & GF goal & FG !trap",
    "doublegrid": "GF goal",
}


def _runs(formula: str, model: Any, seeds: Iterable[int] = SEEDS, **options: Any) -> tuple[list[float], int, float]:
    """Each seed's shortfall, and the most samples and seconds of any, scoring included."""
    results = [ls.learn(formula, model, seed=seed, **options) for seed in seeds]
    return (
        [max(r.optimum - r.probability, 0) for r in results],
        max(r.steps for r in results),
        max(r.seconds for r in results),
    )


def corpus(corpus: Path) -> str:
    rows, hits = [], []
    ls.learn(IN_ORDER, holed_grid(5), steps=10_000)
    for row in corpus_rows(corpus, "learning.tsv"):
        model = ls.load_model(corpus / row["model"])
        (short, steps, spent), model_free = _runs(row["formula"], model), _runs(row["formula"], model, method="q")[0]
        hits.append([sum(gap <= NEAR for gap in gaps) for gaps in (short, model_free)])
        formula = row["formula"] if len(row["formula"]) < 32 else row["formula"][:28] + "..."
        rows.append(
            (
                Path(row["model"]).stem,
                f"`{formula}`",
                model.num_states,
                f"{max(short):.4f}",
                f"{steps:,}",
                seconds(spent),
                f"{hits[-1][1]}/5",
            )
        )
    default, model_free = np.sum(hits, axis=0)
    return section(
        """The default with no `steps=`, on five seeds: the worst shortfall from the optimum, and the most samples and
        time, scoring included. The last column counts the seeds on which `method="q"`, with its default budget, is
        within 0.01.""",
        ("model", "formula", "states", "shortfall", "samples", "time", "q"),
        rows,
        f'Within 0.01: the default on {default} of {5 * len(rows)} runs, and `method="q"` on {model_free}.',
    )


def published(corpus: Path) -> str:
    rows = []
    for row in corpus_rows(corpus, "learning.tsv"):
        if steps := int(row["published_steps"] or 0):
            name, model = Path(row["model"]).stem, ls.load_model(corpus / row["model"])
            small, formula = max(_runs(row["formula"], model, steps=steps // 20)[0]), VARIANTS.get(name, row["formula"])
            gaps, _, spent = _runs(formula, model, steps=steps, method="average")
            rows.append((name, f"{steps:,}", f"{small:.4f}", f"`{formula}`", f"{max(gaps):.4f}", seconds(spent)))
    return section(
        """The worst shortfall over five seeds. The default gets 1/20 of the tuned budget that Soudjani (2023)
        publishes; it
        may reset the model, whereas the published runs had no episodes. `method="average"` gets the whole budget,
        one life
        and one setting. It needs absolute liveness, so four models have the variant formula shown.""",
        ("model", "published steps", "default, 1/20", "formula for the average reward", "average reward", "time"),
        rows,
    )


def _two_arms(first: list[float], second: list[float]) -> ls.MDP:
    """Each arm gives the chances of trying again, winning and losing."""
    return ls.MDP.from_arrays([[first, second], [[0, 1, 0]] * 2, [[0, 0, 1]] * 2], labels={"c": {1}})


def _lock(length: int) -> ls.MDP:
    table, right = np.zeros((length + 1, 2, length + 1)), np.random.default_rng(0).integers(2, size=length)
    table[np.arange(length), right, np.arange(length) + 1] = table[np.arange(length), 1 - right, 0] = 1
    return ls.MDP.from_arrays(table, labels={"c": {length}})


def generated() -> str:
    cases = {
        "a slippery corridor of 3,000 cells": ("F c", ls.grid(["S" + "." * 3000 + "c"], {"c": "c"}, slip=0.4)),
        "a lock of 1,000 steps, where a wrong action starts it again": ("F c", _lock(1000)),
        "a success of 1 in 10,000 that can be retried, beside a coin": (
            "F c",
            _two_arms([0, 0.5, 0.5], [0.9999, 0.0001, 0]),
        ),
        "a near tie, 0.5 against 0.512": ("F c", _two_arms([0, 0.5, 0.5], [0, 0.512, 0.488])),
        "a slow near tie, 0.5 against 0.52 after 1,000 tries": (
            "F c",
            _two_arms([0, 0.5, 0.5], [0.999, 0.00052, 0.00048]),
        ),
        "30×30, 2% holes, slip 0.5 sideways, three goals in order": (
            IN_ORDER,
            holed_grid(30, 3, slip=0.5, slip_mode="sideways"),
        ),
        "100×100, 2% holes, slip 0.15, three goals in order": (IN_ORDER, holed_grid(100, 2)),
    }
    rows = []
    for name, (formula, model) in cases.items():
        gaps, steps, spent = _runs(formula, model, range(1 if model.num_states > 5000 else 5))
        rows.append((name, f"{max(gaps):.4f}", f"{steps:,}", seconds(spent)))
    return section(
        "The default, as above; one seed on the largest grid.", ("model", "shortfall", "samples", "time"), rows
    )
