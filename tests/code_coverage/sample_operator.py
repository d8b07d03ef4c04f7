"""An operator that only branches. Its comments say what a shape of 10 never runs."""

from dataclasses import dataclass
from functools import cache

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.tiling import TilingData, uint32

LIMIT = 1000
FOR_ANOTHER_CHIP = False


@dataclass(frozen=True)
class Params:
    shape: tuple[int, ...]

    @property
    def length(self):
        return self.shape[0]


class Plan(TilingData):
    turns: uint32


@cache
def cores_for(length):
    return min(length, 4)


def halved(number):
    return number // 2  # no tiling # no kernel


def strategy(soc, params):
    length = params.length
    if length > LIMIT:
        raise ae.EmulatorError("too long")  # no tiling
    turns = 0
    for outer in range(3):  # outer
        for _ in range(outer):  # inner
            turns += 1
    if length == 77 and soc.cores:
        turns = halved(turns)  # no tiling
    return ae.Tiling(
        Plan(turns=turns),
        block_dim=cores_for(length),
        tiling_key=1 if length == 5 else 0,
    )


@asc.kernel(leaves=("y",))
def usual(tiling):
    core, total = asc.get_block_idx(), 0  # each core

    def twice(number):
        if number > 100:
            return 0  # no kernel
        return 2 * number

    for turn in range(tiling.turns):
        total += twice(turn)  # each turn
        if turn == 0:
            continue
        if total > 50:  # always false
            break  # no kernel
    while total:
        total -= 1
        if total == 2:
            break
    total = 1 if core else 2  # one of two
    if core == 0:  # first core
        asc.pipe_barrier(asc.PipeID.PIPE_V)  # so the next core is not its twin
        return
    if FOR_ANOTHER_CHIP:
        total = halved(total)  # no kernel
    elif tiling.turns > 9:
        total = max(  # no kernel
            total,
            1,
        )
    else:
        pass


@asc.kernel(leaves=("y",))
def never_chosen(tiling):
    asc.get_block_idx()  # no kernel


def tensors(soc, params):
    return {"y": ae.TensorSpec(params.shape, "float16")}  # neither's


sample = ae.Operator(
    name="sample",
    params=Params,
    inputs=(),
    outputs=("y",),
    tensors=tensors,
    strategies={"only": strategy},
    kernel=lambda soc, tiling: never_chosen if tiling.tiling_key else usual,
)
