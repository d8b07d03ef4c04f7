"""Cases in which the vendor's source, as read, has a defect that is not reproduced here."""

import math
from collections.abc import Iterator
from typing import cast

from aicore_emu.chips import Chip, Family
from aicore_emu.errors import Fault
from aicore_emu.tiling import Tiling, align_up, vendor_differs
from aicore_tilings.dynamic_quant.arch35 import LANES, PER_CHANNEL_RESERVE
from aicore_tilings.dynamic_quant.params import Params
from aicore_tilings.dynamic_quant.structs import DynamicQuantTilingData

_CHUNKED_ON_A2 = ("b910_large_shape", "b910_moe_large_shape")


def shape_warnings(soc: Chip, params: Params, tiling: Tiling) -> tuple[Fault, ...]:
    """The defects that this case meets, as far as shapes and options tell."""
    elements = math.prod(params.shape)
    if not elements:
        return ()
    data = cast(DynamicQuantTilingData, tiling.data)
    messages = list(_BY_FAMILY[soc.family](soc, params, tiling.template, data))
    if elements >= 2**32 and (soc.family is not Family.A2 or tiling.template in _CHUNKED_ON_A2):
        messages.append(
            "the vendor's kernel keeps some element offsets in 32 bits, which wrap from 2^32 "
            "elements on; here they do not"
        )
    return tuple(map(vendor_differs, messages))


def nan_warnings(tiling: Tiling) -> tuple[Fault, ...]:
    """The defects that this tiling meets if x, times its smooth scales, holds a NaN."""
    if tiling.template not in _CHUNKED_ON_A2:
        return ()
    message = (
        "the vendor's kernel keeps a NaN only from a row's last chunk; one in an earlier chunk is "
        "dropped, and the maximum so far with it. Here a NaN anywhere in the row propagates"
    )
    return (vendor_differs(message),)


def _on_a2(soc: Chip, params: Params, template: str, data: DynamicQuantTilingData) -> Iterator[str]:
    if template == "b910_single_buffer" and params.symmetric and params.row_length >= 16448:
        end = params.row_length // 64 * 64
        yield (
            f"the vendor's kernel leaves elements {end - 64} to {end - 1} of each row out of the "
            "maximum, so y saturates when the peak lies there; here the whole row counts"
        )


def _on_310p(
    soc: Chip, params: Params, template: str, data: DynamicQuantTilingData
) -> Iterator[str]:
    patch = data.numCopyRow
    if template == "p310_large":
        if not params.symmetric:
            yield (
                "for a last dim above 4096 the vendor's kernel quantises symmetrically and never "
                "writes offset; here the asymmetric recipe of shorter rows applies"
            )
    else:
        statistics = align_up(4 * patch, 32) * (1 if params.symmetric else 2)
        needed = (5 * patch + 6) * params.row_length + statistics
        if needed > soc.ub_physical:
            yield (
                f"the vendor's kernel asks for {needed} bytes of a {soc.ub_physical}-byte UB, "
                f"of which it never uses {4 * params.row_length}; here those are not allocated"
            )
    if data.numHeadCore > patch:
        yield (
            f"the vendor's tiling wraps numTailCore to {2**32 + patch - data.numHeadCore}; "
            "here it is 0, and no kernel uses it"
        )


def _on_950(
    soc: Chip, params: Params, template: str, data: DynamicQuantTilingData
) -> Iterator[str]:
    if params.mode == "perchannel" and 4 * data.mLen + 1024 > soc.ub_size - PER_CHANNEL_RESERVE:
        yield (
            f"with {data.mLen} rows an unsigned subtraction wraps in the vendor's tiling, which "
            f"then picks arch35_perchannel_full_load and overflows UB; here it picks {template}"
        )
    match template:
        case "arch35_large_multicore" if data.rowPerHeadCore % LANES or data.rowPerTailCore % LANES:
            yield (
                "when a core's slice is not a multiple of 64, the vendor's kernel zeroes lanes of "
                "its running maximum and minimum, so scale can be wrong; here every element counts"
            )
        case "arch35_moe_large_shape" if not params.symmetric and data.innerLoopTail == 0:
            yield (
                "when a row is whole chunks, the vendor's kernel stores the maximum as scale and "
                "the minimum as offset, and quantises with those; here both are derived as usual"
            )
        case "arch35_moe_pertensor_full_load" if params.dst_dtype.bits == 4:
            if params.groups > 1 and data.multiRowNumHeadCore > 1:
                yield (
                    "when a group starts inside a load, the vendor's kernel puts its int4 values "
                    "at twice the right offset; here they are in place"
                )
        case "arch35_moe_full_load" if not params.symmetric and data.rowPerHeadCore > 1:
            yield (
                "after a core's first row, the vendor's kernel leaves the last 1 to 64 elements "
                "of a row out of the maximum and minimum; here the whole row counts"
            )


_BY_FAMILY = {Family.A2: _on_a2, Family.P310: _on_310p, Family.A950: _on_950}
