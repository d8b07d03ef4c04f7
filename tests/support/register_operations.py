"""Runs register instructions on arrays, and gives back what the registers then hold."""

import numpy as np

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.dtypes import as_dtype

reg = asc.reg


def values(dtype, seed=0, size=256):
    """Random bits, random small numbers and every special value, in a random order."""
    rng, dtype = np.random.default_rng(seed), as_dtype(dtype)
    array = rng.integers(0, 256, size, np.uint8).view(dtype.storage)
    if dtype.is_float:
        specials = [0.0, -0.0, np.inf, -np.inf, np.nan, 0.5, -2.5, 1e-40, 6e-8, 65504, 257]
    else:
        specials = [0, 1, np.iinfo(array.dtype).min, np.iinfo(array.dtype).max]
    with np.errstate(all="ignore"):
        array[: array.size // 2] = (rng.normal(size=array.size // 2) * 9).astype(array.dtype)
        array[: len(specials)] = np.array(specials, float if dtype.is_float else array.dtype)
    return rng.permutation(array)


def bits(seed=0):
    """A mask, with junk in the bits that wide elements ignore."""
    return np.random.default_rng(seed).random(256) < 0.8


def blank(dtype, pair=False):
    return reg.RegTensor(as_dtype(dtype), pair)


def in_registers(body, *arrays, control=()):
    """`body` gets a register for each array: a mask for bools, and a pair for 512 B. It returns
    registers, or yields them. `control` holds bits of CTRL and their values."""
    found, parts = [], []
    for array in arrays:
        paired = array.nbytes == 512
        parts += [array.view(np.uint32)[half::2] for half in (0, 1)] if paired else [array]
    data = np.concatenate([np.ascontiguousarray(part).view(np.uint8) for part in parts])

    @reg.vector_function
    def function(tile):
        places, registers, everything = iter(range(0, data.size, 256)), [], reg.MaskReg()
        reg.create_mask(everything, asc.uint8)
        for array in arrays:
            one = blank("uint8" if array.dtype == bool else array.dtype, array.nbytes == 512)
            reg.load_align(one.reinterpret_cast(asc.uint8), tile[next(places) :])
            if one.pair:
                reg.load_align(one.high_halves(asc.uint8), tile[next(places) :])
            if array.dtype == bool:
                one, as_bytes = reg.MaskReg(), one
                reg.compares(one, as_bytes, 1, everything)
            registers.append(one)
        found.extend(register.numpy() for register in body(*registers))

    @asc.kernel
    def kernel(source):
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, data.size)
        tile = buffer.get(asc.uint8)
        asc.data_copy(tile, source, data.size)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        before = [(bit, asc.get_ctrl_spr(bit, bit)) for bit, _ in control]
        for bit, value in control:
            asc.set_ctrl_spr(bit, bit, value)
        function(tile)
        for bit, value in before:
            asc.set_ctrl_spr(bit, bit, value)

    ae.launch(kernel, [data], block_dim=1, soc="Ascend950", checks="basic", python=True)
    return found


def result_of(instruction, dtype, *arguments, control=(), pair=False, **options):
    """`instruction(dst, *arguments)`, with arrays in registers. A `dtype` of bool means a mask."""
    arrays = [each for each in arguments if isinstance(each, np.ndarray)]

    def body(*registers):
        dst, left = reg.MaskReg() if dtype is bool else blank(dtype, pair), iter(registers)
        given = [next(left) if isinstance(each, np.ndarray) else each for each in arguments]
        instruction(dst, *given, **options)
        return [dst]

    return in_registers(body, *arrays, control=control)[0]


def zeroed(expected, mask):
    return np.where(mask[:: 256 // expected.size], expected, np.zeros_like(expected))


def assert_same(found, expected):
    """The same bits, except that any NaN is as good as another."""
    assert found.dtype == expected.dtype
    unsigned, nan = f"u{found.itemsize}", expected != expected
    np.testing.assert_array_equal(found != found, nan)
    np.testing.assert_array_equal(found.view(unsigned)[~nan], expected.view(unsigned)[~nan])
