"""The direct engine against the emulated one, on tensors that end where their memory does."""

import mmap
from ctypes import CDLL, c_int, c_size_t, c_void_p

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import aicore_emu as ae
from aicore_emu.isa.cube.quantisation import trans_quant_param
from aicore_kernels.dynamic_quant.direct import plan

GUARD = 0xA5
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 65504, -6e-8, 3e38, -3e38, 1e-39, 1e-13]
SEEDS = st.integers(0, 2**32 - 1)
mprotect = CDLL(None).mprotect
mprotect.argtypes = [c_void_p, c_size_t, c_int]


def fenced(like):
    """An array between guard bytes and a page that may not be touched, and those bytes."""
    size = (like.nbytes // mmap.PAGESIZE + 2) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    assert mprotect(memory.ctypes.data + size, mmap.PAGESIZE, 0) == 0
    memory[:size] = GUARD
    start = size - like.nbytes
    return memory[start:size].view(like.dtype).reshape(like.shape), memory[:start]


def bits(array):
    """With one code for every NaN of a float32, whose payload depends on the order of operands."""
    if array.dtype == np.float32:
        array = np.where(np.isnan(array), np.float32("nan"), array)
    return array.view(f"u{array.itemsize}")


def assert_engines_agree(op, inputs, threads=3, **options):
    want = ae.run(op, inputs, checks="basic", **options)
    case = want.case
    given = inputs | (case.operator.prepare(case, inputs) if case.operator.prepare else {})
    tensors, guards = {}, []
    for name, array in (given | want.outputs).items():
        tensors[name], guard = fenced(array)
        guards.append(guard)
        if name in given:
            tensors[name][...] = array
    case.direct_program(tensors, threads)
    got = ae.run(op, inputs, engine="direct", threads=1, **options)
    for name, array in want.outputs.items():
        np.testing.assert_array_equal(bits(tensors[name]), bits(array), name)
        np.testing.assert_array_equal(bits(got.outputs[name]), bits(array), name)
    assert all((guard == GUARD).all() for guard in guards)
    return want


def values(rng, shape, dtype):
    """Rows of many magnitudes, some constant, of one sign or in steps that make ties."""
    x = rng.standard_normal(shape)
    rows = x.reshape(-1, shape[-1])
    kinds = rng.integers(12, size=len(rows))
    rows[kinds == 0] = np.round(4 * rows[kinds == 0])
    rows[kinds == 1] = -np.abs(rows[kinds == 1])
    rows[kinds == 2] = rng.choice([*SPECIAL, 1.5])
    rows[kinds == 3] *= 0
    rows[kinds == 4] *= 10.0 ** rng.integers(-41, 38)
    rows[kinds == 5] *= 10.0 ** rng.integers(-7, 5)
    if rng.integers(2):  # or else most slices of a column or a tensor would be NaN
        x = rng.standard_normal(shape) + rng.integers(-4, 5)
    spots = rng.integers(x.size, size=rng.choice([0, 0, 1, 4]))
    x.flat[spots] = rng.choice(SPECIAL, spots.size)
    with np.errstate(over="ignore"):
        return x.astype(dtype)


def quantise(seed, soc, shape, dtype="float16", smooth=False, groups=0, **params):
    rng = np.random.default_rng(seed)
    rows = int(np.prod(shape[:-1]))
    inputs = {"x": values(rng, shape, dtype)}
    if smooth:
        length = shape[-2] if params.get("mode") == "perchannel" else shape[-1]
        factors = rng.uniform(-2, 2, (groups, length) if groups else length)
        inputs["smooth_scales"] = factors.astype(dtype)
    if groups:
        inputs["group_index"] = np.sort([*rng.integers(rows + 1, size=groups - 1), rows]).astype(
            "i4"
        )
    return assert_engines_agree("dynamic_quant", inputs, soc=soc, **params)


RECIPES = [
    ("910B1", {}),
    ("910B1", {"dtype": "bfloat16", "dst_dtype": "int4", "smooth": True, "groups": 5}),
    ("910B1", {"symmetric": False}),
    ("310P3", {"smooth": True}),
    ("310P3", {"symmetric": False}),
    ("950", {"dtype": "bfloat16", "dst_dtype": "float8_e4m3fn", "symmetric": False}),
    ("950", {"mode": "pertensor", "dst_dtype": "hifloat8", "dst_type_max": 15.0}),
    ("950", {"mode": "pertensor", "symmetric": False, "smooth": True, "groups": 3}),
    ("950", {"mode": "perchannel", "dst_dtype": "float8_e5m2"}),
    (
        "950",
        {"mode": "perchannel", "dtype": "bfloat16", "dst_dtype": "int4"}
        | {"symmetric": False, "smooth": True},
    ),
]


@pytest.mark.parametrize(("soc", "params"), RECIPES, ids=str)
@settings(max_examples=25)
@given(SEEDS, st.integers(1, 3), st.integers(1, 70), st.integers(1, 300), st.booleans())
def test_dynamic_quant(soc, params, seed, batch, m, n, small_caches):
    multiple = 32 if soc == "310P3" else 2 if params.get("dst_dtype") == "int4" else 1
    shape = batch, m, -(-n // multiple) * multiple
    with pytest.MonkeyPatch.context() as patch:
        if small_caches:  # so that slices span many tiles
            for name, size in (("_IN_L1", 64), ("_IN_L2", 64), ("_ROWS_PER_PART", 1)):
                patch.setattr(plan, name, size)
        quantise(seed, soc, shape, **params)


@pytest.mark.parametrize(
    ("recipe", "shape", "template"),
    [
        (0, (1024, 1024), "b910_multi_row"),
        (0, (20_001, 1), "b910_double_buffer"),
        (0, (100, 10240), "b910_single_row"),
        (0, (50, 16385), "b910_single_buffer"),
        (0, (3, 300_001), "b910_large_shape"),
        (8, (700, 4099), "arch35_perchannel_recompute"),
    ],
)
def test_dynamic_quant_on_several_threads(recipe, shape, template):
    soc, params = RECIPES[recipe]
    assert quantise(2, soc, shape, **params).tiling.template == template


@pytest.mark.parametrize("shape", [(0, 8), (3, 0)])
def test_an_empty_x(shape):
    assert_engines_agree("dynamic_quant", {"x": np.empty(shape, np.float16)}, soc="950")


@pytest.mark.parametrize(
    ("soc", "strategy", "dtype"),
    [
        ("910B1", "vendor", "float32"),
        ("910B1", "vendor", "float16"),
        ("910B1", "vendor", "int64"),
        ("310P3", "vendor", "int32"),
        ("950", "former_tail", "bfloat16"),
        ("310P3", "former_tail", "uint8"),
        ("910B1", "former_tail", "int32"),
        ("910B1", "range", "float16"),
        ("950", "range", "float32"),
        ("950", "range", "int64"),
    ],
)
@settings(max_examples=15)
@given(SEEDS, st.sampled_from([0, 1, 33, 4913, 30_001, 700_003]))
def test_arange(soc, strategy, dtype, seed, length):
    rng = np.random.default_rng(seed)
    if "float" in dtype:
        start, step = rng.standard_normal(2) * 10.0 ** rng.integers(-5, 5, 2)
    else:
        limits = np.iinfo(dtype)
        start, step = rng.integers(limits.min, limits.max, 2) >> rng.integers(limits.bits, size=2)
    assume(step)
    params = {"start": start.item(), "step": step.item(), "shape": (length,), "dtype": dtype}
    assert_engines_agree("arange", {}, soc=soc, strategy=strategy, **params)


@pytest.mark.parametrize(
    ("soc", "params"),
    [
        ("910B1", {"quant_mode": "VDEQF16"}),
        ("950", {"quant_mode": "DEQF16", "saturate": True}),
        ("910B1", {"quant_mode": "VREQ8", "out_dtype": "uint8"}),
        ("950", {"quant_mode": "REQ8"}),
    ],
    ids=str,
)
@settings(max_examples=15)
@given(SEEDS, st.integers(0, 40), st.sampled_from([1, 15, 16, 77, 16_401]), st.booleans())
def test_fixpipe_dequant(soc, params, seed, m, n, relu):
    rng = np.random.default_rng(seed)
    acc = rng.integers(-(2**31), 2**31, (m, n), np.int32) >> rng.integers(
        32, size=(m, n), dtype="i4"
    )
    count = n if params["quant_mode"].startswith("V") else 1
    words = trans_quant_param(rng.standard_normal(count) * 10.0 ** rng.integers(-8, 2, count))
    words ^= rng.integers(2**15, size=count, dtype=np.uint64) << np.uint64(32)
    inputs = {"acc": acc, "deq": words}
    assert_engines_agree("fixpipe_dequant", inputs, soc=soc, relu=relu, **params)
