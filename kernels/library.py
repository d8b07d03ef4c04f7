"""Functions for kernels to call, as the vendor's kernel library has them."""

import aicore_emu.lang as asc
from aicore_emu import DType
from aicore_emu.lang import QuantModes


def dequant_mode(out_dtype: DType, per_column: bool) -> QuantModes:
    """The mode in which Fixpipe makes that dtype of int32."""
    if out_dtype == asc.int32:
        return QuantModes.NoQuant
    if out_dtype == asc.float16:
        return QuantModes.VDEQF16 if per_column else QuantModes.DEQF16
    return QuantModes.VREQ8 if per_column else QuantModes.REQ8


@asc.routine
def l0c_to_l1(
    l1_tensor: asc.LocalTensor,
    l0c_tensor: asc.LocalTensor,
    deq_tensor: asc.LocalTensor,
    m_tile_actual: int,
    n_tile_actual: int,
    m_tile_ceil: int,
    n_actual: int = 0,
) -> None:
    """Dequantise int32 in L0C to float16 in L1, both NZ, with a word in L1 for each column.

    Whole strips of 16 columns are converted. They lie `m_tile_ceil` rows apart in L1, but in L0C
    they lie `m_tile_actual` rounded up to 16 apart. `n_actual` is not used, and no flag is added.
    """
    params = asc.FixpipeParams(
        asc.ceil_div(n_tile_actual, 16),
        2 * m_tile_actual,
        0,
        (m_tile_ceil - m_tile_actual) % 2**32,
        asc.QuantParams(QuantModes.VDEQF16),
    )
    asc.fixpipe(l1_tensor, l0c_tensor, deq_tensor, params)


@asc.routine
def load_row(l1_tensor: asc.LocalTensor, source: asc.GlobalTensor, count: int) -> None:
    """Copy exactly `count` elements of 32 or 64 bits to L1. Zeros fill the last block."""
    units = count * source.dtype.sizeof() // 4
    asc.data_copy(
        l1_tensor.reinterpret_cast(asc.int32),
        source.reinterpret_cast(asc.int32),
        asc.Nd2NzParams(1, 1, units, 0, units),
    )
