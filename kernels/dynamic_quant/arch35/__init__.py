"""DynamicQuant on the 950. One kernel serves a template's keys, and its form with groups too."""

import aicore_emu.lang as asc
from aicore_emu import Family
from aicore_kernels.dynamic_quant.arch35 import per_channel, per_tensor, per_token
from aicore_tilings.dynamic_quant import TEMPLATES


@asc.kernel(auto_sync=False)
def empty(y: asc.Tensor) -> None:
    """An empty x leaves nothing to do.

    A kernel answers for the outputs that it takes. So this one takes y, which must be empty too,
    and not scale or offset, which may have elements and are left alone.
    """


_KERNELS = {
    "arch35_full_load": per_token.full_load,
    "arch35_moe_full_load": per_token.full_load,
    "arch35_large_shape": per_token.large_shape,
    "arch35_moe_large_shape": per_token.large_shape,
    "arch35_large_multicore": per_token.large_multicore,
    "arch35_pertensor_full_load": per_tensor.full_load,
    "arch35_moe_pertensor_full_load": per_tensor.full_load,
    "arch35_pertensor_large_shape": per_tensor.large_shape,
    "arch35_moe_pertensor_large_shape": per_tensor.large_shape,
    "arch35_perchannel_full_load": per_channel.full_load,
    "arch35_perchannel_recompute": per_channel.recompute,
    "arch35_perchannel_split_m": per_channel.split_m,
    "arch35_empty": empty,
}


def kernel_for(tiling_key: int) -> asc.Kernel:
    return _KERNELS[TEMPLATES[Family.A950][tiling_key]]
