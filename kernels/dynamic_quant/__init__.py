"""DynamicQuant: quantisation with scales that are found from the data."""

from aicore_kernels.dynamic_quant.definition import operator

__all__ = ["operator"]
