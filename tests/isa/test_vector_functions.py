import ml_dtypes
import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.isa.vector_functions.jobs import Job, Slot, trial_trace
from aicore_emu.lang import Per, Tile

RNG = np.random.default_rng(0)
OUT = asc.TPosition.VECOUT


def in_ub(body, *arrays, soc="Ascend950", checks="basic"):
    """Calls `body` with a copy of each array in UB, and returns what those then hold."""
    sizes = [-(-array.nbytes // 32) * 32 for array in arrays]
    starts = np.cumsum([0, *sizes]).tolist()
    image = np.concatenate(
        [np.resize(a.ravel().view("u1"), n) for a, n in zip(arrays, sizes, strict=True)]
    )

    @asc.kernel
    def staged(memory):
        pipe, buffer = asc.TPipe(), asc.TBuf(name="tiles")
        pipe.init_buffer(buffer, image.size)
        whole = buffer.get(asc.uint8)
        asc.data_copy(whole, memory, image.size)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        body(
            *(
                whole[start : start + a.nbytes].reinterpret_cast(asc.DType[a.dtype.name])
                for start, a in zip(starts, arrays, strict=False)
            )
        )
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(memory, whole, image.size)

    ae.launch(staged, [image], block_dim=1, soc=soc, python=True, checks=checks)
    return [
        image[start : start + a.nbytes].view(a.dtype).reshape(a.shape)
        for start, a in zip(starts, arrays, strict=False)
    ]


def normal(*shape, dtype="f4"):
    return RNG.standard_normal(shape).astype(dtype)


@asc.vector_map
def affine(x, gain, shift, whole, number):
    return (x * gain + shift) * whole - number


@asc.vector_map
def quotient(a, b):
    return a / b


@asc.vector_map
def scaled(x, factor):
    return x if factor is None else x * factor


extremes = asc.vector_reduce(lambda x: (x, x, abs(x)), "max", "min", "max")
total = asc.vector_reduce(lambda x, weight: x * weight, "sum")


@pytest.mark.parametrize("columns", [1, 63, 64, 65, 130])
@pytest.mark.parametrize("order", [(Per.ROW, Per.COLUMN), (Per.COLUMN, Per.ROW)])
def test_a_map_spreads_its_operands_and_writes_only_its_tile(columns, order):
    before, x, whole = normal(6, 131), normal(5, 144, dtype="f2"), normal(1)
    gain, shift = (normal(5, 1) if per == Per.ROW else normal(columns) for per in order)

    def body(y, x, gain, shift, whole):
        spread = Tile(gain, order[0]), Tile(shift, order[1]), Tile(whole, Per.TILE)
        affine(Tile(y[1:], pitch=131), Tile(x, pitch=144), *spread, 0.1, 5, columns)

    expected = before.copy()
    expected[:5, 1 : 1 + columns] = (x[:, :columns] * gain + shift) * whole - np.float32(0.1)
    np.testing.assert_array_equal(in_ub(body, before, x, gain, shift, whole)[0], expected)


def test_rows_fill_whole_blocks_and_a_source_may_be_left_out():
    def body(y, z, x):
        scaled(y, x, None, 3, 5)
        scaled(z, x, asc.NO_TENSOR, 3, 5)
        scaled(z, z, 2, rows=3, columns=5)

    x = RNG.integers(-100, 100, (3, 32), np.int8)
    y, z, _ = in_ub(body, np.zeros((3, 8), "f4"), np.zeros((3, 8), "f4"), x, checks="full")
    np.testing.assert_array_equal(y[:, :5], x[:, :5])
    np.testing.assert_array_equal(z, 2 * y)


def test_two_results_and_the_helpers():
    split = asc.vector_map(lambda x: (asc.maximum(x, 0), asc.where(x < 0, -x, 7)), results=2)
    x = normal(70)
    above, below, _ = in_ub(lambda *tensors: split(*tensors, 1, 70), 0 * x, 0 * x, x)
    np.testing.assert_array_equal(above, np.maximum(x, 0))
    np.testing.assert_array_equal(below, np.where(x < 0, -x, 7))


def test_division_takes_subnormals_for_zeros():
    a, b = np.float32([1e-39, 1, -1e-30, 1e-39, 1]), np.float32([1e-3, -1e-39, 1e10, 1e-39, 4])
    result = in_ub(lambda *tensors: quotient(*tensors, 1, 5), 0 * a, a, b)[0]
    assert list(map(str, result)) == ["0.0", "-inf", "-0.0", "nan", "0.25"]


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [
        ("i1", [0, 2, 127, -128, 0]),
        ("f2", [0.5, 1.5, np.inf, -np.inf, np.nan]),
        (ml_dtypes.float8_e4m3fn, [0.5, 1.5, 448, -448, 0]),
    ],
)
def test_results_are_rounded_to_their_dtype(dtype, expected):
    x = np.float32([0.5, 1.5, 1e6, -np.inf, np.nan])
    result = in_ub(lambda y, x: scaled(y, x, None, 1, 5), np.zeros(5, dtype), x)[0]
    np.testing.assert_array_equal(result.astype("f4"), expected)


@pytest.mark.parametrize(("per", "axis"), [(Per.ROW, 1), (Per.COLUMN, 0), (Per.TILE, None)])
@pytest.mark.parametrize(("dtype", "merge"), [("f2", False), ("f4", True)])
def test_extremes(per, axis, dtype, merge):
    x = normal(9, 80, dtype=dtype)
    x[0], x[1], x[:, 70:] = -abs(x[0]), abs(x[1]), 1e4
    x[:, 2], x[:, 3] = -abs(x[:, 2]), abs(x[:, 3])
    if axis is not None:
        x[4, 5], x[5, 69], x[6, 7], x[7, 8] = np.nan, -np.nan, np.inf, -np.inf
    used = x[:, :70].astype("f4")
    expected = [used.max(axis), used.min(axis), abs(used).max(axis)]
    held = [3 * normal(expected[0].size) for _ in expected]
    if merge:
        merges = np.maximum, np.minimum, np.maximum
        expected = [f(old, new) for f, old, new in zip(merges, held, expected, strict=True)]

    def body(high, low, peak, x):
        extremes(*(Tile(t, per) for t in (high, low, peak)), Tile(x, pitch=80), 9, 70, merge)

    np.testing.assert_array_equal(in_ub(body, *held, x)[:3], np.reshape(expected, (3, -1)))


def test_a_sum_adds_lane_by_lane_and_then_as_a_tree():
    x, weight = normal(4, 200), normal(200)

    def body(rows, columns, x, weight):
        total(Tile(rows, Per.ROW), x, Tile(weight, Per.COLUMN), 4, 200)
        total(Tile(columns, Per.COLUMN), x, Tile(weight, Per.COLUMN), 4, 200)

    rows, columns, *_ = in_ub(body, np.zeros(4, "f4"), 0 * weight, x, weight)
    lanes = np.pad(x * weight, [(0, 0), (0, 56)]).reshape(4, 4, 64).cumsum(1)[:, -1]
    for _ in range(6):
        lanes = lanes[:, 0::2] + lanes[:, 1::2]
    np.testing.assert_array_equal(rows, lanes.ravel())
    np.testing.assert_array_equal(columns, (x * weight).cumsum(0)[-1])


def test_results_may_lie_between_the_rows_of_a_source():
    x = normal(3, 16)
    (after,) = in_ub(lambda x: scaled(Tile(x[8:], pitch=16), Tile(x, pitch=16), 2, 3, 8), x)
    np.testing.assert_array_equal(after[:, 8:], 2 * x[:, :8])


def as_(tensor, dtype):
    return tensor.reinterpret_cast(dtype)


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (lambda y, x: scaled(y, x, 2, 2, 33), "local-overrun", "past the end"),
        (lambda y, x: scaled(y, x, Tile(x[60:], Per.ROW), 5, 8), "local-overrun", "4 B past"),
        (lambda y, x: scaled(y, x, 2, -1, 8), "field-range", "rows is -1"),
        (lambda y, x: scaled(y, Tile(x, pitch=-8), 2, 2, 8), "field-range", "pitch is -8"),
        (lambda y, x: scaled(as_(y, asc.int4), x, 2, 1, 7), "field-range", "even columns"),
        (lambda y, x: scaled(x[8:], x, 2, 1, 16), "operand-overlap", "overlaps another"),
        (lambda y, x: scaled(x, as_(x, asc.half), 2, 1, 16), "operand-overlap", "overlaps"),
        (lambda y, x: scaled(Tile(y, pitch=4), x, 2, 2, 8), "operand-overlap", "pitch is 4"),
        (lambda y, x: scaled(y, as_(x, asc.int32), 2, 1, 8), "not-emulated", "int32"),
        (lambda y, x: scaled(1.0, x, 2, 1, 8), "kernel-error", "needs a tensor"),
        (lambda y, x: scaled(Tile(y, Per.ROW), x, 2, 1, 8), "kernel-error", "per element"),
        (lambda y, x: total(y, x, 2, 1, 8), "kernel-error", "all per row"),
        (lambda y, x: total(Tile(y, Per.TILE), 1, 2, 1, 8), "kernel-error", "needs a source"),
        (lambda y, x: quotient(y, x, None, 1, 8), "kernel-error", "arithmetic of quotient"),
        (lambda y, x: asc.vector_map(lambda a: a or 1)(y, x, 1, 8), "kernel-error", "where("),
        (lambda y, x: asc.vector_map(lambda a: (a, a))(y, x, 1, 8), "kernel-error", "2 values"),
        (lambda y, x: asc.vector_map(lambda a: a > 0)(y, x, 1, 8), "kernel-error", "float32"),
    ],
)
def test_faults(body, kind, words):
    with pytest.raises(ae.KernelFault) as caught:
        in_ub(body, normal(64), normal(64))
    (fault,) = caught.value.faults
    assert (fault.kind, fault.site.file) == (kind, __file__)
    assert words in fault.message


def test_only_the_950_has_them():
    with pytest.raises(ae.KernelFault, match="only 950 chips"):
        in_ub(lambda x: scaled(x, x, 2, 1, 8), normal(8), soc="910B1")


@pytest.mark.parametrize(
    "make",
    [
        lambda: asc.vector_map(abs),
        lambda: asc.vector_map(lambda x: x, results=0),
        lambda: asc.vector_map(lambda *x: x),
        lambda: asc.vector_map(lambda rows: rows),
        lambda: asc.vector_map(lambda x: x, results=10),
        lambda: asc.vector_reduce(lambda x: x),
        lambda: asc.vector_reduce(lambda x: x, "mean"),
    ],
)
def test_a_bad_definition_is_refused(make):
    with pytest.raises(ae.EmulatorError):
        make()


@asc.kernel(auto_sync=False)
def row_sums(x, y, loaded, summed, synchronised):
    pipe, values, sums = asc.TPipe(), asc.TBuf(), asc.TQue(OUT)
    pipe.init_buffer(values, 64)
    pipe.init_buffer(sums, 1, 32)
    local, result = values.get(asc.float32), sums.alloc_tensor(asc.float32)
    asc.data_copy(local, x, loaded)
    if synchronised:
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    total(Tile(result, Per.ROW), local, 1, 2, 8)
    sums.enque(result)
    result = sums.deque(asc.float32)
    asc.data_copy_pad(y, result, asc.DataCopyExtParams(1, 4 * summed))
    sums.free_tensor(result)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ((16, 2, True), ""),
        ((8, 1, True), ""),
        ((8, 2, True), "undefined"),
        ((16, 2, False), "race"),
    ],
)
def test_the_checker_sees_a_vector_function(arguments, problem):
    y = np.zeros(arguments[1], "f4")

    def launch():
        given = [np.ones(16, "f4"), y, *arguments]
        return ae.launch(row_sums, given, block_dim=1, soc="Ascend950", checks="full")

    if problem:
        with pytest.raises(ae.KernelFault) as caught:
            launch()
        assert problem in caught.value.faults[0].kind
    else:
        assert not launch().faults
        assert (y == 8).all()


NOTEBOOK = """
import aicore_emu.lang as asc

@asc.vector_map
def shifted(x):
    return x + shift()

@asc.kernel
def apply(x):
    pipe, buffer = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(buffer, 32)
    local = buffer.get(asc.float32)
    asc.duplicate(local, 0, 8)
    shifted(local, local, 1, 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(x, local, 8)
"""


@pytest.mark.parametrize("python", [False, True])
def test_a_change_in_a_notebook_never_runs_stale_code(python):
    notebook, twin = {"__name__": "notebook"}, {"__name__": "notebook"}

    def after(cell, namespace=notebook):
        exec(compile(cell, "<cell>", "exec"), namespace)
        x = np.zeros(8, "f4")
        ae.launch(namespace["apply"], [x], block_dim=1, soc="Ascend950", python=python)
        return x[0]

    with pytest.raises(ae.KernelFault, match="shift"):
        after(NOTEBOOK)
    assert after("STEP = 1\nshift = lambda: STEP") == 1
    assert after("STEP = 2") == 2
    assert after(NOTEBOOK.replace("x + shift", "x - shift")) == -2
    assert after("STEP = 5\nshift = lambda: STEP\n" + NOTEBOOK, twin) == 5
    assert after("") == -2


@pytest.mark.parametrize(
    ("y", "smooth", "operations"),
    [(asc.int8, False, 7), (asc.int4, False, 8), (asc.float8_e5m2, False, 5), (asc.int8, True, 10)],
)
def test_the_work_of_a_step_is_counted(y, smooth, operations):
    def arithmetic(x, factor, scale):
        return (x if factor is None else x * factor) / scale

    x, factor = Slot(1, 1, Per.ELEMENT, asc.half), Slot(2, 2, Per.COLUMN, asc.half)
    sources = x, factor if smooth else None, Slot(3, 3, Per.ROW, asc.float32)
    job = Job(arithmetic, (Slot(0, 0, Per.ELEMENT, y),), sources, merge=False, saturate=False)
    _, work = trial_trace(job, 1, ())
    assert (sum(work[:4]), work.slow_casts, work.divisions, work.stores) == (operations, 1, 1, 1)
