"""The ltlsynth command: parse, call, print."""
