"""The logs and small utilities that an operator's host side includes."""

import math
from fractions import Fraction
from itertools import combinations, product
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from aicore_emu.chips import soc
from aicore_emu.cpp.host_side import HostCall, HostSide, HostTensor
from aicore_emu.cpp.host_side.forwarding import forwarding_headers
from aicore_emu.cpp.source import INCLUDE
from aicore_emu.errors import EmulatorError

ROW = HostTensor((2, 3), "DT_FLOAT")
UNKNOWN = [[HostTensor((), "DT_FLOAT")]]
LARGEST = 2**63 - 1


@pytest.fixture(scope="module")
def side():
    return HostSide.build([Path(__file__).with_name("hosts") / "utilities.cpp"])


def tile(side, topic, a=0, b=0, x=ROW):
    call = HostCall([[x], [x]], [[x]], {"topic": topic, "a": a, "b": b})
    return side.tile("Utility", soc("Ascend910B1"), call)


def results(*args, **options):
    return list(tile(*args, **options).data.values)


def test_a_host_asks_the_library_for_sizes(side):
    assert results(side, "tanh", 3, 100)[:2] == [2400, 1024]
    assert results(side, "tanh", 3, 1)[:2] == [1024, 1024]


def test_division_and_alignment_agree_with_exact_fractions(side):
    for a, b in product((-65, -64, -1, 0, 1, 63, 64, 65, 2**62 + 1), (-64, 1, 7, 64)):
        up, cut = math.ceil(Fraction(a, b)), math.trunc(Fraction(a, b))
        assert results(side, "division", a, b) == [up, cut, up * b, cut * b]


def test_division_at_its_edges(side):
    assert results(side, "division", 5, 0) == [5, 5, 0, 0]
    assert results(side, "division", LARGEST, 2) == [2**62, 2**62 - 1, LARGEST, LARGEST - 1]


def test_a_dtype_has_numpys_size_and_is_found_by_its_name(side):
    names = {"DT_FLOAT": np.float32, "DT_BF16": ml_dtypes.bfloat16, "DT_DOUBLE": np.float64}
    for name in ("bool", "int8", "uint16", "float16", "int32", "uint64", "complex64"):
        names[f"DT_{name.upper()}"] = name
    for name, dtype in names.items():
        found = results(side, "length", x=HostTensor((1,), name))
        assert found[:3] == [1, np.dtype(dtype).itemsize, 1]


def test_floats_of_16_bits_round_to_the_nearest_even(side):
    for a, b in ((1, 3), (-2, 7), (2049, 1), (2051, 1), (257, 1), (259, 1), (1, 10**6)):
        value = np.float32(a) / np.float32(b)
        bits = [value.astype(dtype).view(np.uint16) for dtype in (np.float16, ml_dtypes.bfloat16)]
        assert results(side, "halves", a, b)[:2] == bits


def test_the_base_class_takes_its_steps_in_order_until_one_fails(side):
    assert results(side, "steps")[:3] == [1234567, 1, 0]
    assert tile(side, "steps").tiling_key == 1234567
    for failing in range(1, 8):
        tries_next_class = failing == 3
        assert results(side, "steps", failing)[:3] == [
            int("1234567"[:failing]),
            0,
            tries_next_class,
        ]


def test_a_bounded_copy_or_fill_never_passes_its_room(side):
    assert results(side, "bounds", 8, 2) == [1, -(2**16) + 0x0708, 1, 0x0101]
    assert results(side, "bounds", 2, 3) == [0, -(2**16), 0, 0x0101]
    assert results(side, "bounds", 0, 0) == [0, -1, 0, 0]


def test_matmuls_tiling_splits_a_product_or_says_that_it_cannot(side):
    assert results(side, "matmul", 512, 64)[:4] == [0, 4, 256, 2]
    assert results(side, "matmul", 512, 0)[0] == -1


def test_a_debug_log_does_not_evaluate_its_arguments(side):
    assert results(side, "logs")[0] == 0


def test_a_private_attribute_follows_those_of_the_definition(side):
    assert results(side, "private")[0] == 7


@pytest.mark.parametrize(
    ("topic", "a", "message"),
    [
        ("logs", 1, "1 rows are too few"),
        ("logs", 2, r"the shape of x is \[2, 3\], and should be \[4\]"),
        ("scratch", 8, "GetTopKMaxMinTmpSize with a TopKConfig.* not emulated"),
    ],
)
def test_a_refusal_says_why(side, topic, a, message):
    with pytest.raises(EmulatorError, match=message):
        tile(side, topic, a)


def test_shapes_broadcast_as_in_numpy(side):
    for shapes in product([(), (1,), (3,), (0,), (2, 1), (2, 3), (4, 1, 1), (1, 3, 2)], repeat=2):
        call = HostCall([[HostTensor(shape, "DT_FLOAT")] for shape in shapes], UNKNOWN, {})
        try:
            expected = np.broadcast_shapes(*shapes)
        except ValueError:
            with pytest.raises(EmulatorError, match="do not broadcast"):
                side.infer_shapes("Utility", call)
        else:
            assert side.infer_shapes("Utility", call) == ((expected,),)


def reduced(side, shape, axes, keep_dims):
    given = HostTensor((len(axes),), "DT_INT32", data=np.array(axes, np.int32))
    call = HostCall([[HostTensor(shape, "DT_FLOAT")], [given]], UNKNOWN, {"keep_dims": keep_dims})
    return side.infer_shapes("Reduction", call)[0][0]


def test_shapes_reduce_as_in_numpy(side):
    x = np.zeros((2, 3, 4))
    for count, keep_dims in product(range(4), (False, True)):
        for axes in combinations((0, -2, 2), count):
            assert reduced(side, x.shape, axes, keep_dims) == x.sum(axes, keepdims=keep_dims).shape
    with pytest.raises(EmulatorError, match=r"\[2, 3, 4\] has no axis -4"):
        reduced(side, x.shape, [-4], False)


def test_every_other_path_leads_to_a_header_and_hides_none():
    for path, text in forwarding_headers().items():
        assert (INCLUDE / "host" / text.split()[1].strip("<>")).is_file()
        assert not (INCLUDE / "host" / path).exists()
