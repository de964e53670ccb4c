"""Gymnasium: environments as black boxes, wrappers, and our models as environments."""
