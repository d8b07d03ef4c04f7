"""Evenly spaced runs of bytes, with their intersection and their union."""

from dataclasses import dataclass

from aicore_emu.jit.primitives import cold, inlined


@dataclass(frozen=True)
class StridedRange:
    """Runs of `length` bytes, `stride` apart, from `start` to `stop`. Runs never touch; a lone
    run has its length as its stride."""

    start: int
    stop: int
    length: int
    stride: int

    @property
    def is_contiguous(self) -> bool:
        return self.length == self.stride

    @property
    def run_count(self) -> int:
        return (
            1 if self.is_contiguous else (self.stop - self.start - self.length) // self.stride + 1
        )

    def run_after(self, address: int) -> int:
        """The start of the first run that ends after `address`; `stop` or more if none does."""
        beyond = address - self.start - self.length
        if beyond < 0:
            return self.start
        return self.start + (beyond // self.stride + 1) * self.stride


def contiguous(start: int, stop: int) -> StridedRange:
    return StridedRange(start, stop, stop - start, stop - start)


def evenly_spaced(start: int, length: int, count: int, stride: int) -> StridedRange:
    stop = start + (count - 1) * stride + length
    if count == 1 or stride <= length:
        return contiguous(start, stop)
    return StridedRange(start, stop, length, stride)


def first_overlap(first: StridedRange, second: StridedRange) -> tuple[int, int]:
    """The lowest run of bytes that lie in both, or (0, 0)."""
    if first.start >= second.stop or second.start >= first.stop:
        return 0, 0
    if first.is_contiguous and second.is_contiguous:
        return max(first.start, second.start), min(first.stop, second.stop)
    if first.is_contiguous or (first.stride >= second.stride and not second.is_contiguous):
        return _first_overlap_of_runs(first, second)
    return _first_overlap_of_runs(second, first)


@cold
def _first_overlap_of_runs(coarse: StridedRange, fine: StridedRange) -> tuple[int, int]:
    start, stop = coarse.run_after(fine.start), min(coarse.stop, fine.stop)
    if coarse.stride == fine.stride:  # what two runs miss, the rest miss too
        stop = min(stop, start + 2 * coarse.stride)
    while start < stop:
        other = fine.run_after(start)
        if other < min(start + coarse.length, fine.stop):
            return max(start, other), min(start + coarse.length, other + fine.length)
        start += coarse.stride
    return 0, 0


_EMPTY = StridedRange(0, 0, 0, 0)


@inlined
def union(old: StridedRange, new: StridedRange) -> StridedRange:
    """The two as one range, where the new one continues the old; else an empty range."""
    if old.is_contiguous and new.is_contiguous and new.start <= old.stop and old.start <= new.stop:
        return contiguous(min(old.start, new.start), max(old.stop, new.stop))
    return _union_of_runs(old, new)


@cold
def _union_of_runs(old: StridedRange, new: StridedRange) -> StridedRange:
    step = new.start - old.start
    if old.length == new.length and old.is_contiguous and new.is_contiguous and step > 0:
        return StridedRange(old.start, new.stop, old.length, step)
    if old.is_contiguous:
        return _EMPTY
    if old.length == new.length and (new.is_contiguous or new.stride == old.stride):
        follows = 0 <= step <= old.stop - old.length + old.stride - old.start
        if follows and step % old.stride == 0:
            return StridedRange(old.start, max(old.stop, new.stop), old.length, old.stride)
    if new.stride == old.stride and step == old.length and new.stop - new.length == old.stop:
        if old.length + new.length >= old.stride:
            return contiguous(old.start, new.stop)
        return StridedRange(old.start, new.stop, old.length + new.length, old.stride)
    return _EMPTY
