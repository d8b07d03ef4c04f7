"""Host side: pure functions from a chip, shapes and options to a tiling."""
