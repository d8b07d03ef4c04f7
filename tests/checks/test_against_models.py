"""On seeded random programs the checker agrees with slow models that track every element."""

import random
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pytest

import aicore_emu.lang as asc
from support.faults import drain, faults, filled, memory, scratch

PIPES = "S", "V", "MTE2", "MTE3"
ELEMENTS = 512
"""Of float32, in UB and in GM."""


def kernel_of(lines):
    """`number` gives a site's index in `lines`."""
    source = "def kernel(g):\n t, core = scratch(asc.TPipe(), 512), asc.get_block_idx()\n "
    scope = {"asc": asc, "scratch": scratch}
    exec(compile(source + "\n ".join(lines), "<random>", "exec"), scope)
    return scope["kernel"]


def number(site):
    return site.line - 3


def random_lanes(rng):
    """A mask and a number of repeats, and the lanes that they enable."""
    lanes = range(rng.choice([1, 3, 8, 13, 64]))
    if rng.random() < 0.3:
        lanes = sorted(rng.sample(range(64), rng.randint(1, 6)))
    repeats = rng.randint(1, 2)
    text = f"[{sum(1 << lane for lane in lanes)}, 0], {repeats}"
    return text, [(repeat, lane) for repeat in range(repeats) for lane in lanes]


def random_operand(rng, lanes, half):
    """In one half of UB, so that two never overlap."""
    start, blocks, repeats = (
        256 * half + 8 * rng.randrange(8),
        rng.randint(1, 2),
        rng.choice([8, 1]),
    )
    touched = [start + 8 * (r * repeats + lane // 8 * blocks) + lane % 8 for r, lane in lanes]
    return start, blocks, repeats, touched


def random_access(rng):
    """A line, its pipe, and the elements that it writes and reads. GM follows UB."""
    pipe = rng.choice(PIPES)
    if pipe == "S":
        at = rng.randrange(ELEMENTS)
        if rng.random() < 0.5:
            return f"t.set_value({at}, 1)", pipe, [at], []
        return f"t.get_value({at})", pipe, [], [at]
    if pipe == "V":
        (mask, lanes), half = random_lanes(rng), rng.randrange(2)
        dst, src = random_operand(rng, lanes, half), random_operand(rng, lanes, 1 - half)
        strides = f"asc.UnaryRepeatParams({dst[1]}, {src[1]}, {dst[2]}, {src[2]})"
        return f"asc.abs(t[{dst[0]}:], t[{src[0]}:], {mask}, {strides})", pipe, dst[3], src[3]
    bursts, length = rng.randint(1, 4), rng.choice([1, 5, 8, 19])
    local, far = 8 * rng.randrange(40), rng.randrange(300)
    near_gap, far_gap, slot = rng.randrange(3), rng.choice([0, 3, 11, 27]), -(-length // 8) * 8
    width = slot if pipe == "MTE2" else length
    ub = [local + b * (slot + 8 * near_gap) + i for b in range(bursts) for i in range(width)]
    gm = [ELEMENTS + far + b * (length + far_gap) + i for b in range(bursts) for i in range(length)]
    head = f"asc.DataCopyExtParams({bursts}, {4 * length}"
    if pipe == "MTE2":
        line = f"asc.data_copy_pad(t[{local}:], g[{far}:], {head}, {4 * far_gap}, {near_gap}))"
        return line, pipe, ub, gm
    line = f"asc.data_copy_pad(g[{far}:], t[{local}:], {head}, {near_gap}, {4 * far_gap}))"
    return line, pipe, gm, ub


@dataclass(frozen=True)
class Step:
    line: int
    core: int
    pipe: str
    writes: frozenset
    reads: frozenset

    def collides(self, other):
        common = self.writes & (other.writes | other.reads) | self.reads & other.writes
        return any(self.core == other.core or element >= ELEMENTS for element in common)


class Chip:
    """For each pipe, the very set of steps that must have finished before its next one starts."""

    def __init__(self, cores, auto_sync):
        self.cores, self.auto_sync = range(cores), auto_sync
        self.lines, self.steps = [], []
        self.finished = defaultdict(frozenset)
        self.flags, self.cross = {}, {}

    def emit(self, core, line):
        self.lines.append(line if core is None else f"if core == {core}: {line}")

    def drained(self, core, pipe):
        own = {step for step in self.steps if (step.core, step.pipe) == (core, pipe)}
        return self.finished[core, pipe] | own

    def hold(self, core, pipe, steps):
        for held in PIPES if pipe == "S" else [pipe]:
            self.finished[core, held] |= steps

    def everything(self, cores):
        return frozenset().union(*(self.drained(core, pipe) for core in cores for pipe in PIPES))

    def synchronise(self, rng):
        core, (first, second), roll = rng.choice(self.cores), rng.sample(PIPES, 2), rng.random()
        if roll < 0.4 and self.flags:
            core, first, second = key = rng.choice(sorted(self.flags))
            self.hold(core, second, self.flags.pop(key))
            self.emit(core, f"asc.wait_flag(asc.HardEvent.{first}_{second})")
        elif roll < 0.75 and (core, first, second) not in self.flags:
            self.flags[core, first, second] = self.drained(core, first)
            self.emit(core, f"asc.set_flag(asc.HardEvent.{first}_{second})")
        elif roll < 0.85 and first != "S":
            self.hold(core, first, self.drained(core, first))
            self.emit(core, f"asc.pipe_barrier(asc.PipeID.PIPE_{first})")
        elif roll < 0.87:
            self.hold(core, "S", self.everything([core]))
            self.emit(core, "asc.pipe_barrier(asc.PipeID.PIPE_ALL)")
        elif roll < 0.89:
            steps = self.everything(self.cores)
            for each in self.cores:
                self.hold(each, "S", steps)
            self.emit(None, "asc.sync_all()")
        elif core not in self.cross and first != "S":
            self.cross[core] = self.drained(core, first) | self.drained(core, "S")
            self.emit(core, f"asc.cross_core_set_flag(0, 0, asc.PipeID.PIPE_{first})")
        elif len(self.cross) == len(self.cores):
            for each in self.cores:
                self.hold(each, "S", frozenset().union(*self.cross.values()))
            self.cross.clear()
            self.emit(None, "asc.cross_core_wait_flag(0)")

    def access(self, rng, may_race):
        """Returns the lines that it races with. Unless it may, it is then left out."""
        line, pipe, writes, reads = random_access(rng)
        core, undo = rng.choice(self.cores), self.finished.copy()
        step, conflicts = (
            Step(len(self.lines), core, pipe, frozenset(writes), frozenset(reads)),
            set(),
        )
        for other in reversed(self.steps):
            if other not in self.finished[core, pipe] and step.collides(other):
                pipes = {pipe, other.pipe}
                if other.core != core:
                    conflicts.add(other.line)
                elif pipes == {"S"} or (self.auto_sync and pipes == {"V"}):
                    continue
                elif self.auto_sync and "S" in pipes:
                    self.hold(core, pipe, self.drained(core, other.pipe))
                else:
                    conflicts.add(other.line)
        if conflicts and not may_race:
            self.finished = undo
            return set()
        self.steps.append(step)
        self.emit(core, line)
        return conflicts


@pytest.mark.parametrize("auto_sync", [False, True])
@pytest.mark.parametrize("cores", [1, 3])
def test_happens_before(cores, auto_sync):
    """Each program is free of races, with many near misses, up to its last line."""
    verdicts = []
    for seed in range(150):
        rng, chip = random.Random(seed), Chip(cores, auto_sync)
        for _ in range(rng.randrange(10, 60 * cores)):
            chip.synchronise(rng) if rng.random() < 0.7 else chip.access(rng, False)
        conflicts, last = chip.access(rng, True), len(chip.lines) - 1
        found = faults(
            kernel_of(chip.lines),
            memory("inout", ELEMENTS),
            blocks=cores,
            dry=True,
            auto_sync=auto_sync,
        )
        errors = [fault for fault in found if fault.severity == "error" or fault.kind == "race"]
        pairs = {frozenset((number(fault.site), number(fault.other_site))) for fault in errors}
        assert pairs <= {frozenset((last, conflict)) for conflict in conflicts}, (seed, errors)
        assert bool(pairs) == bool(conflicts), seed
        verdicts.append(bool(conflicts))
    assert 20 < sum(verdicts) < 130


def test_undefined_elements():
    probed = []
    for seed in range(60):
        rng, lines, defined = random.Random(seed), [], np.zeros(2 * ELEMENTS, bool)
        for half in range(2):
            start, count = 256 * half + 8 * rng.randrange(8), rng.randrange(1, 190)
            lines.append(f"asc.duplicate(t[{start}:], 1, {count})")
            defined[start : start + count] = True
        while len(lines) < 60:
            line, pipe, writes, reads = random_access(rng)
            if pipe == "MTE2":
                bursts = int(line.split("Params(")[1].split(",")[0])
                slots = np.zeros((bursts, len(writes) // bursts), bool)
                slots[:, : len(reads) // bursts] = defined[reads].reshape(bursts, -1)
                defined[writes] = slots.ravel()
            elif writes and len(set(writes)) == len(writes):
                defined[writes] = defined[reads] if reads else True
            else:
                continue
            lines += "asc.pipe_barrier(asc.PipeID.PIPE_ALL)", line
        probes = dict(enumerate(rng.sample(range(ELEMENTS), 60), len(lines)))
        lines += (f"t.get_value({element})" for element in probes.values())
        found = faults(kernel_of(lines), memory("workspace", ELEMENTS), auto_sync=True)
        found = [fault for fault in found if fault.kind == "undefined-data"]
        undefined = {probes[number(fault.other_site or fault.site)] for fault in found}
        assert undefined == {element for element in probes.values() if not defined[element]}, seed
        probed.append(len(undefined))
    assert 10 < np.mean(probed) < 50


def random_stores(rng):
    """A grid of tiles dealt out to three cores, now and then with one dropped, moved or resized."""
    rows, columns = rng.choice([1, 4, 30]), rng.choice([1, 3, 8])
    down, across = rng.randint(1, 4), rng.randint(1, 6)
    row = across * columns
    tiles = [
        [i * rows * row + j * columns, rows, columns] for i in range(down) for j in range(across)
    ]
    if rng.random() < 0.5:
        tiles.sort(key=lambda tile: tile[0] % row)
    for _ in range(rng.choice([0, 1, 1, 2])):
        tile, part = rng.choice(tiles), rng.randrange(3)
        tile[part] = min(
            max(tile[part] + rng.choice([-3, -1, 1, 2]), 0), row if part == 2 else 9999
        )
    share = rng.choice([1, 2, -(-len(tiles) // 3)])
    return [(at // share % 3, *tile) for at, tile in enumerate(tiles)], row, down * rows * row


def storing(stores, row):
    def kernel(y):
        t = filled(2048)
        for core, start, rows, columns in stores:
            if core == asc.get_block_idx():
                bursts = asc.DataCopyExtParams(rows, 4 * columns, 0, 4 * (row - columns))
                asc.data_copy_pad(y[start:], t, bursts)
                drain()

    return kernel


def test_overlap_and_coverage():
    verdicts = set()
    for seed in range(300):
        stores, row, size = random_stores(random.Random(seed))
        written = np.zeros((3, size + 512), bool)
        for core, start, rows, columns in stores:
            for each in range(rows):
                written[core, start + each * row :][:columns] = True
        twice, never = written.sum(axis=0) > 1, np.flatnonzero(~written.any(axis=0)[:size])
        y = memory("output", size, slack=2048)
        found = {fault.kind: fault for fault in faults(storing(stores, row), y, blocks=3, dry=True)}
        assert ("core-race" in found) == twice.any(), seed
        assert ("output-unwritten" in found) == bool(never.size), seed
        if twice.any():
            start, stop = found["core-race"].byte_range
            assert twice[start // 4 : stop // 4].all(), seed
        if never.size:
            assert found["output-unwritten"].byte_range[0] == 4 * never[0], seed
            assert found["output-unwritten"].details[-1].startswith(f"{4 * never.size} of"), seed
        verdicts.add(frozenset(found))
    assert len(verdicts) == 4


def test_columns_of_any_pitch_between_barriers():
    def kernel(y):
        t = filled(2048, asc.get_block_idx())
        for phase in phases:
            for core, start, rows, columns, pitch in phase:
                if core == asc.get_block_idx():
                    bursts = asc.DataCopyExtParams(rows, 4 * columns, 0, 4 * (pitch - columns))
                    asc.data_copy_pad(y[start:], t, bursts)
                    drain()
            asc.sync_all()

    def random_store():
        core, start = rng.randrange(3), rng.randrange(rng.choice([40, 1500]))
        if rng.random() < 0.2:
            return core, start, 1, *[rng.choice([3, 300])] * 2
        return core, start, rng.randint(2, 60), rng.randint(1, 3), rng.choice(pitches)

    verdicts = []
    for seed in range(200):
        rng = random.Random(seed)
        pitches = rng.choice([[24], [24], [24, 36], [3, 7]])
        phases = [[random_store() for _ in range(rng.randint(1, 4))] for _ in range(2)]
        written = np.zeros((2, 3, 4000), bool)
        for at, phase in enumerate(phases):
            for core, start, rows, columns, pitch in phase:
                for row in range(rows):
                    written[at, core, start + row * pitch :][:columns] = True
        y = memory("output", 2000, slack=8000)
        found = {fault.kind: fault for fault in faults(kernel, y, blocks=3, dry=True)}
        verdicts.append((written.sum(axis=1) > 1).any())
        assert ("core-race" in found) == verdicts[-1], seed
        missing = 4 * np.count_nonzero(~written.any(axis=(0, 1))[:2000])
        assert found["output-unwritten"].details[-1].startswith(f"{missing} of"), seed
    assert 30 < sum(verdicts) < 170
