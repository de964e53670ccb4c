"""Colours and text."""

from ltlsynth.automata.palette import PALETTE


def colour(index: int) -> str:
    """The colour of the label or setting at an index."""
    return PALETTE[index % len(PALETTE)]


def plain(text: object) -> str:
    """Text that matplotlib shows as it is: not as mathematics, and not hidden from a legend."""
    shown = "".join(character if character.isprintable() else " " for character in str(text)).replace("$", r"\$")
    return f" {shown}" if shown.startswith("_") else shown
