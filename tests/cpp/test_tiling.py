"""The tiling macros and template keys of C++ kernels."""

from typing import Annotated

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.cpp.tiling import tensor_macros
from aicore_emu.dtypes import DType
from aicore_emu.tiling import Array, TilingData, int64, uint8, uint16
from aicore_emu.tiling.library import TCubeTiling
from tests.support.cpp import kernel_from


class Inner(TilingData):
    rows: int64


class Outer(TilingData):
    flag: uint8
    cube: TCubeTiling
    lengths: Annotated[Array[uint16], 3]
    inner: Inner


def words_from(kernel, count, tiling, key):
    out = np.zeros(count, np.int64)
    ae.launch(kernel, [out, tiling], block_dim=1, tiling_key=key, checks="basic")
    return out.tolist()


def test_the_macros_read_the_struct_of_the_launch():
    kernel = kernel_from("tiling_macros.cpp", defines={"DTYPE_X": "bfloat16_t"})
    tiling = Outer(flag=3, cube={"baseK": 64}, lengths=(1, 2, 9), inner={"rows": 1 << 40})
    assert words_from(kernel, 6, tiling, 7) == [3, 64, 1 << 40, 9, 3, 227]


def test_tensors_give_their_macros_unless_the_user_does():
    macros = tensor_macros({"x": DType.float16, "y": DType.int8}, {"DTYPE_Y": "float"})
    assert macros == {
        "DTYPE_X": "half",
        "ORIG_DTYPE_X": "1",
        "FORMAT_X": "2",
        "DTYPE_Y": "float",
        "ORIG_DTYPE_Y": "0",
        "FORMAT_Y": "2",
    }


KEYED, BYTES = kernel_from("template_keys.cpp"), np.array([11, 22], np.int32).tobytes()


@pytest.mark.parametrize(
    ("key", "expected"), [(0x100, [4, 3, 0, 11, 0]), (0x1301, [2, 64, 1, 22, 1])]
)
def test_a_key_gives_template_arguments_a_struct_and_cores(key, expected):
    assert words_from(KEYED, 5, BYTES, key) == expected


@pytest.mark.parametrize(
    ("key", "words"),
    [
        (0x200, "T = C_DT_FLOAT, TILES = 4, SPLIT = 0, which no ASCENDC_TPL_ARGS_SEL allows"),
        (0x400, "TILES at index 4"),
        (0x2000, "13 bits of T, TILES, SPLIT"),
    ],
)
def test_a_key_that_nothing_selects_is_refused(key, words):
    with pytest.raises(ae.EmulatorError, match=words):
        words_from(KEYED, 5, BYTES, key)
