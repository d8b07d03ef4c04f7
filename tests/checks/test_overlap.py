"""Operands that overlap, for the instructions whose dst is laid out unlike their source."""

import itertools

import numpy as np
import pytest

import aicore_emu.lang as asc
from aicore_emu.machine.forms import Variant
from aicore_emu.machine.propagation import Overlap
from support.faults import drain, faults, filled, only, scratch
from support.vector_unit import assert_same, run

OWN_PLACE = 1024


def blocks(t):
    return [t[8 * block :] for block in range(16)]


def as_(t, dtype):
    return t.reinterpret_cast(dtype)


def evens(dst, t):
    asc.gather_mask(dst, t, 1, False, 0, asc.GatherMaskParams(1, 4, 8, 0))


def by_pattern(dst, t):
    asc.gather_mask(dst, t[256:], as_(t, asc.uint32), False, 0, asc.GatherMaskParams(1, 2, 8, 0))


def transposed(times):
    params = asc.TransDataTo5HDParams(False, False, times, *[16 * (times > 1)] * 2)
    return lambda dst, t: asc.trans_data_to_5hd(blocks(dst), blocks(t), params)


def selected(dst, t):
    asc.select(dst, as_(t, asc.uint8), t[256:], 0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 128)


def test_an_instruction_that_names_no_rule_allows_no_overlap():
    assert Variant().overlap == Overlap.NONE


@pytest.mark.parametrize(
    ("call", "allowed", "refused"),
    [
        (evens, [0, 256], [8, 64]),
        (by_pattern, [8, 256], [0]),
        (transposed(1), [0, 128], [8, 64]),
        (transposed(2), [0, 256], [64, 128]),
        (selected, [8, 256], [0]),
        (lambda tmp, t: asc.reduce_sum(t[512:], t, tmp, 64, 4, 8), [0, 256], [64, 192]),
        (lambda tmp, t: asc.reduce_max(t[512:], t, tmp, 256), [0, 256], [64]),
        (lambda dst, t: asc.whole_reduce_max(dst, t, 1, 1, 8, 1, 8), [0], []),
        (lambda dst, t: asc.whole_reduce_sum(dst, t, 64, 2, 1, 2, 16), [0], [128]),
        (lambda dst, t: asc.block_reduce_sum(dst, t, 2, [0xFF00FF, 0]), [0], [64]),
        # Only the second run of outputs lands on the source.
        (lambda dst, t: asc.pair_reduce_sum(dst, t[16:], 1, [3 << 32 | 3, 0]), [16], [0]),
    ],
)
def test_where_dst_may_start(call, allowed, refused):
    def kernel(start):
        t = filled(2048)
        call(t[start:], t)

    for start in refused:
        assert "a place of its own" in only(faults(kernel, start), "operand-overlap").repair
    for start in [*allowed, OWN_PLACE]:
        assert not faults(kernel, start), start


def test_the_310p_stores_a_sum_before_it_reads_the_tail():
    def kernel(start):
        t = filled(256)
        asc.reduce_sum(t[start:], t, t[128:], 70)

    only(faults(kernel, 64, soc="310P"), "operand-overlap")
    assert not faults(kernel, 0, soc="310P") + faults(kernel, 64)


def test_a_widening_cast_is_sound_where_no_write_overtakes_a_read():
    def kernel(dst, src, count):
        t = filled(512)
        asc.cast(t[dst // 4 :], as_(t, asc.half)[src // 2 :], asc.RoundMode.CAST_NONE, count)

    for src, count in itertools.product(range(0, 768, 32), [1, 17, 64, 100, 200]):
        written = 128 + 4 * np.arange(count)  # bytes before each lane's own write
        read = src + 2 * np.arange(count)
        overtaken = ((read >= 128) & (read < written)).any()
        found = faults(kernel, 128, src, count)
        assert bool(found) == overtaken, (src, count)
        if found:
            assert "ends no earlier than dst" in only(found, "operand-overlap").repair
            assert not faults(kernel, 128, 128 + -(-2 * count // 32) * 32, count)


def test_a_cast_from_the_upper_half_of_its_dst_gives_the_values():
    halves = np.arange(-208, 208, dtype="f2")

    def body(t):
        asc.cast(as_(t, asc.float32), t[208:], asc.RoundMode.CAST_NONE, 208)

    assert_same(run(body, halves, checks="full")[0].view("f4"), np.arange(208))


@pytest.mark.parametrize(
    ("dtype", "start", "is_allowed"),
    [(asc.int32, 0, True), (asc.int32, 8, False), (asc.int16, 0, False), (asc.int32, 256, False)],
)
def test_a_gather_may_replace_its_offsets_and_never_its_source(dtype, start, is_allowed):
    def kernel(x):
        t = scratch(asc.TPipe(), 512, "t", asc.int32)
        asc.data_copy(t, x, 512)
        drain()
        asc.gather(as_(t[start:], dtype), as_(t[256:], dtype), as_(t, asc.uint32), 0, 200)
        drain()
        asc.data_copy(x, t, 512)

    picks = np.arange(256, dtype=np.int32)[::-1]
    x = np.concatenate([4 * picks, 1000 + picks])
    expected = x[256:][picks[:200]]
    kinds = {fault.kind for fault in faults(kernel, x)}
    assert kinds == (set() if is_allowed else {"operand-overlap"})
    if is_allowed:
        np.testing.assert_array_equal(x[:200], expected)
