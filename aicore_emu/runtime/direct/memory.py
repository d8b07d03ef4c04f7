"""Loads and stores that stop where a tensor does. Unlike UB, GM has no margin after its end.

`length` counts the elements that exist, from 1 to the number of lanes; None stands for all lanes.
"""

import numpy as np
from llvmlite import ir

from aicore_emu.dtypes import DType
from aicore_emu.host_memory import LINE
from aicore_emu.jit import host, lanes
from aicore_emu.jit.lanes import Lanes
from aicore_emu.jit.primitives import move_bytes
from aicore_emu.numerics import formats

_UNALIGNED = 1


def place(start: Lanes, index: Lanes, dtype: DType) -> Lanes:
    """The address of an element."""
    return start + (index >> 1 if dtype == DType.int4 else index * dtype.sizeof())


def first_lanes(length: Lanes, count: int) -> Lanes:
    return lanes.constant(range(count), np.int16) < length.astype(np.int16)


def load(address: Lanes, dtype: DType, count: int, length: Lanes | None) -> Lanes:
    """Raw lanes. Those past `length` are 0."""
    if length is None:
        return formats.load_raw(address, dtype, count)
    size, wanted = count * dtype.bits // 8, length * dtype.bits >> 3
    zeros = lanes.constant([0] * size, np.uint8)
    if _masks_bytes():
        operands = [*_pointer(address, zeros), first_lanes(wanted, size).value, zeros.value]
        return formats.unpack(zeros.like(_masked("load", zeros, operands)), dtype)
    spare = reserve(size)
    lanes.store(spare, zeros)
    move_bytes(spare, address, wanted)
    return formats.load_raw(spare, dtype, count)


def store(address: Lanes, raw: Lanes, dtype: DType, length: Lanes | None) -> None:
    data = formats.pack(raw, dtype)
    if length is None:
        lanes.store(address, data)
    elif _masks_bytes():
        on = first_lanes(length * dtype.bits >> 3, data.count)
        _masked("store", data, [data.value, *_pointer(address, data), on.value])
    else:
        spare = reserve(data.count)
        lanes.store(spare, data)
        move_bytes(address, spare, length * dtype.bits >> 3)


def reserve(size: int) -> Lanes:
    """The address of so many bytes on the stack, aligned to a cache line."""
    builder = lanes.builder()
    with builder.goto_entry_block():
        room = builder.alloca(ir.ArrayType(ir.IntType(8), size))
        room.align = LINE
    return Lanes(builder.ptrtoint(room, ir.IntType(64)), np.int64)


def _masks_bytes() -> bool:
    """Elsewhere LLVM would spend a branch on each byte."""
    return host.has_feature("avx512bw")


def _pointer(address: Lanes, data: Lanes) -> list[ir.Value]:
    return [lanes.pointer(address, data.value.type), ir.IntType(32)(_UNALIGNED)]


def _masked(operation: str, data: Lanes, operands: list[ir.Value]) -> ir.Value:
    result = data.value.type if operation == "load" else ir.VoidType()
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    builder, name = lanes.builder(), f"llvm.masked.{operation}.v{data.count}i8.p0"
    return builder.call(builder.module.declare_intrinsic(name, fnty=signature), operands)
