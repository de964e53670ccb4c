"""One call into Spot. Run as a script, it does so under a memory limit: jobs in, HOA out."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import spot

MAX_BYTES = 1 << 30
TOO_LARGE = 3


def convert(job: str, options: Sequence[str]) -> Any:
    """Spot's automaton for a formula or a HOA text."""
    if job.startswith("HOA:"):
        return spot.postprocess(spot.automaton(job + "\n"), *options)
    return spot.translate(spot.formula(job), *options)


def main(max_states: str, max_edges: str, *options: str) -> None:
    """Convert the NUL-separated jobs on standard input."""
    with suppress(ImportError, ValueError):  # not every system can limit memory
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    for job in sys.stdin.read().split("\0"):
        automaton = convert(job, options)
        if automaton.num_states() > int(max_states) or automaton.num_edges() > int(max_edges):
            sys.exit(TOO_LARGE)
        print(automaton.to_str("hoa"))


if __name__ == "__main__":
    main(*sys.argv[1:])
