"""Arange: evenly spaced values, with the roundings of three of the vendor's kernels."""

from aicore_kernels.arange.definition import operator

__all__ = ["operator"]
