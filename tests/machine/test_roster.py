"""Cores that run in shifts leave what they leave when Python starts each."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.machine import roster
from aicore_emu.runtime import launch as launching
from aicore_emu.runtime.launch import launch
from aicore_emu.runtime.results import LaunchOptions

CORES = 150


@asc.kernel
def number_the_blocks(y, larger, overruns, raises, meet):
    core, pipe, buffer = asc.get_block_idx(), asc.TPipe(), asc.TBuf()
    pipe.init_buffer(buffer, 64 if core == larger else 32)
    block = buffer.get(y.dtype)
    asc.duplicate(block, core, 9 if core == overruns else 8)
    if core == raises:
        raise ValueError("an unlucky core")
    if meet and core < 40:
        asc.sync_all()
    asc.data_copy(y[8 * core :], block, 8)


def outcome(arguments, threads):
    y = np.full(8 * CORES, -1, np.int32)
    done = launch(
        number_the_blocks,
        {"y": y, "larger": -1, "overruns": -1, "raises": -1, "meet": 0} | arguments,
        soc=ae.soc(None),
        block_dim=40 if "meet" in arguments else CORES,
        options=LaunchOptions(checks="basic", threads=threads),
    )
    faults = [(fault.kind, fault.cores, fault.message) for fault in done.faults]
    return y[::8].tolist(), faults, done.work, list(done.allocations)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "arguments", [{}, {"larger": 70}, {"overruns": 0}, {"overruns": 99, "raises": 149}, {"meet": 1}]
)
def test_shifts_change_nothing(arguments, threads, monkeypatch):
    in_shifts = outcome(arguments, threads)
    monkeypatch.setattr(launching, "roster_of", roster.Roster)
    assert in_shifts == outcome(arguments, threads)
    stopped = {arguments.get("overruns"), arguments.get("raises")} - {None}
    assert in_shifts[0][:40] == [-1 if core in stopped else core for core in range(40)]
    assert {core for _, cores, _ in in_shifts[1] for core in cores} == stopped
