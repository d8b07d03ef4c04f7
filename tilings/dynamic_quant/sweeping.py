"""What sweeps need to know: presets, where the edges are, and how the profiler shows a call."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from aicore_emu.chips import Chip, Family
from aicore_emu.dtypes import DType
from aicore_emu.operators.sweeping import Axis, ProfiledCall
from aicore_emu.tiling import Tiling

PROFILER_TYPES = ("DynamicQuant", "DynamicQuantV2")
_LONGEST = 1 << 18
_MOST_ROWS = 8192


def params_for_layer(tokens: int, inputs: int, outputs: int) -> dict[str, Any]:
    """A layer's input is quantised."""
    return {"shape": (tokens, inputs)}


def edges(soc: Chip, tile: Callable[[Mapping[str, Any]], Tiling | None]) -> Iterator[Axis]:
    def along_rows(length: int, *marks: int) -> Axis:
        return Axis(at=lambda n: {"shape": (n, length)}, search=range(1, _MOST_ROWS), marks=marks)

    def along_length(rows: int, search: range, *marks: int, step: int = 1) -> Axis:
        return Axis(at=lambda n: {"shape": (rows, n)}, search=search, marks=marks, step=step)

    def field(name: str, rows: int, length: int) -> int:
        tiling = tile({"shape": (rows, length)})
        return tiling.fields.get(name, 0) if tiling else 0

    cores = soc.cores
    uneven = cores + 1  # rows, so that there are head and tail cores
    grain = 32 if soc.family is Family.P310 else 8
    chunk = field("innerLoopEle", uneven, _LONGEST)
    # A block of x and of y, a repeat of floats and of halves, 255 repeats, and whole chunks.
    lengths = (32, 64, 128, 255 * 64, 2 * chunk, 3 * chunk)
    aligned = range(grain, _LONGEST, grain)
    if soc.family is Family.P310:
        yield along_length(uneven, aligned, *lengths, step=grain)
    else:
        yield along_length(uneven, aligned, 1, 16, *lengths)
        # The 910B has other templates for lengths that are no multiple of 8. int4 needs even ones.
        yield along_length(uneven, range(2, _LONGEST, grain), *lengths, step=2)
    yield along_length(2, range(grain, 4 * _LONGEST, grain), step=grain)  # few rows may be split

    for length in (96, 1024, 4096):
        names = ("multiRowNumHeadCore", "numCopyRow")
        load = max(field(name, 1 << 20, length) for name in names)
        yield along_rows(length, 1, cores, load, cores * load)
    yield along_rows(2 * max(chunk, 4096), cores)


def params_from_profile(call: ProfiledCall) -> dict[str, Any]:
    """The table has no attributes, so they are read off the outputs; per token where in doubt."""
    x, smooth, group_index = map(call.input, range(3))
    if smooth and smooth.dtype is DType.int32:  # the table keeps no slot for an absent input
        smooth, group_index = None, smooth
    y, scale, offset = map(call.output, range(3))
    if x is None:
        return {}
    params: dict[str, Any] = {"shape": x.shape, "dtype": x.dtype, "smooth": smooth is not None}
    params["groups"] = group_index.size if group_index else 0
    params["symmetric"] = offset is None if call.outputs else not call.type.lower().endswith("v2")
    if y:
        params["dst_dtype"] = DType.int4 if y.dtype is DType.int32 else y.dtype  # eight to a word
    if scale and scale.size != math.prod(x.shape[:-1]):
        params["mode"] = "pertensor" if scale.size == 1 else "perchannel"
    return params
