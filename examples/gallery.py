"""Short broken kernels, each with its report and its repair.

    python examples/gallery.py                  # all of them
    python examples/gallery.py missing_flag     # some

Every kernel is meant to write y = |x|. With `repaired` false it has one bug, and its docstring
starts with the kind of the fault that is then reported. With `repaired` true it is clean.
"""

import sys
from collections.abc import Callable, Sequence

import numpy as np

import aicore_emu as ae
import aicore_emu.lang as asc

N = 100  # float32 elements: twelve and a half blocks of 32 bytes
EXHIBITS: dict[str, tuple[asc.Kernel, int]] = {}  # each with its number of cores
Exhibit = Callable[[asc.Tensor, asc.Tensor, bool], None]


def exhibit(cores: int = 1, auto_sync: bool = True) -> Callable[[Exhibit], Exhibit]:
    def add(function: Exhibit) -> Exhibit:
        EXHIBITS[function.__name__] = asc.kernel(auto_sync=auto_sync)(function), cores
        return function

    return add


@asc.routine
def scratch(pipe: asc.TPipe, name: str, count: int) -> asc.Tensor:
    buffer = asc.TBuf(asc.TPosition.VECCALC, name)
    pipe.init_buffer(buffer, 4 * count)
    return buffer.get(asc.float32)


@asc.routine
def copy(dst: asc.Tensor, src: asc.Tensor, count: int) -> None:
    asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, 4 * count))


@asc.routine
def hand_over(event: asc.HardEvent) -> None:
    asc.set_flag(event)
    asc.wait_flag(event)


@asc.routine
def absolute(y: asc.Tensor, x: asc.Tensor, tile: asc.Tensor, count: int) -> None:
    """The right way through UB."""
    copy(tile, x, count)
    hand_over(asc.HardEvent.MTE2_V)
    asc.abs(tile, tile, count)
    hand_over(asc.HardEvent.V_MTE3)
    copy(y, tile, count)


@exhibit()
def too_much_ub(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """capacity: double buffering doubles what a queue takes."""
    pipe = asc.TPipe()
    spare = asc.TQue(asc.TPosition.VECIN, 2)
    pipe.init_buffer(spare, 2, 4 * (24_000 if repaired else 48_000))
    absolute(y, x, scratch(pipe, "tile", N), N)


@exhibit()
def elements_for_bytes(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """local-overrun: init_buffer counts bytes, so the copy runs on into the next buffer."""
    pipe = asc.TPipe()
    tile = asc.TBuf()
    pipe.init_buffer(tile, 4 * N if repaired else N)
    scratch(pipe, "neighbour", N)
    absolute(y, x, tile.get(asc.float32), N)


@exhibit()
def full_last_tile(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """gm-overrun: the last tile is shorter than the others."""
    tile = scratch(asc.TPipe(), "tile", 64)
    for start in range(0, N, 64):
        absolute(y[start:], x[start:], tile, min(64, N - start) if repaired else 64)
        hand_over(asc.HardEvent.MTE3_MTE2)


@exhibit()
def off_a_block(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """misaligned: an operand in UB starts on a block, though one in GM need not."""
    tile = scratch(asc.TPipe(), "tile", 128)
    absolute(y, x, tile, 50)
    absolute(y[50:], x[50:], tile[56:] if repaired else tile[50:], 50)


@exhibit()
def dropped_tail(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """copy-rounded-down: data_copy moves whole blocks, so y's last four are never written."""
    tile = scratch(asc.TPipe(), "tile", N)
    copy(tile, x, N)
    hand_over(asc.HardEvent.MTE2_V)
    asc.abs(tile, tile, N)
    hand_over(asc.HardEvent.V_MTE3)
    if repaired:
        asc.data_copy_pad(y, tile, asc.DataCopyExtParams(1, 4 * N))
    else:
        asc.data_copy(y, tile, N)


@exhibit()
def missing_flag(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """race: nothing makes the vector pipe wait for the copy."""
    tile = scratch(asc.TPipe(), "tile", N)
    copy(tile, x, N)
    if repaired:
        hand_over(asc.HardEvent.MTE2_V)
    asc.abs(tile, tile, N)
    hand_over(asc.HardEvent.V_MTE3)
    copy(y, tile, N)


@exhibit()
def reused_too_soon(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """race: the second tile comes in while the first may still be going out."""
    tile = scratch(asc.TPipe(), "tile", 50)
    for start in (0, 50):
        absolute(y[start:], x[start:], tile, 50)
        if repaired:
            hand_over(asc.HardEvent.MTE3_MTE2)


@exhibit(auto_sync=False)
def missing_barrier(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """race: without auto-sync, even two vector instructions overlap."""
    pipe = asc.TPipe()
    tile, negated = scratch(pipe, "tile", N), scratch(pipe, "negated", N)
    copy(tile, x, N)
    hand_over(asc.HardEvent.MTE2_V)
    asc.muls(negated, tile, -1, N)
    if repaired:
        asc.pipe_barrier(asc.PipeID.PIPE_V)
    asc.max(tile, tile, negated, N)
    hand_over(asc.HardEvent.V_MTE3)
    copy(y, tile, N)


@exhibit()
def never_cleared(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """undefined-data: UB holds what the last kernel left there, not zeros."""
    pipe = asc.TPipe()
    tile, total = scratch(pipe, "tile", N), scratch(pipe, "total", N)
    if repaired:
        asc.duplicate(total, 0, N)
    copy(tile, x, N)
    hand_over(asc.HardEvent.MTE2_V)
    asc.abs(tile, tile, N)
    asc.add(total, total, tile, N)
    hand_over(asc.HardEvent.V_MTE3)
    copy(y, total, N)


@exhibit()
def freed_too_soon(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """use-after-free: a tensor goes back to its queue after its last use."""
    pipe = asc.TPipe()
    queue = asc.TQue(asc.TPosition.VECIN)
    result = scratch(pipe, "result", N)
    pipe.init_buffer(queue, 1, 4 * N)
    tile = queue.alloc_tensor(asc.float32)
    copy(tile, x, N)
    queue.enque(tile)
    tile = queue.deque(asc.float32)
    if not repaired:
        queue.free_tensor(tile)
    asc.abs(result, tile, N)
    if repaired:
        queue.free_tensor(tile)
    hand_over(asc.HardEvent.V_MTE3)
    copy(y, result, N)


@exhibit(cores=3)
def lost_remainder(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """output-unwritten: three cores at 33 elements each leave one over."""
    share = asc.ceil_div(N, 3) if repaired else N // 3
    start = asc.get_block_idx() * share
    absolute(y[start:], x[start:], scratch(asc.TPipe(), "tile", share), min(share, N - start))


@exhibit(cores=2)
def scalar_stores(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """shared-cache-line: a core writes back whole lines of 64 bytes, over its neighbour's."""
    share = 64 if repaired else 50
    start = asc.get_block_idx() * share
    for index in range(start, min(start + share, N)):
        y.set_value(index, abs(x.get_value(index)))


@exhibit(cores=3)
def idle_core_leaves(x: asc.Tensor, y: asc.Tensor, repaired: bool) -> None:
    """deadlock: a core with no work must still come to the barrier."""
    start = asc.get_block_idx() * 50
    if start < N:
        absolute(y[start:], x[start:], scratch(asc.TPipe(), "tile", 50), 50)
    elif not repaired:
        return
    asc.sync_all()


def faults_of(name: str, repaired: bool, python: bool = True) -> Sequence[ae.Fault]:
    """As Python by default, since compiling kernels this small takes longer than running them."""
    kernel, cores = EXHIBITS[name]
    x, y = np.linspace(-1, 1, N, dtype=np.float32), np.zeros(N, np.float32)
    # Unlike a bare array, an output must be written whole.
    output = ae.GlobalMemory(dtype=asc.float32, nbytes=y.nbytes, data=y, role="output")
    try:
        arguments = [x, output, repaired]
        launch = ae.launch(kernel, arguments, block_dim=cores, python=python)
    except ae.KernelFault as error:
        return error.faults
    if repaired:
        np.testing.assert_array_equal(y, np.abs(x))
    return launch.faults


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(EXHIBITS):
        sys.exit(f"there is no {min(unknown)}; the gallery has {', '.join(EXHIBITS)}")
    for name in sys.argv[1:] or EXHIBITS:
        print(f"# {name}: {EXHIBITS[name][0].__doc__.partition(': ')[2]}")
        print(*faults_of(name, repaired=False), sep="\n")
        print("repaired:", *faults_of(name, repaired=True) or ["clean"], end="\n\n")
