"""Launching small kernels to see what the checks say."""

import numpy as np

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.runtime.launch import launch
from aicore_emu.runtime.results import LaunchOptions


def faults(function, *arguments, blocks=1, soc=None, cores="vector", auto_sync=False, **options):
    """Those of a plain function, run as Python under the full checks."""
    kernel = asc.kernel(cores=cores, auto_sync=auto_sync)(function)
    launched = launch(
        kernel,
        dict(zip(kernel.parameters, arguments, strict=True)),
        soc=ae.soc(soc),
        block_dim=blocks,
        options=LaunchOptions(**{"checks": "full", "python": True, **options}),
    )
    return list(launched.faults)


def only(found, kind, at=None, see=None, severity="error"):
    """The one fault found. `at` and `see` are parts of its two lines."""
    assert [(fault.kind, fault.severity) for fault in found] == [(kind, severity)], found
    (fault,) = found
    assert at is None or at in fault.site.text, fault
    assert see is None or see in fault.other_site.text, fault
    return fault


def floats(count):
    return np.arange(count, dtype=np.float32)


def memory(role, *shape, slack=0):
    """float32 in GM."""
    count = int(np.prod(shape))
    data = np.zeros(count + slack // 4, np.float32)
    return ae.GlobalMemory(
        dtype=asc.float32, nbytes=4 * count, data=data, role=role, shape=shape, slack=slack
    )


def scratch(pipe, count, name="t", dtype=asc.float32):
    buffer = asc.TBuf(name=name)
    pipe.init_buffer(buffer, count * dtype.sizeof())
    return buffer.get(dtype)


def filled(count, value=1):
    """A tensor in UB that is defined, with nothing in flight."""
    tensor = scratch(asc.TPipe(), count)
    asc.duplicate(tensor, value, count)
    drain()
    return tensor


@asc.routine
def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.routine
def order(event):
    asc.set_flag(event)
    asc.wait_flag(event)


@asc.routine
def copy_exactly(dst, src, count):
    asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, count * src.dtype.sizeof()))
