"""An instruction that comes row after row is checked like any other."""

import numpy as np
import pytest

import aicore_emu.lang as asc
from support.faults import drain, faults, floats, only, scratch

any_checks = pytest.mark.parametrize("checks", ["basic", "full"])


def run(last_step, checks):
    """Four rows of 64 are doubled, by which time the plan is kept."""

    def double(y, x):
        pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1)
        dst, other = scratch(pipe, 384, "dst"), scratch(pipe, 384, "other")
        pipe.init_buffer(queue, 1, 4 * 384)
        src = queue.alloc_tensor(asc.float32)
        asc.data_copy(src, x, 384)
        asc.duplicate(dst, 0, 384)
        asc.duplicate(other, 7, 384)
        drain()
        for row in range(4):
            times(dst[64 * row :], src[64 * row :])
            drain()
        last_step(dst, src, other, queue)
        drain()
        asc.data_copy(y, dst, 384)
        queue.free_tensor(src)

    y = np.zeros(384, np.float32)
    return faults(double, y, floats(384), checks=checks), y


def times(dst, src, factor=2, mask=64):
    asc.muls(dst, src, factor, mask, 1)


@any_checks
@pytest.mark.parametrize(
    ("last_step", "row"),
    [
        (lambda dst, src, *_: times(dst[256:], src[8:]), 2 * floats(72)[8:]),
        (lambda dst, src, *_: times(dst[256:], src, factor=3), 3 * floats(64)),
        (lambda dst, src, *_: times(dst[256:], src, mask=8), 2 * floats(8)),
        (lambda dst, _, other, __: times(dst[256:], other), np.full(64, 14)),
    ],
)
def test_whatever_changes_is_followed(last_step, row, checks):
    found, y = run(last_step, checks)
    assert found == []
    assert np.array_equal(y, np.pad([*2 * floats(256), *row], (0, 128 - len(row))))


@any_checks
@pytest.mark.parametrize(
    ("last_step", "kind"),
    [
        (lambda dst, src, *_: times(dst[328:], src), "local-overrun"),
        (lambda dst, src, *_: times(dst, src[:56]), "local-overrun"),
        (lambda dst, src, *_: times(dst, src[4:]), "misaligned"),
        (lambda dst, src, *_: times(dst, src, mask=65), "field-range"),
        (lambda dst, src, _, queue: (queue.free_tensor(src), times(dst, src)), "use-after-free"),
    ],
)
def test_a_fault_in_the_last_row_is_found(last_step, kind, checks):
    found, _ = run(last_step, checks)
    only(found, kind, at="asc.muls")


def test_a_missing_barrier_between_rows_is_found():
    def twice(dst, src, *_):
        times(dst[256:], src)
        times(dst[256:], src[64:])

    (fault,) = run(twice, "full")[0]
    assert "asc.muls" in fault.site.text
    assert "asc.muls" in fault.other_site.text


@pytest.mark.parametrize(("first_bad_row", "count"), [(0, 6), (4, 2), (6, 0)])
def test_an_overlap_is_counted_in_every_row(first_bad_row, count):
    def shift_rows():
        rows = scratch(asc.TPipe(), 1024)
        asc.duplicate(rows, 1, 1024)
        for row in range(6):
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            times(rows[128 * row + (8 if row >= first_bad_row else 64) :], rows[128 * row :])

    found = faults(shift_rows, python=True)
    assert [(fault.kind, fault.count) for fault in found] == [("operand-overlap", count)] * bool(
        count
    )
