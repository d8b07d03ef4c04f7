"""What a program allocates on the device and on the host, and the checks on its copies."""

import ctypes
import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from aicore_emu.cpp import spelling
from aicore_emu.dtypes import DType
from aicore_emu.errors import EmulatorError, Fault, FaultKind, KernelFault, Severity, Site
from aicore_emu.host_memory import new_bytes, require_memory
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.lasting_memory import LastingMemory
from aicore_emu.machine.state import MAX_TENSORS

# As in include/aicore/operands.h.
_FIRST_WINDOW, _WINDOW = 1 << 62, 1 << 48
_HOST_ALIGNMENT = 64
_VARIABLE = re.compile(r"aclrtMalloc\w*\s*\([^,&]*&[\s(]*((?:[\w.\[\]]|->)+)")
_libc = ctypes.CDLL(None)


@dataclass(eq=False)
class _Allocation:
    name: str
    address: int
    size: int
    site: Site | None
    tensor: LastingMemory | None = None
    """On the device, until it is freed."""
    pages: mmap.mmap | None = None
    """On the host."""
    freed: bool = False
    freed_at: Site | None = None


class ProgramMemory:
    """A mistake that the program cannot go on from raises `KernelFault`."""

    def __init__(self) -> None:
        self._device: dict[int, _Allocation] = {}
        """By window, the one freed longest ago first."""
        self._host: dict[int, _Allocation] = {}

    def allocate_device(self, size: int, site: Site | None) -> int:
        require_memory(size, f"the aclrtMalloc at {site}")
        window = len(self._device)
        if window == MAX_TENSORS:
            # As late as can be, so that a stale pointer is still known for one.
            window = next((w for w, old in self._device.items() if old.freed), -1)
            if window < 0:
                raise EmulatorError(
                    f"at most {MAX_TENSORS} device allocations can exist at once\n  at {site}"
                )
            del self._device[window]
        slack = -size % BLOCK + BLOCK  # padded to whole blocks, and by one more
        data = new_bytes(size + slack, np.zeros)
        tensor = LastingMemory(dtype=DType.uint8, nbytes=size, slack=slack, data=data)
        address = _FIRST_WINDOW + window * _WINDOW + _WINDOW // 2
        name = _name_at(site, {other.name for other in self._device.values()})
        self._device[window] = _Allocation(name, address, size, site, tensor)
        return address

    def allocate_host(self, size: int, site: Site | None) -> int:
        """It ends at a page that cannot be touched, so that an overrun harms nothing of ours."""
        require_memory(size, f"the aclrtMallocHost at {site}")
        room = size + -size % mmap.PAGESIZE
        pages = mmap.mmap(-1, room + mmap.PAGESIZE, mmap.MAP_PRIVATE)
        _forbid(_start_of(pages) + room, mmap.PAGESIZE)
        address = _start_of(pages) + (room - size & -_HOST_ALIGNMENT)
        self._host[address] = _Allocation(_name_at(site, set()), address, size, site, pages=pages)
        return address

    def free_device(self, address: int, site: Site | None) -> None:
        window = _window_of(address)
        _free(self._device.get(window), address, site, "aclrtFree", "aclrtMalloc").tensor = None
        self._device[window] = self._device.pop(window)

    def free_host(self, address: int, site: Site | None) -> None:
        pages = _free(
            self._host.get(address), address, site, "aclrtFreeHost", "aclrtMallocHost"
        ).pages
        assert pages is not None
        pages.madvise(mmap.MADV_DONTNEED)
        _forbid(_start_of(pages), len(pages))
        freed = [start for start, allocation in self._host.items() if allocation.freed]
        for start in freed[:-MAX_TENSORS]:
            del self._host[start]

    def tensors(self) -> dict[str, LastingMemory | None]:
        """In the order of their windows, as a launch must take them."""
        return {
            f"{each.name} (freed)" if each.freed else each.name: each.tensor
            for _, each in sorted(self._device.items())
        }

    def fill(self, target: int, most: int, size: int, site: Site | None) -> int:
        """Where the host is to write."""
        _check_count("aclrtMemset", size, most, site)
        written, start = self._find("aclrtMemset writes", target, size, site)
        if written and written.tensor:
            written.tensor.define(start, start + size)
        return _host_address(written, start)

    def copy(
        self, target: int, most: int, source: int, size: int, site: Site | None
    ) -> tuple[int, int, list[Fault]]:
        """Where the host is to write and to read, and what is wrong with the bytes."""
        _check_count("aclrtMemcpy", size, most, site)
        written, to = self._find("aclrtMemcpy writes", target, size, site)
        read, start = self._find("aclrtMemcpy reads", source, size, site)
        faults: list[Fault] = []
        if written and written.tensor:
            known = read.tensor.is_defined(start, start + size) if read and read.tensor else True
            written.tensor.define(to, to + size, known)
        elif read:
            faults += _undefined(read, start, start + size, site)
        return _host_address(written, to), _host_address(read, start), faults

    def _find(
        self, deed: str, address: int, size: int, site: Site | None
    ) -> tuple[_Allocation | None, int]:
        """The allocation and the offset in it; or None and the address, for other host memory."""
        if 0 <= (window := _window_of(address)) < MAX_TENSORS:
            found = self._device.get(window)
        else:
            found = next(
                (a for a in self._host.values() if 0 <= address - a.address <= a.size), None
            )
        if found is None:
            return None, address
        start = address - found.address
        if found.freed:
            message = f"{deed} {found.name}, which has been freed"
            raise _error(FaultKind.USE_AFTER_FREE, message, site, found.freed_at)
        if start < 0 or start + size > found.size:
            kind = FaultKind.GM_OVERRUN if found.tensor else FaultKind.HOST_ERROR
            message = f"{deed} bytes {start} to {start + size} of {found.name}"
            raise _error(kind, f"{message}, which has {found.size} B", site, found.site)
        return found, start


def _window_of(address: int) -> int:
    return (address - _FIRST_WINDOW) // _WINDOW


def _host_address(allocation: _Allocation | None, offset: int) -> int:
    if allocation and allocation.tensor:
        return int(allocation.tensor.data.ctypes.data) + offset
    return offset + (allocation.address if allocation else 0)


def _start_of(pages: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(pages))


def _forbid(address: int, size: int) -> None:
    _libc.mprotect(ctypes.c_void_p(address), ctypes.c_size_t(size), 0)


def _name_at(site: Site | None, taken: set[str]) -> str:
    variable = _VARIABLE.search(site.text) if site else None
    name = variable[1] if variable else f"the memory from line {site.line if site else '?'}"
    names = (f"{name} #{number}" if number > 1 else name for number in count(1))
    return next(name for name in names if name not in taken)


def _error(kind: FaultKind, message: str, site: Site | None, other: Site | None) -> KernelFault:
    return KernelFault(
        [Fault(kind=kind, severity=Severity.ERROR, message=message, site=site, other_site=other)]
    )


def _check_count(call: str, size: int, most: int, site: Site | None) -> None:
    if size > most:
        message = f"{call} is asked for {size} B, but told that its destination has {most} B"
        raise _error(FaultKind.HOST_ERROR, message, site, None)


def _free(
    allocation: _Allocation | None, address: int, site: Site | None, call: str, maker: str
) -> _Allocation:
    if allocation is None or allocation.address != address:
        message = f"{call} is given a pointer that {maker} did not return"
        raise _error(FaultKind.HOST_ERROR, message, site, None)
    if allocation.freed:
        message = f"{allocation.name} is freed twice"
        raise _error(FaultKind.DOUBLE_FREE, message, site, allocation.freed_at)
    allocation.freed, allocation.freed_at = True, site
    return allocation


def _undefined(read: _Allocation, start: int, stop: int, site: Site | None) -> Iterator[Fault]:
    """Undefined bytes on the device matter only now, since any allocation may be a workspace."""
    if read.tensor is None or (defined := read.tensor.is_defined(start, stop)).all():
        return
    first = int(defined.argmin())
    end = first + int(defined[first:].argmax())
    end = start + (end if end > first else len(defined))
    missing = f"{len(defined) - np.count_nonzero(defined)} of the {len(defined)} B"
    stores = [s.fault for s in read.tensor.undefined_stores if s.start < stop and start < s.stop]
    for fault in map(spelling.in_cpp, stores):
        yield replace(fault, details=(*fault.details, f"the host reads it back at {site}"))
    if not stores:
        yield Fault(
            kind=FaultKind.OUTPUT_UNWRITTEN,
            severity=Severity.ERROR,
            message=f"aclrtMemcpy reads back bytes {start + first} to {end} of {read.name}, "
            "which nothing has written",
            site=site,
            other_site=read.site,
            buffer=read.name,
            byte_range=(start + first, end),
            details=(f"{missing} that it copies are undefined",),
            repair="check that the cores' shares add up, or clear the memory with aclrtMemset",
        )
