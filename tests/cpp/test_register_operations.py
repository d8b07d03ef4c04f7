"""Every C++ spelling of the instructions from register to register, against NumPy."""

import numpy as np
import pytest

import aicore_emu as ae
from support.register_operations import assert_same

# `x` and `y` hold floats, `i` and `j` integers. `p` is `x < y`, and `q` is `i < j`.
# Each line leaves its result in `f`, `n`, `h` (as halves) or `m` (a mask), and may use `t` and `u`.
SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;
using namespace AscendC::MicroAPI;
constexpr auto ZEROING = MaskMergeMode::ZEROING;
constexpr CastTrait ODD = {RegLayout::ONE, SatMode::NO_SAT, ZEROING, RoundMode::CAST_RINT};
constexpr CastTrait EXACT = {RegLayout::ONE, SatMode::UNKNOWN, ZEROING, RoundMode::UNKNOWN};
constexpr DivSpecificMode SUBNORMAL = {ZEROING, true, DivAlgo::PRECISION_0ULP_FTZ_FALSE};
constexpr DivSpecificMode PRECISE = {ZEROING, true};
constexpr SqrtSpecificMode ROOT = {ZEROING, true};
constexpr LogSpecificMode LOG = {ZEROING, LogAlgo::PRECISION_1ULP_FTZ_FALSE};

__simd_vf__ inline void Run(__ubuf__ float* to, __ubuf__ float* from)
{
    RegTensor<float> x, y, f, t;
    RegTensor<int32_t> i, j, u;
    auto& n = (RegTensor<int32_t>&)f;
    auto& h = (RegTensor<half>&)f;
    MaskReg all = CreateMask<uint8_t>(), p, q, m, other;
    LoadAlign(x, from);
    LoadAlign(y, from + 64);
    LoadAlign(i, (__ubuf__ int32_t*)from + 128);
    LoadAlign(j, (__ubuf__ int32_t*)from + 192);
    Compare<float, CMPMODE::LT>(p, x, y, all);
    Compare<int32_t, CMPMODE::LT>(q, i, j, all);
    LINES
}

extern "C" __global__ __aicore__ void spellings(GM_ADDR input, GM_ADDR output, int count)
{
    TPipe pipe;
    TBuf<> in, out;
    pipe.InitBuffer(in, 1024);
    pipe.InitBuffer(out, 4 * count);
    GlobalTensor<float> source, target;
    source.SetGlobalBuffer((__gm__ float*)input);
    target.SetGlobalBuffer((__gm__ float*)output);
    DataCopy(in.Get<float>(), source, 256);
    PipeBarrier<PIPE_ALL>();
    SetVectorMask<float>(0, 5);
    Run((__ubuf__ float*)out.Get<float>().GetPhyAddr(),
        (__ubuf__ float*)in.Get<float>().GetPhyAddr());
    ResetMask();
    PipeBarrier<PIPE_ALL>();
    DataCopy(target, out.Get<float>(), count);
}
"""
rng = np.random.default_rng(0)
x, y = (rng.integers(1, 60, 64).astype(np.float32) / 4 for _ in range(2))
i, j = (rng.integers(0, 30, 64, np.int32) for _ in range(2))
p, q, wide, tiny = x < y, i < j, x.astype(float), x * np.float32(2.0**-140)
TINY = "Muls(t, x, 0x1p-140f, all); "
SHOW_MASK = "Duplicate(n, 1, m);"


def first(*values):
    return np.pad(np.r_[values], (0, 64 - np.r_[values].size))


def odd(halves):
    return np.c_[np.zeros(64), halves].ravel().astype(np.float16)


def extreme(pick):
    return first(x[pick(x)], np.int32(pick(x)).view(np.float32))


VECTORS = {
    "Sub(f, x, y, p)": (x - y) * p + 0,
    "Mul<float>(f, x, y, all)": x * y,
    "Min(f, x, y, all); Max<float, MaskMergeMode::MERGING>(f, x, y, p)": y,
    "Div(f, x, y, all)": x / y,
    TINY + "Div<float, &SUBNORMAL>(f, t, y, all)": tiny / y,
    TINY + "Div<float, &PRECISE>(f, t, y, all)": x * 0,
    TINY + "Sqrt<float, &ROOT>(f, t, all)": np.sqrt(tiny),
    TINY + "Log<float, &LOG>(f, t, all)": np.log(tiny.astype(float)),
    "Exp(f, x, all)": np.exp(wide),
    "FusedExpSub(f, x, y, all)": np.exp(wide - y),
    "Neg(t, x, all); LeakyRelu(f, t, 2, all)": -2 * x,
    "Adds(t, x, -3, all); Abs(f, t, all)": abs(x - 3),
    "Maxs(t, x, 3, all); Mins(f, t, 9, all)": x.clip(3, 9),
    "Copy(f, x); FusedMulDstAdd(f, y, x, all)": x * y + x,
    "Move(f, x); MulAddDst(f, y, y, all); Axpy(f, y, 2, all)": x + y * y + 2 * y,
    "Move(f, x); Copy(f, y, p)": np.maximum(x, y),
    "Select(f, x, y, q)": np.where(q, x, y),
    "Truncate<float, RoundMode::CAST_CEIL>(f, x, all)": np.ceil(x),
    "Cast<half, float, ODD>(h, x, all)": odd(x),
    "Cast<half, float, ODD>(h, x, all); Cast<float, half, EXACT>(f, h, all)": x,
    "MulsCast<half, float, int, RegLayout::ONE>(h, x, 2, all)": odd(2 * x),
    "Duplicate(h, -3); Cast<int4x2_t, half, ODD>((RegTensor<int4x2_t>&)n, h, all)": np.full(
        64, 0xDD00
    ),
    "RegTensor<bfloat16_t> b; Duplicate(b, 3); "
    "Cast<fp4x2_e2m1_t, bfloat16_t, ODD>((RegTensor<fp4x2_e2m1_t>&)n, b, all)": np.full(64, 0x5500),
    "Reduce(f, x, p)": first(x[p].sum()),
    "ReduceSum<float>(f, x, all)": first(x.sum()),
    "ReduceMax(f, x, all)": extreme(np.argmax),
    "ReduceMin<float, ZEROING>(f, x, all)": extreme(np.argmin),
    "ReduceMaxWithDataBlock(f, x, all)": first(x.reshape(8, 8).max(1)),
    "ReduceDataBlock<ReduceType::SUM, float, ZEROING>(f, x, all)": first(x.reshape(8, 8).sum(1)),
    "PairReduceElem(f, x, all)": first(x[::2] + x[1::2]),
    "And(u, i, j, all); Xor(n, u, i, all); Not(n, n, all)": ~(i & j ^ i),
    "ShiftLeft(u, i, j, all); ShiftRights(n, u, 2, all)": i << j >> 2,
    "Mull(n, u, i, j, all)": i * j,
    "Sub(m, u, i, j, all); AddC(m, n, u, j, m, all)": i + (i >= j),
    "Arange<int32_t, IndexOrder::DECREASE_ORDER>(n, 5)": np.arange(68, 4, -1),
    "Unsqueeze(n, p)": p.cumsum() - p,
    "Gather(f, x, (RegTensor<uint32_t>&)i)": x[i],
    "Interleave(f, t, x, y)": np.c_[x, y].ravel()[:64],
    "DeInterleave<float>(t, f, x, y)": np.r_[x, y][1::2],
    "Pack((RegTensor<uint16_t>&)u, i); UnPack(n, (RegTensor<int16_t>&)u)": i,
    "RegTensor<int64_t, RegTraitNumTwo> l; Cast<int64_t, int32_t, EXACT>(l, i, all); "
    "Muls(l, l, 3LL << 32, all); Move(n, (RegTensor<int32_t>&)l.reg[1])": 3 * i,
    "Duplicate(n, 0); Histograms<uint8_t, uint16_t, HistogramsBinType::BIN0, "
    "HistogramsType::FREQUENCY>((RegTensor<uint16_t>&)n, (RegTensor<uint8_t>&)i, p)": np.bincount(
        i[p], minlength=128
    ).astype(np.uint16),
}
MASKS = {
    "CompareScalar<float, CMPMODE::GE>(m, x, 7, q)": (x >= 7) & q,
    "MaskAnd(m, p, q, all)": p & q,
    "Or(m, p, q, all); MaskNot(m, m, all)": ~(p | q),
    "MaskSel(m, p, all, q)": p | ~q,
    "Move(other, p); MaskMov(m, other, q)": p & q,
    "MaskInterleave<float>(m, other, p, q)": np.c_[p, q].ravel()[:64],
    "DeInterleave<float>(m, other, p, q)": np.r_[p, q][::2],
    "MaskPack<HighLowPart::HIGHEST>(other, p); UnPack<HighLowPart::HIGHEST>(m, other)": p,
    "Pack(m, p)": first(p[::2]),
    "m = MoveMask<float>()": first(1, 0, 1),
    "MaskGenWithRegTensor<int32_t, 2>(m, i)": np.unpackbits(
        i[4:6].view(np.uint8), bitorder="little"
    ),
}
CASES = {**VECTORS, **{f"{line}; {SHOW_MASK}": on.astype(int) for line, on in MASKS.items()}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = tmp_path_factory.mktemp("registers") / "spellings.cpp"
    lines = (f"{{ {line}; StoreAlign(to + {64 * at}, f, all); }}" for at, line in enumerate(CASES))
    path.write_text(SOURCE.replace("LINES", "\n".join(lines)))
    inputs = np.concatenate([each.view(np.float32) for each in (x, y, i, j)])
    output = np.zeros((len(CASES), 64), np.float32)
    ae.launch(
        ae.cpp_kernel(path),
        [inputs, output, output.size],
        block_dim=1,
        soc="Ascend950",
        checks="basic",
    )
    return dict(zip(CASES, output, strict=True))


@pytest.mark.parametrize("line", CASES)
def test_spelling(results, line):
    expected = CASES[line]
    if expected.itemsize == 8:
        expected = expected.astype(np.float32 if expected.dtype.kind == "f" else np.int32)
    assert_same(results[line].view(expected.dtype), expected)
