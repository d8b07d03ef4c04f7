"""The library routine, which a kernel calls on tensors that are already in UB."""

from aicore_emu.isa.library.norms.weight_gradients import layernorm_grad_beta

__all__ = ["layernorm_grad_beta"]
