"""Sorting, merging and TopK, against NumPy's stable sort."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.errors import FaultKind
from aicore_emu.library import sorting
from support.cpp import kernel_from
from support.faults import drain
from support.library import findings

A2, P310 = "Ascend910B1", "Ascend310P3"
PAIR = np.dtype([("score", np.float32), ("index", np.uint32)])


def scores_of(count, dtype=np.float32, seed=0):
    """With many ties, and every special value."""
    scores = np.random.default_rng(seed).integers(-40, 40, count).astype(dtype) / 4
    scores[[3, 5, 7, 11, 13, 17]] = 0.0, -np.nan, -0.0, np.inf, np.nan, -np.inf
    return scores


def falling(scores):
    return np.lexsort((np.where(np.isnan(scores), 0, -scores), ~np.isnan(scores)))


def kinds(found):
    return [fault.kind for fault in found]


def sorted_pairs(scores, first_index):
    order = falling(scores)
    return np.rec.fromarrays([scores[order], order + first_index], dtype=PAIR)


@pytest.mark.parametrize(
    ("soc", "dtype", "count"),
    [
        *((A2, np.float32, 32 * groups) for groups in (1, 2, 5, 7, 17, 150)),
        (A2, np.float16, 32 * 21),
        (P310, np.float16, 16 * 21),
    ],
)
def test_sort_orders_all_and_keeps_ties_in_order(soc, dtype, count):
    scores, index = scores_of(count, dtype), np.arange(count, dtype=np.uint32) + 70000
    values, size = scores.copy(), sorting.sort_tmp_size(ae.soc(soc), count, scores.itemsize)
    group = 16 if soc == P310 else 32

    def call(values, index, tmp):
        tmp, records = tmp.reinterpret_cast(values.dtype), asc.adv.get_sort_len(count, values.dtype)
        concat = asc.adv.concat(values, tmp[records:], count // 16)
        asc.adv.sort(tmp, concat, index, tmp[records:], count // group)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.adv.extract(values, index, tmp, count // group)

    assert findings(call, values, index, tmp_bytes=2 * size, soc=soc) == []
    assert (index - 70000).tolist() == falling(scores).tolist()
    assert values.tobytes() == scores[falling(scores)].tobytes()


def test_proposals_are_sorted_in_groups_and_merged():
    scores = np.random.default_rng(0).permutation(32).astype(np.float32)
    best, proposals = np.zeros_like(scores), np.zeros(3 * 256, np.float32)

    def call(best, scores, proposals):
        groups, merged = proposals[256:], proposals[512:]
        second = groups[asc.adv.get_sort_offset(16, asc.float32) :]
        asc.proposal_concat(proposals, scores, 2, 4)
        drain()
        asc.rp_sort16(groups, proposals, 2)
        drain()
        lists = asc.MrgSortSrcList(groups, second, groups, groups)
        asc.mrg_sort4(merged, lists, asc.MrgSort4Info((16, 13, 0, 0), False, 0b11, 1))
        drain()
        asc.proposal_extract(best, merged, 2, 4)

    assert findings(call, best, scores, proposals, soc=P310) == []
    assert best[:29].tolist() == sorted([*scores[:16], *sorted(scores[16:])[3:]], reverse=True)


def test_the_sizes_are_the_vendors():
    a2, p310, small = ae.soc(A2), ae.soc(P310), sorting.TopKMode.TOPK_NSMALL
    assert [sorting.concat_tmp_size(soc, 128, 2) for soc in (a2, p310)] == [0, 2048]
    assert [sorting.sort_tmp_size(soc, 128, 4) for soc in (a2, p310)] == [1024, 4096]
    assert sorting.top_k_sizes(a2, 32, 4, False, small, False, 4) == (2112, 2112)
    assert sorting.configured_sort_sizes((100,), 4, 4, False, False, False, True) == (2432, 2432)


def test_sort_faults_on_too_little_scratch():
    def call(dst, scores, index, tmp):
        asc.adv.sort(dst, scores, index, tmp.reinterpret_cast(asc.float32), 2)

    arrays = np.zeros(128, np.float32), scores_of(64), np.zeros(64, np.uint32)
    assert kinds(findings(call, *arrays, tmp_bytes=480)) == [FaultKind.LOCAL_OVERRUN]


@pytest.mark.parametrize(("undefined", "reaches"), [("score", True), ("index", False)])
def test_an_undefined_score_spoils_its_group_and_an_index_only_itself(undefined, reaches):
    def call(best, scores, index, tmp):
        records, partial = tmp.reinterpret_cast(asc.float32), tmp[256:].reinterpret_cast(asc.int32)
        asc.duplicate(partial, 0, 31)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        if undefined == "score":
            asc.sort32(records, partial.reinterpret_cast(asc.float32), index, 1)
        else:
            asc.sort32(records, scores, partial.reinterpret_cast(asc.uint32), 1)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.data_copy(best, records[8:], 8)

    arrays = np.zeros(8, np.float32), -np.arange(32, dtype=np.float32), np.zeros(32, np.uint32)
    assert kinds(findings(call, *arrays, tmp_bytes=384)) == [FaultKind.UNDEFINED_DATA] * reaches


@pytest.mark.parametrize("stops", [False, True])
def test_a_merge_of_ragged_lists(stops):
    lengths, counts = (21, 40, 33), np.zeros(4, np.int32)
    lists = [sorted_pairs(scores_of(n, seed=n), 100 * i) for i, n in enumerate(lengths)]
    lists[1]["score"][-5:] = -np.inf
    joined = np.concatenate(lists)
    expected = joined[falling(joined["score"])]
    if stops:
        ends = [np.flatnonzero(expected["index"] == each["index"][-1])[0] for each in lists]
        expected = expected[: min(ends) + 1]

    def call(dst, src, counts):
        sources = asc.MrgSortSrcList(src, src[2 * 21 :], src[2 * 61 :])
        asc.mrg_sort(dst, sources, asc.MrgSort4Info((*lengths, 9999), stops, 0b111))
        for number, count in enumerate(asc.get_mrg_sort_result()):
            counts.set_value(number, count)

    dst = np.zeros(2 * joined.size, np.float32)
    assert findings(call, dst, joined.view(np.float32), counts) == []
    assert dst.tobytes() == expected.tobytes().ljust(dst.nbytes, b"\0")
    assert counts.tolist() == np.bincount(expected["index"] // 100, minlength=4).tolist()


@pytest.mark.parametrize(
    ("params", "kind"),
    [
        (asc.MrgSort4Info((4, 4, 4, 4), False, 0b101), FaultKind.FIELD_RANGE),
        (asc.MrgSort4Info((4, 4096, 0, 0), False, 0b11), FaultKind.FIELD_RANGE),
        (asc.MrgSort4Info((4, 4, 0, 0), False, 0b11, 2), FaultKind.FIELD_RANGE),
        (asc.MrgSort4Info((16, 8, 0, 0), False, 0b11), FaultKind.LOCAL_OVERRUN),
    ],
)
def test_a_merge_is_held_to_its_limits(params, kind):
    def call(dst, src):
        asc.mrg_sort(dst, asc.MrgSortSrcList(src, src[8:]), params)

    assert kinds(findings(call, np.zeros(32, np.float32), np.zeros(32, np.float32))) == [kind]


@pytest.mark.parametrize("is_largest", [True, False])
@pytest.mark.parametrize(
    ("dtype", "inner", "k", "mode"),
    [
        (np.float32, 160, 11, sorting.TopKMode.TOPK_NORMAL),
        (np.float16, 96, 67, sorting.TopKMode.TOPK_NORMAL),
        (np.float16, 32, 5, sorting.TopKMode.TOPK_NSMALL),
    ],
)
def test_top_k_within_the_least_scratch(dtype, inner, k, mode, is_largest):
    src = np.stack([scores_of(inner, dtype, seed) for seed in range(3)])
    is_small = mode == sorting.TopKMode.TOPK_NSMALL
    values = np.zeros((3, k if is_small else asc.align_up(k, 32 // src.itemsize)), dtype)
    indices = np.zeros((3, k if is_small else asc.align_up(k, 8)), np.int32)
    least = sorting.top_k_sizes(ae.soc(A2), inner, 3, False, mode, is_largest, src.itemsize)[1]

    def call(values, indices, src, tmp):
        info = asc.adv.TopKInfo(3, inner, inner)
        asc.adv.top_k(values, indices, src, k, info, is_largest, shared_tmp_buffer=tmp, mode=mode)

    assert findings(call, values, indices, src, tmp_bytes=least) == []
    order = np.stack([falling(row if is_largest else -row)[:k] for row in src])
    assert indices[:, :k].tolist() == order.tolist()
    np.testing.assert_array_equal(values[:, :k], np.take_along_axis(src, order, 1))
    short = findings(call, values, indices, src, tmp_bytes=least - 32)
    assert kinds(short) == [FaultKind.LOCAL_OVERRUN]


@pytest.mark.parametrize("way", ["Sort", "MrgSort", "TopK"])
def test_from_cpp(way):
    scores = scores_of(96)
    values, indices = np.zeros_like(scores), np.zeros(96, np.int32)
    number = ["Sort", "MrgSort", "TopK"].index(way)
    args = {"scores": scores, "values": values, "indices": indices, "way": number}
    assert not ae.launch(kernel_from("sorting.cpp"), args, block_dim=1, checks="full").faults
    assert indices.tolist() == falling(scores).tolist()
    assert values.tobytes() == scores[falling(scores)].tobytes()


def test_a_dry_run_sorts_but_cannot_count_a_merge():
    args = {name: np.zeros(96, np.float32) for name in ("scores", "values", "indices")}
    for way in (0, 2):
        assert not ae.launch(
            kernel_from("sorting.cpp"), args | {"way": way}, block_dim=1, dry=True
        ).faults
    with pytest.raises(ae.KernelFault, match="depend on its scores"):
        ae.launch(kernel_from("sorting.cpp"), args | {"way": 1}, block_dim=1, dry=True)
