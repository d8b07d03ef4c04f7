"""The instructions of the vector unit."""
