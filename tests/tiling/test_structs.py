import ctypes
import pickle
import struct
from typing import Annotated

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aicore_emu.errors import EmulatorError
from aicore_emu.tiling import (
    SCALARS,
    Array,
    Layout,
    Member,
    Tiling,
    TilingData,
    float32,
    int64,
    uint8,
    uint16,
    uint32,
    vendor_differs,
)


class Tiny(TilingData):
    v: uint8


class Outer(TilingData):
    a: uint8
    first: Tiny
    b: uint16
    second: Tiny
    c: uint8


class Mixed(TilingData):
    on: bool
    sizes: Annotated[Array[uint16], 3]
    ratio: float32
    total: int64


def places(fields):
    return [(field.name, field.offset, field.size) for field in fields]


def test_macro_style_aligns_structs_to_8_and_names_the_gaps():
    assert (Tiny.layout.size, Outer.layout.size) == (8, 40)
    assert [field.offset for field in Outer.layout.fields] == [0, 8, 16, 24, 32]
    gaps = [("firstPH", 1, 7), ("secondPH", 18, 6), ("OuterPH", 33, 7)]
    assert places(Outer.layout.placeholders) == gaps
    assert ("second.v", 24, 1) in places(Outer.layout.leaves())


members = st.lists(st.tuples(st.sampled_from(sorted(SCALARS)), st.integers(0, 3)), min_size=1)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(members, members, st.sampled_from([None, 1, 2, 4]))
def test_plain_style_is_the_layout_of_c(inner, outer, pack):
    nested = []
    for scalars in (inner, outer):
        kinds = [(SCALARS[name], np.ctypeslib.as_ctypes_type(name), n) for name, n in scalars]
        kinds[1:1] = nested
        ours = [Member(f"f{i}", kind, (n,) if n else ()) for i, (kind, _, n) in enumerate(kinds)]
        theirs = [(f"f{i}", c * n if n else c) for i, (_, c, n) in enumerate(kinds)]
        layout = Layout.of("S", ours, style="plain", pack=pack)
        packing = {"_pack_": pack, "_layout_": "ms"} if pack else {}
        c_struct = type("S", (ctypes.Structure,), {**packing, "_fields_": theirs})
        assert layout.size == ctypes.sizeof(c_struct)
        assert [f.offset for f in layout.fields] == [getattr(c_struct, n).offset for n, _ in theirs]
        nested = [(layout, c_struct, 2)]


def test_a_subclass_adds_fields_in_its_bases_style():
    class Longer(Tiny):
        w: uint16

    class Base(TilingData, style="plain"):
        a: uint32
        b: uint8

    class Derived(Base):
        c: uint8

    assert places(Longer.layout.fields) == [("v", 0, 1), ("w", 2, 2)]
    assert (Derived.layout.field("c").offset, Derived.layout.size) == (8, 12)


def test_values_go_to_bytes_and_back():
    data = Mixed(on=True, sizes=np.array([1, 2]), ratio=0.1, total=-5)
    assert data.to_bytes() == struct.pack("<?x3Hf4xq", True, 1, 2, 0, 0.1, -5)
    assert (data.on, data.sizes, data.ratio, data.total) == (True, (1, 2, 0), np.float32(0.1), -5)
    assert Mixed.from_bytes(data.to_bytes()) == data == pickle.loads(pickle.dumps(data))
    assert data.replace(sizes=[7]).sizes == (7, 0, 0)
    with pytest.raises(EmulatorError, match="24 bytes, not 3"):
        Mixed.from_bytes(b"abc")
    with pytest.raises(AttributeError, match="replace"):
        data.total = 1


def test_nested_structs_are_set_whole_by_mapping_or_by_path():
    data = Outer(first=Tiny(v=1), second={"v": 2}).replace(**{"first.v": 3})
    assert (data.first, data.second.v, data["second.v"]) == (Tiny(v=3), 2, 2)
    assert data.to_dict() == {"a": 0, "first": {"v": 3}, "b": 0, "second": {"v": 2}, "c": 0}
    assert TilingData.from_layout(Outer.layout).from_bytes(data.to_bytes()).first.v == 3


def test_arrays_of_structs_and_a_field_named_layout():
    class Cell(TilingData, style="plain"):
        layout: uint8

    class Grid(TilingData, style="plain"):
        cells: Annotated[Array[Array[Cell]], 2, 2]

    grid = Grid(cells=[[Cell(layout=1)], [{}, {"layout": 4}]])
    assert grid.to_bytes() == bytes([1, 0, 0, 4])
    assert grid.cells[1][1]["layout"] == 4


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"total": 2**63}, "Mixed.total = 9223372036854775808 does not fit int64"),
        ({"total": 1.5}, "total = 1.5"),
        ({"on": 2}, "on = 2"),
        ({"ratio": 1e39}, "ratio"),
        ({"ratio": "1"}, "ratio"),
        ({"sizes": [0, -1]}, r"sizes\[1\] = -1 .* 0 to 65535"),
        ({"sizes": [0] * 4}, "holds 3 elements, not 4"),
        ({"sizes": 1}, "is an array"),
        ({"Totl": 1}, "no field Totl; did you mean total"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_by_name(values, reason):
    with pytest.raises(EmulatorError, match=reason):
        Mixed(**values)


@pytest.mark.parametrize(
    ("annotations", "reason"),
    [
        ({"n": int}, "Bad.n must be a struct, or one of"),
        ({"n": Array[uint8]}, "write an array as"),
        ({"n": Annotated[Array[Tiny], 2]}, "style='plain'"),
        ({"n": Annotated[Array[uint8], 0]}, "at least one"),
        ({"n": Annotated[Array[uint8], 1 << 30]}, "limit"),
        ({"v": uint8}, "two fields named v"),
    ],
)
def test_a_bad_declaration_is_refused(annotations, reason):
    with pytest.raises(EmulatorError, match=reason):
        type("Bad", (Tiny,), {"__annotations__": annotations})


def test_a_changed_tiling_keeps_nothing_stale():
    warning = vendor_differs("about the first kernel")
    tiling = Tiling(Tiny(v=1), block_dim=2, templates={0: "one", 1: "two"}, warnings=(warning,))
    changed = tiling.replace(v=5, block_dim=3)
    assert (changed.fields, changed.block_dim, changed.warnings) == ({"v": 5}, 3, (warning,))
    other = tiling.replace(tiling_key=1)
    assert (tiling.template, other.template, other.warnings) == ("one", "two", ())
    assert tiling.replace(tiling_key=9).template == "key_9"
    assert pickle.loads(pickle.dumps(other)).template == "two"
    with pytest.raises(EmulatorError, match="block_dim"):
        tiling.replace(block_dim=0)
