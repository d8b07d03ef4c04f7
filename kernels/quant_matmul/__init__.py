"""The quantised matmul: int8 or int4 products, dequantised by Fixpipe or on the vector cores."""

from aicore_kernels.quant_matmul.definition import operator

__all__ = ["operator"]
