"""The public verbs: resolve what the user passed, call down, score."""
