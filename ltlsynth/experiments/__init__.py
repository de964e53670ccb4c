"""Studies of methods over seeds, described by a TOML file."""

from ltlsynth.experiments.study import Study, run_study

__all__ = ["Study", "run_study"]
