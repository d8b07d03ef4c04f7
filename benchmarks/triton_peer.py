"""Per-token quantisation in Triton, one program a row. Import it with TRITON_INTERPRET=1."""

import torch
import triton
import triton.language as tl


@triton.jit
def _quantise_row(x, y, scale, length: tl.constexpr):
    row = tl.program_id(0)
    columns = row * length + tl.arange(0, length)
    values = tl.load(x + columns).to(tl.float32)
    # The interpreter runs tl.max as NumPy's own reduction, which is its fastest way.
    peak = tl.max(tl.abs(values), axis=0)
    # It has no rint, so ties go up.
    tl.store(y + columns, tl.floor(values * (127 / peak) + 0.5).to(tl.int8))
    tl.store(scale + row, peak / 127)


def triton_quant(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    y, scale = torch.empty_like(x, dtype=torch.int8), torch.empty(len(x))
    _quantise_row[(len(x),)](x, y, scale, x.shape[1])
    return y, scale
