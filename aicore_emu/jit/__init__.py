"""Turns plain Python functions into cached machine code.

`cache.Native` compiles an entry function, which takes one `Struct`. Whatever it calls is compiled
with it, and needs no decorator. Only `jit.compiler` imports Numba, and only on a cache miss.
"""
