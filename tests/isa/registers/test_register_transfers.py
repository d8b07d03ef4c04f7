"""Loads and stores of registers, against NumPy, under the full checks."""

import numpy as np
import pytest

import aicore_emu.lang as asc
from aicore_emu.lang import reg
from support.library import findings

BYTES = np.random.default_rng(5).integers(1, 256, 1024, np.uint8)
LoadDist, StoreDist, MaskDist = reg.LoadDist, reg.StoreDist, reg.MaskDist


def after(body, size, *sources, dtype=np.uint8):
    """What `body(dst, *sources)` leaves in a dst of zeros."""
    dst = np.zeros(size, dtype)
    assert findings(reg.vector_function(body), dst, *sources, soc="Ascend950") == []
    return dst


def first(dtype, count=10**6, pair=False):
    mask = reg.MaskReg()
    reg.update_mask(mask, dtype, count, pair)
    return mask


def loaded(src, *dist, pair=False):
    register = reg.RegTensor(src.dtype, pair)
    reg.load_align(register, src, *dist)
    return register


def as_(size):
    return BYTES.view(f"u{size}")


@pytest.mark.parametrize(
    ("dist", "expected"),
    [
        (LoadDist.DIST_NORM, BYTES[:256]),
        (LoadDist.DIST_BRC_B16, as_(2)[:1].repeat(128)),
        (LoadDist.DIST_BRC_B32, as_(4)[:1].repeat(64)),
        (LoadDist.DIST_US_B8, BYTES[:128].repeat(2)),
        (LoadDist.DIST_DS_B16, as_(2)[:256:2].copy()),
        (LoadDist.DIST_UNPACK_B16, as_(2)[:64].astype(np.uint32)),
        (LoadDist.DIST_UNPACK4_B8, BYTES[:64].astype(np.uint32)),
        (LoadDist.DIST_BLK, np.tile(BYTES[:32], 8)),
        (LoadDist.DIST_E2B_B16, as_(2)[:8].repeat(16)),
    ],
)
def test_a_load_spreads_its_bytes(dist, expected):
    def body(dst, src):
        reg.store_align(dst, loaded(src, dist), first(asc.uint8))

    assert after(body, 256, BYTES.copy()).tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("dist", "lanes", "expected"),
    [
        (StoreDist.DIST_NORM_B32, asc.uint32, as_(4)[:5]),
        (StoreDist.DIST_FIRST_ELEMENT_B32, asc.uint32, as_(4)[:1]),
        (StoreDist.DIST_PACK_B16, asc.uint16, as_(2)[:5].astype(np.uint8)),
        (StoreDist.DIST_PACK_B32, asc.uint32, as_(4)[:5].astype(np.uint16)),
        (StoreDist.DIST_PACK4_B32, asc.uint32, as_(4)[:5].astype(np.uint8)),
    ],
)
def test_a_store_packs_the_enabled_elements_and_touches_nothing_else(dist, lanes, expected):
    def body(dst, src):
        reg.store_align(dst, loaded(src), first(lanes, 5), dist)

    assert after(body, 32, BYTES.copy()).tobytes() == expected.tobytes().ljust(32, b"\0")


def test_two_registers_are_loaded_apart_and_stored_together():
    def body(dst, src):
        even, odd = reg.RegTensor(asc.uint16), reg.RegTensor(asc.uint16)
        reg.load_align(even, odd, src, LoadDist.DIST_DINTLV_B16)
        reg.store_align(dst, odd, even, first(asc.uint16, 1), StoreDist.DIST_INTLV_B16)

    swapped = as_(2)[:256].reshape(-1, 2)[:, ::-1]
    assert after(body, 512, BYTES.copy()).tobytes() == swapped.tobytes()


def test_a_pair_keeps_low_and_high_halves_apart():
    def body(dst, src):
        pair = loaded(src, pair=True)
        reg.store_align(dst, pair, first(asc.uint64, 40, pair=True))
        high = pair.high_halves(asc.uint32)
        reg.store_align(dst[64:].reinterpret_cast(asc.uint32), high, first(asc.uint32))

    dst = after(body, 96, as_(8).copy(), dtype=np.uint64)
    assert dst[:64].tolist() == as_(8)[:40].tolist() + [0] * 24
    assert dst[64:].tobytes() == as_(4)[1:128:2].tobytes()


@pytest.mark.parametrize(
    ("pattern", "lanes"),
    [("ALL", range(64)), ("VL3", range(3)), ("M3", range(0, 64, 3)), ("Q", range(16))],
)
def test_a_mask_has_the_lowest_bit_of_each_element(pattern, lanes):
    def body(dst):
        mask = reg.MaskReg()
        reg.create_mask(mask, asc.float32, reg.MaskPattern[pattern])
        reg.store_align(dst, mask)

    bits = np.unpackbits(after(body, 32), bitorder="little")
    assert np.flatnonzero(bits).tolist() == [4 * lane for lane in lanes]


def test_masks_are_loaded_and_stored_with_bits_doubled_or_dropped():
    def body(dst, src):
        mask, ureg = reg.MaskReg(), reg.UnalignReg()
        reg.load_align(mask, src, MaskDist.DIST_US)
        reg.store_align(dst, mask)
        reg.load_align(mask, src, MaskDist.DIST_DS)
        reg.store_align(dst[32:], mask, MaskDist.DIST_PACK)
        words = dst[48:].reinterpret_cast(asc.uint32)
        reg.store_unalign(words, mask, ureg)
        reg.store_unalign_post(words[2:], ureg)

    bits = np.unpackbits(BYTES, bitorder="little")
    expected = np.concatenate([bits[:128].repeat(2), bits[:512:4], bits[:512:8]])
    assert (
        after(body, 56, BYTES.copy()).tobytes() == np.packbits(expected, None, "little").tobytes()
    )


def test_elements_that_are_masked_off_become_zero_or_stay():
    def body(dst, src):
        values, total, everything = loaded(src), loaded(src), first(asc.int32)
        reg.add(total, values, values, first(asc.int32, 2), reg.MaskMergeMode.MERGING)
        reg.store_align(dst, total, everything)
        reg.duplicate(total, 7, first(asc.int32, 3))
        reg.store_align(dst[64:], total, everything)

    dst = after(body, 128, np.arange(1, 65, dtype=np.int32), dtype=np.int32)
    assert dst.tolist() == [2, 4, *range(3, 65), 7, 7, 7] + [0] * 61


@pytest.mark.parametrize("count", [1, 5, 64])
def test_unaligned_streams_copy_from_and_to_any_element(count):
    def body(dst, src):
        values, inward, outward = reg.RegTensor(asc.uint32), reg.UnalignReg(), reg.UnalignReg()
        reg.load_unalign_pre(inward, src[3:])
        for done in range(0, 3 * count, count):
            reg.load_unalign(values, inward, src[3 + done :], count)
            reg.store_unalign(dst[5 + done :], values, outward, count)
        reg.store_unalign_post(dst[5 + 3 * count :], outward)
        reg.load(values, src[1:])
        reg.store(dst[1:], values, 2)

    expected = np.zeros(200, np.uint32)
    expected[5 : 5 + 3 * count], expected[1:3] = as_(4)[3 : 3 + 3 * count], as_(4)[1:3]
    assert after(body, 200, as_(4).copy(), dtype=np.uint32).tolist() == expected.tolist()


def test_squeezed_elements_are_stored_end_to_end():
    totals = []

    def body(dst, src):
        mask, ureg = reg.MaskReg(), reg.UnalignReg()
        reg.create_mask(mask, asc.uint32, reg.MaskPattern.M3)
        reg.clear_spr()
        for start in (0, 64):
            values = loaded(src[start:])
            reg.squeeze(values, values, mask, reg.GatherMaskMode.STORE_REG)
            reg.store_unalign(dst, values, ureg)
        reg.store_unalign_post(dst, ureg, squeezed=True)
        totals.append(reg.get_spr())

    dst = after(body, 48, as_(4).copy(), dtype=np.uint32)
    assert dst.tolist() == [*as_(4)[:64:3], *as_(4)[64:128:3], 0, 0, 0, 0]
    assert totals == [44 * 4]


@pytest.mark.parametrize(("size", "index_size"), [(1, 2), (4, 4), (8, 4)])
def test_gather_and_scatter_follow_their_indices(size, index_size):
    count = 256 // max(size, index_size) - 3
    indices = np.random.default_rng(size).permutation(128).astype(f"u{index_size}")

    def body(dst, src, index):
        lanes = index.dtype if size == 1 else src.dtype
        values, mask = reg.RegTensor(lanes), first(lanes, count)
        reg.gather_from(values, src, loaded(index), mask)
        reg.scatter(dst, values.reinterpret_cast(src.dtype), loaded(index), mask)
        reg.store_align(dst[128:].reinterpret_cast(lanes), values, first(lanes))

    dst = after(body, 128 + 256 // size, as_(size).copy(), indices, dtype=f"u{size}")
    chosen, expected = indices[:count], np.zeros(128, dst.dtype)
    expected[chosen] = as_(size)[chosen]
    assert dst[:128].tolist() == expected.tolist()
    assert dst[128:].view(f"u{max(size, 2)}").tolist() == [*as_(size)[chosen], 0, 0, 0]


def test_blocks_are_loaded_whole_and_stored_by_element():
    def body(dst, src, index):
        values = reg.RegTensor(asc.uint32)
        reg.load_blocks(values, src, 3, first(asc.uint32, 9))
        reg.store_align(dst, values, first(asc.uint32))
        reg.gather_blocks(values, src, loaded(index), first(asc.uint32))
        reg.store_blocks(dst[64:], values, 2, first(asc.uint32, 10))

    offsets, src = np.uint32([96, 32, 0, 0, 0, 0, 0, 0]), as_(4).tolist()
    dst = after(body, 96, as_(4).copy(), offsets, dtype=np.uint32).tolist()
    assert dst[:64] == src[:8] + src[24:32] + [0] * 48
    assert dst[64:] == src[24:32] + [0] * 8 + src[8:10] + [0] * 14
