"""Undefined data in registers, masks and counts, and the repairs that its reports give."""

import pytest

import aicore_emu.lang as asc
from support.faults import copy_exactly, drain, faults, filled, memory, only, scratch

WITH_SCALAR = asc.SelMode.VSEL_TENSOR_SCALAR_MODE


def check(kernel, *arguments, **options):
    return faults(kernel, *arguments, auto_sync=True, **options)


def compared(pipe, undefined):
    """Defined values, and the bits of a comparison of 64 lanes, of which some are undefined."""
    values, x = scratch(pipe, 64, "values"), scratch(pipe, 64, "x")
    bits = scratch(pipe, 32, "bits", asc.uint8)
    asc.duplicate(values, 2, 64)
    asc.duplicate(x, 1, [2**64 - 1 - sum(1 << lane for lane in undefined), 0], 1)
    asc.compare_scalar(bits, x, 0.5, asc.CMPMODE.GT, 64)
    return values, bits


def undefined_lanes(make_bits):
    """Those of a selection by the bits that `make_bits` returns."""

    def kernel(lane):
        values, bits = make_bits(asc.TPipe())
        asc.select(values, bits, values, 0, WITH_SCALAR, 64)
        values.get_value(lane)

    return [lane for lane in range(64) if check(kernel, lane)]


def test_each_lane_of_a_comparison_is_followed():
    lanes = [0, 9, 15, 60, 61, 62, 63]
    assert undefined_lanes(lambda pipe: compared(pipe, lanes)) == lanes


def test_masks_that_are_combined_and_copied_keep_their_lanes():
    def combined(pipe):
        values, first = compared(pipe, [3, 20])
        _, second = compared(pipe, [5, 63])
        words, moved = first.reinterpret_cast(asc.uint16), scratch(pipe, 32, "moved", asc.uint8)
        asc.bitwise_and(words, words, second.reinterpret_cast(asc.uint16), 4)
        asc.bitwise_not(words, words, 4)
        asc.data_copy(moved, first, 32)
        return values, moved

    assert undefined_lanes(combined) == [3, 5, 20, 63]


@pytest.mark.parametrize(("count", "reported"), [(60, False), (61, True)])
def test_a_mask_keeps_its_lanes_through_gm(count, reported):
    def kernel(between, y):
        values, bits = compared(asc.TPipe(), [60])
        drain()
        copy_exactly(between, bits.reinterpret_cast(asc.float32), 2)
        drain()
        copy_exactly(bits.reinterpret_cast(asc.float32), between, 2)
        drain()
        asc.select(values, bits, values, 0, WITH_SCALAR, count)
        drain()
        copy_exactly(y, values, count)

    found = check(kernel, memory("workspace", 2), memory("output", count))
    if reported:
        assert "what uses the bits" in only(found, "undefined-data", "compare_scalar").repair
    else:
        assert not found


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize(
    ("call", "settling", "passing"), [(asc.bitwise_and, 0, 0x0100), (asc.bitwise_or, -1, -2)]
)
def test_defined_bits_mask_undefined_ones_off(call, settling, passing, swapped):
    def kernel(lane):
        pipe = asc.TPipe()
        junk, mask, y = (scratch(pipe, 200, name, asc.int16) for name in ("junk", "mask", "y"))
        asc.duplicate(mask, settling, 200)
        for place in (5, 150):
            mask.set_value(place, passing)
        drain()
        call(y, *((mask, junk) if swapped else (junk, mask)), 200)
        y.get_value(lane)

    assert [lane for lane in (0, 5, 6, 22, 133, 150, 199) if check(kernel, lane)] == [5, 150]


def test_arithmetic_on_a_mask_mixes_its_bits():
    def doubled(pipe):
        values, bits = compared(pipe, [17])
        words = bits.reinterpret_cast(asc.int16)
        asc.add(words, words, words, 4)
        return values, bits

    assert undefined_lanes(doubled) == list(range(16, 32))


def test_the_count_of_gather_mask_depends_on_every_bit_of_its_pattern():
    def kernel(lanes, kept):
        pipe = asc.TPipe()
        values, bits = compared(pipe, [60])
        words, other = bits.reinterpret_cast(asc.int16), scratch(pipe, 16, "other", asc.int16)
        asc.duplicate(other, kept, 16)
        asc.bitwise_and(words, words, other, 4)
        pattern = bits.reinterpret_cast(asc.uint32)
        asc.gather_mask(values, values, pattern, True, lanes, asc.GatherMaskParams())

    assert not check(kernel, 60, -1)
    assert not check(kernel, 61, 0)
    only(check(kernel, 61, -1), "undefined-data", "compare_scalar", "gather_mask")


def test_an_undefined_offset_of_gather():
    def kernel(bounded, used):
        pipe = asc.TPipe()
        src, dst = scratch(pipe, 8, "src"), scratch(pipe, 8, "dst")
        offsets, limit = (
            scratch(pipe, 16, "offsets", asc.uint16),
            scratch(pipe, 16, "limit", asc.uint16),
        )
        asc.duplicate(src, 1, 8)
        asc.duplicate(offsets, 0, 14)
        if bounded:
            asc.duplicate(limit.reinterpret_cast(asc.uint32), 4, 8)
            asc.bitwise_and(offsets, offsets, limit, 16)
        asc.gather(dst, src, offsets.reinterpret_cast(asc.uint32), 0, 8)
        dst.get_value(used)

    assert not check(kernel, True, 6)
    only(check(kernel, True, 7), "undefined-data", "bitwise_and", "get_value")
    assert {fault.kind for fault in check(kernel, False, 6)} == {"undefined-data", "local-overrun"}


@pytest.mark.parametrize(
    ("counts", "reported"), [((64,), True), ((32,), False), ((64, 32), False), ((32, 64), True)]
)
def test_the_accumulator_is_as_defined_as_the_last_sum(counts, reported):
    def kernel():
        t = scratch(asc.TPipe(), 256)
        asc.duplicate(t, 1, 32)
        for count in counts:
            asc.reduce_sum(t[128:], t, t[192:], count)
        asc.get_acc_val()

    found = check(kernel)
    assert only(found, "undefined-data", "reduce_sum", "get_acc_val") if reported else not found


@pytest.mark.parametrize(
    "reduce",
    [
        lambda t, count: asc.reduce_max(t[64:], t, t[128:], count, True),
        lambda t, count: asc.whole_reduce_max(t[64:], t, count, 1),
    ],
)
def test_the_index_of_a_maximum_depends_on_every_lane(reduce):
    def kernel(count):
        t = scratch(asc.TPipe(), 256)
        asc.duplicate(t, 1, 32)
        reduce(t, count)
        t.reinterpret_cast(asc.uint32).get_int(65)

    only(check(kernel, 33), "undefined-data", see="get_int")
    assert not check(kernel, 32)


weighted_columns = asc.vector_reduce(lambda x, weight: x * weight, "sum")


@pytest.mark.parametrize(
    ("weights", "column", "reported"), [(2, 6, False), (2, 7, True), (1, 6, True)]
)
def test_columns_of_a_weighted_sum_stay_apart(weights, column, reported):
    def kernel():
        t = scratch(asc.TPipe(), 64)
        asc.duplicate(t, 1, 15)
        asc.duplicate(t[16:], 1, weights)
        weighted_columns(asc.Tile(t[32:], asc.Per.COLUMN), t, asc.Tile(t[16:], asc.Per.ROW), 2, 8)
        t.get_value(32 + column)

    assert bool(check(kernel, soc="950")) == reported


def _gated(x, gate):
    return asc.where(gate > 0, x / 2, 0), gate + 1


gated = asc.vector_map(_gated, results=2)
gated_sums = asc.vector_reduce(lambda x, gate: asc.where(gate > 0, x, 0), "sum")


@pytest.mark.parametrize(
    ("opened", "result", "column", "reported"),
    [
        (66, 0, 66, False),
        (67, 0, 66, True),
        (67, 0, 65, False),
        (67, 1, 66, False),
        (66, 0, 69, True),
        (66, 1, 69, True),
    ],
)
def test_a_map_follows_what_each_element_uses(opened, result, column, reported):
    """x is defined in 66 columns of its second row, and the gate in 69."""

    def kernel():
        pipe = asc.TPipe()
        x, gate, *results = (scratch(pipe, 144, name) for name in ("x", "gate", "y", "z"))
        asc.duplicate(x, 1, 72 + 66)
        asc.duplicate(gate, 0, 69)
        asc.duplicate(gate, 1, opened)
        gated(*results, x, asc.Tile(gate, asc.Per.COLUMN), 2, 70)
        results[result].get_value(72 + column)

    assert bool(check(kernel, soc="950")) == reported


@pytest.mark.parametrize(
    ("opened", "totals", "row", "reported"),
    [(5, 2, 1, False), (6, 2, 1, True), (6, 2, 0, False), (5, 1, 1, True), (5, 1, 0, False)],
)
def test_a_reduction_follows_what_each_element_uses(opened, totals, row, reported):
    def kernel():
        pipe = asc.TPipe()
        x, gate, sums = (scratch(pipe, 16, name) for name in ("x", "gate", "sums"))
        asc.duplicate(x, 1, 8 + 5)
        asc.duplicate(gate, 0, 8)
        asc.duplicate(gate, 1, opened)
        asc.duplicate(sums, 0, totals)
        gated_sums(asc.Tile(sums, asc.Per.ROW), x, asc.Tile(gate, asc.Per.COLUMN), 2, 8, True)
        sums.get_value(row)

    assert bool(check(kernel, soc="950")) == reported


def test_a_scalar_from_gm_blames_the_first_read_and_not_the_store():
    def kernel(between):
        t = scratch(asc.TPipe(), 8)
        asc.abs(t, t, 8)
        drain()
        asc.data_copy(between, t, 8)
        drain()
        between.get_value(0)

    only(check(kernel, memory("workspace", 8)), "undefined-data", "asc.abs", "get_value")


def summing(total, y, clear):
    t = filled(8, 0)
    if clear:
        if asc.get_block_idx() == 0:
            asc.data_copy(total, t, 8)
        asc.sync_all()
    asc.set_atomic_add(asc.float32)
    asc.data_copy(total, t, 8)
    asc.set_atomic_none()
    asc.sync_all()
    if asc.get_block_idx() == 1:
        asc.data_copy(t, total, 8)
        drain()
        asc.data_copy(y, t, 8)


def test_an_uncleared_workspace_is_blamed_on_the_atomic_add():
    def run(role, clear):
        return check(summing, memory(role, 8), memory("output", 8), clear, blocks=3)

    fault = only(run("workspace", False), "undefined-data", "data_copy(total", "data_copy(y")
    assert fault.message.startswith("the atomic add of data_copy combines with elements 0 to 7")
    assert (fault.core, fault.buffer) == (0, "total")
    assert f":{summing.__code__.co_firstlineno + 6}" in fault.details[0]
    assert fault.repair.startswith("clear total first")
    assert not run("workspace", True) + run("inout", False)
    assert any(
        "set_atomic_add" in fault.other_site.text and fault.repair.startswith("clear total")
        for fault in run("output", False)
    )


def test_the_repair_for_a_count_that_is_too_high():
    def kernel(y, written, count):
        t = scratch(asc.TPipe(), 64)
        asc.duplicate(t, 1, written)
        asc.whole_reduce_sum(t, t, count, 1)
        drain()
        copy_exactly(y, t, 1)

    y = memory("output", 1)
    repair = only(check(kernel, y, 40, 64), "undefined-data").repair
    assert "lower the count or the mask" in repair
    assert not check(kernel, y, 40, 40)
    assert "give the rest a value" in repair
    assert not check(kernel, y, 64, 64)


def test_the_repair_for_a_source_that_served_as_scratch():
    def kernel(saved):
        t = filled(256)
        asc.adds(t[128:], t, 0, 64)
        asc.reduce_max(t[192:], t, t, 64)
        asc.abs(t[64:], t[128:] if saved else t, 64)
        t.get_value(64)

    repair = only(check(kernel, False), "undefined-data", "asc.abs").repair
    assert repair.startswith("copy what is needed elsewhere before reduce_max")
    assert not check(kernel, True)


@pytest.mark.parametrize(("lane", "reported"), [(3, False), (4, True)])
def test_undefined_data_in_a_first_repeat_reaches_those_that_accumulate_onto_it(lane, reported):
    def kernel():
        t = scratch(asc.TPipe(), 256)
        asc.duplicate(t, 1, 132)
        asc.duplicate(t[192:], 1, 64)
        asc.add(t, t[128:], t, 64, 2, asc.BinaryRepeatParams(1, 1, 1, 8, 8, 0))
        t.get_value(64 + lane)

    assert bool(check(kernel)) == reported


def test_the_repairs_for_a_load_and_a_scalar_of_what_was_never_written():
    def kernel(between, written, read, load):
        t = filled(8)
        copy_exactly(between, t, written)
        drain()
        if load:
            copy_exactly(t, between, read)
        (t if load else between).get_value(read - 1)

    for load, words in (True, "write those elements first"), (False, "write that element first"):
        between = memory("workspace", 8)
        assert words in only(check(kernel, between, 4, 8, load), "undefined-data").repair
        assert not check(kernel, between, 8, 8, load) + check(kernel, between, 4, 4, load)
