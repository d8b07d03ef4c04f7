"""The instructions from register to register, against NumPy."""

import operator

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from support.register_operations import (
    assert_same,
    bits,
    blank,
    in_registers,
    reg,
    result_of,
    values,
    zeroed,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
MASK, ALL = bits(), np.ones(256, bool)
Kind, HIGH = reg.ReduceType, reg.HighLowPart.HIGHEST


def maximum(a, b):
    return np.where((a == 0) & (b == 0), a + b, np.maximum(a, b))


def minimum(a, b):
    return np.where((a == 0) & (b == 0), -(-a - b), np.minimum(a, b))


def leaky(a, b):
    return np.where(np.signbit(a), a * b, a)


def flushed(a):
    return np.where(abs(a) < np.finfo(a.dtype).tiny, a * 0, a)


@pytest.mark.parametrize(
    ("name", "dtype", "reference"),
    [
        ("add", "bfloat16", np.add),
        ("sub", "uint8", np.subtract),
        ("mul", "float32", np.multiply),
        ("mul", "int64", np.multiply),
        ("div", "float32", lambda a, b: flushed(flushed(a) / flushed(b))),
        ("max", "float32", maximum),
        ("min", "float16", minimum),
        ("max", "uint32", np.maximum),
        ("prelu", "float16", leaky),
        ("abs_sub", "float16", lambda a, b: abs(a - b)),
        ("bitwise_and", "uint16", operator.and_),
        ("bitwise_or", "int8", operator.or_),
        ("bitwise_xor", "int64", operator.xor),
    ],
)
def test_two_sources(name, dtype, reference):
    a, b = values(dtype), values(dtype, 1)
    assert_same(result_of(getattr(reg, name), dtype, a, b, MASK), zeroed(reference(a, b), MASK))


@pytest.mark.parametrize(
    ("name", "dtype", "scalar", "reference"),
    [
        ("adds", "int8", 100, np.add),
        ("muls", "float32", 0.1, np.multiply),
        ("maxs", "float32", 0, maximum),
        ("mins", "int16", -3, np.minimum),
        ("leaky_relu", "float32", 0.1, leaky),
        ("leaky_relu", "float32", np.nan, leaky),
        ("shift_lefts", "uint16", 3, np.left_shift),
        ("shift_rights", "int32", 40, np.right_shift),
    ],
)
def test_a_scalar(name, dtype, scalar, reference):
    a = values(dtype)
    found = result_of(getattr(reg, name), dtype, a, scalar, MASK)
    assert_same(found, zeroed(reference(a, a.dtype.type(scalar)), MASK))


@pytest.mark.parametrize(
    ("name", "dtype", "reference"),
    [
        ("abs", "float32", abs),
        ("abs", "int8", abs),
        ("neg", "float16", np.negative),
        ("relu", "float32", lambda a: np.where(a <= 0, 0, a)),
        ("bitwise_not", "uint32", np.invert),
    ],
)
def test_one_source(name, dtype, reference):
    a = values(dtype)
    assert_same(result_of(getattr(reg, name), dtype, a, MASK), zeroed(reference(a), MASK))


@pytest.mark.parametrize(
    ("name", "dtype", "reference", "keep"),
    [
        ("exp", "float16", np.exp, False),
        ("exp", "float16", np.exp, True),
        ("sqrt", "float32", np.sqrt, True),
        ("ln", "float32", np.log, False),
        ("log2", "float32", np.log2, True),
        ("log10", "float16", np.log10, False),
    ],
)
def test_functions_flush_subnormals_unless_told(name, dtype, reference, keep):
    a, flush = values(dtype), (lambda x: x) if keep else flushed
    found = result_of(getattr(reg, name), dtype, a, ALL, keep_subnormals=keep)
    assert_same(found, flush(reference(flush(a).astype(float)).astype(dtype)))


def test_half_arithmetic_saturates_only_under_the_global_bit():
    a = np.resize(np.float16([65504, np.nan]), 128)
    assert list(result_of(reg.add, "float16", a, a, ALL, control=[(48, 0)])[:2]) == [65504, 0]
    assert_same(result_of(reg.add, "float16", a, a, ALL, control=[(48, 0), (60, 0)]), a + a)


def test_instructions_that_read_dst():
    a, b, c = (values("float16", seed) for seed in range(3))
    x, y, z = (each.astype(float) for each in (a, b, c))

    def body(first, second, third, mask):
        dst = blank("float16")
        for name, arguments in [
            ("mul_add_dst", (first, second, mask)),
            ("mul_dst_add", (first, second, mask)),
            ("axpy", (first, 3, mask)),
            ("add", (first, second, mask, reg.MaskMergeMode.MERGING)),
            ("move", (first, mask)),
        ]:
            reg.move(dst, third)
            getattr(reg, name)(dst, *arguments)
            yield dst

    fused = [zeroed(each.astype(np.float16), MASK) for each in (x * y + z, z * x + y, x * 3 + z)]
    merged = [np.where(MASK[::2], each, c) for each in (a + b, a)]
    for found, expected in zip(in_registers(body, a, b, c, MASK), fused + merged, strict=True):
        assert_same(found, expected)


def test_carries_make_arithmetic_of_64_bits():
    a, b = values("uint64", size=512), values("uint64", 1, 512)

    def body(first, second, mask):
        dst, carry = blank("uint64", pair=True), reg.MaskReg()
        low = [each.reinterpret_cast(asc.uint32) for each in (dst, first, second)]
        high = [each.high_halves(asc.uint32) for each in (dst, first, second)]
        for instruction in (reg.add_c, reg.sub_c):
            instruction(carry, *low, mask)
            instruction(carry, *high, carry, mask)
            yield from (dst, carry)
        reg.mull(low[0], high[0], *low[1:], mask)
        yield dst
        reg.div(dst, first, second, mask)
        yield dst

    total, carried, difference, unborrowed, product, quotient = in_registers(body, a, b, ALL)
    assert_same(total, a + b)
    assert_same(carried[::4], a + b < a)
    assert_same(difference, a - b)
    assert_same(unborrowed[::4], a >= b)
    assert_same(product, (a & 0xFFFFFFFF) * (b & 0xFFFFFFFF))
    assert_same(quotient[b != 0], (a // b)[b != 0])


def test_shifts_by_a_register():
    a, by = values("int16"), np.arange(128, dtype=np.int16) % 20
    assert_same(result_of(reg.shift_right, "int16", a, by, ALL), a >> by)
    a = a.view(np.uint16)
    assert_same(result_of(reg.shift_left, "uint16", a, by, ALL), a << by.view(np.uint16))


@pytest.mark.parametrize(
    ("mode", "dtype"), [("LT", "float16"), ("NE", "float32"), ("GE", "uint64")]
)
def test_compare_and_select(mode, dtype):
    a, b = values(dtype), values(dtype, 1)
    b[::3] = a[::3]
    expected = np.zeros(256, bool)
    expected[:: a.itemsize] = zeroed(getattr(operator, mode.lower())(a, b), MASK)
    assert_same(result_of(reg.compare, bool, a, b, MASK, asc.CMPMODE[mode]), expected)
    assert_same(result_of(reg.select, dtype, a, b, MASK), np.where(MASK[:: a.itemsize], a, b))


def tree(terms, results):
    while terms.size > results:
        terms = terms[::2] + terms[1::2]
    return terms


@pytest.mark.parametrize(
    ("name", "dtype", "target", "results"),
    [
        ("reduce", "float16", "float16", 1),
        ("reduce", "int16", "int32", 1),
        ("reduce_data_block", "float32", "float32", 8),
        ("pair_reduce_elem", "float32", "float32", 32),
    ],
)
def test_sums_follow_the_tree(name, dtype, target, results):
    a = (np.random.default_rng(0).normal(size=256 // np.dtype(dtype).itemsize) * 999).astype(dtype)
    found = result_of(getattr(reg, name), target, a, MASK)
    assert_same(
        found, np.pad(tree(zeroed(a, MASK).astype(target), results), (0, found.size - results))
    )


@pytest.mark.parametrize(
    ("dtype", "kind"),
    [("float32", Kind.MAX), ("float16", Kind.MIN), ("uint16", Kind.MAX), ("int64", Kind.MIN)],
)
def test_extremes_come_with_their_first_index(dtype, kind):
    special = values(dtype)
    pick, on = np.argmax if kind == Kind.MAX else np.argmin, MASK[:: special.itemsize]
    for a in (special, np.random.default_rng(0).integers(1, 9, special.size).astype(dtype)):
        expected, index = np.zeros_like(a), np.flatnonzero(on)[pick(a[on])]
        expected[0], expected.view(f"u{a.itemsize}")[1] = a[index], index
        assert_same(result_of(reg.reduce, dtype, a, MASK, kind), expected)


def test_extremes_of_blocks_and_of_nothing():
    a = values("float32")
    expected = np.where(MASK[::4], a, -np.inf).reshape(8, 8).max(axis=1)
    assert_same(
        result_of(reg.reduce_data_block, "float32", a, MASK, Kind.MAX), np.pad(expected, (0, 56))
    )
    assert result_of(reg.reduce, "float32", a, ~ALL, Kind.MAX)[0] == -np.inf


def test_packing():
    a, longs = values("int16"), values("int64", size=512)
    assert_same(result_of(reg.pack, "uint8", a, HIGH), np.pad(a.astype(np.uint8), (128, 0)))
    assert_same(result_of(reg.pack, "uint32", longs), longs.astype(np.uint32))
    assert_same(result_of(reg.unpack, "int32", a, HIGH), a[64:].astype(np.int32))
    assert_same(result_of(reg.pack, bool, MASK), np.pad(MASK[::2], (0, 128)))
    assert_same(result_of(reg.unpack, bool, MASK, HIGH), np.c_[MASK[128:], ~ALL[128:]].ravel())


@pytest.mark.parametrize("on_masks", [False, True])
def test_interleaving_in_place(on_masks):
    a, b = (MASK, bits(1)) if on_masks else (values("int32"), values("int32", 1))

    def body(first, second):
        for instruction in (reg.interleave, reg.de_interleave):
            instruction(first, second, first, second, *[asc.int32] * on_masks)
            yield from (first, second)

    low, high, even, odd = in_registers(body, a, b)
    assert_same(np.r_[low, high], np.c_[a.reshape(64, -1), b.reshape(64, -1)].ravel())
    assert_same(np.r_[even, odd], np.r_[a, b])


def test_logic_on_masks():
    a, b = bits(1), bits(2)
    assert_same(result_of(reg.bitwise_xor, bool, a, b, MASK), (a ^ b) & MASK)
    assert_same(result_of(reg.bitwise_not, bool, a, MASK), ~a & MASK)
    assert_same(result_of(reg.select, bool, a, b, MASK), np.where(MASK, a, b))
    assert_same(result_of(reg.move, bool, a, MASK), a & MASK)


def test_masks_from_packed_bits():
    a = values("uint16")
    expected = np.unpackbits(a[24:32].view(np.uint8), bitorder="little").repeat(2) == 1
    assert_same(result_of(reg.mask_gen_with_reg_tensor, bool, a, 3), expected)
    with pytest.raises(ae.KernelFault, match="offset is 16, and must be from 0 to 15"):
        result_of(reg.mask_gen_with_reg_tensor, bool, a, 16)


def test_indices_and_counts():
    a, index, on = values("float32"), values("uint32"), MASK[::2]
    assert_same(result_of(reg.permute, "float32", a, index), a[index % 64])
    assert_same(result_of(reg.unsqueeze, "int16", MASK), (on.cumsum() - on).astype(np.int16))

    def body(_):
        up, down = blank("int8"), blank("float16")
        reg.arange(up, 127)
        reg.arange(down, 0.5, reg.IndexOrder.DECREASE_ORDER)
        return up, down

    up, down = in_registers(body, a)
    assert_same(up, np.arange(127, 383).astype(np.int8))
    assert_same(down, np.arange(127.5, 0, -1).astype(np.float16))


def test_histograms_add_to_dst():
    a, before = values("uint8"), values("uint16")

    def body(dst, src, mask):
        reg.histograms(dst, src, mask)
        yield dst
        reg.histograms(dst, src, mask, reg.HistogramsBinType.BIN1, reg.HistogramsType.ACCUMULATE)
        yield dst

    first, second = in_registers(body, before, a, MASK)
    counts = np.bincount(a[MASK], minlength=256)
    assert_same(first - before, counts[:128].astype(np.uint16))
    assert_same(second - first, counts.cumsum()[128:].astype(np.uint16))


@pytest.mark.parametrize(
    ("name", "dtype", "options", "message"),
    [
        ("mul", "int8", {}, "on int8"),
        ("sub", "int8", {"mode": reg.MaskMergeMode.MERGING}, "with MERGING"),
        ("add", "uint8", {}, "cannot mix"),
    ],
)
def test_refusals(name, dtype, options, message):
    with pytest.raises(ae.KernelFault, match=message):
        result_of(getattr(reg, name), dtype, values("int8"), values("int8"), ALL, **options)
