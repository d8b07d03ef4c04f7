"""Explicit SIMD: arithmetic on `Lanes` emits vector instructions into the function being compiled.

A `@traced` function runs once, at compile time, so its Python control flow is free. Compiled code
calls it with numbers, which arrive as scalar `Lanes`, and may keep the `Lanes` that it returns.
Unlike NumPy, nothing is promoted: operands have one dtype, and a Python number takes that dtype.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike

_builder: ContextVar[ir.IRBuilder] = ContextVar("builder")
_FLOATS = {2: ir.HalfType(), 4: ir.FloatType(), 8: ir.DoubleType()}
_INDEX = ir.IntType(32)


class Traced:
    """`function` emits code while compiling. `python`, if given, is called at any other time."""

    def __init__(self, function: Callable[..., Any], python: Callable[..., Any] | None) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.python = python

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _builder.get(None) is not None:
            return self.function(*args, **kwargs)
        if self.python is None:
            raise TypeError(f"{self.function.__name__} runs only in compiled code")
        return self.python(*args, **kwargs)


def traced(function: Callable[..., Any]) -> Traced:
    return Traced(function, None)


def traced_with_fallback(python: Callable[..., Any]) -> Callable[[Callable[..., Any]], Traced]:
    """As `traced`, with a Python implementation for kernels that run as Python."""
    return lambda function: Traced(function, python)


@contextmanager
def tracing(into: ir.IRBuilder) -> Iterator[None]:
    token = _builder.set(into)
    try:
        yield
    finally:
        _builder.reset(token)


def builder() -> ir.IRBuilder:
    return _builder.get()


def llvm_type(dtype: np.dtype, count: int = 0) -> ir.Type:
    if dtype.kind == "f":
        element = _FLOATS[dtype.itemsize]
    else:
        element = ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)
    return ir.VectorType(element, count) if count else element


def _arithmetic(
    signed: str, unsigned: str, floating: str, swap: bool = False
) -> Callable[..., Lanes]:
    def method(self: Lanes, other: Any) -> Lanes:
        left, right = broadcast(other, self) if swap else broadcast(self, other)
        name = {"i": signed, "f": floating}.get(self.dtype.kind, unsigned)
        if not name:
            raise TypeError(f"lanes of {self.dtype} have no {signed or floating}")
        return left.like(getattr(builder(), name)(left.value, right.value))

    return method


def _comparison(symbol: str) -> Callable[..., Lanes]:
    def method(self: Lanes, other: Any) -> Lanes:
        left, right = broadcast(self, other)
        floating = "fcmp_unordered" if symbol == "!=" else "fcmp_ordered"
        name = {"i": "icmp_signed", "f": floating}.get(self.dtype.kind, "icmp_unsigned")
        return Lanes(getattr(builder(), name)(symbol, left.value, right.value), bool, left.count)

    return method


class Lanes:
    """A vector of `count` elements, or a scalar when `count` is 0."""

    __array_ufunc__ = None  # so that a NumPy scalar on the left defers to us

    def __init__(self, value: ir.Value, dtype: DTypeLike, count: int = 0) -> None:
        self.value = value
        self.dtype = np.dtype(dtype)
        self.count = count

    __add__ = __radd__ = _arithmetic("add", "add", "fadd")
    __mul__ = __rmul__ = _arithmetic("mul", "mul", "fmul")
    __sub__ = _arithmetic("sub", "sub", "fsub")
    __rsub__ = _arithmetic("sub", "sub", "fsub", swap=True)
    __truediv__ = _arithmetic("", "", "fdiv")
    __rtruediv__ = _arithmetic("", "", "fdiv", swap=True)
    __and__ = __rand__ = _arithmetic("and_", "and_", "")
    __or__ = __ror__ = _arithmetic("or_", "or_", "")
    __xor__ = __rxor__ = _arithmetic("xor", "xor", "")
    # A shift by the width or more is undefined.
    __lshift__ = _arithmetic("shl", "shl", "")
    __rlshift__ = _arithmetic("shl", "shl", "", swap=True)
    __rshift__ = _arithmetic("ashr", "lshr", "")
    __rrshift__ = _arithmetic("ashr", "lshr", "", swap=True)
    __lt__, __le__ = _comparison("<"), _comparison("<=")
    __gt__, __ge__ = _comparison(">"), _comparison(">=")
    __eq__: Any = _comparison("==")
    __ne__: Any = _comparison("!=")

    def __neg__(self) -> Lanes:
        return self.like(builder().fneg(self.value)) if self.dtype.kind == "f" else 0 - self

    def __invert__(self) -> Lanes:
        return self ^ ~np.zeros((), self.dtype)

    def __abs__(self) -> Lanes:
        return self.intrinsic("fabs") if self.dtype.kind == "f" else where(self < 0, -self, self)

    def __bool__(self) -> bool:
        raise TypeError("lanes have no single truth value; choose with where(condition, a, b)")

    def __getitem__(self, index: int | slice | Sequence[int]) -> Lanes:
        """One lane as a scalar, or any fixed choice of lanes."""
        if isinstance(index, int):
            return Lanes(builder().extract_element(self.value, _INDEX(index)), self.dtype)
        indices = range(self.count)[index] if isinstance(index, slice) else index
        return _shuffle(self, self, indices)

    def like(self, value: ir.Value) -> Lanes:
        """Wraps an LLVM value that has this dtype and count."""
        return Lanes(value, self.dtype, self.count)

    def view(self, dtype: DTypeLike) -> Lanes:
        """The same bits. Booleans count one bit each."""
        dtype = np.dtype(dtype)
        bits = max(self.count, 1) * _bit_width(self.dtype)
        count = 0 if not self.count and bits == _bit_width(dtype) else bits // _bit_width(dtype)
        return Lanes(builder().bitcast(self.value, llvm_type(dtype, count)), dtype, count)

    def astype(self, dtype: DTypeLike) -> Lanes:
        """As in C: integers wrap, and a float must be in range to become an integer."""
        dtype, old = np.dtype(dtype), self.dtype
        if dtype.kind == "b":
            return self != 0
        if old.kind == dtype.kind == "f":
            name = "fpext" if dtype.itemsize > old.itemsize else "fptrunc"
        elif old.kind == "f":
            name = "fptosi" if dtype.kind == "i" else "fptoui"
        elif dtype.kind == "f":
            name = "sitofp" if old.kind == "i" else "uitofp"
        elif _bit_width(dtype) < _bit_width(old):
            name = "trunc"
        else:
            name = "sext" if old.kind == "i" else "zext"
        # The builder returns the value itself when the LLVM type is the same.
        value = getattr(builder(), name)(self.value, llvm_type(dtype, self.count))
        return Lanes(value, dtype, self.count)

    def intrinsic(self, name: str, *others: Any) -> Lanes:
        """An LLVM intrinsic whose operands and result have one type: `sqrt`, `floor`, `fma`, ..."""
        operands = broadcast(self, *others)
        first = operands[0]
        vector = f"v{first.count}" if first.count else ""
        element = f"{'f' if first.dtype.kind == 'f' else 'i'}{_bit_width(first.dtype)}"
        return call(f"llvm.{name}.{vector}{element}", first.dtype, first.count, *operands)

    def any(self) -> Lanes:
        mask_type = ir.IntType(self.count)
        return Lanes(
            builder().icmp_unsigned("!=", builder().bitcast(self.value, mask_type), mask_type(0)),
            bool,
        )


def _bit_width(dtype: np.dtype) -> int:
    return 1 if dtype.kind == "b" else 8 * dtype.itemsize


def _shuffle(first: Lanes, second: Lanes, indices: Sequence[int]) -> Lanes:
    mask = ir.Constant(ir.VectorType(_INDEX, len(indices)), [int(index) for index in indices])
    return Lanes(
        builder().shuffle_vector(first.value, second.value, mask), first.dtype, len(indices)
    )


def constant(values: Any, dtype: DTypeLike) -> Lanes:
    """A scalar from a number, or a vector from a sequence."""
    if values is None:  # NumPy would make it NaN
        raise TypeError("None is not a number")
    array = np.asarray(values, dtype)
    count = array.size if array.ndim else 0
    return Lanes(ir.Constant(llvm_type(array.dtype, count), array.tolist()), array.dtype, count)


def splat(value: Lanes, count: int) -> Lanes:
    """A scalar, repeated in `count` lanes."""
    if value.count == count:
        return value
    if value.count:
        raise TypeError(f"{value.count} lanes do not match {count}")
    one = builder().insert_element(llvm_type(value.dtype, 1)(ir.Undefined), value.value, _INDEX(0))
    return Lanes(one, value.dtype, 1)[[0] * count]


def broadcast(*operands: Any) -> list[Lanes]:
    """Broadcasts numbers and scalars, so that all operands have one dtype and count."""
    given = [operand for operand in operands if isinstance(operand, Lanes)]
    dtype, count = given[0].dtype, max(operand.count for operand in given)
    if any(operand.dtype != dtype for operand in given):
        raise TypeError(f"lanes of {' and '.join(str(lanes.dtype) for lanes in given)} do not mix")
    return [splat(o if isinstance(o, Lanes) else constant(o, dtype), count) for o in operands]


def where(condition: Lanes, chosen: Any, otherwise: Any) -> Lanes:
    operands = broadcast(chosen, otherwise)
    chosen, otherwise = (splat(lanes, condition.count or lanes.count) for lanes in operands)
    return chosen.like(builder().select(condition.value, chosen.value, otherwise.value))


def larger(first: Lanes, second: Any) -> Lanes:
    """`first if first > second else second`: one instruction, and `second` when either is NaN."""
    return where(first > second, first, second)


def smaller(first: Lanes, second: Any) -> Lanes:
    return where(first < second, first, second)


def concatenate(parts: Sequence[Lanes]) -> Lanes:
    """Join a power-of-two number of equal vectors."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    first, second = concatenate(parts[:half]), concatenate(parts[half:])
    return _shuffle(first, second, range(2 * first.count))


def call(name: str, dtype: DTypeLike, count: int, *operands: Lanes) -> Lanes:
    """Call an LLVM intrinsic or a C library function by its full name."""
    result = llvm_type(np.dtype(dtype), count)
    module = builder().module
    function = module.globals.get(name) or ir.Function(
        module, ir.FunctionType(result, [operand.value.type for operand in operands]), name
    )
    return Lanes(builder().call(function, [operand.value for operand in operands]), dtype, count)


def pointer(address: Lanes, to: ir.Type) -> ir.Value:
    return builder().inttoptr(address.value, to.as_pointer())


def load(address: Lanes, dtype: DTypeLike, count: int = 0) -> Lanes:
    loaded_type = llvm_type(np.dtype(dtype), count)
    return Lanes(builder().load(pointer(address, loaded_type), align=1), dtype, count)


def store(address: Lanes, lanes: Lanes) -> None:
    builder().store(lanes.value, pointer(address, lanes.value.type), align=1)


def lookup(table: np.ndarray, index: Lanes) -> Lanes:
    """`table[index]`, for a constant table and indices known to be inside it."""
    module, element = builder().module, llvm_type(table.dtype)
    array = ir.Constant(ir.ArrayType(element, table.size), table.tolist())
    stored = ir.GlobalVariable(module, array.type, module.get_unique_name("table"))
    stored.initializer, stored.global_constant, stored.linkage = array, True, "private"
    base = Lanes(builder().ptrtoint(stored, ir.IntType(64)), np.int64)
    return gather(base + index.astype(np.int64) * table.itemsize, table.dtype)


def spill(values: Lanes) -> Lanes:
    """The address of a copy on the stack."""
    with builder().goto_entry_block():
        slot = builder().alloca(values.value.type)
    builder().store(values.value, slot)
    return Lanes(builder().ptrtoint(slot, ir.IntType(64)), np.int64)


def take(values: Lanes, index: Lanes) -> Lanes:
    """`values[index]`, for indices known to be inside it."""
    return gather(spill(values) + index.astype(np.int64) * values.dtype.itemsize, values.dtype)


def gather(addresses: Lanes, dtype: DTypeLike) -> Lanes:
    if not addresses.count:
        return load(addresses, dtype)
    return stack([load(addresses[lane], dtype) for lane in range(addresses.count)])


def stack(scalars: Sequence[Lanes]) -> Lanes:
    vector = llvm_type(scalars[0].dtype, len(scalars))(ir.Undefined)
    for lane, scalar in enumerate(scalars):
        vector = builder().insert_element(vector, scalar.value, _INDEX(lane))
    return Lanes(vector, scalars[0].dtype, len(scalars))


def branch(condition: Lanes, unlikely: Callable[[], Lanes], likely: Callable[[], Lanes]) -> Lanes:
    """`unlikely() if condition else likely()`, computing only the side that is taken."""
    results = []
    with builder().if_else(condition.value, likely=False) as sides:
        for side, compute in zip(sides, (unlikely, likely), strict=True):
            with side:
                results.append((compute(), builder().block))
    merged = builder().phi(results[0][0].value.type)
    for lanes, block in results:
        merged.add_incoming(lanes.value, block)
    return results[0][0].like(merged)


def opaque(lanes: Lanes) -> Lanes:
    """The same floats, with their origin hidden from the optimiser.

    LLVM would otherwise turn float32 arithmetic between two conversions into float16 arithmetic,
    which most CPUs lack and which it then does lane by lane.
    """
    return lanes.intrinsic("arithmetic.fence")
