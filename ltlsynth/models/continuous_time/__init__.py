"""Markov chains, decision processes and queues in continuous time."""
