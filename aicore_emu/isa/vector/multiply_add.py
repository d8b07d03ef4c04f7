"""Multiply-adds, which read dst as well as write it."""

from collections.abc import Callable

from aicore_emu.chips import Family
from aicore_emu.dtypes import DType
from aicore_emu.isa.common import rules
from aicore_emu.isa.common.addressing import touch_again
from aicore_emu.isa.common.rules import BFLOAT, FLOATS, LONGS, DTypes, everywhere
from aicore_emu.isa.vector import lanewise
from aicore_emu.isa.vector.arithmetic import rectified
from aicore_emu.isa.vector.lanewise import lanewise_loop, scalar_of
from aicore_emu.jit.lanes import Lanes
from aicore_emu.machine.forms import Call, Cost, Variant
from aicore_emu.machine.instruction import Instruction
from aicore_emu.machine.propagation import Overlap, Propagation
from aicore_emu.machine.state import Core
from aicore_emu.numerics import elementary, formats


def _read_dst(core: Core) -> None:
    if core.access_count:
        touch_again(core, core.accesses[0])


_WITH_SCALAR = lanewise.followed_by(lanewise.WITH_SCALAR, _read_dst)
_BINARY = lanewise.followed_by(lanewise.BINARY, _read_dst)


def _multiply_add(
    name: str,
    summary: str,
    forms: tuple[type, ...],
    dtypes: DTypes,
    terms: Callable[..., tuple[Lanes, Lanes, Lanes]],
    *,
    widens: bool = False,
    relu: bool = False,
) -> Instruction[None]:
    """`terms` picks the two factors and the addend from the sources, dst, and any scalar."""
    names = ("src0", "src1") if forms is _BINARY else ("src",)

    def decode(call: Call) -> Variant:
        source, target = rules.shared_dtype(call, dtypes, *names), call.op.dst.dtype
        if not (widens and (source, target) == (DType.float16, DType.float32)):
            rules.common_dtype(call)
        saturate = rules.saturates(call, target)
        rounds_once = call.family == Family.A950 and target.is_float
        sources = (*[source] * len(names), target)

        def on_raw(*raws: Lanes) -> Lanes:
            first, second, addend = terms(*map(formats.widen, raws, (*sources, source)))
            if rounds_once:
                total = elementary.fused(first, second, addend)
            else:
                product = formats.narrow(first * second, target, saturate=saturate)
                total = formats.widen(product, target) + addend
            return elementary.rounded(rectified(total) if relu else total, target, saturate)

        scalar = None if forms is _BINARY else scalar_of(source)
        return Variant(
            loop=lanewise_loop(on_raw, target, sources, scalar),
            cost=Cost.MULTIPLY_ADD if forms is _BINARY else Cost.BINARY,
            propagation=Propagation.LANES,
            overlap=Overlap.ACCUMULATE if source == target else Overlap.NONE,
        )

    summary += ". From float16, dst may be float32" if widens else ""
    ascend_c = name.title().replace("_", "")
    return rules.vector_instruction(name, ascend_c, summary, *forms, decode=decode, dtypes=dtypes)


def _scaling_dst(src0: Lanes, src1: Lanes, dst: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    return src0, dst, src1


_DTYPES = everywhere(FLOATS, (*BFLOAT, *LONGS))
_WITHOUT_BFLOAT = everywhere(FLOATS, LONGS)
axpy = _multiply_add(
    "axpy",
    "`dst += src * scalar`",
    _WITH_SCALAR,
    _DTYPES,
    lambda src, dst, scalar: (src, scalar, dst),
    widens=True,
)
mul_add_dst = _multiply_add(
    "mul_add_dst",
    "`dst += src0 * src1`",
    _BINARY,
    _WITHOUT_BFLOAT,
    lambda src0, src1, dst: (src0, src1, dst),
    widens=True,
)
fused_mul_add = _multiply_add(
    "fused_mul_add", "`dst = src0 * dst + src1`", _BINARY, _DTYPES, _scaling_dst
)
fused_mul_add_relu = _multiply_add(
    "fused_mul_add_relu",
    "`dst = max(src0 * dst + src1, 0)`",
    _BINARY,
    _WITHOUT_BFLOAT,
    _scaling_dst,
    relu=True,
)
