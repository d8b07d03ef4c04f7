"""Random instruction streams give the same bits and faults, fused or not."""

import random
from functools import partial

import numpy as np
import pytest

import aicore_emu.lang as asc
from aicore_emu.fusion import driver
from aicore_emu.lang import RoundMode
from support.faults import faults

SLOT, SLOTS = 2048, 5
SIZE = SLOT * (SLOTS + 3)
CASTS = {
    asc.float32: [(asc.half, RoundMode.CAST_RINT), (asc.int16, RoundMode.CAST_RINT)],
    asc.half: [(asc.float32, RoundMode.CAST_NONE), (asc.int8, RoundMode.CAST_TRUNC)],
    asc.int16: [(asc.half, RoundMode.CAST_RINT)],
    asc.int8: [(asc.half, RoundMode.CAST_NONE)],
}


class Stream:
    """Most steps take the last one's result, so that there is much to fuse; some do anything."""

    def __init__(self, seed, x, y, seen):
        self.random, self.x, self.y, self.seen = random.Random(seed), x, y, seen
        self.pipe, buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
        self.pipe.init_buffer(buffer, SIZE)
        self.ub = buffer.get(asc.int8)
        self.count = self.random.choice([64, 128, 192, 256, 256, 200, 77])
        self.last = self.place(asc.float32)
        asc.data_copy(self.ub, x, SIZE)

    def sometimes(self, chance):
        return self.random.random() < chance

    def place(self, dtype):
        shift = 32 * self.random.randrange(12) if self.sometimes(0.25) else 0
        return self.ub[SLOT * self.random.randrange(SLOTS) + shift :].reinterpret_cast(dtype)

    def source(self, dtype=None):
        dtype = dtype or self.last.dtype
        takes_last = self.sometimes(0.85 if dtype == self.last.dtype else 0.3)
        return self.last.reinterpret_cast(dtype) if takes_last else self.place(dtype)

    def target(self, dtype):
        self.last = self.last.reinterpret_cast(dtype) if self.sometimes(0.3) else self.place(dtype)
        return self.last

    def length(self):
        return self.random.randrange(1, 300) if self.sometimes(0.1) else self.count

    def load(self):
        dtype = self.random.choice([asc.half, asc.float32])
        gm = (self.y if self.sometimes(0.2) else self.x)[4 * self.random.randrange(999) :]
        bursts = asc.DataCopyExtParams(1, self.length() * dtype.sizeof())
        asc.data_copy_pad(self.target(dtype), gm.reinterpret_cast(dtype), bursts)

    def store(self):
        src, gm = self.source(), self.y[4 * self.random.randrange(999) :]
        bursts = asc.DataCopyExtParams(1, self.length() * src.dtype.sizeof())
        if self.sometimes(0.2):
            bursts = asc.DataCopyExtParams(2, 256, self.random.randrange(2), 8)
        asc.data_copy_pad(gm.reinterpret_cast(src.dtype), src, bursts)

    def cast(self):
        src = self.source()
        dtype, mode = self.random.choice(CASTS[src.dtype])
        asc.cast(self.target(dtype), src, mode, self.length())

    def arithmetic(self):
        src, other = self.source(asc.float32), self.place(asc.float32)
        dst, scalar = self.target(asc.float32), self.random.choice([3.5, -40.0, np.nan])
        self.random.choice(
            [
                partial(asc.abs, dst, src),
                partial(asc.muls, dst, src, scalar),
                partial(asc.duplicate, dst, scalar),
                partial(asc.add, dst, src, other),
                partial(asc.max, dst, other, src),
            ]
        )(self.length())

    def strided(self):
        src, other, choose = self.source(asc.float32), self.place(asc.float32), self.random.choice
        mask = choose([64, 64, 64, 17, (0x5555_0000_FFFF_0F0F, 0)])
        blocks = choose([1, 1, 1, 2]), 1, choose([0, 1, 2])
        strides = asc.BinaryRepeatParams(*blocks, choose([8, 8, 16, 4]), 8, choose([0, 1, 8]))
        asc.add(self.target(asc.float32), src, other, mask, choose([1, 2, 3]), strides)

    def fold(self):
        src = self.source(asc.float32)
        total = src if self.sometimes(0.6) else self.place(asc.float32)
        strides = asc.BinaryRepeatParams(dst_rep_stride=0, src1_rep_stride=0)
        operation = self.random.choice([asc.max, asc.add])
        operation(total, src[64:], total, 64, self.random.randrange(1, 4), strides)
        self.last = total

    def row_by_row(self):
        src, dst = self.source(asc.float32), self.target(asc.float32)
        step, length = self.random.choice([0, 8, 64, 64]), self.random.choice([64, 64, 24])
        for row in range(self.random.randrange(3, 7)):
            step += 8 * self.sometimes(0.1)
            asc.muls(dst[row * step :], src[row * 64 :], 3.5, length)
            asc.pipe_barrier(asc.PipeID.PIPE_V)

    def reduce(self):
        src = self.source(asc.float32)
        asc.whole_reduce_max(self.place(asc.float32), src, 64, 2, 1, 1, 16)

    def fill_rows(self):
        src, blocks = self.source(asc.float32), self.place(asc.float32)
        asc.brcb(blocks, src, 1, asc.BrcbRepeatParams(1, 8))
        if self.sometimes(0.3):
            self.arithmetic()
        blocks = blocks[8 * self.random.randrange(8) :]
        asc.set_mask_count()
        asc.copy(self.target(asc.float32), blocks, 128, 2, asc.CopyRepeatParams(1, 0, 16, 1))
        asc.set_mask_norm()
        asc.reset_mask()

    def look(self):
        words = self.source(asc.int32)
        self.random.choice(
            [
                lambda: self.seen.append(words.get_value(5)),
                lambda: self.seen.append(words[:99].numpy().tobytes()),
                lambda: self.seen.append(self.y.get_value(self.random.randrange(4000))),
                lambda: words.set_value(3, 7),
            ]
        )()

    def stall(self):
        asc.wait_flag(asc.HardEvent.MTE2_V)
        self.cast()
        self.load()
        asc.set_flag(asc.HardEvent.MTE2_V)

    def fault(self):
        asc.abs(self.place(asc.float32), self.source(asc.float32), SIZE)

    def run(self, steps):
        weights = {self.load: 12, self.store: 16, self.cast: 25, self.arithmetic: 25}
        weights |= {self.strided: 6, self.fold: 5, self.reduce: 2, self.fill_rows: 4}
        weights |= {self.row_by_row: 6, self.look: 3, self.stall: 0.5, self.fault: 0.7}
        for step in self.random.choices(list(weights), list(weights.values()), k=steps):
            step()
        self.store()
        if self.sometimes(0.4):
            self.seen.append(self.ub.numpy().tobytes())


def outcome(seed):
    seen, rng = [], np.random.default_rng(seed)
    x = (50 * rng.standard_normal(SIZE // 4)).astype(np.float32)
    nans = rng.integers(0x7F80_0001, 0x8000_0000, x.size) | rng.integers(2, size=x.size) << 31
    x = np.where(rng.random(x.size) < 0.2, nans, x.view(np.uint32)).astype(np.uint32).view(np.int8)
    y = x[::-1].copy()

    def stream(x, y):
        Stream(seed, x, y, seen).run(14)

    checks = "full" if seed % 3 == 0 else "basic"
    found = faults(stream, x, y, checks=checks)
    assert all(fault.kind != "kernel-error" for fault in found), found
    return y.tobytes(), seen, [str(fault) for fault in found]


def both_outcomes(seed, monkeypatch):
    outcomes = []
    for setting in "never", "always":
        monkeypatch.setenv(driver.SWITCH, setting)
        outcomes.append(outcome(seed))
    return outcomes


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_fusion_changes_nothing(first, monkeypatch):
    savings = driver.account_of("stream").savings
    before = savings.bytes
    for seed in range(first, first + 30):
        unfused, fused = both_outcomes(seed, monkeypatch)
        assert unfused == fused, f"seed {seed}"
    assert savings.bytes > before
