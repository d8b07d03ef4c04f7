import numpy as np
import pytest

from aicore_emu.dtypes import DType
from aicore_emu.jit.cache import Native
from aicore_emu.jit.lanes import traced
from aicore_emu.jit.structs import Struct, address_of, struct
from aicore_emu.numerics import formats
from aicore_kernels.dynamic_quant.reference import decode

VALUES = decode(np.arange(256, dtype=np.uint8), DType.hifloat8)


@struct
class Arrays(Struct):
    target: int
    source: int
    count: int


def convert(values, source, target, saturate=False):
    @traced
    def one(to, start):
        wide = formats.widen(formats.load_raw(start, source, 1), source)
        formats.store_raw(to, formats.narrow(wide, target, saturate=saturate), target)

    sizes = target.sizeof(), source.sizeof()

    def loop(arrays):
        for index in range(arrays.count):
            one(arrays.target + index * sizes[0], arrays.source + index * sizes[1])

    values = np.array(values, source.storage)
    result = np.empty(values.size, target.storage)
    arrays = Arrays(result.ctypes.data, values.ctypes.data, values.size)
    Native(loop, Arrays, "a test").call(address_of(arrays))
    return result


def test_every_code_is_decoded():
    np.testing.assert_array_equal(convert(range(256), DType.hifloat8, DType.float32), VALUES)


def test_encoding_takes_the_nearest_value_and_the_larger_on_a_tie():
    steps = np.sort(VALUES[np.isfinite(VALUES) & (VALUES >= 0)])
    ties = (steps[1:] + steps[:-1]) / 2
    given = np.concatenate([steps, ties, np.nextafter(ties, np.float32(0))])
    nearest = np.concatenate([steps, steps[1:], steps[:-1]])
    for sign in (1, -1):
        codes = convert(sign * given, DType.float32, DType.hifloat8)
        np.testing.assert_array_equal(VALUES[codes], sign * nearest)


@pytest.mark.parametrize(
    ("saturate", "codes"),
    [(False, [0x6E, 0x6F, 0xEF, 0x6F, 0x80, 0]), (True, [0x6E, 0x6E, 0xEE, 0x6E, 0, 0])],
)
def test_what_is_out_of_range(saturate, codes):
    given = [40959, 40960, -1e30, np.inf, np.nan, -1e-40]
    assert convert(given, DType.float32, DType.hifloat8, saturate).tolist() == codes
