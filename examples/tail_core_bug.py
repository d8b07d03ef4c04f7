"""DynamicQuant with a planted bug in where the tail cores start. Only the share rule is new.

python examples/tail_core_bug.py
aicore-emu run examples/tail_core_bug.py:buggy --shape 96,4100       # 48 cores, 2 rows each: passes
aicore-emu run examples/tail_core_bug.py:buggy --shape 100,4100      # 4 head cores: fails
aicore-emu run examples/tail_core_bug.py:repaired --shape 100,4100
"""

import numpy as np

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_kernels.dynamic_quant import b910
from aicore_kernels.dynamic_quant.shares import Share, ShareRule
from aicore_tilings.dynamic_quant import DynamicQuantTilingData


def forgets_the_head_cores(tiling: DynamicQuantTilingData, core: int) -> Share:
    rows = rows_of(tiling, core)
    start = core * rows  # the bug: as if every earlier core had taken as many rows as this one
    return Share(start, rows, tiling.multiRowNumHeadCore)


def counts_the_head_cores(tiling: DynamicQuantTilingData, core: int) -> Share:
    heads = min(core, tiling.headCoreNum)
    start = heads * tiling.rowPerHeadCore + (core - heads) * tiling.rowPerTailCore
    return Share(start, rows_of(tiling, core), tiling.multiRowNumHeadCore)


def rows_of(tiling: DynamicQuantTilingData, core: int) -> int:
    return tiling.rowPerHeadCore if core < tiling.headCoreNum else tiling.rowPerTailCore


def derive(name: str, share: ShareRule) -> ae.Operator:
    """The built-in operator, with another share rule in the template that it picks most often."""
    base, own = ae.find_operator("dynamic_quant"), b910.double_buffer(share=share)

    def kernel(soc: ae.Chip, tiling: ae.Tiling) -> asc.Kernel:
        return own if tiling.template == own.name else base.kernel(soc, tiling)

    return base.replace(name=name, kernel=kernel)


buggy = derive("buggy_quant", forgets_the_head_cores)
repaired = derive("repaired_quant", counts_the_head_cores)

if __name__ == "__main__":
    x = np.random.default_rng(0).standard_normal((100, 4100)).astype(np.float16)
    assert all(ae.run(buggy, {"x": x[:96]}).compare().values())
    print("96 rows divide evenly among 48 cores, which hides the bug. With 100 rows:\n")
    try:
        ae.run(buggy, {"x": x})
    except ae.KernelFault as error:
        print(error)
    assert all(ae.run(repaired, {"x": x}).compare().values())
    print("\nThe repaired rule is clean, and matches the reference.")
