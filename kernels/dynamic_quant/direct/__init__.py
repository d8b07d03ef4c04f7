"""DynamicQuant on the direct engine."""

from aicore_kernels.dynamic_quant.direct.plan import program

__all__ = ["program"]
