"""Pad, UnPad, the transposes and the 950's Broadcast, against NumPy."""

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.lang import adv
from aicore_emu.library import layouts
from aicore_emu.library.layouts import TransposeType, VolumeFormat
from support.faults import only
from support.library import findings


def numbered(*shape, dtype=np.int16):
    return np.arange(1, 1 + np.prod(shape)).astype(dtype).reshape(shape)


def gives(expected, call, src, **options):
    dst = np.full(expected.shape, -1).astype(src.dtype)
    assert findings(call, dst, np.ascontiguousarray(src), **options) == []
    assert dst.tolist() == expected.tolist()


def padded(x, *axes):
    return np.pad(x, [(0, -size % 16 * (axis in axes)) for axis, size in enumerate(x.shape)])


def nz(x):
    x = padded(x, x.ndim - 2, x.ndim - 1)
    return x.reshape(*x.shape[:-1], -1, 16).swapaxes(-2, -3)


@pytest.mark.parametrize("soc", [None, "310P"])
def test_pad_and_unpad(soc):
    x, tiling = numbered(8, 13, dtype=np.float32), layouts.pad_tiling((8, 13), (8, 13))
    wide = np.pad(x, ((0, 0), (1, 2)), constant_values=7)
    gives(wide, lambda y, x: adv.pad(y, x, adv.PadParams(1, 2, 7), tiling), x, soc=soc)
    tiling = layouts.pad_tiling((8, 16), (8, 11))
    filled = np.where(np.arange(16) < 11, wide, 0)
    gives(filled, lambda y, x: adv.pad(y, x, adv.PadParams(0, 5, 0), tiling), wide, soc=soc)
    tiling = layouts.unpad_tiling((8, 16))
    gives(wide[:, :13], lambda y, x: adv.unpad(y, x, adv.UnPadParams(0, 3), tiling), wide, soc=soc)


def test_padding_stays_within_the_last_block():

    def call(y, x):
        adv.pad(y, x, adv.PadParams(2, 2), layouts.pad_tiling((8, 13), (8, 13)))

    only(findings(call, numbered(8, 32), numbered(8, 13)), "field-range")


HEADS = numbered(2, 16, 16, 20)
MERGED = HEADS.swapaxes(1, 2).reshape(2, 16, 320)
CUBE = numbered(3, 5, 7)


@pytest.mark.parametrize(
    ("kind", "shape", "src", "expected"),
    [
        ("NZ2ND_0213", HEADS.shape, nz(HEADS), padded(HEADS.swapaxes(1, 2), 3)),
        ("NZ2NZ_0213", HEADS.shape, nz(HEADS), nz(HEADS.swapaxes(1, 2))),
        ("NZ2NZ_012_WITH_N", HEADS.shape, nz(MERGED), nz(HEADS)),
        ("NZ2ND_012_WITH_N", HEADS.shape, nz(MERGED), padded(HEADS, 3)),
        ("NZ2ND_012_WITHOUT_N", (2, 3, 16, 20), nz(HEADS[:, :3]), padded(MERGED[..., :60], 2)),
        ("NZ2NZ_012_WITHOUT_N", HEADS.shape, nz(HEADS), nz(MERGED)),
        ("ND2ND_ONLY", (16, 320), MERGED[0], MERGED[0].T),
        ("ND2ND_021", CUBE.shape, CUBE, CUBE.swapaxes(1, 2)),
        ("ND2ND_102", CUBE.shape, CUBE, CUBE.swapaxes(0, 1)),
        ("ND2ND_210", CUBE.shape, CUBE, CUBE.T),
    ],
)
def test_transpose(kind, shape, src, expected):
    kind = TransposeType[f"TRANSPOSE_{kind}"]
    tiling, soc = layouts.transpose_tiling(shape, kind), "950" if src is CUBE else None
    gives(expected, lambda y, x: adv.transpose(y, x, kind, tiling), src, soc=soc)


@pytest.mark.parametrize("other", [VolumeFormat.NDC1HWC0, VolumeFormat.FRACTAL_Z_3D])
def test_trans_data_there_and_back(other):
    x, shape = numbered(3, 18, 2, 15), (3, 18, 2, 3, 5)
    packed = padded(x, 1).reshape(3, 2, 16, 2, 15).transpose(0, 3, 1, 4, 2)
    if other == VolumeFormat.FRACTAL_Z_3D:
        packed = padded(packed, 0).transpose(1, 2, 3, 0, 4)
    gives(packed, lambda y, x: adv.trans_data(y, x, shape, VolumeFormat.NCDHW, other), padded(x, 3))

    def back(y, x):
        adv.trans_data(y, x, shape, other, VolumeFormat.NCDHW)

    gives(np.where(padded(x, 3), padded(x, 3), -1), back, packed)


@pytest.mark.parametrize("shape", [(2, 1, 5, 1), (1, 3, 1, 7), (2, 3, 1, 1), (1, 1, 5, 7)])
def test_broadcast_along_any_axes(shape):
    x = numbered(*shape, dtype=np.int8)

    def call(y, x):
        adv.broadcast_to(y, x, (2, 3, 5, 7), shape)

    gives(np.broadcast_to(x, (2, 3, 5, 7)), call, x, soc="950")


def test_a_shape_that_does_not_stretch():

    def call(y, x):
        adv.broadcast_to(y, x, (4, 4), (2, 4))

    only(findings(call, numbered(16), numbered(8), soc="950"), "field-range")


@pytest.mark.parametrize(
    ("shape", "dtype", "soc"),
    [
        ((32, 1), "i1", None),
        ((32, 1), "f4", "310P"),
        ((1, 13), "i8", "950"),
        ((32, 1), "i8", "950"),
    ],
)
def test_broadcast_to_ragged_rows(shape, dtype, soc):
    x = numbered(*shape, dtype=dtype)

    def call(y, x):
        asc.broadcast(y, x, (32, 13), shape, shape.index(1))

    gives(np.broadcast_to(x, (32, 13)), call, x, soc=soc)


@asc.kernel
def stretched_and_summed(x):
    buffer = asc.TBuf()
    asc.TPipe().init_buffer(buffer, 1024)
    ub = buffer.get(asc.float32)
    asc.data_copy(ub, x, 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    adv.broadcast_to(ub[8:], ub, (2, 4, 5), (2, 4, 1))
    adv.reduce_sum(ub, ub[8:], (8, 5), adv.ReducePattern.AR, src_inner_pad=False)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(x, ub, 8)


def test_a_compiled_kernel_passes_shapes_as_tuples():
    x = numbered(8, dtype="f4")
    ae.launch(stretched_and_summed, [x], block_dim=1, soc="950", checks="full")
    assert x.tolist() == list(range(5, 45, 5))
