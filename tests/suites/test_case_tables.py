"""Case tables as people write them, and data within their ranges. Nothing here is compiled."""

import math

import ml_dtypes
import numpy as np
import pytest

from aicore_emu.cpp.host_side import OpDefinition, Presence, TensorDefinition
from aicore_emu.errors import EmulatorError
from aicore_emu.suites.cells import read_cell
from aicore_emu.suites.ranges import data_in_range
from aicore_emu.suites.tables import OtherInterface, TableRow, read_table


def definition(**inputs):
    def tensor(name, presence):
        return TensorDefinition(name, Presence(presence), ("DT_FLOAT",), ("FORMAT_ND",))

    declared = tuple(tensor(name, presence) for name, presence in inputs.items())
    return OpDefinition("Case", declared, (tensor("y", "required"),), (), {})


def case_of(inputs, **cells):
    return TableRow(None, 2, cells).case(definition(**inputs))


PAIR = {"x": "required", "bias": "optional"}
LIST = {"xs": "dynamic", "axis": "required"}


@pytest.mark.parametrize(
    ("inputs", "cell", "shapes"),
    [
        (PAIR, "((2, 3), (3,))", [[(2, 3)], [(3,)]]),
        (PAIR, "[[2, 3], [3]]", [[(2, 3)], [(3,)]]),
        (PAIR, "((2, 3), (3))", [[(2, 3)], [(3,)]]),
        (PAIR, "((2, 3), None)", [[(2, 3)], []]),
        (PAIR, "((2, 3))", [[(2, 3)], []]),
        (PAIR, "((), ())", [[()], [()]]),
        (LIST, "(((2,), (3,)), (1,))", [[(2,), (3,)], [(1,)]]),
        (LIST, "((2,), (3,), (1,))", [[(2,), (3,)], [(1,)]]),
    ],
)
def test_shapes(inputs, cell, shapes):
    case = case_of(inputs, input_shapes=cell)
    assert [[each.shape for each in tensor] for tensor in case.inputs.values()] == shapes


@pytest.mark.parametrize("dtypes", ["(('half', 'half'), 'int32')", "('half', 'half', 'int32')"])
def test_a_cell_has_an_entry_for_each_tensor_or_each_member(dtypes):
    case = case_of(
        LIST, input_shapes="(((2,), (3,)), (1,))", input_dtypes=dtypes, input_data_ranges="-1, 1"
    )
    assert [each.dtype for each in case.inputs["xs"]] == ["half", "half"]
    assert case.inputs["axis"] == [((1,), "int32", None, (-1, 1))]


def test_tolerances():
    cells = {"precision_tolerances": "((0.001, 0.01),)", "absolute_precision": "1.00E-04"}
    (y,) = case_of(PAIR, input_shapes="((4,),)", output_shapes="ELEWISE", **cells).outputs["y"]
    assert (y.shape, y.rtol, y.share, y.atol) == (None, 0.001, 0.01, 0.0001)


@pytest.mark.parametrize(
    ("cells", "says"),
    [
        ({"input_shapes": "((1,), (1,), (1,))"}, "has 3 entries, and the OpDef has x, bias"),
        ({"input_shapes": "((1.5,),)"}, "no shape"),
        ({"input_data_ranges": "(('a', 1),)"}, "input_data_ranges cannot hold"),
        ({"precision_tolerances": "((0.1, 5),)"}, "share of elements"),
        ({"attributes": "[1]"}, "attributes must map"),
        ({"output_inplace_indexes": "(7,)"}, "must count inputs"),
        ({"manual_input_binaries": "('x.bin',)"}, "not supported"),
    ],
)
def test_a_bad_cell_is_named(cells, says):
    with pytest.raises(EmulatorError, match=says):
        case_of(PAIR, **{"input_shapes": "((4,),)"} | cells)


def test_a_cell_is_never_run(tmp_path):
    with pytest.raises(EmulatorError, match="attributes is not a literal"):
        read_cell("attributes", f"open({str(tmp_path / 'made')!r}, 'w')")
    assert not list(tmp_path.iterdir())
    assert read_cell("ranges", "[-inf, float('inf'), TRUE]") == (-math.inf, math.inf, True)


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    text = (
        "\ufeffOur cases;;\r\nTestcase Name;input_shapes;input_dtypes\r\n;;\r\na;((2, 3),);half\r\n"
    )
    (path := tmp_path / "cases.csv").write_bytes(text.encode())
    (row,) = read_table(path)
    assert (row.name, row.line) == ("a", 4)
    assert row.case(definition(x="required")).inputs["x"] == [((2, 3), "half", None, None)]


def test_a_table_of_another_interface_says_so(tmp_path):
    (path := tmp_path / "cases.csv").write_text("testcase_name,api_name\na,aclnnCase\n")
    with pytest.raises(OtherInterface):
        list(read_table(path))


def draw(dtype, *values):
    return data_in_range((50, 20), np.dtype(dtype), values, np.random.default_rng(0))


def test_data_fills_its_range():
    assert set(draw(np.int8, -2, 2).flat) == {-2, -1, 0, 1, 2}
    assert draw(np.uint8, -5, 1000).max() > 250
    assert set(draw(bool, -2, 2).flat) == {False, True}
    assert set(draw(ml_dtypes.int4, -100, 100).astype(int).flat) == set(range(-8, 8))
    floats = draw(ml_dtypes.bfloat16, 1, 3).astype(float)
    assert 1 <= floats.min() < 1.1
    assert 2.9 < floats.max() <= 3
    assert np.isfinite(draw(np.float16, -3e38, 3e38)).all()


def test_special_values_occur():
    data = draw(np.float32, -1, 1, math.nan, math.inf)
    assert (np.isnan(data).sum(), np.isinf(data).sum()) == (1, 1)
    assert np.isnan(draw(np.float16, math.nan, math.nan)).all()
    assert np.isinf(draw(np.float16, -math.inf, math.inf)).sum() == 2
