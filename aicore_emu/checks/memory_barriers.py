"""Loads and stores of one vector function that need a LocalMemBar between them.

The chip keeps their order only through registers: where both name the same one, or where a store's
data comes from a load. Loads are taken to finish in order among themselves.
"""

import ctypes

import numpy as np

from aicore_emu.errors import FaultKind, Severity
from aicore_emu.jit.primitives import bit_length, cold, inlined, lowest_bit
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.faults import Check
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.registers import file_of
from aicore_emu.machine.state import Core


@struct
class Block(Struct):
    """The latest store to a block of UB, and load from it. Times are `RegisterFile.transfers`."""

    stored: int
    store_site: int
    store_register: int
    stored_bits: int
    """A bit for each byte stored since the last barrier from stores to loads; and above those 32,
    for each since the last from stores to stores."""
    loaded: int
    load_site: int
    load_register: int
    loaded_bits: int


_ALL_BYTES = (1 << BLOCK) - 1


@inlined
def blocks_of(start: int, stop: int) -> range:
    return range(start >> 5, stop + BLOCK - 1 >> 5)


@inlined
def bits_of_block(block: int, start: int, stop: int) -> int:
    """A bit for each byte of the block that lies in the range."""
    return (1 << min(stop - BLOCK * block, BLOCK)) - (1 << max(start - BLOCK * block, 0))


@struct
class Blocks(Struct):
    address: int

    def allocate(self, capacity: int) -> np.ndarray:
        memory = np.zeros((capacity // BLOCK + 1) * ctypes.sizeof(Block), np.uint8)
        self.address = memory.ctypes.data
        return memory

    def store_site(self, block: int) -> int:
        return Block.at(self.address, block).store_site

    @inlined
    def unbarred(self, core: Core, block: int) -> int:
        """The bytes of the block whose stores the present load might overtake."""
        file, past = file_of(core), Block.at(self.address, block)
        risky = past.stored > file.store_then_load and past.store_register != file.transfer.register
        return past.stored_bits & _ALL_BYTES if risky else 0

    def load(self, core: Core, start: int, stop: int) -> bool:
        """Note a load. Returns whether it might overtake a store."""
        file, overtaken = file_of(core), 0
        for block in blocks_of(start, stop):
            past, bits = Block.at(self.address, block), bits_of_block(block, start, stop)
            overtaken |= self.unbarred(core, block) & bits
            if not file.transfer.probing:  # whose bytes are mostly not loaded
                past.loaded_bits, past.loaded = bits, file.transfers
                past.load_site, past.load_register = core.site, file.transfer.register
        return overtaken != 0

    def store(self, core: Core, start: int, stop: int) -> None:
        file = file_of(core)
        register, after = file.transfer.register, file.transfer.after
        for block in blocks_of(start, stop):
            past, bits = Block.at(self.address, block), bits_of_block(block, start, stop)
            if past.loaded > max(file.load_then_store, after) and past.load_register != register:
                _report(core, UNBARRED_AFTER_LOAD, block, bits & past.loaded_bits, past.load_site)
            unread = past.stored_bits & _ALL_BYTES if past.stored > file.store_then_load else 0
            earlier = past.stored_bits >> BLOCK if past.stored > file.store_then_store else 0
            # Data that was loaded after a barrier comes after the stores before that barrier.
            unordered = bits & earlier & (unread if after > file.store_then_load else -1)
            if unordered and past.store_register != register:
                _report(core, UNBARRED_STORE, block, unordered, past.store_site)
            past.stored_bits = unread | bits | (earlier | bits) << BLOCK
            past.stored, past.store_site, past.store_register = file.transfers, core.site, register


@cold
def _report(core: Core, check: int, block: int, bits: int, other_site: int) -> None:
    if bits:
        buffer = file_of(core).transfer.buffer
        first = BLOCK * block - core.buffers[buffer].start
        start, stop = first + lowest_bit(bits), first + bit_length(bits)
        core.report(check, start, 0, 0, 0, buffer, start, stop, 0, other_site)


_BAR = "put reg.local_mem_bar(reg.MemType.VEC_{}, reg.MemType.VEC_{}) between the two"
UNBARRED_LOAD = Check(
    FaultKind.RACE,
    "bytes {a} to {b} of {buffer} are loaded while a store of the same vector function may still "
    "be writing them",
    _BAR.format("STORE", "LOAD"),
)
UNBARRED_STORE = Check(
    FaultKind.RACE,
    "byte {a} of {buffer} is stored from two registers, and the chip may keep either",
    _BAR.format("STORE", "STORE"),
    severity=Severity.WARNING,
)
UNBARRED_AFTER_LOAD = Check(
    FaultKind.RACE,
    "byte {a} of {buffer} is stored while a load of the same vector function may still be "
    "reading it",
    _BAR.format("LOAD", "STORE"),
    severity=Severity.WARNING,
)
