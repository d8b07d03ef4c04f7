"""CMake's syntax, and folders that are broken or odd. Nothing here is compiled."""

import json
import os

import pytest

import aicore_emu as ae
from aicore_emu.files.includes import named_headers
from aicore_emu.operators.folders.cmake import read_commands
from aicore_emu.operators.folders.kernel_files import kernel_files
from aicore_emu.operators.folders.layout import read_layout

OPTIONS = "scripts/kernel/binary_config/ascendc_config.json"


@pytest.fixture
def kernel(tmp_path):
    """The kernel's files of an operator in a repository that also has these."""

    def kernel(files):
        needed = {"common/inc/a.h": "", "op/op_host/op.cpp": "OP_ADD(Op);"}
        for name, text in (needed | {"op/op_kernel/op.cpp": ""} | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return kernel_files(read_layout(tmp_path / "op"), ae.soc("910B1"))

    return kernel


SYNTAX = {
    'show(-DNAME="a b" c)': ['-DNAME="a b"', "c"],
    r'show("-DNAME=\"a\"" b\ c)': ['-DNAME="a"', "b c"],
    'show("a\\\r\nb")': ["ab"],
    "show([[a ) b]] [=[c]]d]=])": ["a ) b", "c]]d"],
    "#[=[ ]]\nshow(a) ]=]\nshow(b # c\n)": ["b"],
    "set(U b)\nset(DIR_b c)\nshow(${DIR_${U}})": ["c"],
    'set(A off CACHE BOOL "why" FORCE)\nshow(${A} b)': ["off", "b"],
    "list(APPEND A a)\nLIST(APPEND A b)\nshow(${A})": ["a", "b"],
}
"""With the arguments that CMake itself passes."""


@pytest.mark.parametrize("text", SYNTAX)
def test_arguments_are_read_as_cmake_reads_them(text, tmp_path):
    (file := tmp_path / "CMakeLists.txt").write_bytes(text.encode())
    shown = [list(each.words) for each in read_commands([file], {}) if each.name == "show"]
    assert shown == [SYNTAX[text]]


CMAKE_REFUSED = {
    r"line 2: the \( of add_kernel_sources is never closed": "a()\nadd_kernel_sources(b\nc()",
    'line 1: a " is never closed': 'a("b)',
    r"line 1: a #\[\[ is never closed": "#[[ a",
    r"line 3: this \) closes nothing": "a(\n)\n)",
    r"line \d+: variables expand to more than": "set(A a)\n" + "set(A ${A}${A})\n" * 99,
    "line 1: .* is no command": "add_kernel_sources\uff08AUTO_SYNC false\uff09",
    "UTF-16": "add_kernel_sources(AUTO_SYNC false)".encode("utf-16"),
}


@pytest.mark.parametrize("says", CMAKE_REFUSED)
def test_a_cmake_file_whose_options_would_be_lost_is_refused(kernel, says):
    with pytest.raises(ae.EmulatorError, match=f"CMakeLists.txt.*{says}"):
        kernel({"op/CMakeLists.txt": CMAKE_REFUSED[says]})


@pytest.mark.parametrize("key", ["compute_units", "compile_options"])
@pytest.mark.parametrize("value", [3, "-DA", [None]])
def test_a_repositorys_options_are_lists_of_strings(kernel, key, value):
    with pytest.raises(ae.EmulatorError, match=f"{key} must be a list of strings"):
        kernel({OPTIONS: json.dumps([{"name": "Op", key: value}])})


def test_a_doubled_slash_stages_nothing_outside_the_cache(kernel, tmp_path):
    outside = tmp_path / "outside"
    copy = "cp -r ${PROJECT_SOURCE_DIR}//common/inc/* ${CMAKE_BINARY_DIR}/tbe/ascendc/"
    include = kernel({"cmake/copy.cmake": f"{copy}{outside}\n{copy}/shared"}).include
    assert not outside.exists()
    assert any((folder / "shared/a.h").is_file() for folder in include)


def test_a_pipe_is_never_read(kernel, tmp_path):
    (tmp_path / "op/op_host").mkdir(parents=True)
    os.mkfifo(tmp_path / "op/op_host/pipe.cpp")
    with pytest.raises(ae.EmulatorError, match=r"pipe\.cpp is no regular file"):
        kernel({})


def test_data_beside_a_kernel_does_no_harm(kernel):
    assert kernel({"op/op_kernel/table.bin": bytes(8)}).file.name == "op.cpp"


def test_links_in_a_circle_name_each_header_once(tmp_path):
    (tmp_path / "a.h").write_text('#include "b/a.h"\n#include "c/a.h"\n#include "b/d.h"\n')
    (tmp_path / "d.h").touch()
    for name in "bc":
        (tmp_path / name).symlink_to(".")
    assert list(named_headers(str(tmp_path / "a.h"), [])) == [str(tmp_path / "b/d.h")]
