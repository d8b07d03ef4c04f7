"""Release 0.1.0 stored most of the library's structs as `words`."""

import struct

from aicore_emu.operators.stored import store_tiling
from aicore_emu.sweeps.changes import find_changes
from aicore_emu.tiling import Tiling, TilingData, uint32
from aicore_emu.tiling.norm_structs import RmsNormTiling

WORDS = [1, 2, 64, 60, *struct.unpack("I", struct.pack("f", 1 / 60)), *[0] * 7]
NORM = RmsNormTiling(
    bLength=1, sLength=2, hLength=64, originalHLength=60, reciprocalOfHLength=1 / 60
)


class Outer(TilingData):
    rows: uint32
    norm: RmsNormTiling


def changes(norm):
    new = {"ok": True, **store_tiling(Tiling(Outer(rows=2, norm=norm), block_dim=1))}
    old = new | {"fields": {"rows": 2, "norm.words": WORDS}}
    return [change.detail for change in find_changes(old, new, 0.01)]


def test_a_baseline_is_compared_field_by_field():
    assert changes(NORM) == []
    assert changes(NORM.replace(sLength=3)) == ["norm.sLength 2 -> 3"]


def test_saved_values_still_encode():
    assert Outer(norm={"words": WORDS}) == Outer(**{"norm.words": WORDS}) == Outer(norm=NORM)
