"""AscendQuant, AscendDequant and AscendAntiQuant."""

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType, Named
from aicore_emu.errors import FaultKind
from aicore_emu.isa.common import rules
from aicore_emu.isa.library.activations import affine
from aicore_emu.isa.library.activations.affine import Affine, Groups
from aicore_emu.isa.library.calls import WHOLE, Body, LibraryForm, library_call
from aicore_emu.isa.library.chunks import Value
from aicore_emu.isa.library.scratch import SPARE_UB
from aicore_emu.isa.memory.tensors import Tensor
from aicore_emu.jit.words import value_class
from aicore_emu.library.quantization import anti_quant_scratch, dequant_scratch, quant_scratch
from aicore_emu.machine.faults import Check
from aicore_emu.machine.forms import Call, form_class, not_on_chip
from aicore_emu.machine.hardware import BLOCK, Count
from aicore_emu.machine.state import Core
from aicore_emu.numerics.formats import RoundMode
from aicore_emu.tiling.arithmetic import align_up

_HALF, _SINGLE, _BFLOAT = DType.float16, DType.float32, DType.bfloat16
QUANTISED = rules.everywhere((DType.int8,), rules.FLOAT8)
_QUANT_SOURCES = rules.everywhere(rules.FLOATS, rules.BFLOAT)
_DEQUANT_RESULTS = dict.fromkeys(Family, (*rules.FLOATS, _BFLOAT)) | {Family.P310: rules.FLOATS}
_ANTI_QUANT_SOURCES = {**QUANTISED, Family.A2: (DType.int8, DType.int4)}
_ANTI_QUANT_RESULTS = dict.fromkeys(Family, (_HALF, _BFLOAT)) | {Family.P310: (_HALF,)}


def require_terms(call: Call, *allowed: DType) -> None:
    """Of a scale and an offset that are tensors."""
    for name in ("scale", "offset"):
        term = getattr(call.op, name, None)
        if term is None or term.is_number:
            continue
        rules.require_ub(call, name, term.tensor)
        if term.tensor.dtype not in allowed:
            known = " or ".join(map(str, allowed))
            raise not_on_chip(call, f"take {term.tensor.dtype} as {name} here; it takes {known}")


def default_rounding(dtype: DType) -> RoundMode:
    if dtype == DType.hifloat8:
        return RoundMode.CAST_ROUND
    return RoundMode.CAST_NONE if dtype in rules.FLOATS else RoundMode.CAST_RINT


def anti_quant_dtype(call: Call) -> DType:
    """That of the arithmetic."""
    is_half = call.op.dst.dtype == _HALF and not call.op.src.dtype.is_float
    is_wide = not call.op.scale.is_number and call.op.scale.tensor.dtype == _SINGLE
    return _HALF if is_half and not is_wide else _SINGLE


@form_class
class Quant(LibraryForm):
    dst: Tensor
    src: Tensor
    scale: Value
    offset: Value
    count: int = WHOLE
    scale_count: int = WHOLE
    shared_tmp_buffer: Tensor = SPARE_UB


def _specialise_quant(call: Call) -> Body:
    result = rules.require_dtype(call, call.op.dst.dtype, QUANTISED)
    source = rules.require_dtype(call, call.op.src.dtype, _QUANT_SOURCES)
    require_terms(call, source)
    dtype, mode = (
        _SINGLE if result.is_float or source == _BFLOAT else _HALF,
        default_rounding(result),
    )

    def body(core: Core, op: Quant) -> None:
        count = op.src.get_size() if op.count == WHOLE else op.count
        channels = count
        if not op.scale.is_number:
            channels = op.scale.tensor.get_size() if op.scale_count == WHOLE else op.scale_count
        if count == 0:
            return
        if min(count, channels) < 1 or count % channels:
            core.fail(UNEVEN_CHANNELS, count, channels)
        groups = affine.per_channel(count // channels, channels)
        job = Affine(op.dst, op.src, op.scale, op.offset, groups, dtype, False, mode)
        most, least = quant_scratch(count)
        affine.run(core, job, op.shared_tmp_buffer, most, least)

    return body


class DeQuantMode(Named):
    DEQUANT_WITH_SINGLE_ROW = 0
    """One row that is several times `cal_count` long is taken as several rows."""
    DEQUANT_WITH_MULTI_ROW = 1


@value_class
class DequantParams:
    """src has `m` rows of `n`, and the first `cal_count` of each are taken."""

    m: Count
    n: Count
    cal_count: Count


@form_class
class Dequant(LibraryForm):
    dst: Tensor
    src: Tensor
    scale: Value
    params: DequantParams
    shared_tmp_buffer: Tensor = SPARE_UB
    mode: DeQuantMode = DeQuantMode.DEQUANT_WITH_SINGLE_ROW


def _specialise_dequant(call: Call) -> Body:
    result = rules.require_dtype(call, call.op.dst.dtype, _DEQUANT_RESULTS)
    rules.require_operand(call, "src", DType.int32)
    require_terms(call, *((DType.uint64,) if result == _HALF else (_SINGLE, _BFLOAT)))
    per_block, mode = BLOCK // result.sizeof(), default_rounding(result)

    def body(core: Core, op: Dequant) -> None:
        m, n, count = op.params.m, op.params.n, op.params.cal_count
        if not 1 <= count <= n:
            core.fail(PAST_THE_ROW, count, n)
        folds = op.mode == DeQuantMode.DEQUANT_WITH_SINGLE_ROW
        if folds and m == 1 and count % per_block == 0 and n % count == 0:
            m, n = n // count, count
        groups = Groups(m, count, n, align_up(n, per_block), m, 1)
        job = Affine(op.dst, op.src, op.scale, Value.from_int(0), groups, _SINGLE, False, mode)
        most, least = dequant_scratch(m, n)
        affine.run(core, job, op.shared_tmp_buffer, most, least)

    return body


@value_class
class AntiQuantShapeInfo:
    """Without a shape, all of `k` is one group."""

    offset_height: Count = 0
    offset_width: Count = 0
    scale_height: Count = 0
    scale_width: Count = 0


_ONE_GROUP = AntiQuantShapeInfo()


@form_class
class AntiQuant(LibraryForm):
    dst: Tensor
    src: Tensor
    offset: Value
    scale: Value
    k: Count
    shape_info: AntiQuantShapeInfo = _ONE_GROUP
    shared_tmp_buffer: Tensor = SPARE_UB
    is_transpose: bool = False


def _specialise_anti_quant(call: Call) -> Body:
    result = rules.require_dtype(call, call.op.dst.dtype, _ANTI_QUANT_RESULTS)
    rules.require_dtype(call, call.op.src.dtype, _ANTI_QUANT_SOURCES)
    require_terms(call, result)
    dtype, mode, takes_scratch = anti_quant_dtype(call), default_rounding(result), result == _BFLOAT

    def body(core: Core, op: AntiQuant) -> None:
        count, k, shape = op.src.get_size(), op.k, op.shape_info
        groups, scales = affine.per_channel(1, count), 1
        if not op.scale.is_number:
            parts = max(shape.scale_width if op.is_transpose else shape.scale_height, 1)
            if k == 0 or count % k or k % parts:
                core.fail(UNEVEN_GROUPS, count, k)
            n, scales = count // k, count // k * parts
            groups = Groups(k, n, n, n, k // parts, 1)
            if op.is_transpose:
                groups = Groups(n, k, k, k, 1, k // parts)
        most, least = 0, 0
        if takes_scratch:
            most, least = anti_quant_scratch(count, k, scales, op.is_transpose)
        job = Affine(op.dst, op.src, op.scale, op.offset, groups, dtype, True, mode)
        affine.run(core, job, op.shared_tmp_buffer, most, least)

    return body


quant = library_call(
    "quant",
    "AscendQuant",
    "src * scale + offset, rounded. Each term is a number, or has an element for each channel",
    Quant,
    specialise=_specialise_quant,
    dtypes=_QUANT_SOURCES,
)
dequant = library_call(
    "dequant",
    "AscendDequant",
    "Rows of int32 times a scale, into rows that are padded to whole blocks",
    Dequant,
    specialise=_specialise_dequant,
    dtypes=_DEQUANT_RESULTS,
)
anti_quant = library_call(
    "anti_quant",
    "AscendAntiQuant",
    "(src + offset) * scale, where src has `k` rows, or `k` columns if it `is_transpose`",
    AntiQuant,
    specialise=_specialise_anti_quant,
    dtypes=_ANTI_QUANT_RESULTS,
)

UNEVEN_CHANNELS = Check(
    FaultKind.FIELD_RANGE, "count is {a}, and must be a positive multiple of the {b} scales"
)
PAST_THE_ROW = Check(
    FaultKind.FIELD_RANGE, "cal_count is {a}, and must be from 1 to n, which is {b}"
)
UNEVEN_GROUPS = Check(
    FaultKind.FIELD_RANGE,
    "k is {b}; it must divide src's {a} elements, and the scale's groups must divide it",
)
