"""The part that runs on a cache miss: Numba's front end and type inference, with our own types."""
