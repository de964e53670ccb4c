"""Hypothesis strategies, and assertions to aim at your own formulas and automata. It needs the extra [testing]."""

from ltlsynth.errors import require_extra

require_extra("hypothesis", "testing", "ltlsynth.testing")

from ltlsynth.testing.assertions import (  # noqa: E402
    assert_accepts_exactly,
    assert_equivalent,
    assert_good_for_mdps,
    assert_implies,
    tables_accept,
)
from ltlsynth.testing.strategies import formulas, lassos, mdps  # noqa: E402

__all__ = [
    "assert_accepts_exactly",
    "assert_equivalent",
    "assert_good_for_mdps",
    "assert_implies",
    "formulas",
    "lassos",
    "mdps",
    "tables_accept",
]
