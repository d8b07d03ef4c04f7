"""What compiled code can do that plain Python cannot: raw memory, locks and native calls."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir

from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced, traced_twin_of
from aicore_emu.jit.structs import Struct

F = TypeVar("F", bound=Callable[..., Any])
_BYTE = ir.IntType(8)
_SIZE = ir.IntType(64)


class Halt(Exception):
    """Unwinds compiled code. Its entry then returns an empty text.

    After any other exception the text is `file:line`, a newline, and the message.
    """


def cold(function: F) -> F:
    """Keeps a function out of line, so that its callers stay small and quick to compile."""
    vars(function)["attributes"] = ("noinline", "cold")
    return function


def inlined(function: F) -> F:
    """For what runs at every instruction, where a call would cost as much as the work."""
    vars(function)["attributes"] = ("alwaysinline",)
    return function


def call_native(address: int, state: Struct) -> None:
    """Call a `Native` function, or a C function like one, and unwind if it did."""
    raise TypeError("call_native runs only in compiled code")


def _peek(address: int, dtype: Any) -> Any:
    value = np.frombuffer(ctypes.string_at(address, np.dtype(dtype).itemsize), dtype)[0]
    return np.float64(value) if value.dtype.kind == "f" else int(value.astype(np.int64))


@traced_twin_of(_peek)
def peek(address: Lanes, dtype: np.dtype) -> Lanes:
    """The number at a host address, as an int64 or a float64."""
    return lanes.load(address, dtype).astype(np.float64 if dtype.kind == "f" else np.int64)


def _poke(address: int, dtype: Any, value: float) -> None:
    data = np.asarray(value).astype(dtype).tobytes()
    ctypes.memmove(address, data, len(data))


@traced_twin_of(_poke)
def poke(address: Lanes, dtype: np.dtype, value: Lanes) -> None:
    lanes.store(address, value.astype(dtype))


@traced
def move_bytes(target: Lanes, source: Lanes, length: Lanes) -> None:
    builder, raw = lanes.builder(), _BYTE.as_pointer()
    function = builder.module.declare_intrinsic("llvm.memmove", [raw, raw, _SIZE])
    ends = [lanes.pointer(address, _BYTE) for address in (target, source)]
    builder.call(function, [*ends, length.value, ir.IntType(1)(0)])


@traced
def fill_bytes(target: Lanes, byte: Lanes, length: Lanes) -> None:
    builder = lanes.builder()
    function = builder.module.declare_intrinsic("llvm.memset", [_BYTE.as_pointer(), _SIZE])
    operands = [lanes.pointer(target, _BYTE), byte.astype(np.uint8).value, length.value]
    builder.call(function, [*operands, ir.IntType(1)(0)])


@traced
def prefetch(address: Lanes) -> None:
    """Ask for a cache line, as far as L2. Any address will do."""
    builder, word = lanes.builder(), ir.IntType(32)
    signature = ir.FunctionType(ir.VoidType(), [_BYTE.as_pointer(), word, word, word])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
    builder.call(function, [lanes.pointer(address, _BYTE), word(0), word(2), word(1)])


@traced
def exchange(address: Lanes, value: Lanes) -> Lanes:
    """Swap an int64 atomically."""
    old = lanes.builder().atomic_rmw("xchg", lanes.pointer(address, _SIZE), value.value, "acq_rel")
    return value.like(old)


@traced
def peek_acquire(address: Lanes) -> Lanes:
    """An int64 that another thread `exchange`s. What that thread wrote before is then visible."""
    return address.like(lanes.builder().load_atomic(lanes.pointer(address, _SIZE), "acquire", 8))


@traced
def lowest_bit(bits: Lanes) -> Lanes:
    """The index of the lowest set bit of an int64, or 64."""
    return bits.like(lanes.builder().cttz(bits.value, ir.IntType(1)(0)))


@traced
def bit_length(bits: Lanes) -> Lanes:
    return 64 - bits.like(lanes.builder().ctlz(bits.value, ir.IntType(1)(0)))
