"""Automata to and from the HOA format, and Spot's form of them."""

import re
from collections.abc import Iterator

from ltlsynth.automata.automaton import Automaton, Edge, merged_edges
from ltlsynth.automata.backend import MAX_COLOURS, MAX_STATES, Allowance, Twa, make_twa, positions, run_spot, spot
from ltlsynth.automata.deterministic import Deterministic, moves_of
from ltlsynth.automata.limit_determinism import good_for_mdps
from ltlsynth.errors import FormulaError, LimitError
from ltlsynth.files import PathLike, read_text
from ltlsynth.logic.formula import atom, quoted

DETERMINISTIC = ("generic", "deterministic", "complete")
_SMALL_STATES = 5  # Spot determinises such an automaton in milliseconds
_STRING = r'"(?:\\.|[^"\\])*"'


def to_hoa(automaton: Automaton) -> str:
    """The HOA text of an automaton."""
    index = positions(automaton.atoms)
    lines = [
        "HOA: v1",
        *([f"name: {quoted(str(automaton.formula))}"] if automaton.formula else []),
        f"States: {automaton.num_states}",
        f"Start: {automaton.initial}",
        " ".join([f"AP: {len(index)}", *map(quoted, index)]),
        f"Acceptance: {automaton.num_colours} {_condition(automaton)}",
        "properties: trans-labels explicit-labels trans-acc",
        "--BODY--",
    ]
    for state, name in enumerate(automaton.names):
        lines.append(f"State: {state} {quoted(name)}")
        for edge in _edges_after_jumps(automaton, state):
            guard = str(edge.guard.formula.substitute(lambda name: atom(f"p{index[name]}")))
            label = {"true": "t", "false": "f"}.get(guard, guard.replace("p", ""))
            colours = " {" + " ".join(map(str, sorted(edge.colours))) + "}" if edge.colours else ""
            lines.append(f"[{label}] {edge.target}{colours}")
    return "\n".join([*lines, "--END--", ""])


def load_automaton(source: PathLike) -> Automaton:
    """Read a HOA file or text. Any acceptance will do; other than generalised Büchi, it is converted."""
    is_text = isinstance(source, str) and source.lstrip().startswith("HOA:")
    text, place = (str(source), "the HOA text") if is_text else (read_text(source), str(source))
    twa, atoms = _parsed(text, place)
    if not twa.is_existential():
        twa = spot.remove_alternation(twa) if spot.is_very_weak_automaton(twa) else None
    if twa is None:
        raise FormulaError(f"{place} is an alternating automaton, which is not supported")
    if not twa.acc().is_generalized_buchi():
        return good_for_mdps(determinise(twa, atoms))
    return from_spot(twa, atoms)


def from_spot(twa: Twa, atoms: tuple[str, ...]) -> Automaton:
    """One of Spot's generalised Büchi automata. Marks on states go to the edges that enter them."""
    moves, states = moves_of(twa), range(twa.num_states())
    if not twa.num_sets():
        moves = [(*move[:3], frozenset({0})) for move in moves]
    elif twa.prop_state_acc().is_true():
        marks = {source: colours for source, _, _, colours in moves}
        moves = [(source, guard, target, marks.get(target, frozenset())) for source, guard, target, _ in moves]
    given = twa.get_state_names() or ()
    names = tuple(given[state] if state < len(given) and given[state] else f"q{state}" for state in states)
    kind = "nba" if not spot.is_deterministic(twa) else "gba" if twa.num_sets() > 1 else "dba"
    return Automaton(
        kind, atoms, names, twa.get_init_state_number(), merged_edges(moves, atoms), max(twa.num_sets(), 1)
    )


def to_spot(automaton: Automaton, atoms: tuple[str, ...]) -> Twa:
    """Spot's form of an automaton, over a numbering of atoms that includes its own."""
    moves = (
        (state, edge.guard.over(atoms), edge.target, edge.colours)
        for state in range(automaton.num_states)
        for edge in _edges_after_jumps(automaton, state)
    )
    if automaton.num_colours > MAX_COLOURS:
        raise LimitError(f"the automaton has more than the limit of {MAX_COLOURS} acceptance sets")
    return make_twa(automaton.num_states, automaton.initial, moves, len(atoms), _condition(automaton))


def determinise(twa: Twa, atoms: tuple[str, ...]) -> Deterministic:
    """A deterministic automaton with the same language."""
    twa.purge_unreachable_states()
    if not spot.is_deterministic(twa):
        small = twa.num_states() <= _SMALL_STATES and twa.num_sets() <= 2 and len(atoms) <= 8
        (twa,) = run_spot([twa.to_str("hoa")], DETERMINISTIC, Allowance(), small=small)
    return Deterministic.from_spot(twa, atoms)


def _condition(automaton: Automaton) -> str:
    return "&".join(f"Inf({colour})" for colour in automaton.colours)


def _edges_after_jumps(automaton: Automaton, state: int) -> Iterator[Edge]:
    for source in (state, *automaton.jumps_from(state)):
        yield from automaton.outgoing[source]


def _parsed(text: str, place: str) -> tuple[Twa, tuple[str, ...]]:
    """Spot's reading of a HOA text with its atoms numbered, and their names."""
    blanked = re.sub(rf"{_STRING}|/\*.*?\*/", _blank, text, flags=re.DOTALL)
    if not blanked.lstrip().startswith("HOA:") or "\0" in text:
        raise FormulaError(f"{place} is not in the HOA format: it does not start with 'HOA:'")
    if blanked.count("--END--") > 1:
        raise FormulaError(f"{place} holds several automata; keep one")
    if any(len(digits) > 9 or int(digits) > MAX_STATES for digits in re.findall(r"\b\d+\b", blanked)):
        raise LimitError(f"{place} has more than the limit of {MAX_STATES:,} states")
    header = re.search(r'\bAP:\s*\d+((?:\s*"[^"]*")*)', blanked)
    spans = [match.span() for match in re.compile(r'"[^"]*"').finditer(blanked, *header.span(1))] if header else []
    atoms = tuple(re.sub(r"\\(.)", r"\1", text[start + 1 : end - 1], flags=re.DOTALL) for start, end in spans)
    if len(set(atoms)) < len(atoms) or "" in atoms:
        raise FormulaError(f"{place} has an atomic proposition that is repeated or has no name")
    positions(atoms)
    for index, (start, end) in reversed(list(enumerate(spans))):
        text = f'{text[:start]}"p{index}"{text[end:]}'
    try:
        parser = spot.automaton_stream_parser(text + "\n", place, _options())
        parsed = parser.parse(spot._bdd_dict)
    except Exception as error:  # its type differs between versions of Spot
        raise FormulaError(f"cannot read {place}: {str(error).strip()}") from None
    if parsed.aut is None or not parsed.aut.num_states():
        raise FormulaError(f"{place} holds no automaton")
    return parsed.aut, atoms


def _blank(match: re.Match[str]) -> str:
    """Hide the inside of a string, or a comment, keeping its length."""
    size = len(match[0])
    return '"' + " " * (size - 2) + '"' if match[0].startswith('"') else " " * size


def _options() -> Twa:
    options = spot.automaton_parser_options()
    options.raise_errors, options.trust_hoa = True, False
    return options
