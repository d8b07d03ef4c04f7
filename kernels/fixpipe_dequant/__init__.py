"""Fixpipe's dequantisation of an int32 matrix, as if a matmul had left it in L0C."""

from aicore_kernels.fixpipe_dequant.definition import operator

__all__ = ["operator"]
