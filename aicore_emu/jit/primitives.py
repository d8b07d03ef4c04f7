"""What compiled code can do that plain Python cannot: raw memory, locks and native calls."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir

from aicore_emu.jit import lanes
from aicore_emu.jit.lanes import Lanes, traced, traced_with_fallback
from aicore_emu.jit.structs import Struct

F = TypeVar("F", bound=Callable[..., Any])
_BYTE = ir.IntType(8)
_SIZE = ir.IntType(64)
_FALSE = ir.IntType(1)(0)
"""For the `is_volatile` and `is_zero_poison` operands of LLVM's intrinsics."""


class Halt(Exception):
    """Unwinds compiled code. The entry function then returns an empty string.

    After any other exception the string is `file:line`, a newline, and the message.
    """


def cold(function: F) -> F:
    """Keeps a function out of line, so that its callers stay small and quick to compile."""
    vars(function)["attributes"] = ("noinline", "cold")
    return function


def inlined(function: F) -> F:
    """Always inlines a function. For those on the path of every instruction."""
    vars(function)["attributes"] = ("alwaysinline",)
    return function


def call_native(address: int, state: Struct) -> None:
    """Call a `Native` function, or a C function like one, and unwind if it did."""
    raise TypeError("call_native runs only in compiled code")


def _peek(address: int, dtype: Any) -> Any:
    value = np.frombuffer(ctypes.string_at(address, np.dtype(dtype).itemsize), dtype)[0]
    return np.float64(value) if value.dtype.kind == "f" else int(value.astype(np.int64))


@traced_with_fallback(_peek)
def peek(address: Lanes, dtype: np.dtype) -> Lanes:
    """The number at a host address, as an int64 or a float64."""
    return lanes.load(address, dtype).astype(np.float64 if dtype.kind == "f" else np.int64)


def _poke(address: int, dtype: Any, value: float) -> None:
    data = np.asarray(value).astype(dtype).tobytes()
    ctypes.memmove(address, data, len(data))


@traced_with_fallback(_poke)
def poke(address: Lanes, dtype: np.dtype, value: Lanes) -> None:
    lanes.store(address, value.astype(dtype))


@traced
def move_bytes(target: Lanes, source: Lanes, length: Lanes) -> None:
    builder, raw = lanes.builder(), _BYTE.as_pointer()
    function = builder.module.declare_intrinsic("llvm.memmove", [raw, raw, _SIZE])
    ends = [lanes.pointer(address, _BYTE) for address in (target, source)]
    builder.call(function, [*ends, length.value, _FALSE])


@traced
def fill_bytes(target: Lanes, byte: Lanes, length: Lanes) -> None:
    builder = lanes.builder()
    function = builder.module.declare_intrinsic("llvm.memset", [_BYTE.as_pointer(), _SIZE])
    operands = [lanes.pointer(target, _BYTE), byte.astype(np.uint8).value, length.value]
    builder.call(function, [*operands, _FALSE])


@traced
def prefetch(address: Lanes) -> None:
    """Prefetches a line into the host's L2 cache. An invalid address is harmless."""
    builder, word = lanes.builder(), ir.IntType(32)
    signature = ir.FunctionType(ir.VoidType(), [_BYTE.as_pointer(), word, word, word])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature)
    for_reading, l2_locality, data_cache = word(0), word(2), word(1)
    builder.call(function, [lanes.pointer(address, _BYTE), for_reading, l2_locality, data_cache])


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
    return bits.like(lanes.builder().cttz(bits.value, _FALSE))


@traced
def bit_length(bits: Lanes) -> Lanes:
    return 64 - bits.like(lanes.builder().ctlz(bits.value, _FALSE))
