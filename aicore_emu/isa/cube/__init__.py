"""The cube side: fractal layouts, loads into L1 and L0, Mmad and Fixpipe."""
