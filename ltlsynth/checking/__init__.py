"""Exact probabilities with proved bounds, and confidence bounds from runs."""
