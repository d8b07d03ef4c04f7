"""The compare mask: its values, and the undefined data that passes through it."""

import numpy as np
import pytest

import aicore_emu.lang as asc
from support.faults import faults, only, scratch

STRIDES = asc.BinaryRepeatParams()
BY_REGISTER = asc.SelMode.VSEL_CMPMASK_SPR
X = np.random.default_rng(0).standard_normal((2, 256))


def check(kernel, *arguments):
    return faults(kernel, *arguments, auto_sync=True)


def holding(pipe, values, dtype):
    tensor = scratch(pipe, len(values), dtype=dtype)
    for index, value in enumerate(values):
        tensor.set_value(index, value)
    return tensor


@pytest.mark.parametrize("dtype", [asc.float16, asc.float32])
def test_values(dtype):
    lanes, seen = 256 // dtype.sizeof(), {}
    first, second = X[:, : 2 * lanes].astype(dtype.storage)

    def kernel():
        pipe = asc.TPipe()
        a, b = (holding(pipe, values.tolist(), dtype) for values in (first, second))
        dst, bits = scratch(pipe, 2 * lanes, dtype=dtype), scratch(pipe, 32, dtype=asc.uint8)
        asc.compare(a, b, asc.CMPMODE.LT, lanes)
        asc.get_cmp_mask(bits[16:])
        seen["bits"] = [bits.get_int(16 + index) for index in range(16)]
        asc.select(dst, a, b, 2, STRIDES, sel_mode=BY_REGISTER)
        seen["picked"] = [dst.get_value(index) for index in range(2 * lanes)]
        asc.get_cmp_mask(bits)
        asc.set_cmp_mask(b)
        asc.select(dst, bits, a, 1, STRIDES)
        seen["scalar"] = [dst.get_value(index) for index in range(lanes)]

    assert not check(kernel)
    less = (first < second)[:lanes]
    assert bytes(seen["bits"]) == np.packbits(less, bitorder="little").tobytes().ljust(16, b"\0")
    assert seen["picked"] == np.where(np.tile(less, 2), first, second).tolist()
    assert seen["scalar"] == np.where(less, first[:lanes], second[0]).tolist()


@pytest.mark.parametrize("route", ["direct", "through_ub", "overwritten"])
def test_each_undefined_bit_is_followed(route):
    undefined = [0, 9, 63]

    def kernel(lane):
        pipe = asc.TPipe()
        values, x, bits = scratch(pipe, 64), scratch(pipe, 64), scratch(pipe, 8)
        asc.duplicate(values, 2, 64)
        asc.duplicate(x, 1, [2**64 - 1 - sum(1 << lane for lane in undefined), 0], 1)
        asc.reset_mask()
        asc.compare(x, values, asc.CMPMODE.LT, 64)
        if route != "direct":
            asc.get_cmp_mask(bits)
            asc.compare(values, values, asc.CMPMODE.LT, 64)
        if route == "through_ub":
            asc.set_cmp_mask(bits)
        asc.select(values, values, values, 1, STRIDES, sel_mode=BY_REGISTER)
        values.get_value(lane)

    reported = [lane for lane in (0, 1, 8, 9, 10, 62, 63) if check(kernel, lane)]
    assert reported == ([] if route == "overwritten" else undefined)


@pytest.mark.parametrize(("bits", "reported"), [(0xFFFF, False), (0xFFFE, True)])
def test_an_undefined_scalar_counts_only_where_it_is_picked(bits, reported):
    def kernel():
        pipe = asc.TPipe()
        values, flags = scratch(pipe, 64), holding(pipe, [bits] * 16, asc.uint16)
        asc.duplicate(values, 2, 64)
        asc.set_cmp_mask(scratch(pipe, 8))
        asc.select(values, flags, values, 1, STRIDES)
        values.get_value(0)

    assert [fault.kind for fault in check(kernel)] == ["undefined-data"] * reported


def test_the_bits_may_go_to_wider_words():
    seen = []

    def kernel():
        pipe = asc.TPipe()
        values, bits = holding(pipe, X[0, :64], asc.float32), scratch(pipe, 16, dtype=asc.uint16)
        asc.compare_scalar(bits, values, 0.0, asc.CMPMODE.GT, 64)
        seen.extend(bits.get_value(index) for index in range(4))

    assert not check(kernel)
    assert seen == np.packbits(X[0, :64] > 0, bitorder="little").view(np.uint16).tolist()


def test_a_compare_mask_that_nothing_filled_is_reported():
    only(check(lambda: asc.get_cmp_mask(scratch(asc.TPipe(), 8))), "unset-register", "compare mask")


def test_an_address_in_the_compare_mask_is_refused():
    def kernel():
        t = scratch(asc.TPipe(), 64)
        asc.select(t, t, t, 1, STRIDES, sel_mode=asc.SelMode.VSEL_TENSOR_TENSOR_MODE)

    only(check(kernel), "not-emulated", "VSEL_TENSOR_TENSOR_MODE")


@pytest.mark.parametrize("with_scalar", [False, True])
@pytest.mark.parametrize("lanes", [5, 9, 64])
def test_a_source_may_be_only_as_long_as_the_mask(lanes, with_scalar):
    seen = []

    def kernel():
        pipe = asc.TPipe()
        x, zeros = holding(pipe, X[0, :8], asc.float32), holding(pipe, [0] * 8, asc.float32)
        bits = scratch(pipe, 32, dtype=asc.uint8)
        compare, other = (asc.compare_scalar, 0.0) if with_scalar else (asc.compare, zeros)
        compare(bits, x, other, asc.CMPMODE.GT, lanes, 1)
        seen.append(bits.get_value(0))

    found = check(kernel)
    assert {fault.kind for fault in found} == {"local-overrun"}
    assert any(fault.fatal for fault in found) == (lanes > 8)
    assert seen == ([np.packbits(X[0, :5] > 0, bitorder="little")[0]] if lanes == 5 else [])
