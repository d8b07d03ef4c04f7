"""A barrier that reaches the observers with the next instruction counts as one that they see."""

import random
from dataclasses import replace

import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.lang import HardEvent, PipeID
from aicore_emu.runtime.launch import launch
from aicore_emu.runtime.results import LaunchOptions
from support.faults import scratch

OPTIONS = LaunchOptions(checks="full", clock=True, python=True, auto_sync=False)


@asc.kernel
def stream(seed):
    rows, rng = scratch(asc.TPipe(), 256), random.Random(seed)
    asc.duplicate(rows, 1, 256)
    for _ in range(40):
        asc.abs(rows[64 * rng.randrange(4) :], rows[64 * rng.randrange(4) :], 64)
        for pipe in rng.choices([PipeID.PIPE_V] * 5 + [PipeID.PIPE_MTE2], k=rng.randrange(3)):
            asc.pipe_barrier(pipe)
        if rng.random() < 0.2:  # which stalls the vector pipe
            asc.wait_flag(HardEvent.MTE2_V)
            asc.pipe_barrier(PipeID.PIPE_V)
            asc.set_flag(HardEvent.MTE2_V)


@pytest.mark.parametrize("seed", range(5))
def test_faults_and_traces_are_those_of_the_long_way(seed):
    """The search for a NaN is shown every barrier."""
    short, long = (
        launch(stream, {"seed": seed}, soc=ae.soc(), block_dim=1, options=options)
        for options in (OPTIONS, replace(OPTIONS, trace_nan=True))
    )
    assert {fault.kind for fault in short.faults} == {"race"}
    assert short.faults == long.faults
    assert short.recording.traces == long.recording.traces
