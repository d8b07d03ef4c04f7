"""A user's tests of a strategy. `pytest --update-tilings` writes the snapshot anew."""

from pathlib import Path

from hypothesis import given, settings

from aicore_emu.testing import assert_sound
from aicore_emu.testing.strategies import shapes

HERE = Path(__file__).parent
STRATEGY = f"{HERE / 'my_tiling.py'}:all_cores"


def test_unchanged(tiling_snapshot):
    tiling_snapshot("dynamic_quant", HERE / "shapes.csv", strategy=STRATEGY)


@settings(deadline=None, max_examples=50, derandomize=True)
@given(shapes(max_rows=500, max_length=16384, multiple_of=8))
def test_sound(shape):
    assert_sound("dynamic_quant", shape=shape, strategy=STRATEGY)
