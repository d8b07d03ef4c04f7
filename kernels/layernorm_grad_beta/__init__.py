"""LayerNormGradBeta: the gradients of a layer norm's gamma and beta.

The routine for your own kernels is `routine.layernorm_grad_beta`.
"""

from aicore_kernels.layernorm_grad_beta.definition import operator

__all__ = ["operator"]
