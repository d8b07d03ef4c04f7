"""The caller's arrays as GM: any layout or byte order, and arguments that share memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from aicore_emu.errors import EmulatorError
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.tensors import as_array

_OVERLAP_SEARCH = 1 << 16
"""Candidates that NumPy may try. Whether two strided arrays overlap can be hard to tell."""


@dataclass(frozen=True, kw_only=True)
class SharedMemory(GlobalMemory):
    """The one memory behind arguments that overlap. The full checks see it in their place."""

    data: np.ndarray
    """That of the argument which starts first. The memory may go on past its end."""
    parts: Mapping[str, tuple[int, GlobalMemory]]
    """Each argument, and the byte at which it starts."""

    def defined_bits(self) -> np.ndarray:
        """A bit for each byte, the lowest first: whether it holds something before the launch."""
        defined = np.zeros(self.nbytes + self.slack + 64, bool)
        for offset, part in self.parts.values():
            if part.role in ("input", "inout"):
                defined[offset : offset + part.nbytes + part.slack] = True
        return np.packbits(defined, bitorder="little")


class Staging:
    """Contiguous copies, in the host's byte order, of the arrays that are neither."""

    def __init__(self, tensors: Mapping[str, GlobalMemory]) -> None:
        self.tensors = dict(tensors)
        self._written: list[tuple[np.ndarray, np.ndarray]] = []
        arrays = {name: t.data for name, t in tensors.items() if t.data is not None}
        odd = [
            name for name, a in arrays.items() if not (a.flags.c_contiguous and a.dtype.isnative)
        ]
        for first, second in combinations(arrays, 2) if odd else ():
            written = any(_is_writable(tensors[name]) for name in (first, second))
            if written and (first in odd or second in odd):
                _require_same_or_apart(first, arrays[first], second, arrays[second])
        copies: dict[object, np.ndarray] = {}
        for name in odd:
            array, layout = arrays[name], _layout(arrays[name])
            if layout not in copies:
                copies[layout] = as_array(name, array)
            copy = copies[layout].view()
            copy.flags.writeable = _is_writable(tensors[name]) and not _repeats_elements(array)
            if copy.flags.writeable:
                self._written.append((array, copy))
            self.tensors[name] = replace(tensors[name], data=copy)

    def write_back(self) -> None:
        for array, copy in self._written:
            array[...] = copy


def _is_writable(tensor: GlobalMemory) -> bool:
    return tensor.role != "input" and tensor.data is not None and tensor.data.flags.writeable


def _layout(array: np.ndarray) -> object:
    return array.ctypes.data, array.shape, array.strides, array.dtype


def _repeats_elements(array: np.ndarray) -> bool:
    """As after torch's `expand`, where a write to one element would change others."""
    reach = array.itemsize
    for stride, length in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if length > 1 and stride < reach:
            return True
        reach += stride * (length - 1)
    return False


def _require_same_or_apart(first: str, one: np.ndarray, second: str, other: np.ndarray) -> None:
    try:
        overlap = np.shares_memory(one, other, max_work=_OVERLAP_SEARCH)  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        overlap = True
    if overlap and _layout(one) != _layout(other):
        raise EmulatorError(
            f"{first} and {second} share memory in different layouts, which GM cannot; "
            "pass contiguous arrays in the host's byte order, or a copy of one"
        )


def shared_memories(
    tensors: Mapping[str, GlobalMemory], addresses: Mapping[str, int]
) -> Iterator[SharedMemory]:
    """One for each group of contiguous tensors that overlap, unless none of them is written."""
    groups: list[list[str]] = []
    ends: list[int] = []
    for name in sorted(addresses, key=addresses.__getitem__):
        if not ends or addresses[name] >= ends[-1]:
            groups.append([])
            ends.append(0)
        groups[-1].append(name)
        ends[-1] = max(ends[-1], addresses[name] + tensors[name].nbytes + tensors[name].slack)
    for names, end in zip(groups, ends, strict=True):
        if len(names) > 1 and any(_is_writable(tensors[name]) for name in names):
            first, start = tensors[names[0]], addresses[names[0]]
            parts = {name: (addresses[name] - start, tensors[name]) for name in names}
            size = max(offset + part.nbytes for offset, part in parts.values())
            only_scratch = all(tensors[name].role == "workspace" for name in names)
            assert first.data is not None
            yield SharedMemory(
                dtype=first.dtype,
                nbytes=size,
                data=first.data,
                role="workspace" if only_scratch else "inout",
                slack=end - start - size,
                shape=first.shape,
                parts=parts,
            )
