"""The 950's arithmetic for one element. Each operator is one float32 operation on lanes.

These functions know nothing of buffers or loops. An operand that a case lacks arrives as None.
"""

from dataclasses import dataclass

import aicore_emu.lang as asc
from aicore_emu.lang import Lanes


@dataclass(frozen=True)
class Target:
    """The range of y: its largest value, and the inverses of that and of its width."""

    top: float
    inverse_top: float
    inverse_width: float


def target_of(dtype: asc.DType, dst_type_max: float) -> Target:
    if dtype == asc.int8:
        top = 127.0
    elif dtype == asc.int4:
        top = 7.0
    elif dtype == asc.float8_e4m3fn:
        top = 448.0
    elif dtype == asc.float8_e5m2:
        top = 57344.0
    else:
        top = dst_type_max
    width = 2 * top if dtype.is_float else 2 * top + 1
    return Target(top, asc.f32(1 / top), asc.f32(1 / width))


def smoothed(x: Lanes, smooth: Lanes | None) -> Lanes:
    return x if smooth is None else x * smooth


def magnitude(x: Lanes, smooth: Lanes | None) -> Lanes:
    """Its maximum over a slice is the peak."""
    return abs(smoothed(x, smooth))


def bounds(x: Lanes, smooth: Lanes | None) -> tuple[Lanes, Lanes]:
    """The maximum of the first is `high`, and the minimum of the second is `low`."""
    value = smoothed(x, smooth)
    return value, value


def symmetric_scale(peak: Lanes, inverse_top: Lanes) -> Lanes:
    return peak * inverse_top


def scale_and_offset(
    high: Lanes, low: Lanes, top: Lanes, inverse_width: Lanes
) -> tuple[Lanes, Lanes]:
    scale = (high - low) * inverse_width
    return scale, top - high / scale


def quantised(x: Lanes, smooth: Lanes | None, scale: Lanes, offset: Lanes | None) -> Lanes:
    """y, before it is rounded and saturated."""
    ratio = smoothed(x, smooth) / scale
    return ratio if offset is None else ratio + offset
