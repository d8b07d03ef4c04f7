"""What `decode` functions require of operands, worded once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.errors import FaultKind
from aicore_emu.machine.forms import Call, Refusal, Variant, not_emulated, not_on_chip
from aicore_emu.machine.hardware import CoreKind, Memory, Operand, PipeID
from aicore_emu.machine.instruction import Instruction

DTypes = Mapping[Family, Sequence[DType]]
"""What an instruction takes on each chip. A chip that is left out lacks the instruction."""

FLOATS = (DType.float16, DType.float32)
SIGNED = (DType.int16, DType.int32)
UNSIGNED = (DType.uint16, DType.uint32)
BYTES = (DType.int8, DType.uint8)
LONGS = (DType.int64, DType.uint64)
BFLOAT = (DType.bfloat16,)
FLOAT8 = (DType.float8_e4m3fn, DType.float8_e5m2, DType.hifloat8)
WORDS = (*FLOATS, *BFLOAT, *SIGNED, *UNSIGNED)
"""Every type of 16 or 32 bits."""


def everywhere(common: Sequence[DType], on_950: Sequence[DType] = ()) -> DTypes:
    return {Family.A2: common, Family.P310: common, Family.A950: (*common, *on_950)}


def only_950(dtypes: DTypes) -> DTypes:
    return {Family.A950: dtypes[Family.A950]}


def operands(call: Call) -> dict[str, Operand]:
    return {name: value for name, value in vars(call.op).items() if isinstance(value, Operand)}


def lacks_vector_unit(call: Call) -> bool:
    """True on the cube core of a mixed kernel, which passes over vector instructions."""
    if call.kind == CoreKind.CUBE and not call.mixed:
        raise not_on_chip(call, f"run {call.name} on a cube core", 'launch with cores="mixed"')
    return call.kind == CoreKind.CUBE


def lacks_cube_unit(call: Call) -> bool:
    """True on the vector cores of a mixed kernel, which pass over cube instructions."""
    if call.kind == CoreKind.VECTOR and not call.mixed:
        repair = 'launch with cores="cube" or cores="mixed"'
        raise not_on_chip(call, f"run {call.name} on a vector core", repair)
    return call.kind == CoreKind.VECTOR


def require_memory(call: Call, name: str, *allowed: Memory) -> Memory:
    memory: Memory = getattr(call.op, name).memory
    if memory not in allowed:
        places = " or ".join(map(str, allowed))
        raise not_on_chip(call, f"run {call.name} with {name} in {memory}; it must be in {places}")
    return memory


def require_ub(call: Call, name: str, tensor: Operand) -> None:
    if tensor.memory != Memory.UB:
        what = f"run {call.name} with {name} in {tensor.memory}; the operands must be in UB"
        raise not_on_chip(call, what, "copy the data to a VECIN or VECCALC buffer first")


def require_dtype(call: Call, dtype: DType, allowed: DTypes) -> DType:
    if call.family not in allowed:
        raise not_on_chip(call, f"run {call.name}; {' and '.join(allowed)} chips can")
    if dtype not in allowed[call.family]:
        known = ", ".join(map(str, allowed[call.family]))
        raise not_on_chip(call, f"run {call.name} on {dtype}; it takes {known}", "cast first")
    return dtype


def require_operand(call: Call, name: str, *allowed: DType) -> None:
    """For an operand whose dtype is its own, such as a mask."""
    dtype = getattr(call.op, name).dtype
    if dtype not in allowed:
        what = f"run {call.name} with {name} as {dtype}; it takes {', '.join(map(str, allowed))}"
        raise not_on_chip(call, what, "use reinterpret_cast")


def common_dtype(call: Call, *names: str) -> DType:
    """The dtype that the operands named, or else all, must share."""
    tensors = {name: t for name, t in operands(call).items() if name in names or not names}
    dtypes = {tensor.dtype for tensor in tensors.values()}
    if len(dtypes) > 1:
        given = ", ".join(f"{name} is {tensor.dtype}" for name, tensor in tensors.items())
        message = f"the chip cannot mix dtypes in {call.name}: {given}"
        raise Refusal(FaultKind.NOT_ON_CHIP, message, "use cast, or reinterpret_cast")
    return dtypes.pop()


def vector_instruction(
    name: str,
    ascend_c: str,
    summary: str,
    *forms: type,
    decode: Callable[[Call], Variant],
    dtypes: DTypes | None = None,
    returns: Any = None,
) -> Instruction[Any]:
    """An instruction of PIPE_V. `decode` meets only a core that has one, and operands in UB."""

    def on_vector_unit(call: Call) -> Variant:
        if lacks_vector_unit(call):
            return Variant(ignored=True)
        for operand in operands(call).items():
            require_ub(call, *operand)
        by_count = hasattr(call.op, "count") and call.family != Family.A950
        if by_count and not getattr(call.op, "is_set_mask", True):
            repair = "use the repeat form, with is_set_mask=False and one repeat"
            raise not_emulated(f"{call.name} by count with is_set_mask=False", repair)
        return replace(decode(call), pipe=PipeID.PIPE_V)

    return Instruction(
        name, ascend_c, summary, *forms, decode=on_vector_unit, dtypes=dtypes, returns=returns
    )


def shared_dtype(
    call: Call, allowed: DTypes, *names: str, count_only_bits: Sequence[int] = (8, 64)
) -> DType:
    """The one dtype of the operands named, or else of all, which the chip must take.

    The 950 takes types of `count_only_bits` in no form that has a mask.
    """
    dtype = require_dtype(call, common_dtype(call, *names), allowed)
    if call.family == Family.A950 and dtype.bits in count_only_bits and hasattr(call.op, "mask"):
        what = f"run {call.name} on {dtype} with a mask and repeats"
        raise not_on_chip(call, what, "use the count form")
    return dtype


def saturates(call: Call, dtype: DType) -> bool:
    """Whether arithmetic that gives this dtype saturates. Casts have a rule of their own."""
    if dtype == DType.bfloat16:
        return call.saturate and call.family != Family.A950
    return call.saturate and dtype == DType.float16
