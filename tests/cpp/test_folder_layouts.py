"""Reading a folder's layout, which needs no compiler."""

import json
from pathlib import Path

import pytest

import aicore_emu as ae
from aicore_emu import chips
from aicore_emu.operators.folders.host_files import host_files
from aicore_emu.operators.folders.kernel_files import kernel_files
from aicore_emu.operators.folders.layout import find_layouts, read_layout

REPOSITORY = Path(__file__).with_name("folders") / "repository"
A2, A950 = chips.soc("Ascend910B1"), chips.soc("Ascend950PR_9599")
FAST = {"HIGH_PERFORMANCE": "1"}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_the_chip_picks_the_host_folder_and_the_options():
    (layout,) = find_layouts(REPOSITORY)
    for chip, folder in ((A2, "arch22"), (A950, "arch35")):
        assert [f.parent.name for f in host_files(layout, chip).sources] == ["op_host", folder]
    on_a2, on_950 = kernel_files(layout, A2), kernel_files(layout, A950)
    assert (on_a2.auto_sync, on_a2.defines) == (False, FAST | {"MOST_DIMS": "8"})
    assert (on_950.auto_sync, on_950.defines) == (True, FAST)


def test_a_tiling_is_found_where_a_sibling_registers_it(tmp_path):
    table = [{"name": "TwoV2", "auto_sync": {"ascend910b": False, "ascend950": True}}]
    write(
        tmp_path,
        {
            "common/inc/empty.h": "",
            "scripts/kernel/binary_config/ascendc_config.json": json.dumps(table),
            "math/two/op_host/two_def.cpp": "OP_ADD(Two);",
            "math/two/op_host/two_tiling.cpp": "IMPL_OP_OPTILING(TwoV2).Tiling(Tile);",
            "math/two/op_host/old_tiling.cpp": "// IMPL_OP_OPTILING(TwoV2)",
            "math/two_v2/op_host/two_v2_def.cpp": "OP_ADD(TwoV2);",
            "math/two_v2/op_host/op_api/aclnn_two.cpp": "",
            "math/two_v2/op_kernel/two_v2.cpp": "",
            "math/two_v2/op_kernel/two_v2_apt.cpp": "",
            "math/two_v2/op_kernel/named.cpp": "",
        },
    )
    layout = read_layout(tmp_path / "math/two_v2")
    assert [f.name for f in host_files(layout, A2).sources] == ["two_v2_def.cpp", "two_tiling.cpp"]
    on_a2, on_950 = kernel_files(layout, A2), kernel_files(layout, A950)
    assert (on_a2.file.name, on_a2.auto_sync) == ("two_v2.cpp", False)
    assert (on_950.file.name, on_950.auto_sync) == ("two_v2_apt.cpp", True)
    assert kernel_files(layout, A2, op_file="named").file.name == "named.cpp"


@pytest.mark.parametrize(
    ("in_table", "in_cmake", "macros"),
    [
        ("", "", FAST),
        ("high_precision", "", {"HIGH_PRECISION": "1"}),
        ("high_precision", "IMPL_MODE high_performance,high_precision AUTO_SYNC true", FAST),
        ("", "IMPL_MODE keep_fp16", {}),
        ("", "OPTIONS -DHIGH_PERFORMANCE=0", {"HIGH_PERFORMANCE": "0"}),
    ],
)
def test_a_kernel_is_told_its_implementation_mode(tmp_path, in_table, in_cmake, macros):
    table = [{"name": "One", "impl_mode": in_table}]
    write(
        tmp_path,
        {
            "common/inc/empty.h": "",
            "scripts/kernel/binary_config/ascendc_config.json": json.dumps(table),
            "math/one/op_host/one_def.cpp": "OP_ADD(One);",
            "math/one/op_kernel/one.cpp": "",
            "math/one/op_kernel/CMakeLists.txt": f"add_kernel_sources({in_cmake})",
        },
    )
    assert kernel_files(read_layout(tmp_path / "math/one"), A2).defines == macros


def test_one_of_a_projects_operators_is_picked_by_name(tmp_path):
    write(
        tmp_path,
        {
            "op_host/one/host.cpp": "OP_ADD(OneCustom);",
            "op_host/other/host.cpp": "OP_ADD(Other);",
            "op_host/other/tiling.cpp": "",
            "op_kernel/first/main.cpp": "",
            "op_kernel/other.cpp": "",
            "op_kernel/CMakeLists.txt": """
                npu_op_kernel_sources(all OP_TYPE OneCustom KERNEL_DIR first KERNEL_FILE main.cpp)
                npu_op_kernel_options(all Other OPTIONS --cce-auto-sync=off)
                # add_ops_compile_options(ALL OPTIONS -DOLD)""",
        },
    )
    with pytest.raises(ae.EmulatorError, match=r"defines OneCustom, Other; pick one with .*:NAME"):
        read_layout(tmp_path)
    one, other = read_layout(f"{tmp_path}:one_custom"), read_layout(f"{tmp_path}:Other")
    assert host_files(one, A2).sources == (tmp_path / "op_host/one/host.cpp",)
    files = kernel_files(one, A2)
    assert (files.file.name, files.auto_sync, files.defines) == ("main.cpp", True, FAST)
    assert not kernel_files(other, A2).auto_sync


def test_what_is_no_operators_folder_is_refused(tmp_path):
    with pytest.raises(ae.EmulatorError, match="is no operator's folder"):
        ae.find_operator(tmp_path)
    with pytest.raises(ae.EmulatorError, match="there is no such folder"):
        ae.find_operator(tmp_path / "gone")
