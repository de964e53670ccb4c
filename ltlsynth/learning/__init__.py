"""Learners. They see samples, labels and enabled actions, and nothing else."""
