"""Automata for formulas, and their lowering to arrays. The only layer that imports Spot."""
