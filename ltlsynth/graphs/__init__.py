"""Compiled algorithms on graphs of states, choices and branches."""
