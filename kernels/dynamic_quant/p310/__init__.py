"""DynamicQuant's kernels for the 310P.

Each template is a function that makes a kernel, and takes another share rule if you have one:
`unaligned(share=my_rule)`.
"""

import aicore_emu.lang as asc
from aicore_emu import Family
from aicore_kernels.dynamic_quant.p310.patches import aligned, large, unaligned
from aicore_tilings.dynamic_quant import TEMPLATES

__all__ = ["aligned", "kernel_for", "large", "unaligned"]

_KERNELS = {kernel.name: kernel for kernel in (aligned(), unaligned(), large())}


def kernel_for(tiling_key: int) -> asc.Kernel:
    return _KERNELS[TEMPLATES[Family.P310][tiling_key]]
