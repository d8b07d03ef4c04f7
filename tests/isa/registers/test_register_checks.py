"""What is a fault in a vector function, and what is the normal idiom."""

import numpy as np
import pytest

import aicore_emu.lang as asc
from aicore_emu.lang import reg
from support.faults import drain, faults, scratch

F32, MemType = asc.float32, reg.MemType


def found(body, count=40, settle=drain, **options):
    """`body(dst, src)` gets 40 defined elements in 48, and `count` of dst's 128 go to GM."""

    def kernel(x, y):
        pipe = asc.TPipe()
        src, dst = scratch(pipe, 48, "src", F32), scratch(pipe, 128, "dst", F32)
        asc.data_copy(src, x, 40)
        settle()
        reg.vector_function(body)(dst, src)
        drain()
        asc.data_copy(y, dst, count)

    x, y = np.ones(40, np.float32), np.zeros(count, np.float32)
    return faults(kernel, x, y, **{"soc": "Ascend950", **options})


def only(body, **options):
    (fault,) = found(body, **options)
    return fault


def first(count):
    mask = reg.MaskReg()
    reg.update_mask(mask, F32, count)
    return mask


def loaded(src):
    values = reg.RegTensor(F32)
    reg.load_align(values, src)
    return values


def doubling(added, stored):
    def body(dst, src):
        values = loaded(src)
        reg.add(values, values, values, first(added))
        reg.store_align(dst, values, first(stored))

    return body


@pytest.mark.parametrize(("added", "stored", "count"), [(40, 64, 64), (64, 40, 40), (64, 64, 40)])
def test_lanes_past_the_data_and_the_buffer_are_harmless_if_never_used(added, stored, count):
    assert found(doubling(added, stored), count) == []


@pytest.mark.parametrize("lanes", [41, 64])
def test_an_undefined_lane_is_followed_to_the_output_and_blamed_on_its_load(lanes):
    fault = found(doubling(lanes, 64), 64)[0]
    assert fault.kind == "undefined-data"
    assert "load_align" in fault.site.text
    assert (fault.buffer, fault.byte_range) == ("src", (160, 192))


def test_a_load_past_the_buffer_does_not_take_its_neighbour_for_data():
    def body(dst, src):
        ones = reg.RegTensor(F32)
        reg.duplicate(ones, 1)
        reg.store_align(dst, ones, first(64))
        reg.local_mem_bar(MemType.VEC_ALL, MemType.VEC_ALL)
        reg.store_align(dst, loaded(src[32:]), first(8))
        reg.store_align(dst[8:], loaded(src[48:]), first(8))

    fault = only(body)
    assert (fault.kind, fault.buffer, fault.byte_range[0]) == ("undefined-data", "src", 192)


def test_merging_into_a_register_that_was_never_set_leaves_lanes_undefined():
    def body(dst, src):
        total = reg.RegTensor(F32)
        reg.duplicate(total, 1, first(32), reg.MaskMergeMode.MERGING)
        reg.store_align(dst, total, first(40))

    assert found(body, 32) == []
    assert "a register that was never set" in only(body).message


def test_a_gather_is_undefined_only_where_it_takes_undefined_elements():
    def gathering(element):
        def body(dst, src):
            index, values = reg.RegTensor(asc.uint32), reg.RegTensor(F32)
            reg.duplicate(index, element, first(1))
            reg.gather_from(values, src, index, first(64))
            reg.store_align(dst, values, first(64))

        return body

    assert found(gathering(39)) == []
    assert [only(gathering(element)).byte_range for element in (40, 50)] == [(160, 164), (200, 204)]
    assert only(gathering(1 << 20)).kind == "local-overrun"


def test_only_enabled_lanes_are_held_to_the_buffer():
    def storing(count):
        return lambda dst, src: reg.store_align(dst[96:], loaded(src), first(count))

    assert found(storing(32), checks="basic") == []
    fault = only(storing(33), checks="basic")
    assert (fault.kind, fault.buffer, fault.byte_range) == ("local-overrun", "dst", (384, 516))


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (lambda dst, src: reg.load_align(reg.RegTensor(F32), src[4:]), "misaligned"),
        (lambda dst, src: reg.store_align(dst[4:], loaded(src), first(1)), "misaligned"),
        (lambda dst, src: reg.load_align(reg.RegTensor(F32), src[-8:]), "local-overrun"),
        (lambda dst, src: reg.store(dst, loaded(src), 65), "field-range"),
        (lambda dst, src: reg.store(dst, loaded(src), -1), "field-range"),
        (
            lambda dst, src: reg.load_unalign(loaded(src), reg.UnalignReg(), src[1:]),
            "unset-register",
        ),
        (lambda dst, src: asc.duplicate(dst, 1, 40), "not-on-chip"),
        (lambda dst, src: reg.local_mem_bar(MemType.VEC_LOAD, MemType.VEC_LOAD), "not-on-chip"),
        (lambda dst, src: [reg.MaskReg() for _ in range(600)], "capacity"),
    ],
)
def test_misuse_is_a_fault_at_its_line(body, kind):
    fault = only(body, checks="basic")
    assert (fault.kind, fault.site.line) == (kind, body.__code__.co_firstlineno)


def test_registers_need_a_vector_function_and_the_950():
    (outside,) = faults(lambda: reg.MaskReg() and None, soc="Ascend950")
    assert "only inside a vector function" in outside.message
    assert "only the 950" in only(doubling(1, 1), soc="Ascend910B2").message


def test_an_inner_function_frees_its_registers():
    inner = reg.vector_function(doubling(40, 40))

    def body(dst, src):
        for _ in range(200):
            inner(dst, src)

    assert found(body, checks="basic") == []


def test_bytes_left_in_an_unaligned_register_never_reach_ub():
    def body(dst, src):
        reg.store_unalign(dst, loaded(src), reg.UnalignReg(), 39)

    assert found(body, 32)[0].kind == "unset-register"
    assert "undefined-data" in [fault.kind for fault in found(body, 40)]


def through_ub(between, same_register=False, used=40):
    def body(dst, src):
        values = loaded(src)
        reg.store_align(dst[88:], values, first(40))
        between()
        again = values if same_register else reg.RegTensor(F32)
        reg.load_align(again, dst[128 - used - 40 :])
        reg.store_align(dst, again, first(40))

    return body


def test_a_load_of_what_was_just_stored_is_a_race_with_both_lines():
    fault = only(through_ub(lambda: None, used=0))
    assert (fault.kind, fault.severity, fault.byte_range) == ("race", "error", (352, 512))
    assert "load_align(again" in fault.site.text
    assert "store_align(dst[88:]" in fault.other_site.text
    assert "VEC_STORE, reg.MemType.VEC_LOAD" in fault.repair
    wrong_way = through_ub(lambda: reg.local_mem_bar(MemType.VEC_LOAD, MemType.VEC_STORE), used=0)
    assert only(wrong_way).kind == "race"


def test_a_barrier_the_same_register_or_a_mask_removes_that_race():
    barred = through_ub(lambda: reg.local_mem_bar(MemType.VEC_STORE, MemType.VEC_LOAD), used=0)
    assert found(barred) == found(through_ub(lambda: None, same_register=True, used=0)) == []
    # The stored bytes now come in after the 40 lanes that are used, which are undefined.
    assert [fault.kind for fault in found(through_ub(lambda: None))] == ["undefined-data"]


def zeros():
    return made(reg.duplicate, F32, 0)


def access(kind, tile, dst):
    """To the first elements of the tile. What is loaded goes on to dst."""
    if kind == MemType.VEC_STORE:
        reg.store_align(tile, zeros(), first(8))
    elif kind == MemType.VEC_LOAD:
        reg.store_align(dst[64:], loaded(tile), first(8))
    elif kind == MemType.SCALAR_STORE:
        tile.set_value(1, 2)
    else:
        tile.get_value(1)


def in_turn(earlier, later, *barriers, offset=0):
    def body(dst, src):
        reg.store_align(dst, zeros(), first(40))
        access(earlier, src, dst)
        for barrier in barriers:
            reg.local_mem_bar(*barrier)
        access(later, src[offset:], dst[8:])

    return body


@pytest.mark.parametrize("auto_sync", [False, True])
@pytest.mark.parametrize(
    ("earlier", "later", "severity"),
    [
        (MemType.VEC_STORE, MemType.VEC_LOAD, "error"),
        (MemType.VEC_STORE, MemType.VEC_STORE, "error"),
        (MemType.VEC_STORE, MemType.SCALAR_LOAD, "error"),
        (MemType.VEC_STORE, MemType.SCALAR_STORE, "error"),
        (MemType.SCALAR_STORE, MemType.VEC_LOAD, "error"),
        (MemType.SCALAR_STORE, MemType.VEC_STORE, "error"),
        (MemType.VEC_LOAD, MemType.VEC_STORE, "warning"),
        (MemType.VEC_LOAD, MemType.SCALAR_STORE, "warning"),
        (MemType.SCALAR_LOAD, MemType.VEC_STORE, "warning"),
    ],
)
def test_each_pair_of_accesses_needs_its_own_barrier(earlier, later, severity, auto_sync):
    fault = only(in_turn(earlier, later), auto_sync=auto_sync)
    assert (fault.kind, fault.severity, fault.buffer) == ("race", severity, "src")
    assert fault.site
    assert fault.other_site
    assert f"{earlier}, reg.MemType.{later}" in fault.repair
    units = [MemType[f"{kind.name.partition('_')[0]}_ALL"] for kind in (earlier, later)]
    for barrier in ((earlier, later), units):
        assert found(in_turn(earlier, later, barrier), auto_sync=auto_sync) == []
    if earlier != later:
        assert only(in_turn(earlier, later, (later, earlier)), auto_sync=auto_sync).kind == "race"
    if earlier != MemType.VEC_LOAD:
        assert found(in_turn(earlier, later, offset=8), auto_sync=auto_sync) == []


def test_a_scalar_of_a_vector_function_waits_for_copies_as_the_vector_pipe_does():
    def settle():
        asc.set_flag(asc.HardEvent.MTE2_V)
        asc.wait_flag(asc.HardEvent.MTE2_V)

    body = in_turn(MemType.SCALAR_STORE, MemType.SCALAR_LOAD)
    assert found(body, settle=settle) == []
    fault = only(body, settle=lambda: None, auto_sync=True)
    assert (fault.kind, fault.pipe) == ("race", "PIPE_V")


def test_loaded_data_over_a_fill_is_only_a_warning():
    def body(dst, src):
        reg.store_align(dst, zeros(), first(64))
        reg.store_align(dst, loaded(src), first(8))

    assert only(body).severity == "warning"


@pytest.mark.parametrize("order", ["register", "reloaded", "two barriers", "chain of barriers"])
def test_stores_may_be_in_order_without_a_barrier_of_their_own(order):
    def body(dst, src):
        values = loaded(src)
        reg.store_align(dst, values, first(40))
        if order == "register":
            second = values
        elif order == "reloaded":
            reg.load_align(values, dst)
            second = made(reg.abs, F32, values, first(40))
        else:
            reg.local_mem_bar(MemType.VEC_STORE, MemType.VEC_LOAD)
            second = loaded(src)
            if order == "two barriers":
                reg.local_mem_bar(MemType.VEC_STORE, MemType.VEC_LOAD)
            else:
                reg.local_mem_bar(MemType.VEC_LOAD, MemType.VEC_STORE)
                second = zeros()
        reg.store_align(dst, second, first(40))

    assert found(body) == []


@pytest.mark.parametrize(
    ("soc", "is_pad"), [("Ascend950", True), ("Ascend950", False), ("Ascend910B2", True)]
)
def test_only_on_the_950_does_is_pad_alone_give_the_filler_its_value(soc, is_pad):
    def kernel(x, y):
        tile, padding = scratch(asc.TPipe(), 8), asc.DataCopyPadExtParams(is_pad, 0, 0, 7)
        asc.data_copy_pad(tile, x, asc.DataCopyExtParams(1, 12), padding)
        drain()
        asc.data_copy(y, tile, 8)

    y, is_given = np.zeros(8, np.float32), soc == "Ascend950" and is_pad
    kinds = [fault.kind for fault in faults(kernel, np.float32([1, 2, 3]), y, soc=soc)]
    assert kinds == ([] if is_given else ["undefined-data"])
    assert y.tolist() == [1, 2, 3, *[7 if is_given else 1] * 5]


@pytest.mark.parametrize(
    ("soc", "put_back", "severity"),
    [("Ascend950", True, "warning"), ("Ascend950", False, "error"), ("Ascend910B2", True, "error")],
)
def test_only_the_950_may_free_a_tensor_that_it_has_put_back_in_its_queue(soc, put_back, severity):
    def kernel():
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECOUT)
        pipe.init_buffer(queue, 2, 32)
        for _ in range(10):
            tile = queue.alloc_tensor(F32)
            queue.enque(tile)
            if put_back:
                queue.enque(queue.deque(F32))
            queue.free_tensor(tile)

    (fault,) = faults(kernel, soc=soc)
    assert (fault.kind, fault.severity) == ("queue-misuse", severity)


def test_a_store_that_depends_on_its_load_needs_no_barrier():
    def body(dst, src):
        for _ in range(2):
            values, total = loaded(src), reg.RegTensor(F32)
            reg.add(total, values, values, first(40))
            reg.store_align(src, total, first(40))
            reg.local_mem_bar(MemType.VEC_STORE, MemType.VEC_LOAD)
        reg.store_align(dst, loaded(src), first(40))

    assert found(body) == []


def test_the_first_nan_is_traced_to_its_store():
    def body(dst, src):
        zeros = reg.RegTensor(F32)
        reg.duplicate(zeros, 0)
        reg.div(zeros, zeros, zeros, first(40))
        reg.store_align(dst, zeros, first(40))

    fault = only(body, checks="basic", trace_nan=True)
    assert (fault.kind, fault.instruction) == ("first-nan", "reg.store_align")


def test_a_function_cannot_start_while_its_pipe_waits_for_a_later_flag():
    fault = only(doubling(40, 40), settle=lambda: asc.wait_flag(asc.HardEvent.MTE2_V))
    assert fault.kind == "not-emulated"


def test_a_load_races_with_the_copy_that_fills_its_buffer():
    fault = only(doubling(40, 40), settle=lambda: None)
    assert (fault.kind, fault.pipe, fault.buffer) == ("race", "PIPE_V", "src")
    assert "load_align" in fault.site.text
    assert "data_copy(src" in fault.other_site.text


def made(instruction, dtype, *arguments):
    dst = reg.RegTensor(dtype) if dtype else reg.MaskReg()
    instruction(dst, *arguments)
    return dst


def as_words(register):
    return register.reinterpret_cast(asc.uint32)


def positive(values):
    return made(reg.compares, None, values, 0, first(64), asc.CMPMODE.GT)


def by_turns(values):
    low, high = reg.RegTensor(F32), reg.RegTensor(F32)
    reg.interleave(low, high, values, values)
    return high


def other_layout(values):
    halves = made(reg.cast, asc.float16, values, first(64))
    everything = made(reg.create_mask, None, asc.float16)
    return made(reg.cast, F32, halves, everything, asc.RoundMode.UNKNOWN, reg.RegLayout.ONE)


def in_range_and_positive(values):
    mask = made(reg.bitwise_and, None, positive(values), first(40), first(64))
    return made(reg.abs, F32, values, mask)


def counting():
    return as_words(made(reg.arange, asc.int32, 8))


# From a register with 40 defined lanes, each makes one with that many defined lanes at its start.
FOLLOWED = {
    "cast": (lambda x: made(reg.cast, asc.int16, x, first(64)), 40),
    "masked cast": (lambda x: made(reg.cast, asc.int16, x, first(40)), 64),
    "zeros of a layout": (other_layout, 64),
    "select": (lambda x: made(reg.select, F32, x, made(reg.duplicate, F32, 0), first(40)), 64),
    "undefined choice": (
        lambda x: made(reg.select, F32, *[made(reg.duplicate, F32, 0)] * 2, positive(x)),
        40,
    ),
    "and with a clear mask": (in_range_and_positive, 64),
    "masked reduce": (lambda x: made(reg.reduce, F32, x, first(40), reg.ReduceType.MAX), 64),
    "reduce": (lambda x: made(reg.reduce, F32, x, first(41), reg.ReduceType.MAX), 0),
    "blocks": (lambda x: made(reg.reduce_data_block, F32, x, first(64)), 5),
    "pack": (lambda x: made(reg.pack, asc.uint16, as_words(x)), 20),
    "unpack": (
        lambda x: made(
            reg.unpack, asc.int32, x.reinterpret_cast(asc.int16), reg.HighLowPart.HIGHEST
        ),
        16,
    ),
    "interleave": (by_turns, 16),
    "permute": (lambda x: made(reg.permute, F32, x, counting()), 32),
    "unsqueeze": (lambda x: made(reg.unsqueeze, asc.int32, positive(x)), 41),
    "mask from bits": (
        lambda x: made(reg.duplicate, F32, 1, made(reg.mask_gen_with_reg_tensor, None, x, 20)),
        0,
    ),
}


@pytest.mark.parametrize("name", FOLLOWED)
def test_undefined_lanes_spread_exactly_as_far_as_they_matter(name):
    make, defined = FOLLOWED[name]

    def storing(count):
        def body(dst, src):
            reg.store_align(dst, made(reg.duplicate, F32, 0), first(64))
            reg.local_mem_bar(MemType.VEC_ALL, MemType.VEC_ALL)
            reg.store_align(dst, make(loaded(src)).reinterpret_cast(F32), first(count))

        return [fault.kind for fault in found(body, 64)]

    assert storing(defined) == []
    assert defined == 64 or storing(defined + 1) == ["undefined-data"]
