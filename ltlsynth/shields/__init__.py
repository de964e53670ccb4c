"""Shield synthesis."""
