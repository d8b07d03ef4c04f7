"""Turns plain Python functions into cached machine code.

Device code needs no decorator: whatever an entry function reaches is compiled with it. Only
`jit.compiler` imports Numba, and only on a miss of the cache.
"""
