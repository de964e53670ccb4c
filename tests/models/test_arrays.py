import numpy as np
import pytest
from scipy import sparse

import ltlsynth as ls

P = np.array([[[0.2, 0.3, 0.5], [0, 1, 0]], [[0, 1, 0], [0, 0, 0]], [[0, 0, 1], [1 / 3, 1 / 3, 1 / 3]]])


@pytest.mark.parametrize(
    "table", [P, P.tolist(), P.astype(np.float32), P.round(3), [sparse.csr_matrix(P[:, 0]), sparse.coo_array(P[:, 1])]]
)
@pytest.mark.parametrize(
    "goal", [[False, False, True], [0, 0, 1], np.array([0.0, 0, 1]), [2], {2}, 2, lambda state: state == 2]
)
def test_arrays_as_people_hold_them(table, goal):
    mdp = ls.MDP.from_arrays(table, labels={"goal": goal})
    assert mdp.num_actions.tolist() == [2, 1, 2]
    assert ls.check("F goal", mdp).probability == pytest.approx(0.625, abs=1e-6)


@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN"), (-0.1, "negative"), (0.2, "sum to 0.866667")])
def test_a_bad_entry_is_named_with_its_state_and_action(value, message):
    table = P.copy()
    table[2, 1, 0] = value
    with pytest.raises(ls.ModelError, match=f"state 2, action 1.*{message}"):
        ls.MDP.from_arrays(table)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"P": P.transpose(1, 0, 2)}, "swapped"),
        ({"P": P.transpose(0, 2, 1)}, "swapped"),
        ({"P": [[[1], [1, 0]]]}, "equal length"),
        ({"labels": {"goal": [3]}}, "names state 3"),
        ({"labels": {"goal": [-1]}}, "names state -1"),
        ({"labels": {"goal": [True, False]}}, "has 3 states"),
        ({"initial": 3}, "names state 3"),
        ({"initial": [0.5, 0.2, 0.2]}, "sum to 1"),
        ({"rewards": np.zeros((2, 3))}, "rewards must be"),
    ],
)
def test_other_mistakes(arguments, message):
    with pytest.raises(ls.ModelError, match=message):
        ls.MDP.from_arrays(**{"P": P} | arguments)


def test_inputs_are_neither_changed_nor_kept():
    table, goal, start = P.round(3), np.array([False, False, True]), np.array([0.5, 0.5, 0])
    mdp = ls.MDP.from_arrays(table, labels={"goal": goal}, initial=start)
    assert (table == P.round(3)).all()
    table[:], goal[:], start[:] = 0, True, 0
    assert ls.check("F goal", mdp).probability == pytest.approx(0.3125)
