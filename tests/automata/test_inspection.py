import pickle
import random
from xml.etree import ElementTree

import pytest
from support import model

import ltlsynth as ls
from ltlsynth.automata.backend import spot

ODD = 'x<b>"\\N&amp;é'
GUESSING = {  # G a | GF b, by a guess at the start
    "edges": [
        ("start", "a", "stay"),
        ("stay", "a", "stay"),
        ("start", "true", "wait"),
        ("wait", "!b", "wait"),
        ("wait", "b", "seen"),
        ("seen", "b", "seen"),
        ("seen", "!b", "wait"),
    ],
    "initial": "start",
    "marked": ["stay", "seen"],
}
FORK = model([[{1: 0.5, 2: 0.5}], [1], [2]], a=[0, 1], b=[2])


def test_roles_of_states():
    automaton = ls.build_automaton(
        [("q0", "a", "q1"), ("q0", "!a", "bad"), ("q1", "b", "q2"), ("q1", "!b", "q1"), ("q2", "true", "q1")],
        initial="q0",
        marked=[["q1"], ["q2"]],
        forbidden=["bad"],
        colours={"blue": ["q2"]},
    )
    number = automaton.names.index
    assert automaton.frontier_sets == ({number("q1")}, {number("q2")})
    assert automaton.sink_components == (automaton.forbidden,) == ({number("bad")},)
    assert automaton.to_networkx().nodes[number("q2")]["colours"] == ("blue",)
    assert ls.equivalent(automaton, "a & X GF b")


def test_an_automaton_that_is_bad_for_mdps_still_gives_the_optimum():
    assert ls.check(ls.build_automaton(**GUESSING), FORK).probability == 1
    assert ls.check(ls.translate("G a | GF b", "nba").to_hoa(), FORK).probability == 1


@pytest.mark.parametrize("acceptance", ["parity min odd", "generic", "Buchi", "rabin"])
def test_hoa_files_of_any_acceptance(acceptance, tmp_path):
    formula = "FG a | GF (b & X a)"
    made = spot.translate(formula, acceptance.replace("rabin", "parity max odd"), "deterministic")
    made = spot.to_generalized_rabin(made) if acceptance == "rabin" else made
    path = tmp_path / "my task.hoa"
    path.write_bytes(b"\xef\xbb\xbf/* saved on Windows */\r\n" + made.to_str("hoa").replace("\n", " \r\n").encode())
    assert ls.equivalent(path, formula)
    assert [ls.check(str(path), FORK, direction=way).probability for way in ("max", "min")] == [0.5, 0.5]


@pytest.mark.parametrize("formula", ["FG a | GF b & GF c", "true", "false", f"{ls.parse(repr(ODD))} U b"])
def test_spot_reads_our_hoa_with_the_same_language(formula):
    ours = ls.translate(formula)
    assert spot.are_equivalent(spot.automaton(ours.to_hoa()), spot.formula(str(ls.parse(formula))))
    assert ls.load_automaton(ours.to_hoa()).atoms == ours.atoms


def test_fuzzed_hoa_raises_only_our_errors():
    chance, text, refused = random.Random(0), ls.translate("FG a | GF b").to_hoa(), 0
    for _ in range(400):
        at = chance.randrange(len(text))
        try:
            ls.translate(
                ls.load_automaton(
                    text[:at]
                    + chance.choice(["", "9", '"', "99999999999", "&", "\0", "{", "Fin(0)|"])
                    + text[at + chance.randint(0, 6) :]
                )
            )
        except ls.LtlSynthError:
            refused += 1
    assert 100 < refused < 400


def test_odd_names_stay_text_in_pictures(tmp_path):
    automaton = ls.build_automaton(
        [(ODD, ls.parse(repr(ODD)), ODD), (ODD, "b", "<end>")], initial=ODD, marked=[ODD], forbidden=["<end>"]
    )
    for ending in ("svg", "png", "dot"):
        automaton.save(tmp_path / f"a.{ending}")
    texts = [element.text for element in ElementTree.parse(tmp_path / "a.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert {ODD, "<end>", str(ls.parse(repr(ODD)))} <= set(texts)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_jumps_are_dashed_and_marked_in_the_graph():
    automaton = ls.translate("FG a")
    assert "style=dashed" in automaton.to_dot()
    assert "<svg" in automaton._repr_svg_()
    assert [guard for *_, guard in automaton.to_networkx().edges(data="guard")].count("ε") == 1


def test_the_product_as_a_graph():
    graph = ls.product_graph("a U b", FORK)
    assert dict(graph.nodes(data="value")) == {(0, 0): 0.5, (1, 0): 0, "satisfied": 1}
    assert graph.edges[(0, 0), "satisfied", 0] == {
        "probability": 0.5,
        "accepting": True,
        "action": "0",
        "epsilon": False,
    }


def test_automata_and_results_can_go_to_other_processes():
    automaton = pickle.loads(pickle.dumps(ls.translate("FG a | GF b")))
    assert pickle.loads(pickle.dumps(ls.check(automaton, FORK))).policy.action(0, 0) == 0
    assert ls.equivalent(automaton.to_hoa(), "FG a | GF b")
