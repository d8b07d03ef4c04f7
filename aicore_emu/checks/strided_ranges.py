"""The bytes that an access touches, as evenly spaced runs."""

from dataclasses import dataclass

from aicore_emu.checks.arena import Arena, ArenaList
from aicore_emu.jit import words
from aicore_emu.jit.primitives import cold, lowest_bit
from aicore_emu.machine.hardware import BLOCK
from aicore_emu.machine.state import Access, Iteration

PATCH_SIZE = 32


@dataclass(frozen=True)
class Patch:
    """Runs of `length` bytes, `stride` apart, from `start` to `stop`. Runs never touch; a lone
    run has its length as its stride."""

    start: int
    stop: int
    length: int
    stride: int

    @property
    def is_solid(self) -> bool:
        return self.length == self.stride

    @property
    def run_count(self) -> int:
        return 1 if self.is_solid else (self.stop - self.start - self.length) // self.stride + 1

    def run_after(self, address: int) -> int:
        """The start of the first run that ends after `address`; `stop` or more if none does."""
        beyond = address - self.start - self.length
        if beyond < 0:
            return self.start
        return self.start + (beyond // self.stride + 1) * self.stride


def solid(start: int, stop: int) -> Patch:
    return Patch(start, stop, stop - start, stop - start)


def spaced(start: int, length: int, count: int, stride: int) -> Patch:
    stop = start + (count - 1) * stride + length
    if count == 1 or stride <= length:
        return solid(start, stop)
    return Patch(start, stop, length, stride)


def shared(first: Patch, second: Patch) -> tuple[int, int]:
    """The lowest run of bytes that lie in both, or (0, 0)."""
    if first.start >= second.stop or second.start >= first.stop:
        return 0, 0
    if first.is_solid and second.is_solid:
        return max(first.start, second.start), min(first.stop, second.stop)
    if first.is_solid or (first.stride >= second.stride and not second.is_solid):
        return _shared_runs(first, second)
    return _shared_runs(second, first)


@cold
def _shared_runs(coarse: Patch, fine: Patch) -> tuple[int, int]:
    start, stop = coarse.run_after(fine.start), min(coarse.stop, fine.stop)
    if coarse.stride == fine.stride:  # what two runs miss, the rest miss too
        stop = min(stop, start + 2 * coarse.stride)
    while start < stop:
        met = fine.run_after(start)
        if met < min(start + coarse.length, fine.stop):
            return max(start, met), min(start + coarse.length, met + fine.length)
        start += coarse.stride
    return 0, 0


_NO_PATCH = Patch(0, 0, 0, 0)


@cold
def union(old: Patch, new: Patch) -> Patch:
    """The two as one patch, where the new one continues the old; else an empty patch."""
    step = new.start - old.start
    if old.is_solid and new.is_solid and new.start <= old.stop and old.start <= new.stop:
        return solid(min(old.start, new.start), max(old.stop, new.stop))
    if old.length == new.length and old.is_solid and new.is_solid and step > 0:
        return Patch(old.start, new.stop, old.length, step)
    if old.is_solid:
        return _NO_PATCH
    if old.length == new.length and (new.is_solid or new.stride == old.stride):
        follows = 0 <= step <= old.stop - old.length + old.stride - old.start
        if follows and step % old.stride == 0:
            return Patch(old.start, max(old.stop, new.stop), old.length, old.stride)
    if new.stride == old.stride and step == old.length and new.stop - new.length == old.stop:
        if old.length + new.length >= old.stride:
            return solid(old.start, new.stop)
        return Patch(old.start, new.stop, old.length + new.length, old.stride)
    return _NO_PATCH


def is_dense(access: Access) -> bool:
    """Whether it touches each byte of its extent once, in order."""
    return (
        ((access.rows == 1) | (access.row_stride == access.length))
        & (access.planes == 1)
        & (access.block_stride == BLOCK)
        & (not access.sparse)
    )


def row_count(access: Access) -> int:
    return access.rows * access.planes


def row_length(access: Access, row: int) -> int:
    return access.last_length if row == row_count(access) - 1 else access.length


def place(access: Access, row: int, offset: int) -> int:
    """The address of a byte of a row. Rows count on through the planes."""
    start = access.address + (offset >> 5) * access.block_stride + (offset & 31)
    if access.planes == 1:
        return start + row * access.row_stride
    return start + row // access.rows * access.plane_stride + row % access.rows * access.row_stride


def _next_lane(low: int, high: int, lane: int) -> int:
    """The first set bit of a mask from `lane` on, or 128."""
    if lane < 64 and low >> lane:
        return lane + lowest_bit(low >> lane)
    lane = max(lane, 64)
    return lane + lowest_bit(high >> lane - 64) if lane < 128 and high >> lane - 64 else 128


def piece(access: Access, iteration: Iteration, start: int, stop: int) -> tuple[int, int]:
    """Of these bytes of a row, the first stretch that is touched and lies together in memory."""
    end = stop
    if access.sparse:
        width = access.dtype & 7
        lane = _next_lane(iteration.low, iteration.high, 8 * start >> width)
        start = max(start, lane << width >> 3) if lane < 128 else stop
        end = min(stop, (_next_lane(~iteration.low, ~iteration.high, lane) << width) + 7 >> 3)
    if access.block_stride != BLOCK:
        end = min(end, (start | BLOCK - 1) + 1)
    return (start, end) if start < stop else (stop, stop)


def patch_at(patches: ArenaList, index: int) -> Patch:
    return words.read(Patch, patches.address + index * PATCH_SIZE)


@cold
def cut(access: Access, iteration: Iteration, patches: ArenaList, arena: Arena) -> None:
    """Append the patches of an access."""
    ragged = access.last_length != access.length
    for plane in range(access.planes):
        first = plane * access.rows
        rows = access.rows - (ragged and plane == access.planes - 1)
        _cut_rows(access, iteration, first, rows, access.length, patches, arena)
    if ragged:
        _cut_rows(access, iteration, row_count(access) - 1, 1, access.last_length, patches, arena)


@cold
def _cut_rows(
    access: Access,
    iteration: Iteration,
    row: int,
    rows: int,
    length: int,
    patches: ArenaList,
    arena: Arena,
) -> None:
    blocks, done = length // BLOCK, 0
    if access.block_stride == 0 and not access.sparse:
        length = min(length, BLOCK)
    elif access.block_stride != BLOCK and not access.sparse and rows < blocks:
        for each in range(row, row + rows):
            patch = spaced(place(access, each, 0), BLOCK, blocks, access.block_stride)
            words.write(patches.append(arena, PATCH_SIZE), patch)
        done = blocks * BLOCK
    start, stop = piece(access, iteration, done, length)
    while start < stop and rows:
        patch = spaced(place(access, row, start), stop - start, rows, access.row_stride)
        words.write(patches.append(arena, PATCH_SIZE), patch)
        start, stop = piece(access, iteration, stop, length)
