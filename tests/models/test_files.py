import random

import numpy as np
import pytest
from support import FETCH, WAREHOUSE, drn_text, lake, python

import ltlsynth as ls

PRISM = """mdp
const double p;  // the chance of a step forwards
module walk
  x : [0..3] init 1;
  tired : bool init false;
  [step] x > 0 & x < 3 -> p : (x'=x+1) + 1-p : (x'=x-1);
  [rest] x = 1 -> (tired'=true);
endmodule
label "home" = x = 3;
rewards "effort" [step] true : 2; endrewards
"""
HABITS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "blank lines and indents": lambda text: text.replace("\n", "\n\n    "),
}


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_files_as_people_save_them(habit, tmp_path):
    (grid := tmp_path / "my lager ü.TOML").write_bytes(habit(WAREHOUSE.read_text("utf-8")).encode())
    assert ls.check(FETCH, grid).probability == ls.check(FETCH, WAREHOUSE).probability
    (walk := tmp_path / "my walk ü.prism").write_bytes(habit("// Fußweg\n" + PRISM).encode())
    assert ls.check("F home", ls.load_model(walk, constants={"p": 0.5})).probability == pytest.approx(1 / 3, abs=1e-6)


def test_prism_jani_and_drn_keep_what_they_describe(tmp_path):
    import stormpy

    (tmp_path / "walk.nm").write_text(PRISM)
    stormpy.io.export_jani_to_file(tmp_path / "walk.jani", _jani(stormpy, tmp_path / "walk.nm"))
    for name in ("walk.nm", "walk.jani"):
        mdp = ls.load_model(tmp_path / name, constants={"p": 0.5})
        start = int(mdp.initial.argmax())
        assert sorted(mdp.actions(start)) == ["rest", "step"]
        assert set(mdp.rewards) == {0, 2}
        assert ls.check("F (home & tired & x >= 3)", mdp).probability == pytest.approx(1 / 3, abs=1e-6)
    (tmp_path / "lake.drn").write_text(drn_text(lake()))
    assert ls.check("F goal", tmp_path / "lake.drn").probability == pytest.approx(14 / 17, abs=1e-6)


def _jani(stormpy, path):
    converted = stormpy.parse_prism_program(path).to_jani([])
    return converted[0] if isinstance(converted, tuple) else converted


@pytest.mark.parametrize(
    ("text", "constants", "message"),
    [
        (PRISM, {}, "needs values for the constants p"),
        (PRISM, {"p": 0.5, "q": 1}, "no undefined constant 'q'"),
        (PRISM.replace("1-p", "0.1"), {"p": 0.5}, "sum to"),
        (PRISM.replace("x+1", "x+3"), {"p": 0.5}, "out-of-bounds|out of its range"),
        (PRISM.replace("endmodule", ""), {"p": 0.5}, r"walk.prism.*\d+:\d+"),
    ],
    ids=["missing", "extra", "sum", "range", "syntax"],
)
def test_a_faulty_prism_model_is_named_and_prints_nothing(text, constants, message, tmp_path, capfd):
    (tmp_path / "walk.prism").write_text(text)
    with pytest.raises(ls.ModelError, match=message):
        ls.load_model(tmp_path / "walk.prism", constants=constants)
    assert capfd.readouterr().out == ""


def test_a_missing_extra_names_its_command():
    assert (
        '".[prism]"'
        in python("import sys; sys.modules['stormpy'] = None; import ltlsynth as ls; ls.load_model('a.nm')").stderr
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("....#.~....", "....#.~..."), "line 8: row 4 of the map has 10 cells"),
        (("....#.~....", "....#.?...."), r"line 8: row 4 of the map has '\?'"),
        (("slip =", "slipp ="), "unknown key 'slipp'; did you mean 'slip'"),
        (('absorbing = true }\n"', 'absorbin = true }\n"'), "did you mean 'absorbing'"),
        (("slip = 0.1", "slip = 10"), "less than or equal to 1"),
        (("S...#", "....#"), "no start"),
    ],
)
def test_a_faulty_grid_is_named(change, message, tmp_path):
    (tmp_path / "bad.toml").write_text(WAREHOUSE.read_text("utf-8").replace(*change))
    with pytest.raises(ls.LtlSynthError, match=f"bad.toml.*{message}"):
        ls.load_model(tmp_path / "bad.toml")


def test_fuzzed_grids_raise_only_our_errors(tmp_path):
    chance, text, loaded = random.Random(0), WAREHOUSE.read_text("utf-8"), 0
    for _ in range(400):
        at = chance.randrange(len(text))
        (tmp_path / "f.toml").write_text(
            text[:at]
            + chance.choice(["", "\n", '"', "\0", "[", "nan", "-", "{}", "\\u0000"])
            + text[at + chance.randint(0, 9) :]
        )
        try:
            loaded += ls.load_model(tmp_path / "f.toml").num_states > 0
        except ls.LtlSynthError:
            continue
    assert 0 < loaded < 400


def test_slips():
    def east_from_the_middle(**options):
        return ls.grid(". . .\n. S .\n. . .", slip=0.3, **options).transitions(4, 1)

    assert east_from_the_middle() == pytest.approx({5: 0.7, 1: 0.1, 3: 0.1, 7: 0.1})
    assert east_from_the_middle(slip_mode="sideways") == pytest.approx({5: 0.7, 1: 0.15, 7: 0.15})
    split = east_from_the_middle(slip_mode="random", seed=1)
    assert split[5] == pytest.approx(0.7)
    assert len(set(np.round(list(split.values()), 6))) == 4
    assert split == east_from_the_middle(slip_mode="random", seed=1) != east_from_the_middle(slip_mode="random", seed=2)


def test_wind_walls_starts_and_rewards():
    legend = {
        "w": {"wind": "east", "wind_strength": 3, "wind_probability": 0.25, "start": 3},
        "G": {"reward": 5, "absorbing": True},
    }
    world = ls.grid(["Sw.G.#"], legend, stay=True, step_reward=-1)
    assert world.initial.tolist() == [0.25, 0.75, 0, 0, 0]
    assert world.transitions(1, 4) == {1: 0.75, 3: 0.25}
    assert world.transitions(4, 1) == {4: 1}
    assert world.rewards[world.branch_start[world.choice_start[2] + 1]] == 4
    assert world.absorbing.tolist() == [False, False, False, True, False]
