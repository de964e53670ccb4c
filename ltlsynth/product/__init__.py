"""The product of a model and an automaton, and policies and shields at run time."""
