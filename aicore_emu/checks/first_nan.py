"""The observer behind `trace_nan`: the first instruction of each core that writes a NaN.

Observers see an instruction before it runs, so each call looks at what the previous one wrote.
"""

import ctypes
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any

import numpy as np

from aicore_emu.checks import messages
from aicore_emu.checks.findings import AccessLocation
from aicore_emu.checks.footprints import (
    ACCESS_SIZE,
    byte_address,
    next_piece,
    row_count,
    row_length,
)
from aicore_emu.dtypes import DType
from aicore_emu.errors import Fault, FaultKind, Severity
from aicore_emu.jit.cache import Native
from aicore_emu.jit.primitives import move_bytes, peek
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.faults import name_of, site_at
from aicore_emu.machine.forms import FORMS
from aicore_emu.machine.hardware import Memory, PipeID
from aicore_emu.machine.state import MAX_ACCESSES, Access, Core, Iteration

_ITERATION_SIZE = ctypes.sizeof(Iteration)


@struct
class _Search(Struct):
    found: bool
    loaded_from: int
    """The name of the GM tensor that the last instruction read, or 0."""
    iteration: Iteration
    count: int
    """How many operands it wrote; once a NaN is found, the index of the operand that has it."""
    written: Annotated[list[Access], MAX_ACCESSES]
    locations: Annotated[list[AccessLocation], MAX_ACCESSES]


def _is_computed_nan(address: int, dtype: int) -> bool:
    """Fresh memory holds NaNs too, but all their leading bits are set, and stay so."""
    if dtype == DType.float32:
        bits = peek(address, np.uint32) & 0x7FFFFFFF
        return 0x7F800000 < bits < 0x7FFF0000
    if dtype == DType.float16:
        return 0x7C00 < peek(address, np.uint16) & 0x7FFF < 0x7FF8
    if dtype == DType.bfloat16:
        return 0x7F80 < peek(address, np.uint16) & 0x7FFF < 0x7FFF
    if dtype == DType.float8_e5m2:
        return 0x7C < peek(address, np.uint8) & 0x7F < 0x7F
    # These two have one NaN.
    if dtype == DType.float8_e4m3fn:
        return peek(address, np.uint8) & 0x7F == 0x7F
    return dtype == DType.hifloat8 and peek(address, np.uint8) == 0x80


def _first_nan(access: Access, iteration: Iteration) -> int:
    """Bytes from the start of the access, or -1."""
    for row in range(row_count(access)):
        length = row_length(access, row) - access.undefined_tail
        start, stop = next_piece(access, iteration, access.undefined_head, length)
        while start < stop:
            first = byte_address(access, row, start) - access.address
            for offset in range(first, first + stop - start, access.element_size):
                if _is_computed_nan(access.host + offset, access.dtype):
                    return offset
            start, stop = next_piece(access, iteration, stop, length)
    return -1


def _observe(core: Core) -> None:
    search = _Search.at(core.observing)
    if search.found:
        return
    for index in range(search.count):
        offset = _first_nan(search.written[index], search.iteration)
        if offset >= 0:
            search.found, search.count = True, index
            search.locations[index].start += offset
            return
    search.count = search.loaded_from = 0
    move_bytes(address_of(search.iteration), address_of(core.iteration), _ITERATION_SIZE)
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.write and access.dtype >= DType.float16:
            move_bytes(address_of(search.written[search.count]), address_of(access), ACCESS_SIZE)
            search.locations[search.count].point_at(core, access, access.address, access.address)
            search.count += 1
        elif not access.write and access.memory == Memory.GM:
            search.loaded_from = core.buffers[access.buffer].name


@cache
def _native() -> Native:
    return Native(_observe, Core, "the search for NaN")


class FirstNan:
    def __init__(self) -> None:
        self.native = _native()
        self._searches: dict[int, _Search] = {}

    def start(self, run: CoreRun) -> int:
        self._searches[run.index] = _Search()
        return address_of(self._searches[run.index])

    def watch_registers(self, core: Core, file: Any) -> None:
        """Inside a vector function it sees each store."""
        file.nan_search = address_of(self._searches[core.index])
        file.search_for_nan = self.native.address

    def finish(self, run: CoreRun) -> None:
        search = self._searches.pop(run.index)
        if search.found:
            run.faults.append(_report(search, run.index))

    def on_barrier(self, runs: Sequence[CoreRun]) -> None:
        """Barriers change nothing here."""


def _report(search: _Search, core: int) -> Fault:
    location = search.locations[search.count]
    location.stop = location.start + DType(location.dtype).sizeof()
    region, name = messages.Region.of(location), FORMS[location.instruction.form].name
    source = name_of(search.loaded_from, 0)
    return Fault(
        kind=FaultKind.FIRST_NAN,
        severity=Severity.WARNING,
        message=f"the core's first NaN comes from {source}: {name} loads it into {region}"
        if source
        else f"the core's first NaN arises here: {name} writes it to {region}",
        core=core,
        cores=(core,),
        instruction=name,
        pipe=str(PipeID(location.instruction.pipe)),
        site=site_at(location.instruction.site),
        buffer=region.buffer,
        byte_range=(region.start, region.stop),
    )
