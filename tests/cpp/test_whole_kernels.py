"""Kernels in the usual styles: each is right and silent, and with BUG is reported by line."""

import struct

import numpy as np
import pytest

import aicore_emu as ae
from tests.support.cpp import faults_of, kernel_from


def numbers(shape, dtype):
    return np.random.default_rng(0).integers(-50, 50, shape).astype(dtype)


def add_queues():
    x, y = numbers((2, 16384), np.float16)
    z = np.zeros_like(x)
    return [x, y, z, x.size], {"block_dim": 8}, z, x + y


def column_sum_atomic():
    x, sums = numbers((3, 64), np.float32), np.zeros(64, np.float32)
    return [x, sums, 3], {"block_dim": 4}, sums, x.sum(axis=0)


def leaky_relu_tail():
    x = numbers(10007, np.float32)
    y, tiling = np.zeros_like(x), struct.pack("3If", x.size, 2502, 1024, 0.25)
    return [x, y, None, tiling], {"block_dim": 4}, y, np.where(x < 0, x / 4, x)


def ping_pong_events():
    x = numbers(6144, np.float32)
    y = np.zeros_like(x)
    return [x, y, 6], {"block_dim": 2, "auto_sync": False}, y, 2 * x + 1


def segment_sum_raw():
    values, sums = numbers(200, np.int32), np.zeros(32, np.int32)
    ends = np.linspace(3, 200, 32).astype(np.int32)
    expected = [part.sum() for part in np.split(values, ends[:-1])]
    return [values, ends, sums, struct.pack("2I", 32, 16)], {"block_dim": 2}, sums, expected


BUGS = {
    add_queues: "gm-overrun",
    column_sum_atomic: "kernel-error",
    leaky_relu_tail: "gm-tail-overrun",
    ping_pong_events: "race",
    segment_sum_raw: "gm-overrun",
}


def build(case, **options):
    entry = "column_sum_atomic<64>" if case is column_sum_atomic else None
    return kernel_from(f"{case.__name__}.cpp", entry, **options)


@pytest.mark.parametrize("case", BUGS)
def test_the_kernel_is_right_and_silent(case):
    args, options, output, expected = case()
    assert not ae.launch(build(case), args, **options).faults
    assert np.array_equal(output, expected)


@pytest.mark.parametrize("case", BUGS)
def test_its_bug_is_named_by_line(case):
    args, options, *_ = case()
    faults = faults_of(build(case, defines={"BUG": "1"}), args, **options)
    sites = [s for f in faults if f.kind == BUGS[case] for s in (f.site, f.other_site) if s]
    assert any(site.text.endswith("// here") for site in sites)
