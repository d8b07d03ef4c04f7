"""A value of the wrong type, for any argument of a public call, is an `EmulatorError`."""

import dataclasses
from contextlib import suppress

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.testing import assert_sound
from aicore_emu.testing.strategies import dims

ODD = [None, "x", "a\0.py", b"x", 1.5, -1, [1.5], [[]], {1: 2}, object(), np.ones((2, 2)), len]
X = {"x": np.ones((4, 64), np.float16)}


def tile(op="dynamic_quant", shape=(4, 64), **more):
    return ae.tile(op, shape=shape, **more)


def run(inputs=X, engine="direct", **more):
    return ae.run("dynamic_quant", inputs, engine=engine, **more)


CALLS = [
    (tile, "op soc strategy shape dtype symmetric mode"),
    (run, "inputs tiling checks engine threads python saturate auto_sync clock"),
    (lambda **given: run().compare(**given), "expected atol rtol"),
    (lambda **given: tile().replace(**given), "block_dim tiling_key rowLen"),
    (lambda **given: ae.Tiling(tile().data, block_dim=1, **given).template, "templates warnings"),
    (lambda data: tile().data.from_bytes(data), "data"),
    (
        lambda shape=1, dtype="int8", slack=0: ae.TensorSpec(shape, dtype, slack),
        "shape dtype slack",
    ),
    (ae.soc, "name cores ub_size"),
    (ae.find_calibration, "given"),
    (lambda path="none.h", **more: ae.parse_tiling_header(path, **more), "path include defines"),
    (lambda op: assert_sound(op), "op"),
    (dims, "least most multiple_of"),
    (
        lambda **given: ae.find_operator("arange").replace(**given),
        " ".join(field.name for field in dataclasses.fields(ae.Operator)),
    ),
]


@pytest.mark.parametrize(("call", "names"), CALLS, ids=[names[:20] for _, names in CALLS])
def test_nothing_else_is_raised(call, names):
    taken = 0
    for name in names.split():
        for value in ODD:
            with suppress(ae.EmulatorError):
                call(**{name: value})
                taken += 1
    assert taken < len(ODD) * len(names.split()) / 2
