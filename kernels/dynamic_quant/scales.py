"""Scales and offsets that the scalar unit computes, as on the 910B and the 310P."""

import aicore_emu.lang as asc
from aicore_kernels.common.ordering import hand_over
from aicore_kernels.common.spans import Span
from aicore_kernels.dynamic_quant.ports import Pair, Ports, Window
from aicore_kernels.dynamic_quant.scalars import Affine


@asc.routine
def record(scales: Pair, row: int, affine: Affine) -> None:
    scales.set_values(row, affine.scale, affine.offset)


@asc.routine
def store_scales(ports: Ports, scales: Pair, rows: Span) -> None:
    hand_over(asc.HardEvent.S_MTE3)  # a queue waits only for the vector unit
    ports.store(scales, Window(rows.start, rows.count))
