"""The 950's Quantize, Dequantize and AntiQuantize, whose scales may go by token or by group."""

from typing import Annotated

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.library.activations import affine
from aicore_emu.isa.library.activations.affine import Affine, Groups
from aicore_emu.isa.library.activations.quantization import (
    QUANTISED,
    anti_quant_dtype,
    default_rounding,
    require_terms,
)
from aicore_emu.isa.library.calls import Body, LibraryForm, library_call
from aicore_emu.isa.library.chunks import Value
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit.words import value_class
from aicore_emu.library.quantization import dequant_scratch, quant_scratch
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, Refusal, form_class, not_emulated
from aicore_emu.machine.hardware import Count, Range, Template
from aicore_emu.machine.instruction import routine
from aicore_emu.machine.state import Core
from aicore_emu.numerics.formats import RoundMode

_REALS = (*rules.FLOATS, *rules.BFLOAT)
_DTYPES = {Family.A950: _REALS}
_GROUP_UNIT = 32
_TO_INTEGERS = (
    RoundMode.CAST_ROUND,
    RoundMode.CAST_FLOOR,
    RoundMode.CAST_CEIL,
    RoundMode.CAST_TRUNC,
)


class QuantizePolicy(Named):
    PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP = range(4)


@value_class
class QuantizeParams:
    """`m` rows of `n`. A group is `group_size` rows, or as many columns if `k_dim` is 1."""

    m: Count
    n: Count
    group_size: Count = 0


@form_class
class ByPolicy(LibraryForm):
    dst: Tensor
    src: Tensor
    scale: Value
    offset: Value
    params: QuantizeParams
    policy: Template[QuantizePolicy]
    k_dim: Annotated[int, Range(-1, 1)] = 1
    shared_tmp_buffer: Tensor = SPARE_UB


@form_class
class Rounded(ByPolicy):
    round_mode: Template[RoundMode] = RoundMode.CAST_RINT


@routine
def _groups(core: Core, params: QuantizeParams, policy: QuantizePolicy, k_dim: int) -> Groups:
    m, n, size = params.m, params.n, params.group_size
    if policy == QuantizePolicy.PER_TOKEN:
        return Groups(m, n, n, n, 1, n)
    if policy != QuantizePolicy.PER_GROUP:
        return affine.per_channel(m, n)
    if size == 0 or size % _GROUP_UNIT or k_dim < 0:
        core.fail(OTHER_GROUPS, size, k_dim)
    return Groups(m, n, n, n, 1, size) if k_dim else Groups(m, n, n, n, size, 1)


def _check(call: Call, real: Tensor, *scales: DType) -> None:
    rules.require_dtype(call, real.dtype, _DTYPES)
    require_terms(call, real.dtype, DType.float32, *scales)
    if call.op.scale.is_number != (call.op.policy == QuantizePolicy.PER_TENSOR):
        message = (
            f"the scale of {call.name} must be a number with PER_TENSOR, and otherwise a tensor"
        )
        raise Refusal(FaultKind.KERNEL_ERROR, message)


def _specialise_quantize(call: Call) -> Body:
    _check(call, call.op.src)
    result, wanted = rules.require_dtype(call, call.op.dst.dtype, QUANTISED), call.op.round_mode
    if result == DType.hifloat8 and wanted.name == "CAST_HYBRID":
        raise not_emulated(f"{call.name} with CAST_HYBRID")
    mode = wanted if result == DType.int8 and wanted in _TO_INTEGERS else default_rounding(result)

    def body(core: Core, op: Rounded) -> None:
        groups = _groups(core, op.params, op.policy, op.k_dim)
        job = Affine(op.dst, op.src, op.scale, op.offset, groups, DType.float32, False, mode)
        most, least = quant_scratch(op.params.m * op.params.n)
        affine.run(core, job, op.shared_tmp_buffer, most, least)

    return body


def _specialise_dequantize(call: Call) -> Body:
    by_channel = call.op.policy == QuantizePolicy.PER_CHANNEL
    _check(call, call.op.dst, *((DType.bfloat16, DType.uint64) if by_channel else ()))
    rules.require_operand(call, "src", DType.int32, DType.float32)
    mode = default_rounding(call.op.dst.dtype)

    def body(core: Core, op: ByPolicy) -> None:
        if not op.offset.is_number or op.offset.number.real:
            core.fail(NO_OFFSET)
        groups = _groups(core, op.params, op.policy, op.k_dim)
        job = Affine(op.dst, op.src, op.scale, op.offset, groups, DType.float32, False, mode)
        most, least = dequant_scratch(op.params.m, op.params.n)
        affine.run(core, job, op.shared_tmp_buffer, most, least)

    return body


def _specialise_anti_quantize(call: Call) -> Body:
    _check(call, call.op.dst)
    rules.require_dtype(call, call.op.src.dtype, QUANTISED)
    dtype, mode = anti_quant_dtype(call), default_rounding(call.op.dst.dtype)

    def body(core: Core, op: ByPolicy) -> None:
        groups = _groups(core, op.params, op.policy, op.k_dim)
        job = Affine(op.dst, op.src, op.scale, op.offset, groups, dtype, True, mode)
        affine.run(core, job, op.shared_tmp_buffer, 0, 0)

    return body


quantize = library_call(
    "quantize",
    "Quantize",
    "src * scale + offset, rounded",
    Rounded,
    specialise=_specialise_quantize,
    dtypes=_DTYPES,
)
dequantize = library_call(
    "dequantize",
    "Dequantize",
    "src * scale. The offset must be 0",
    ByPolicy,
    specialise=_specialise_dequantize,
    dtypes=_DTYPES,
)
anti_quantize = library_call(
    "anti_quantize",
    "AntiQuantize",
    "(src + offset) * scale",
    ByPolicy,
    specialise=_specialise_anti_quantize,
    dtypes=_DTYPES,
)

OTHER_GROUPS = Check(
    FaultKind.FIELD_RANGE,
    "group_size is {a} and k_dim {b}; they must be a positive multiple of 32, and 0 or 1",
)
NO_OFFSET = Check(FaultKind.NOT_ON_CHIP, "the chip cannot dequantise with an offset")
