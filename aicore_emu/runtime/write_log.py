"""An observer that notes which core wrote which bytes of GM."""

import ctypes
from collections.abc import Sequence
from functools import cache
from operator import add
from typing import Annotated

import numpy as np

from aicore_emu.jit import words
from aicore_emu.jit.byte_buffer import ByteBuffer
from aicore_emu.jit.cache import Native
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.cores import CoreRun
from aicore_emu.machine.hardware import Memory
from aicore_emu.machine.state import MAX_TENSORS, Core
from aicore_emu.machine.twins import Move
from aicore_emu.runtime.results import WRITE

_RECORD_SIZE = WRITE.itemsize


@struct
class _Log(Struct):
    tensors: int
    """How many are logged, from the first."""
    stores: Annotated[list[int], MAX_TENSORS]
    records: Annotated[list[ByteBuffer], MAX_TENSORS]


def _note_writes(core: Core) -> None:
    log = _Log.at(core.observing)
    for index in range(core.access_count):
        access = core.accesses[index]
        if access.write and access.memory == Memory.GM and access.buffer < log.tensors:
            records, load = log.records[access.buffer], log.stores[access.buffer]
            stride, short = access.row_stride, access.last_length < access.length
            for plane in range(access.planes):
                start, rows = access.address + plane * access.plane_stride, access.rows
                if short and plane == access.planes - 1:
                    rows -= 1
                    last = core.index, load, start + rows * stride, access.last_length, 1, stride
                    words.write(records.append(_RECORD_SIZE), last)
                if rows:
                    record = core.index, load, start, access.length, rows, stride
                    words.write(records.append(_RECORD_SIZE), record)
            log.stores[access.buffer] += 1


@cache
def _native() -> Native:
    return Native(_note_writes, Core, "the write log")


def _moved(records: bytes, core: int, distance: int) -> bytes:
    writes = np.frombuffer(records, WRITE).copy()
    writes["core"] = core
    writes["start"] += distance
    return writes.tobytes()


class WriteLog:
    def __init__(self, tensors: Sequence[str]) -> None:
        self.native, self.tensors = _native(), tensors
        self.logs: dict[int, _Log] = {}
        self.records: dict[int, list[bytes]] = {}
        self.ends: dict[int, list[int]] = {}

    def start(self, run: CoreRun) -> int:
        log = self.logs[run.index] = _Log(len(self.tensors))
        run.record_sizes.append(lambda: sum(records.size for records in log.records))
        return ctypes.addressof(log)

    def finish(self, run: CoreRun) -> None:
        log = self.logs.pop(run.index)
        self.ends[run.index] = [each.touched.stop for each in run.core.buffers[: len(self.tensors)]]
        used = log.records[: len(self.tensors)]
        self.records[run.index] = [b"" if run.ran_away else records.take() for records in used]
        for records in used:
            records.release()

    def can_copy(self, leader: CoreRun) -> bool:
        return True

    def copy(self, leader: CoreRun, twin: CoreRun, move: Move) -> None:
        distances = move.distance_list(len(self.tensors))
        self.ends[twin.index] = list(map(add, self.ends[leader.index], distances))
        self.records[twin.index] = [
            records and _moved(records, twin.index, distance)
            for records, distance in zip(self.records[leader.index], distances, strict=True)
        ]

    def on_barrier(self, runs: Sequence[CoreRun]) -> None:
        """Barriers change nothing here."""

    def reach(self) -> dict[str, int]:
        return dict(
            zip(self.tensors, map(max, zip(*self.ends.values(), strict=True)), strict=False)
        )

    def writes(self) -> dict[str, np.ndarray]:
        by_core = [self.records[core] for core in sorted(self.records)]
        return {
            name: np.frombuffer(b"".join(records[index] for records in by_core), WRITE)
            for index, name in enumerate(self.tensors)
        }
