"""The options that every example script takes: where pictures go, and how much of the budget to use."""

import argparse
from pathlib import Path


def options(description: str | None) -> argparse.Namespace:
    """Parse --output and --scale, and make the folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--output", type=Path, default=Path("results"), help="the folder for pictures and policies")
    parser.add_argument("--scale", type=float, default=1.0, help="shrink the budgets by this factor, for a trial")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    return arguments
