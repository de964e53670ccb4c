"""The systems to control: finite, continuous in state, and continuous in time."""
