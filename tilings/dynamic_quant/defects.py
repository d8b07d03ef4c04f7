"""Cases in which the vendor's source, as read, has a defect that is not reproduced here.

A kernel's defect is met under any tiling that picks that kernel, whoever made the tiling. A defect
of the host code concerns only the `vendor` strategy, and dumps of what the vendor's made.
"""

import math
from collections.abc import Iterator

from aicore_emu.chips import Chip, Family
from aicore_emu.errors import Fault
from aicore_emu.tiling import Tiling, align_up, vendor_differs
from aicore_tilings.dynamic_quant.arch35 import LANES, PER_CHANNEL_RESERVE
from aicore_tilings.dynamic_quant.params import Params
from aicore_tilings.dynamic_quant.structs import DynamicQuantTilingData

_CHUNKED_ON_A2 = ("b910_large_shape", "b910_moe_large_shape")


def kernel_warnings(soc: Chip, params: Params, tiling: Tiling) -> tuple[Fault, ...]:
    """The defects that the vendor's kernel has under this tiling. Some spare most data."""
    elements, data = math.prod(params.shape), tiling.data
    if not elements or not isinstance(data, DynamicQuantTilingData):
        return ()
    messages = list(_BY_FAMILY[soc.family](soc, params, tiling.template, data))
    if elements >= 2**32 and (soc.family is not Family.A2 or tiling.template in _CHUNKED_ON_A2):
        messages.append(
            "the vendor's kernel keeps some element offsets in 32 bits, which wrap from 2^32 "
            "elements on; here they do not"
        )
    return tuple(map(vendor_differs, messages))


def strategy_warnings(soc: Chip, tiling: Tiling) -> tuple[Fault, ...]:
    """How the vendor's host code would depart from what the `vendor` strategy has made."""
    data = tiling.data
    if not isinstance(data, DynamicQuantTilingData):
        return ()
    if data.numHeadCore > data.numCopyRow:
        wrapped = 2**32 + data.numCopyRow - data.numHeadCore
        message = f"the vendor's tiling wraps numTailCore to {wrapped}; this one has 0"
        return (vendor_differs(f"{message}, and no kernel uses it"),)
    if _too_tall(soc, data):
        return (vendor_differs(f"{_tall_wrap(data)}; this one picks {tiling.template}"),)
    return ()


def dump_warnings(soc: Chip, tiling: Tiling) -> tuple[Fault, ...]:
    """The harm that a defect of the vendor's host code has done to a tiling which it made."""
    data = tiling.data
    if (
        tiling.template == "arch35_perchannel_full_load"
        and isinstance(data, DynamicQuantTilingData)
        and _too_tall(soc, data)
    ):
        return (vendor_differs(f"{_tall_wrap(data)}, as in this dump; the vendor strategy fits"),)
    return ()


def _too_tall(soc: Chip, data: DynamicQuantTilingData) -> bool:
    return data.mLen > 0 and 4 * data.mLen + 1024 > soc.ub_size - PER_CHANNEL_RESERVE


def _tall_wrap(data: DynamicQuantTilingData) -> str:
    return (
        f"with {data.mLen} rows an unsigned subtraction wraps in the vendor's tiling, which "
        "then picks arch35_perchannel_full_load and overflows UB"
    )


def nan_warnings(tiling: Tiling) -> tuple[Fault, ...]:
    """The defects that this tiling meets if x, times its smooth scales, holds a NaN."""
    if tiling.template not in (*_CHUNKED_ON_A2, "p310_large"):
        return ()
    message = (
        "the vendor's kernel keeps a NaN only from a row's last chunk; one in an earlier chunk is "
        "dropped, with the extremes of that chunk and the maximum so far. Here a NaN anywhere in "
        "the row propagates"
    )
    return (vendor_differs(message),)


def _on_a2(soc: Chip, params: Params, template: str, data: DynamicQuantTilingData) -> Iterator[str]:
    if template == "b910_single_buffer" and params.symmetric and params.row_length >= 16448:
        end = params.row_length // 64 * 64
        yield (
            f"the vendor's kernel leaves elements {end - 64} to {end - 1} of each row out of the "
            "maximum, so a row whose peak lies there gets too small a scale and saturates; here "
            "the whole row counts"
        )


def _on_310p(
    soc: Chip, params: Params, template: str, data: DynamicQuantTilingData
) -> Iterator[str]:
    if template == "p310_large" and not params.symmetric:
        yield (
            "the vendor's kernel for rows in chunks quantises symmetrically and never writes "
            "offset; here the asymmetric recipe of shorter rows applies"
        )
    length = data.innerLoopEle if template == "p310_large" else data.sizeH
    patch, unused = data.numCopyRow, 4 * length
    scales = align_up(4 * patch, 32)
    needed = (5 * patch + 2) * length + scales * (1 if params.symmetric else 2)
    if needed <= soc.ub_physical < needed + unused:  # past that, ours overflows too
        harm = "" if params.symmetric else ", which puts its offset buffer outside"
        yield (
            f"the vendor's kernel asks for {needed + unused} bytes of a {soc.ub_physical}-byte "
            f"UB{harm}; it never uses {unused} of them, and here those are not allocated"
        )


def _on_950(
    soc: Chip, params: Params, template: str, data: DynamicQuantTilingData
) -> Iterator[str]:
    part = data.rowPerHeadCore if template == "arch35_large_multicore" else params.row_length
    copied = part if template == "arch35_moe_full_load" else min(data.innerLoopEle, part)
    if 2 * copied >= 2**16:
        yield (
            f"the vendor's kernel keeps a copy's length in 16 bits, so it loads only a part of "
            f"{copied} elements; here all are loaded"
        )
    match template:
        case "arch35_large_multicore" if _ends_within_a_register(data):
            yield (
                "when a core's part of a row ends in a chunk that is no multiple of 64, the "
                "vendor's kernel zeroes lanes of its running maximum and minimum, so it can miss "
                "an extreme or take 0 for one; here every element counts"
            )
        case "arch35_moe_large_shape" if not params.symmetric and data.innerLoopTail == 0:
            yield (
                "when a row is whole chunks, the vendor's kernel stores the maximum as scale and "
                "the minimum as offset, and quantises with those; here both are derived as usual"
            )
        case "arch35_moe_pertensor_full_load" if params.dst_dtype.bits == 4:
            if params.groups > 1 and max(data.multiRowNumHeadCore, data.multiRowNumTailCore) > 1:
                yield (
                    "when a group starts inside a load, the vendor's kernel puts its int4 values "
                    "at twice the right offset in UB; here they are in place"
                )
        case "arch35_moe_full_load" if not params.symmetric and data.rowPerHeadCore > 1:
            yield (
                "after a core's first row, the vendor's kernel leaves the last 1 to 64 elements "
                "of a row out of the maximum and minimum; here the whole row counts"
            )


def _ends_within_a_register(data: DynamicQuantTilingData) -> bool:
    """Whether some core's last chunk does. Here the row fields describe the parts of a row."""
    long, chunk = data.multiRowNumHeadCore, data.innerLoopEle
    parts = [data.rowPerHeadCore] * (long > 0) + [data.rowPerTailCore] * (long < data.headCoreNum)
    return chunk > 0 and any((part % chunk or chunk) % LANES for part in parts if part)


_BY_FAMILY = {Family.A2: _on_a2, Family.P310: _on_310p, Family.A950: _on_950}
