"""`fixpipe_dequant` on the direct engine: Fixpipe's own conversion, straight from acc to y."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from aicore_emu import Case, DType, Family
from aicore_emu.isa.cube.conversions import Conversion, convert_values, read_words
from aicore_emu.isa.cube.fractals import SIDE
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.jit.primitives import prefetch
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.machine.hardware import Atomic
from aicore_emu.runtime.direct import memory
from aicore_emu.runtime.direct.engine import require_own_tiling
from aicore_emu.runtime.direct.loops import Loop, address
from aicore_emu.tiling import align_up, ceil_div
from aicore_tilings.fixpipe_dequant import STRATEGIES, Params

_BAND = 4
"""Rows that share the decoding of a strip's words."""
_WIDTH = 1 << 14


@struct
class _Job(Struct):
    acc: int
    y: int
    words: int
    word_stride: int
    m: int
    n: int
    across: int
    relu: int
    shifts: int


def program(case: Case[Params]) -> Callable[[Mapping[str, np.ndarray], int], None]:
    require_own_tiling(case, STRATEGIES)
    params, (m, n) = case.params, case.params.shape
    per_column, target = params.mode.per_column, case.outputs["y"].dtype
    how = Conversion.of(params.mode, DType.int32, target, params.saturate, Atomic.NONE)

    def run(gm: Mapping[str, np.ndarray], threads: int) -> None:
        words = np.resize(gm["deq"], align_up(params.words, SIDE))  # whole strips
        job = _Job(
            *map(address, (gm["acc"], gm["y"], words)),
            word_stride=8 * per_column,
            m=m,
            n=n,
            across=ceil_div(n, _WIDTH),
            relu=params.relu,
            shifts=case.soc.family is not Family.A950,
        )
        units = ceil_div(m, _BAND) * job.across
        _loop_of(how).run(job, units, 4 * _BAND * min(n, _WIDTH), threads, (gm, words))

    return run


@cache
def _loop_of(how: Conversion) -> Loop[_Job]:
    size = how.target.sizeof()

    @traced
    def convert(
        y: Lanes, acc: Lanes, words: tuple[Lanes, ...], relu: Lanes, length: Lanes | None = None
    ) -> None:
        values = memory.load(acc, how.source, SIDE, length)
        memory.store(y, convert_values(how, values, words, relu), how.target, length)

    def body(job: _Job, unit: int) -> None:
        acc, y, n, relu = job.acc, job.y, job.n, job.relu
        top, left = unit // job.across * _BAND, unit % job.across * _WIDTH
        bottom = min(top + _BAND, job.m)
        for column in range(left, min(left + _WIDTH, n), SIDE):
            words = read_words(job.words + column * job.word_stride, job.shifts)
            for row in range(top, bottom):
                at = row * n + column
                prefetch(acc + 4 * (at + _BAND * n))
                if column + SIDE <= n:
                    convert(y + size * at, acc + 4 * at, words, relu)
                else:
                    convert(y + size * at, acc + 4 * at, words, relu, n - column)

    return Loop(body, _Job, "fixpipe_dequant for the direct engine")
