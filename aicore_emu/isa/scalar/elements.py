"""One element at a time, on the scalar pipe."""

from collections.abc import Callable

import numpy as np

from aicore_emu.dtypes import DType, log2_bits
from aicore_emu.errors import FaultKind, Severity
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import Number
from aicore_emu.jit import lanes, words
from aicore_emu.jit.lanes import Lanes, traced
from aicore_emu.machine.dry_run import has_data
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import (
    Call,
    Cost,
    Refusal,
    Variant,
    When,
    form_class,
    not_emulated,
    not_on_chip,
)
from aicore_emu.machine.hardware import (
    Memory,
    Operand,
    PipeID,
)
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Propagation
from aicore_emu.machine.state import Core
from aicore_emu.numerics import formats

_FARTHEST_BIT = 2**60


def offset_bits(index: int, dtype: DType) -> int:
    """Held to a range, so that a wild index cannot wrap back into the tensor."""
    farthest = _FARTHEST_BIT >> log2_bits(dtype)
    return max(min(index, farthest), -farthest) << log2_bits(dtype)


def _touch_element(core: Core, tensor: Operand, index: int, write: bool) -> None:
    size = tensor.dtype.sizeof()
    access = core.touch(tensor, write, size, 1)
    access.start += offset_bits(index, tensor.dtype)
    if core.in_vector_function and tensor.memory == Memory.UB:  # whose scalars are its own
        access.pipe = PipeID.PIPE_V


@form_class
class GetValue:
    tensor: Operand
    index: int = 0
    steers: bool = True
    """False says that the value decides no branch, count or address, so a dry run needs none."""

    def plan(self, core: Core) -> None:
        _touch_element(core, self.tensor, self.index, False)


@form_class
class GetInt:
    tensor: Operand
    index: int = 0

    def plan(self, core: Core) -> None:
        _touch_element(core, self.tensor, self.index, False)


@form_class
class SetValue:
    tensor: Operand
    index: int
    value: Number

    def plan(self, core: Core) -> None:
        core.scalar_float, core.scalar_int = self.value.real, self.value.whole
        _touch_element(core, self.tensor, self.index, True)


@form_class
class LoadBits:
    tensor: Operand
    index: int
    is_float: bool

    def plan(self, core: Core) -> None:
        _touch_element(core, self.tensor, self.index, False)


@form_class
class StoreBits:
    tensor: Operand
    index: int
    bits: int

    def plan(self, core: Core) -> None:
        core.scalar_float, core.scalar_int = 0.0, self.bits
        _touch_element(core, self.tensor, self.index, True)


def _element_dtype(call: Call) -> DType:
    tensor: Operand = call.op.tensor
    if tensor.memory not in (Memory.GM, Memory.UB):
        raise not_on_chip(call, f"reach {tensor.memory} from the scalar unit; only UB and GM")
    if tensor.memory == Memory.UB:
        rules.lacks_vector_unit(call)  # only to refuse: a scalar access is never passed over
    if tensor.dtype in (DType.int4, DType.hifloat8):
        raise not_emulated(f"{call.name} on {tensor.dtype}", "reinterpret_cast it to uint8")
    return tensor.dtype


def _reader(dtype: DType, result: type) -> lanes.Traced:
    @traced
    def read(address: Lanes) -> Lanes:
        return formats.widen(lanes.load(address, formats.raw_type(dtype)), dtype).astype(result)

    return read


def _decode_get_value(call: Call) -> Variant:
    dtype = _element_dtype(call)
    if dtype.bits == 64:
        message = f"get_value returns a float, which cannot hold every {dtype}"
        raise Refusal(FaultKind.KERNEL_ERROR, message, "use get_int")
    read, steers = _reader(dtype, np.float64), call.op.steers

    def loop(core: Core) -> None:
        access = core.accesses[0]
        if has_data(core, access):
            words.write(core.result_address, read(access.host))
        else:
            words.write(core.result_address, np.nan)
            if steers:
                core.report(NAN_FOR_DATA, buffer=access.buffer)

    return Variant(
        loop=loop, cost=Cost.SCALAR_ACCESS, when=When.ALWAYS, propagation=Propagation.SCALAR
    )


def decode_get_int(call: Call) -> Variant:
    dtype = _element_dtype(call)
    if dtype.is_float:
        raise Refusal(FaultKind.KERNEL_ERROR, f"get_int cannot read {dtype}", "use get_value")
    read = _reader(dtype, np.int64)

    def loop(core: Core) -> None:
        access = core.accesses[0]
        if not has_data(core, access):
            core.fail(NO_DATA, buffer=access.buffer)
        words.write(core.result_address, read(access.host))

    return Variant(
        loop=loop, cost=Cost.SCALAR_ACCESS, when=When.ALWAYS, propagation=Propagation.SCALAR
    )


def _decode_load_bits(call: Call) -> Variant:
    read, is_float = _reader(_element_dtype(call), np.int64), call.op.is_float

    def loop(core: Core) -> None:
        access = core.accesses[0]
        if has_data(core, access):
            words.write(core.result_address, read(access.host))
        elif is_float:
            words.write(core.result_address, -1)  # NaN in every float type
            core.report(NAN_FOR_DATA, buffer=access.buffer)
        else:
            core.fail(NO_DATA, buffer=access.buffer)

    return Variant(
        loop=loop, cost=Cost.SCALAR_ACCESS, when=When.ALWAYS, propagation=Propagation.SCALAR
    )


def decode_set_value(call: Call) -> Variant:
    return Variant(loop=_writer(_element_dtype(call)), cost=Cost.SCALAR_ACCESS, when=When.STEERING)


def _writer(dtype: DType) -> Callable[[Core], None]:
    @traced
    def write(address: Lanes, real: Lanes, whole: Lanes) -> None:
        lanes.store(address, formats.encode(real, whole, dtype))

    def loop(core: Core) -> None:
        write(core.accesses[0].host, core.scalar_float, core.scalar_int)

    return loop


get_value: Instruction[float] = Instruction(
    "get_value",
    "Tensor::GetValue",
    "One element, as a float",
    GetValue,
    decode=_decode_get_value,
    returns=float,
)
get_int: Instruction[int] = Instruction(
    "get_int",
    "Tensor::GetValue",
    "One integer element",
    GetInt,
    decode=decode_get_int,
    returns=int,
)
set_value: Instruction[None] = Instruction(
    "set_value", "Tensor::SetValue", "Store one element", SetValue, decode=decode_set_value
)
# C++ moves an element of any type as an unsigned integer of its size, so that no bit changes.
load_bits: Instruction[int] = Instruction(
    "load_bits",
    "GetValue",
    "The bits of one element",
    LoadBits,
    decode=_decode_load_bits,
    returns=int,
)
store_bits: Instruction[None] = Instruction(
    "store_bits", "SetValue", "Store the bits of one element", StoreBits, decode=decode_set_value
)
NAN_FOR_DATA = Check(
    FaultKind.DATA_NEEDED,
    "the kernel reads a value from {buffer}, whose contents a dry run does not have; it went on "
    "with NaN, so whatever the value decides is not checked",
    "run with data, or give the tensor that steers the kernel; if the value decides no branch, "
    "count or address, say so with get_value(index, steers=False)",
    severity=Severity.WARNING,
)
NO_DATA = Check(
    FaultKind.DATA_NEEDED,
    "the kernel reads an integer from {buffer}, whose contents a dry run does not have",
    "give the tensor that steers the kernel, or run with data",
)
