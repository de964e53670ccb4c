"""``synthesize_shield``: from the safety part of a requirement to a shield."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from ltlsynth.api.resolving import resolve_problem
from ltlsynth.automata.lowering import lower
from ltlsynth.automata.requirement import Specification
from ltlsynth.errors import LtlSynthError, require_count, require_number
from ltlsynth.product.observers import observer_of
from ltlsynth.product.shield import Shield
from ltlsynth.product.tracker import Tracker
from ltlsynth.shields.abstraction import Abstraction, quotient
from ltlsynth.shields.synthesis import Game, NoShieldError

_SHOWN = 12  # states of a forced path


def synthesize_shield(
    formula: Specification,
    model: Any,
    *,
    risk: float = 0.0,
    abstraction: Callable[[int], Hashable] | Sequence[Hashable] | None = None,
    levels: int = 64,
) -> Shield:
    """A shield for the safety part of a formula, or of each in a list: no run may come to where it cannot be satisfied.

    With no ``risk`` it is the most permissive shield that is safe whatever the model does. With one, any agent violates
    with at most that probability over the whole run; the risk is spent in ``levels`` parts. The model may be an
    ``Abstraction``, or ``abstraction`` may map its states to fewer. Raises ``NoShieldError`` if there is none.
    """
    risk, is_abstract = require_number("risk", risk, 0, 1), abstraction is not None or isinstance(model, Abstraction)
    if risk and is_abstract:
        raise LtlSynthError("a risk needs probabilities, and an abstraction has none")
    problem = resolve_problem(formula, model.as_mdp() if isinstance(model, Abstraction) else model, None)
    mdp, (letters, letter_of_state) = problem.checker.mdp, problem.checker.labelling
    tables = lower(problem.requirement.safety_part(letters), letters)
    tracker = Tracker.of(str(problem.requirement), tables, observer_of(mdp), letter_of_state)
    block = np.arange(mdp.num_states, dtype=np.uint32)
    if abstraction is not None:
        mdp, block = quotient(mdp, abstraction, letter_of_state)
        letter_of_state = letter_of_state[np.unique(block, return_index=True)[1]]
    game = Game.solve(mdp, tables, letter_of_state)
    if not risk and game.is_won:
        return problem.deployable(Shield(tracker, block, mdp.choice_start, game.safe()))
    if is_abstract:
        raise _no_shield(game, tracker.formula, risk, None)
    least, cautious = game.least_risks()
    if not risk or least[game.product.root] > risk * (1 + 1e-12):
        raise _no_shield(game, tracker.formula, risk, float(least[game.product.root]))
    budget = game.budget(risk, least, cautious, require_count("levels", levels, 1, 100_000))
    return problem.deployable(
        Shield(tracker, block, mdp.choice_start, game.safe(), risk, float(least[game.product.root]), budget)
    )


def _no_shield(game: Game, formula: str, risk: float, least_risk: float | None) -> NoShieldError:
    path = game.forced_path()
    steps = [f"({game.mdp.describe(state)})" for state in path]
    shown = steps if len(steps) <= _SHOWN else [*steps[: _SHOWN // 2], "...", *steps[-_SHOWN // 2 :]]
    kind = f"shield with risk {risk:g}" if risk else "sure shield"
    message = (
        f"no {kind} exists for {formula}: the environment can force a violation, as along "
        f"{' -> '.join(shown) or 'any run'}."
    )
    if least_risk is not None:
        message += f" The least risk is {least_risk:.6g}"
        message += ", so ask for a risk of at least that." if least_risk < 1 else "."
    return NoShieldError(message, path, least_risk)
