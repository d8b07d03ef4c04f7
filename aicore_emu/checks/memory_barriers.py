"""Accesses to UB within one vector function that need a LocalMemBar between them.

The chip keeps their order only through registers: where both name the same one, or where a store's
data comes from a load. Loads are taken to finish in order among themselves, and so are the
function's scalar accesses.
"""

import ctypes
from typing import Annotated

import numpy as np

from aicore_emu.errors import FaultKind, Severity
from aicore_emu.jit.primitives import bit_length, cold, inlined, lowest_bit
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.registers import (
    ACCESS_KINDS,
    LOAD,
    SCALAR_LOAD,
    SCALAR_STORE,
    STORE,
    barrier,
    file_of,
)
from aicore_emu.machine.state import Core


@struct
class _Past(Struct):
    """The latest access of one kind to a block of UB. Times are `RegisterFile.transfers`."""

    time: int
    site: int
    register: int
    after: int
    own: int
    """A bit for each byte of that access, and of the stores from its register just before it."""
    unbarred: Annotated[list[int], ACCESS_KINDS]
    """For each kind, a bit for each byte accessed since the last barrier to that kind."""


@inlined
def blocks_of(start: int, stop: int) -> range:
    return range(start >> 5, stop + BLOCK - 1 >> 5)


@inlined
def bits_of_block(block: int, start: int, stop: int) -> int:
    """A bit for each byte of the block that lies in the range."""
    return (1 << min(stop - BLOCK * block, BLOCK)) - (1 << max(start - BLOCK * block, 0))


@inlined
def _unbarred(core: Core, past: _Past, earlier: int, later: int) -> int:
    return past.unbarred[later] if past.time > barrier(file_of(core), earlier, later) else 0


@inlined
def _note(core: Core, past: _Past, kind: int, bits: int) -> None:
    file = file_of(core)
    transfer = file.transfer
    for later in range(ACCESS_KINDS):
        past.unbarred[later] = _unbarred(core, past, kind, later) | bits
    continues = past.register == transfer.register and past.time > barrier(file, kind, kind)
    past.own = past.own | bits if continues else bits
    past.time, past.site = file.transfers, core.site
    past.register, past.after = transfer.register, transfer.after


@inlined
def _has_scalars(core: Core) -> bool:
    file = file_of(core)
    return max(file.latest[SCALAR_STORE], file.latest[SCALAR_LOAD]) > file.begun


@struct
class Blocks(Struct):
    address: int
    count: int

    def allocate(self, capacity: int) -> np.ndarray:
        self.count = capacity // BLOCK + 1
        memory = np.zeros(ACCESS_KINDS * self.count * ctypes.sizeof(_Past), np.uint8)
        self.address = memory.ctypes.data
        return memory

    @inlined
    def past(self, kind: int, block: int) -> _Past:
        return _Past.at(self.address, kind * self.count + block)

    @inlined
    def overtaken(self, core: Core, kind: int, block: int) -> int:
        """The bytes of the block whose stores of that kind the present load might overtake."""
        past = self.past(kind, block)
        is_same = past.register == file_of(core).transfer.register
        return 0 if is_same else _unbarred(core, past, kind, LOAD)

    def load(self, core: Core, start: int, stop: int) -> bool:
        """Note a load. Returns whether it might overtake a store."""
        file, overtaken, has_scalars = file_of(core), 0, _has_scalars(core)
        file.latest[LOAD] = file.transfers
        for block in blocks_of(start, stop):
            past, bits = self.past(LOAD, block), bits_of_block(block, start, stop)
            overtaken |= self.overtaken(core, STORE, block) & bits
            if has_scalars:
                overtaken |= self.overtaken(core, SCALAR_STORE, block) & bits
            if not file.transfer.probing:  # whose bytes are mostly not loaded
                past.own, past.time = bits, file.transfers
                past.site, past.register = core.site, file.transfer.register
        return overtaken != 0

    def store(self, core: Core, start: int, stop: int) -> None:
        file, has_scalars = file_of(core), _has_scalars(core)
        register, after = file.transfer.register, file.transfer.after
        file.latest[STORE] = file.transfers
        for block in blocks_of(start, stop):
            stored, loaded = self.past(STORE, block), self.past(LOAD, block)
            bits = bits_of_block(block, start, stop)
            if loaded.time > max(barrier(file, LOAD, STORE), after) and loaded.register != register:
                _report(core, _STORE_AFTER_LOAD, block, bits & loaded.own, loaded)
            shared = bits & _unbarred(core, stored, STORE, STORE)
            if shared and stored.register != register:
                _check_second_store(core, block, shared, stored, loaded)
            if has_scalars:
                self.meet(core, _STORE_AFTER_SCALAR_STORE, SCALAR_STORE, STORE, block, bits)
                self.meet(core, _STORE_AFTER_SCALAR_LOAD, SCALAR_LOAD, STORE, block, bits)
            _note(core, stored, STORE, bits)

    @cold
    def scalar(self, core: Core, start: int, stop: int) -> None:
        """Check and note a scalar's load or store."""
        file = file_of(core)
        kind = SCALAR_STORE if file.transfer.write else SCALAR_LOAD
        file.latest[kind] = file.transfers
        for block in blocks_of(start, stop):
            loaded, bits = self.past(LOAD, block), bits_of_block(block, start, stop)
            check = _SCALAR_STORE_AFTER_STORE if file.transfer.write else _SCALAR_LOAD_AFTER_STORE
            self.meet(core, check, STORE, kind, block, bits)
            if file.transfer.write and loaded.time > barrier(file, LOAD, kind):
                _report(core, _SCALAR_STORE_AFTER_LOAD, block, bits & loaded.own, loaded)
            _note(core, self.past(kind, block), kind, bits)

    @cold
    def meet(self, core: Core, check: int, earlier: int, later: int, block: int, bits: int) -> None:
        past = self.past(earlier, block)
        _report(core, check, block, bits & _unbarred(core, past, earlier, later), past)


@cold
def _check_second_store(core: Core, block: int, shared: int, stored: _Past, loaded: _Past) -> None:
    """It is in order if its data comes from a load that is in order with the first."""
    file = file_of(core)
    after = file.transfer.after
    if after > barrier(file, STORE, LOAD):
        shared &= _unbarred(core, stored, STORE, LOAD)
    elif stored.time < min(after, file.earlier_store_then_load):
        return
    if stored.time < loaded.time <= after:  # that load is itself a race, unless it is in order
        shared &= ~loaded.own
    # A fill is ready long before data that must be loaded. Bytes that are not `own` may have come
    # from the present register.
    if stored.after <= file.begun < after or not shared & stored.own:
        _report(core, _PROBABLY_ORDERED_STORES, block, shared, stored)
    else:
        _report(core, _STORE_AFTER_STORE, block, shared & stored.own, stored)


@cold
def _report(core: Core, check: int, block: int, bits: int, other: _Past) -> None:
    if bits:
        buffer = file_of(core).transfer.buffer
        first = BLOCK * block - core.buffers[buffer].start
        start, stop = first + lowest_bit(bits), first + bit_length(bits)
        core.report(check, start, 0, 0, 0, buffer, start, stop, 0, other.site)


_NAMES = "VEC_STORE", "VEC_LOAD", "SCALAR_STORE", "SCALAR_LOAD"


def _race(earlier: int, later: int, message: str, severity: Severity = Severity.ERROR) -> Check:
    kinds = ", ".join(f"reg.MemType.{_NAMES[kind]}" for kind in (earlier, later))
    repair = f"put reg.local_mem_bar({kinds}) between the two"
    return Check(FaultKind.RACE, message, repair, severity=severity)


_WRITING = " while a store of the same vector function may still be writing "
_LOADED_EARLY = "bytes {a} to {b} of {buffer} are loaded" + _WRITING + "them"
_TWICE = "byte {a} of {buffer} is stored from two registers, and the chip may keep either"
_WITH_A_SCALAR = (
    "byte {a} of {buffer} is stored from a register and from a scalar, and the chip may keep either"
)
_STORED_EARLY = (
    "byte {a} of {buffer} is stored while a load of the same vector function may still be "
    "reading it"
)
LOAD_AFTER_STORE = _race(STORE, LOAD, _LOADED_EARLY)
LOAD_AFTER_SCALAR_STORE = _race(SCALAR_STORE, LOAD, _LOADED_EARLY)
_SCALAR_LOAD_AFTER_STORE = _race(
    STORE, SCALAR_LOAD, "byte {a} of {buffer} is loaded" + _WRITING + "it"
)
_STORE_AFTER_STORE = _race(STORE, STORE, _TWICE)
_PROBABLY_ORDERED_STORES = _race(STORE, STORE, _TWICE, Severity.WARNING)
_STORE_AFTER_SCALAR_STORE = _race(SCALAR_STORE, STORE, _WITH_A_SCALAR)
_SCALAR_STORE_AFTER_STORE = _race(STORE, SCALAR_STORE, _WITH_A_SCALAR)
_STORE_AFTER_LOAD = _race(LOAD, STORE, _STORED_EARLY, Severity.WARNING)
_STORE_AFTER_SCALAR_LOAD = _race(SCALAR_LOAD, STORE, _STORED_EARLY, Severity.WARNING)
_SCALAR_STORE_AFTER_LOAD = _race(LOAD, SCALAR_STORE, _STORED_EARLY, Severity.WARNING)
