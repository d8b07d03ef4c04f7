"""DynamicQuant's kernels for the 950.

Each template is a function that makes a kernel, and takes another share rule if you have one:
`full_load(share=my_rule)`. A form with groups reads that from the key, so it shares compiled code
with the plain one.
"""

import aicore_emu.lang as asc
from aicore_emu import Family
from aicore_kernels.dynamic_quant.arch35.per_channel import (
    perchannel_full_load,
    perchannel_recompute,
    perchannel_split_m,
)
from aicore_kernels.dynamic_quant.arch35.per_tensor import (
    moe_pertensor_full_load,
    moe_pertensor_large_shape,
    pertensor_full_load,
    pertensor_large_shape,
)
from aicore_kernels.dynamic_quant.arch35.per_token import (
    full_load,
    large_multicore,
    large_shape,
    moe_full_load,
    moe_large_shape,
)
from aicore_tilings.dynamic_quant import TEMPLATES

__all__ = [
    "full_load",
    "kernel_for",
    "large_multicore",
    "large_shape",
    "moe_full_load",
    "moe_large_shape",
    "moe_pertensor_full_load",
    "moe_pertensor_large_shape",
    "perchannel_full_load",
    "perchannel_recompute",
    "perchannel_split_m",
    "pertensor_full_load",
    "pertensor_large_shape",
]


@asc.kernel(auto_sync=False, leaves=("scale", "offset"))
def arch35_empty(y: asc.Tensor) -> None:
    """An empty x leaves nothing to do. y is empty too, but scale and offset need not be."""


_KERNELS = {
    kernel.name: kernel
    for kernel in (
        arch35_empty,
        full_load(),
        large_multicore(),
        large_shape(),
        moe_full_load(),
        moe_large_shape(),
        moe_pertensor_full_load(),
        moe_pertensor_large_shape(),
        perchannel_full_load(),
        perchannel_recompute(),
        perchannel_split_m(),
        pertensor_full_load(),
        pertensor_large_shape(),
    )
}


def kernel_for(tiling_key: int) -> asc.Kernel:
    return _KERNELS[TEMPLATES[Family.A950][tiling_key]]
