import json

import ml_dtypes
import numpy as np
import pytest

import aicore_emu.lang as asc
from aicore_emu.isa.cube import products
from aicore_emu.jit import host
from aicore_emu.jit.cache import Native
from aicore_emu.jit.structs import address_of
from aicore_emu.machine.figures import MmadFigures
from aicore_emu.machine.state import Core
from aicore_emu.tiling import align_up, ceil_div
from support.cube import cube_faults, local, nz, pack_int4, run, staged, zz
from support.faults import only, order
from support.samples import shared

rng = np.random.default_rng(0)


def product(a, b, start=None, int4=False, soc=None, **fields):
    """Padding is filled with 7, which must not contribute. `start` is a bias or a whole C."""
    (m, k), n = a.shape, b.shape[1]
    width = 64 if int4 else 32 // a.itemsize
    fm = nz(a, width, fill=7) if soc == "950" else zz(a, width, 7)
    fm = np.resize(a, align_up(k, 1024)) if m == 1 else fm
    images = [pack_int4(each) if int4 else each for each in (fm, nz(b.T, width, fill=7))]
    c = np.zeros((m, n), np.int32 if a.dtype == np.int8 else np.float32)
    has_bias = start is not None and start.ndim == 1
    if start is not None and not has_bias:
        c[:] = start

    def kernel(fm, weights, bias, c):
        pipe, matrix = asc.TPipe(), asc.NzMatrix(m, n, n, align_up(m, 16))
        dtype = asc.int4 if int4 else fm.dtype
        l0a = staged(pipe, "A2", fm).reinterpret_cast(dtype)
        l0b = staged(pipe, "B2", weights).reinterpret_cast(dtype)
        l0c = local(pipe, "CO1", 4 * align_up(m, 16) * align_up(n, 16), c.dtype)
        asc.preload(l0c, c, matrix)
        table = [staged(pipe, "C2", bias)] if bias else []
        params = asc.MmadParams(m, n, k, cmatrix_init_val=start is None, **fields)
        asc.mmad(l0c, l0a, l0b, *([] if "cmatrix_source" in fields else table), params)
        asc.read_back(c, l0c, matrix)

    run(kernel, *images, start if has_bias else None, c, soc=soc)
    return c


@pytest.mark.parametrize("int4", [False, True])
@pytest.mark.parametrize(
    ("m", "k", "n"), [(1, 333, 17), (2, 1, 1), (16, 32, 16), (37, 101, 90), (250, 250, 70)]
)
def test_integers(m, k, n, int4):
    top = 8 if int4 else 128
    a, b = (rng.integers(-top, top, shape, np.int8) for shape in ((m, k), (k, n)))
    np.testing.assert_array_equal(product(a, b, int4=int4), a.astype(np.int64) @ b)


@pytest.mark.parametrize(("m", "k", "n"), [(1, 333, 17), (5, 70, 16), (37, 20, 9), (37, 101, 90)])
def test_the_950_keeps_a_as_nz(m, k, n):
    a, b = (rng.integers(-128, 128, shape, np.int8) for shape in ((m, k), (k, n)))
    np.testing.assert_array_equal(product(a, b, soc="950"), a.astype(np.int64) @ b)


@pytest.mark.parametrize(("soc", "spoilt"), [("950", range(16, 32)), ("910B", range(16))])
def test_an_unwritten_fractal_of_a_spoils_its_own_rows(soc, spoilt):
    def kernel(zeros, y, row):
        c, a, b, _ = operands()
        asc.preload(b, zeros, 1024)
        asc.preload(a, zeros, 512)
        asc.preload(a[1024:], zeros, 1024)
        asc.mmad(c, a, b, asc.MmadParams(32, 16, 64))
        asc.read_back(y, c[16 * row :], 16)

    for row in (3, 20):
        found = cube_faults(
            kernel, np.zeros(1024, "i1"), np.zeros(16, "i4"), row, soc=soc, checks="full"
        )
        assert [fault.kind for fault in found] == ["undefined-data"] * (row in spoilt)


@pytest.mark.parametrize("features", [(), ("avxvnni",)])
def test_other_cpus_give_the_same_sums(monkeypatch, features):
    if not all(map(host.has_feature, features)):
        pytest.skip("this CPU cannot run that path")
    monkeypatch.setattr(host, "has_feature", features.__contains__)
    loop = Native(products.product_loop.__wrapped__(asc.int8), Core, "mmad")
    a, b = (rng.integers(-128, 128, shape, np.int8) for shape in ((48, 101), (101, 96)))
    a[0], b[:, 0] = -128, -128
    core, images = Core(), [np.zeros(48 * 96, np.int32), zz(a, 32, 7), nz(b.T, fill=7)]
    for access, image in zip(core.accesses, images, strict=False):
        access.host = image.ctypes.data
    core.figures.mmad = MmadFigures(
        m=48, n=96, k=101, a_steps=4, a_access=1, b_access=2, start=products.FROM_ZERO
    )
    loop.call(address_of(core))
    np.testing.assert_array_equal(images[0], nz(a.astype(np.int64) @ b, 16))


@pytest.mark.parametrize(
    ("shape", "fields"), [((40,), {}), ((40,), {"cmatrix_source": True}), ((19, 40), {})]
)
def test_sums_start_from_a_bias_or_from_l0c_and_saturate(shape, fields):
    a, b = (rng.integers(-128, 128, each, np.int8) for each in ((19, 50), (50, 40)))
    start = rng.choice([-(2**31), -5, 1000, 2**31 - 1], shape).astype(np.int32)
    expected = np.clip(a.astype(np.int64) @ b + start, -(2**31), 2**31 - 1)
    np.testing.assert_array_equal(product(a, b, start, **fields), expected)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_floats_are_summed_in_increasing_k(dtype):
    a, b = (rng.standard_normal(shape).astype(dtype) for shape in ((21, 45), (45, 83)))
    bias = rng.standard_normal(83).astype(np.float32)
    expected = np.tile(bias, (21, 1))
    for left, right in zip(a.T.astype(np.float64), b.astype(np.float64), strict=True):
        expected = (expected + np.outer(left, right)).astype(np.float32)
    np.testing.assert_array_equal(product(a, b, bias), expected)


def operands(dtype=asc.int8, result=asc.int32):
    pipe = asc.TPipe()
    places = (("CO1", result), ("A2", dtype), ("B2", dtype), ("C2", result))
    return [local(pipe, at, 1024 if at == "C2" else 16384, own) for at, own in places]


@pytest.mark.parametrize(
    ("soc", "dtype", "result", "fields", "kind"),
    [
        ("910B1", asc.int8, asc.float32, {}, "not-on-chip"),
        ("910B1", asc.float8_e5m2, asc.float32, {}, "not-on-chip"),
        ("950PR_9589", asc.int4, asc.int32, {}, "not-on-chip"),
        ("910B1", asc.int8, asc.int32, {"disable_gemv": True}, "not-on-chip"),
        ("910B1", asc.int8, asc.int32, {"unit_flag": 1}, "field-range"),
        ("910B1", asc.int8, asc.int32, {"k": 4096}, "field-range"),
        ("910B1", asc.int8, asc.int32, {"k": 1025}, "local-overrun"),
    ],
)
def test_refusals(soc, dtype, result, fields, kind):
    def kernel():
        params = asc.MmadParams(**{"m": 16, "n": 16, "k": 32, **fields})
        asc.mmad(*operands(dtype, result)[:3], params)

    only(cube_faults(kernel, soc=soc), kind)


def test_a_bias_that_is_not_added_is_a_warning():
    def kernel():
        asc.mmad(*operands(), asc.MmadParams(16, 16, 32))

    only(cube_faults(kernel), "unread-field", severity="warning")


@pytest.mark.parametrize(("m", "ordered"), [(48, False), (64, True)])
def test_only_small_accumulations_need_a_barrier(m, ordered):
    def kernel(zeros):
        c, a, b, _ = operands()
        asc.preload(a, zeros, 2048)
        asc.preload(b, zeros, 2048)
        asc.mmad(c, a, b, asc.MmadParams(m, 48, 32))
        asc.mmad(c, a, b, asc.MmadParams(m, 48, 32, cmatrix_init_val=False))

    found = cube_faults(kernel, np.zeros(2048, np.int8), checks="full")
    assert [fault.instruction for fault in found] == ([] if ordered else ["mmad"])


@pytest.mark.parametrize(
    ("rows", "columns", "clean"), [(5, 9, True), (6, 9, False), (5, 10, False)]
)
def test_undefined_rows_and_columns_matter_only_if_they_reach_gm(rows, columns, clean):
    def kernel(zeros, out):
        c, a, b, _ = operands()
        asc.preload(a, zeros, 5 * 32)
        asc.preload(b, zeros, 9 * 32)
        asc.mmad(c, a, b, asc.MmadParams(16, 16, 32))
        order(asc.HardEvent.M_FIX)
        asc.fixpipe(out, c, asc.FixpipeParamsV220(columns, rows, 16, columns))

    out = np.zeros(rows * columns, np.int32)
    found = cube_faults(kernel, np.zeros(512, np.int8), out, checks="full")
    assert [fault.instruction for fault in found] == ([] if clean else ["mmad"])


def test_the_vendors_printed_examples():
    examples = shared("vectors/instructions.jsonl")
    rows = [json.loads(line) for line in examples.read_text().splitlines() if "Mmad" in line]
    assert rows
    for row in rows:
        m, k, n, mode = row["args"].values()
        given = {name: np.array(t["values"], t["dtype"]) for name, t in row["inputs"].items()}
        out = np.zeros(m * n, np.float16)
        run(whole_path, given["a"], given["b"], given.get("deq"), out, m, k, n, checks="full")
        assert mode == ("VDEQF16" if "deq" in given else "F322F16")
        assert out.tolist() == row["outputs"]["dst"]["values"]


def whole_path(a, b, deq, out, m, k, n):
    pipe, width = asc.TPipe(), 32 // a.dtype.sizeof()
    a1, b1, a2, b2 = (local(pipe, at, 4096, a.dtype) for at in ("A1", "B1", "A2", "B2"))
    c = local(pipe, "CO1", 4 * m * n, asc.int32 if deq else asc.float32)
    asc.data_copy(a1, a, asc.Nd2NzParams(1, m, k, 0, k, m))
    asc.data_copy(b1, b, asc.Nd2NzParams(1, k, n, 0, n, k))
    order(asc.HardEvent.MTE2_MTE1)
    steps, strips = ceil_div(k, width), ceil_div(n, width)
    asc.load_data(a2, a1, asc.LoadData2DParams(0, steps, 1))
    for step in range(steps):
        params = asc.LoadData2dTransposeParams(step, strips, steps, width // 16 - 1)
        asc.load_data_with_transpose(b2[step * n * width :], b1, params)
    order(asc.HardEvent.MTE1_M)
    asc.mmad(c, a2, b2, asc.MmadParams(m, n, k))
    order(asc.HardEvent.M_FIX)
    mode = asc.QuantModes.VDEQF16 if deq else asc.QuantModes.F322F16
    words = [staged(pipe, "C1", deq)] if deq else []
    asc.fixpipe(out, c, *words, asc.FixpipeParamsV220(n, m, m, n, quant_pre=mode))
