"""The cores, their state, and the one path by which an instruction runs."""
