"""The built-in kernels are clean, and would not be with any wait or barrier that they need gone."""

import ctypes
from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from types import SimpleNamespace

import pytest

import aicore_emu as ae
import aicore_emu.runtime.launch as machine
from aicore_emu.checks.observer import FullChecks
from aicore_emu.jit.cache import Entry
from aicore_emu.machine.faults import site_at
from aicore_emu.machine.hardware import Memory, PipeID
from aicore_emu.machine.state import Core, SyncKind
from aicore_emu.runtime.execute import dry_run
from aicore_emu.runtime.results import LaunchOptions
from aicore_tilings.dynamic_quant import TEMPLATES
from support.operators import case_for, inputs_for

B910, P310 = ae.soc("910B1", cores=3), ae.soc("310P3", cores=3)
A950 = ae.soc("950", cores=5, ub_size=65536)
MOE, TENSOR, CHANNEL = {"smooth": True, "groups": 4}, {"mode": "pertensor"}, {"mode": "perchannel"}
QUANT = {
    "b910_multi_row": (B910, (1084, 136), {}),
    "b910_single_row": (B910, (45, 4096), {}),
    "b910_double_buffer": (B910, (622, 251), {}),
    "b910_single_buffer": (B910, (10, 15025), {}),
    "b910_moe": (B910, (397, 250), MOE),
    "b910_large_shape": (B910, (10, 30721), {}),
    "b910_moe_large_shape": (B910, (10, 30721), MOE),
    "p310_aligned": (P310, (1920, 32), {}),
    "p310_unaligned": (P310, (1361, 256), {}),
    "p310_large": (P310, (81, 8224), {}),
    "arch35_empty": (A950, (0, 8), {}),
    "arch35_full_load": (A950, (167, 251), {}),
    "arch35_pertensor_full_load": (A950, (167, 251), TENSOR),
    "arch35_moe_full_load": (A950, (137, 250), MOE),
    "arch35_moe_pertensor_full_load": (A950, (137, 250), MOE | TENSOR),
    "arch35_large_shape": (A950, (7, 23809), {}),
    "arch35_pertensor_large_shape": (A950, (7, 23809), TENSOR),
    "arch35_moe_large_shape": (A950, (12, 15745), MOE),
    "arch35_moe_pertensor_large_shape": (A950, (12, 15745), MOE | TENSOR),
    "arch35_large_multicore": (A950, (2, 47617), {}),
    "arch35_perchannel_full_load": (A950, (103, 9, 129), CHANNEL),
    "arch35_perchannel_recompute": (A950, (4, 285, 257), CHANNEL),
    "arch35_perchannel_split_m": (A950, (2, 427, 65), CHANNEL),
}
SMALL = ae.soc(cores=3, ub_size=16320)
OTHERS = {
    "arange": {"soc": SMALL, "shape": [5003], "dtype": "float32"},
    "layernorm_grad_beta": {"soc": B910, "shape": (2, 31, 64)},
    "fixpipe_dequant": {"shape": (300, 272)},
    "quant_matmul": {"shape": (300, 272, 288)},
}


def assert_clean(op, **request):
    result = ae.run(op, inputs_for(op, **request), checks="full", auto_sync=False, **request)
    assert {fault.kind for fault in result.faults} <= {"vendor-differs"}
    return result.tiling.template


@pytest.mark.parametrize(
    "template", sorted({t for keys in TEMPLATES.values() for t in keys.values()})
)
def test_dynamic_quant_is_clean(template):
    soc, shape, options = QUANT[template]
    assert assert_clean("dynamic_quant", soc=soc, shape=shape, **options) == template


@pytest.mark.parametrize("op", OTHERS)
def test_the_other_operators_are_clean(op):
    for strategy in ae.find_operator(op).strategies:
        assert_clean(op, strategy=strategy, **OTHERS[op])


@dataclass(frozen=True)
class Touch:
    pipe: int
    space: tuple
    write: bool
    bytes: int
    """A bit for each."""


@dataclass(frozen=True)
class Effect:
    site: int
    kind: int
    subject: int

    @property
    def mutant(self):
        """What goes when one wait or barrier is struck from the source."""
        if self.kind in (SyncKind.WAIT, SyncKind.BARRIER, SyncKind.SYNC_ALL):
            return self.site, self.kind, self.subject >> 3 * (self.kind == SyncKind.WAIT)
        return None


def touch_of(core, access):
    assert not access.sparse
    touched, rows = 0, list(product(range(access.planes), range(access.rows)))
    for plane, row in rows:
        start = access.address + plane * access.plane_stride + row * access.row_stride
        length = access.last_length if (plane, row) == rows[-1] else access.length
        step = length if access.block_stride == 32 else 32
        for offset in range(0, length, step):
            run = (1 << min(step, length - offset)) - 1
            touched |= run << start + offset // 32 * access.block_stride
    space = access.memory, access.buffer if access.memory == Memory.GM else 0
    return Touch(access.pipe, space, access.write, touched)


@pytest.fixture
def mutate(monkeypatch):
    """Dry-runs a case with one mutant hidden from the checker. With none, gives core 0's trace."""

    def run(case, mutant=None):
        trace = []

        class Blinkered(FullChecks):
            def __init__(self, *arguments):
                super().__init__(*arguments)
                self.real, self.callback = self.native, Entry(self.observe)
                address = ctypes.cast(self.callback, ctypes.c_void_p).value
                self.native = SimpleNamespace(address=address)

            def observe(self, address):
                core, events = Core.at(address), []
                core.shows_every_barrier = True
                syncs = core.syncs[: core.sync_count]
                effects = [Effect(core.site, sync.kind, sync.subject) for sync in syncs]
                if mutant is None and core.index == 0:
                    events = [touch_of(core, a) for a in core.accesses[: core.access_count]]
                    for sync, effect in reversed(list(zip(syncs, effects, strict=True))):
                        events.insert(sync.after, effect)
                    trace.append(events)
                for sync, effect in zip(syncs, effects, strict=True):
                    if mutant and effect.mutant == mutant:
                        sync.kind, sync.subject = SyncKind.BARRIER, PipeID.PIPE_S  # does nothing
                self.real.call(address)

        monkeypatch.setattr(machine, "FullChecks", Blinkered)
        options = LaunchOptions(checks="full", dry=True, auto_sync=False, threads=1)
        return {fault.kind for fault in dry_run(case, options).launch.faults}, trace

    return run


def conflicts_in(trace, ordered_pipes):
    """For each touch, a bit for every touch of an earlier instruction that it must follow."""
    earlier, conflicts = [], []
    for events in trace:
        touches = [event for event in events if isinstance(event, Touch)]
        for new in touches:
            conflicts.append(
                sum(
                    1 << index
                    for index, old in enumerate(earlier)
                    if old.space == new.space
                    and (old.write or new.write)
                    and not (old.pipe == new.pipe and new.pipe in ordered_pipes)
                    and old.bytes & new.bytes
                )
            )
        earlier += touches
    return conflicts


def is_needed(trace, conflicts, mutant):
    """By brute force, with a bit for each touch that a pipe has been given or has waited for."""
    given, awaited, flags, count = defaultdict(int), defaultdict(int), {}, 0

    def drained(pipe):
        return (1 << count) - 1 if pipe == PipeID.PIPE_ALL else given[pipe] | awaited[pipe]

    def hold(pipe, touches):
        for held in PipeID if pipe in (PipeID.PIPE_S, PipeID.PIPE_ALL) else [pipe]:
            awaited[held] |= touches

    for event in (event for events in trace for event in events):
        if isinstance(event, Touch):
            if conflicts[count] & ~awaited[event.pipe]:
                return True
            given[event.pipe] |= 1 << count
            count += 1
        elif mutant and event.mutant == mutant:
            continue
        elif event.kind == SyncKind.SET:
            flags[event.subject] = drained(event.subject >> 6)
        elif event.kind == SyncKind.WAIT:
            hold(event.subject >> 3 & 7, flags[event.subject])
        elif event.kind == SyncKind.ORDER:
            hold(event.subject & 7, drained(event.subject >> 3))
        elif event.kind == SyncKind.BARRIER:
            hold(event.subject, drained(event.subject))
    return False


def mutants_of(trace):
    effects = (event for events in trace for event in events if isinstance(event, Effect))
    return sorted({effect.mutant for effect in effects} - {None})


@pytest.mark.parametrize(
    ("op", "soc", "request_"),
    [
        ("dynamic_quant", SMALL, {"shape": (21, 136)}),
        ("dynamic_quant", "910B1", {"shape": (3, 15025)}),
        ("dynamic_quant", "910B1", {"shape": (2, 30721)}),
        ("dynamic_quant", ae.soc(P310, ub_size=32768), {"shape": (40, 64)}),
        ("dynamic_quant", A950, {"shape": (60, 251)}),
        ("layernorm_grad_beta", SMALL, {"shape": (90, 64), "strategy": "split_h"}),
    ],
)
def test_dropping_each_wait_and_barrier(mutate, op, soc, request_):
    case = case_for(op, soc=ae.soc(soc, cores=1), **request_)
    kinds, trace = mutate(case)
    conflicts = conflicts_in(trace, [PipeID.PIPE_S, *[PipeID.PIPE_V] * (soc is A950)])
    assert not kinds
    assert not is_needed(trace, conflicts, None)
    needed = {mutant: is_needed(trace, conflicts, mutant) for mutant in mutants_of(trace)}
    for mutant, races in needed.items():
        assert mutate(case, mutant)[0] == ({"race"} if races else set()), site_at(mutant[0])
    assert sum(needed.values()) >= 4


def test_dropping_a_barrier_between_cores(mutate):
    soc, shape, options = QUANT["arch35_pertensor_full_load"]
    case = case_for("dynamic_quant", soc=soc, shape=shape, **options)
    kinds, trace = mutate(case)
    barriers = [mutant for mutant in mutants_of(trace) if mutant[1] == SyncKind.SYNC_ALL]
    assert not kinds
    assert {"core-race"} in [mutate(case, mutant)[0] for mutant in barriers]
