"""The language as a user meets it, compiled and as Python."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.errors import SourceError
from aicore_emu.tiling import Array, TilingData, float32, int8, uint16, uint64

both_modes = pytest.mark.parametrize("python", [False, True], ids=["compiled", "python"])


class Inner(TilingData):
    small: int8
    steps: Annotated[Array[uint16], 3]


class Outer(TilingData):
    unread: uint16
    factor: float32
    inner: Inner
    large: uint64
    pick: uint16


TILING = Outer(factor=0.1, inner={"small": -3, "steps": [5, 6, 7]}, large=2**40, pick=2)


@asc.kernel
def read_tiling(whole, real, tiling):
    whole.set_value(0, tiling.inner.small)
    whole.set_value(1, tiling.inner.steps[tiling.pick] * len(tiling.inner.steps))
    whole.set_value(2, tiling.large + asc.get_tiling_key())
    real.set_value(0, asc.f32(tiling.factor * 3))
    real.set_value(1, tiling.factor / real.get_value(1))
    real.set_value(2, asc.f16(tiling.factor))


@both_modes
def test_a_kernel_reads_its_tiling_from_the_bytes(python):
    whole, real = np.zeros(3, np.int64), np.zeros(3, np.float32)
    launch = ae.launch(read_tiling, [whole, real, TILING], block_dim=1, tiling_key=9, python=python)
    assert whole.tolist() == [-3, 21, 2**40 + 9]
    assert real.tolist() == [np.float32(0.1) * np.float32(3), np.inf, np.float16(0.1)]
    assert sorted(launch.tiling_reads) == [4, 8, 14, 16, 24]


@both_modes
def test_a_tiling_array_is_bounded(python):
    arguments = [np.zeros(3, np.int64), np.zeros(3, np.float32), TILING.replace(pick=3)]
    with pytest.raises(ae.KernelFault, match="element 3 is read of a tiling array of 3") as caught:
        ae.launch(read_tiling, arguments, block_dim=1, python=python)
    assert "steps[tiling.pick]" in caught.value.faults[0].site.text


@dataclass(frozen=True)
class Stage:
    queue: asc.TQue
    length: int

    def load(self, source):
        tile = self.queue.alloc_tensor(source.dtype)
        asc.data_copy(tile, source, self.length)
        self.queue.enque(tile)
        return self.queue.deque(source.dtype)


@asc.routine
def store(target, tile, length):
    asc.data_copy(target, tile, length)


@asc.kernel
def copy_through(x, fallback, y, length):
    pipe = asc.TPipe()
    through = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT)
    pipe.init_buffer(through, num=1, len=length * y.dtype.sizeof())
    stage = Stage(through, length)
    start = asc.get_block_idx() * length
    tile = stage.load((x if x else fallback)[start : start + length])
    store(y[start:], tile, length)
    through.free_tensor(tile)


@both_modes
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_helpers_dataclasses_and_optional_tensors(python, dtype):
    x = np.arange(96).astype(dtype)
    for given in ([x, None], [None, x]):
        y = np.zeros_like(x)
        launch = ae.launch(copy_through, [*given, y, 32], block_dim=3, python=python)
        assert np.array_equal(y, x)
        assert [(a.name, a.size) for a in launch.allocations[2]] == [("through", 32 * x.itemsize)]


@both_modes
def test_a_fault_in_a_routine_is_reported_where_it_is_called(python):
    x = np.zeros(64, np.float32)
    with pytest.raises(ae.KernelFault) as caught:
        ae.launch(copy_through, [x, None, x[:40].copy(), 32], block_dim=2, python=python)
    (fault,) = caught.value.faults
    assert (fault.core, fault.buffer, fault.byte_range) == (1, "y", (128, 256))
    assert fault.site.text == "store(y[start:], tile, length)"


@both_modes
def test_a_tensor_that_was_not_given_is_named(python):
    with pytest.raises(ae.KernelFault, match="fallback was not given"):
        ae.launch(copy_through, [None, None, np.zeros(32, "u1"), 32], block_dim=1, python=python)


def test_only_the_chosen_core_runs_as_python(capsys):
    @asc.kernel
    def count(out):
        out.set_value(16 * asc.get_block_idx(), 7)
        print(asc.get_block_idx(), out[16 * asc.get_block_idx() :][:2])
        print(f"{out.numpy()}"[:0], end="")

    out = np.zeros(48, np.int32)
    ae.launch(count, [out], block_dim=3, python=1)
    assert capsys.readouterr().out == "1 out: int32[2] at GM 64\n[7 0]\n"
    assert out[::16].tolist() == [7, 7, 7]
    with pytest.raises(SourceError, match="only where the kernel runs as Python"):
        ae.launch(count, [out], block_dim=3)


OFFSET = 1


def test_a_rebound_global_is_noticed(monkeypatch):
    @asc.kernel
    def add_offset(out):
        out.set_value(0, OFFSET)

    out = np.zeros(1, np.int32)
    for offset in (1, 2):
        monkeypatch.setitem(globals(), "OFFSET", offset)
        ae.launch(add_offset, [out], block_dim=1)
        assert out[0] == offset


def misspelt(x):
    asc.data_cpy(x, x, 8)


def missing_argument(x):
    asc.add(x, x, 8)


def float_count(x):
    asc.abs(x, x, 16 / 2)


def wrong_enum(x):
    asc.pipe_barrier(asc.HardEvent.V_S)


def element(x):
    asc.abs(x[3], x, 8)


def assignment(x):
    x[0] = 1


def no_such_method(x):
    x.shape()


def unknown_name(x):
    asc.abs(x, nowhere, 8)  # noqa: F821


def ascend_c_name(x):
    asc.DataCopy(x, x, 8)


def float_range(x):
    for _ in range(x.get_size() / 2):
        pass


def numpy_dtype(x):
    asc.set_atomic_add(np.float32)


def changed_field(x):
    x.dtype = asc.half


def tensor_sum(x):
    asc.abs(x, x + x, 8)


@both_modes
@pytest.mark.parametrize(
    ("function", "words"),
    [
        (misspelt, "no attribute 'data_cpy'"),
        (missing_argument, "expected add(dst, src0, src1, count) or"),
        (float_count, "count must be int, not float; for a whole quotient use //"),
        (wrong_enum, "pipe must be PipeID, not HardEvent"),
        (element, "use get_value or set_value"),
        (assignment, "use get_value or set_value"),
        (no_such_method, "no attribute 'shape'"),
        (unknown_name, "'nowhere' is not defined"),
        (tensor_sum, "Tensor"),
        (ascend_c_name, "did you mean data_copy?"),
        (float_range, "float"),
        (numpy_dtype, "one such as asc.float32"),
        (changed_field, "cannot assign to field 'dtype'"),
    ],
)
def test_a_mistake_gets_a_short_message_at_its_line(function, words, python):
    with pytest.raises((SourceError, ae.KernelFault)) as caught:
        ae.launch(asc.kernel(function), [np.zeros(8, np.float32)], block_dim=1, python=python)
    message = str(caught.value)
    assert words in message
    assert f"{__file__}:{function.__code__.co_firstlineno + 1}:" in message
    assert len(message.splitlines()) <= 3


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ({"x": None}, {}, r"takes \(x, fallback, y, length\), not \(x\)"),
        ([None, None, "y", 1], {}, "y must be a tensor, None, a number or a tiling struct"),
        ([None, None, np.zeros(1), 1], {}, "float64"),
        ([None, None, None, 2**64], {}, "length must be a whole number"),
        ([None] * 4, {"block_dim": 0}, "block_dim must be a whole number from 1 to 65535"),
        ([None] * 4, {"python": 5}, "a core to run as Python must be a whole number from 0 to 0"),
        ([ae.GlobalMemory(dtype=asc.int8, nbytes=8), None, None, 1], {}, "x has no data"),
        (
            [ae.GlobalMemory(dtype=asc.int8, nbytes=8, data=np.zeros(7, "i1")), None, None, 1],
            {},
            "at least 8 bytes",
        ),
    ],
)
def test_a_bad_launch_is_refused(arguments, options, message):
    with pytest.raises(ae.EmulatorError, match=message):
        ae.launch(copy_through, arguments, **{"block_dim": 1} | options)


def test_an_instruction_outside_a_kernel_is_refused():
    with pytest.raises(ae.EmulatorError, match="only inside a kernel"):
        asc.get_block_idx()


def test_an_assert_that_pytest_has_rewritten_is_explained():
    @asc.kernel
    def asserts():
        assert asc.get_block_idx() == 0

    with pytest.raises(SourceError, match="pytest has rewritten this assert"):
        ae.launch(asserts, [], block_dim=1)
