"""Field groups that the row-wise tilings of several families share."""

from aicore_emu.chips import Chip
from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import ceil_div

MAX_ROWS_PER_LOAD = 255  # a vector instruction's repeat count is one byte


def split_rows(rows: int, cores: int, rows_per_load: int) -> dict[str, int]:
    """Head cores take one row more than tail cores. In an even split all are tail cores."""
    head, tail = ceil_div(rows, cores), rows // cores
    return {
        "headCoreNum": rows % cores,
        "rowPerHeadCore": head,
        "rowPerTailCore": tail,
        "multiRowNumHeadCore": min(MAX_ROWS_PER_LOAD, rows_per_load, head),
        "multiRowNumTailCore": min(MAX_ROWS_PER_LOAD, rows_per_load, tail),
    }


def cut_row(soc: Chip, length: int, chunk: int) -> dict[str, int]:
    if chunk < 1:
        raise too_small(soc, "one chunk of a row")
    times, tail = divmod(length, chunk)
    return {"innerLoopEle": chunk, "innerLoopTimes": times, "innerLoopTail": tail}


def too_small(soc: Chip, what: str) -> EmulatorError:
    return EmulatorError(f"a UB of {soc.ub_size} bytes is too small for {what}")
