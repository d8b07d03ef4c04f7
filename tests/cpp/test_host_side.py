"""An operator's host side: its OpDef, its tiling's fields, and what goes wrong in it."""

import dataclasses
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.cpp.host_side import HostCall, HostSide, HostTensor, Presence, side
from aicore_emu.errors import Crash, EmulatorError, Severity
from aicore_emu.files.checkouts import fresh_copies

HOSTS = Path(__file__).with_name("hosts")
PROBE = HOSTS / "probe.cpp"
SIZES = np.array([11, 12], np.int32)


@pytest.fixture
def host():
    return HostSide.build([PROBE])


def tile(host, deed, length=4, soc="Ascend910B1", bias=(), sizes=SIZES, **attributes):
    x, *parts = (HostTensor((each,), "DT_FLOAT16") for each in (length, 20, 30))
    inputs = [[x], bias, parts, [HostTensor((2,), "DT_INT32", data=sizes)]]
    return host.tile("Probe", ae.soc(soc), HostCall(inputs, [[x]], {"deed": deed, **attributes}))


def seen(*arguments, **options):
    return tile(*arguments, **options).fields["values"]


def test_the_opdef_is_spelt_out(host):
    probe = host.definitions["Probe"]
    x, bias, parts, sizes = probe.inputs
    assert x.dtypes == bias.dtypes == ("DT_FLOAT16",) * 2 + ("DT_FLOAT",) * 2
    assert sizes.dtypes == ("DT_INT32", "DT_INT64") * 2
    assert (bias.presence, parts.presence) == (Presence.OPTIONAL, Presence.DYNAMIC)
    assert [each.value_dependent for each in probe.inputs] == [False, False, False, True]
    assert probe.outputs[0].shape_follows == "x"
    assert [each.default for each in probe.attributes] == [None, (5, 6), 1e-6]
    assert probe.configs["ascend910b"].op_file == "other"


def test_the_fields_of_the_macros(host):
    tiling = tile(host, "macros")
    assert tiling.to_bytes() == struct.pack("<H6xB7x3i4x", 7, 9, -1, 2, 3)
    assert tiling.fields == {"first": 7, "inner": {"small": 9}, "row": (-1, 2, 3)}
    assert (tiling.workspace, tiling.schedule_mode, tiling.warnings) == (32, 1, ())
    assert host.structs["Probe"] == tiling.data.layout


@pytest.mark.parametrize("deed", ["plain", "copied"])
def test_the_fields_of_a_plain_struct(host, deed):
    tiling = tile(host, deed)
    assert tiling.to_bytes() == struct.pack("<?3xh2xfh2xf4x4Q", True, 1, 0.5, 2, 1.5, 3, 4, 5, 6)
    spans = ({"start": 1, "weight": 0.5}, {"start": 2, "weight": 1.5})
    assert tiling.fields == {"flag": True, "spans": spans, "grid": ((3, 4), (5, 6))}
    assert not tiling.warnings


def test_the_platform_is_the_chip_of_the_case(host):
    assert seen(host, "platform", soc="Ascend910_9391")[:3] == (196352, 48, 1)
    assert seen(host, "platform", soc="Ascend310P3")[:3] == (262144, 8, 2)
    assert seen(host, "platform", soc=ae.soc(cores=3, ub_size=65536))[:2] == (65536, 3)


def test_a_plain_index_counts_the_tensors_that_are_present(host):
    assert seen(host, "tensors")[:5] == (0, 20, 30, 12, 6)
    bias = [HostTensor((8,), "DT_FLOAT16")]
    assert seen(host, "tensors", bias=bias, axes=(1, -2))[:5] == (1, 8, 30, 12, -2)


@pytest.mark.parametrize(("length", "index"), [(2, 0), (4, 2), (64, 3), (16, 4)])
def test_a_key_holds_the_index_of_a_listed_value(host, length, index):
    assert tile(host, "key", length).tiling_key == 1 | index << 1 | 20 << 5


@pytest.mark.parametrize(
    ("deed", "options", "words"),
    [
        ("refuse", {}, r"refuses the case: .*4 is too long \(probe.cpp:\d+\)"),
        ("tensors", {"sizes": None}, "reads the values of sizes"),
        ("spare", {}, "DefinedInTheSpareFile, which is declared but never defined"),
        ("plain", {"axes": "many"}, "axes is of type ListInt"),
        (None, {}, "needs the attribute deed"),
    ],
)
def test_refusals(host, deed, options, words):
    with pytest.raises(EmulatorError, match=words) as caught:
        tile(host, deed, **options)
    assert not isinstance(caught.value, Crash)


@pytest.mark.parametrize(
    ("deed", "words"),
    [
        ("divide", "division by zero"),
        ("overflow", "signed overflow"),
        ("null", "a null pointer"),
        ("throw", "never caught: no way"),
        ("exit", r"calls exit\(3\)"),
        ("loop", "still looping"),
    ],
)
def test_a_crash_names_its_line_and_ends_only_its_case(host, deed, words, monkeypatch):
    monkeypatch.setattr(side, "SECONDS_LIMIT", 0.05)
    with pytest.raises(Crash, match=rf'{words}.*\n  at .*probe.cpp:\d+: .*deed == "{deed}"'):
        tile(host, deed)
    assert tile(host, "macros").fields["first"] == 7


@pytest.mark.parametrize("count", [9, 20_000])
def test_writing_past_a_local_array_through_a_pointer_ends_only_its_case(host, count):
    with pytest.raises(Crash, match=r"8 B are used at byte 64 of 64\n  at .*values\[index\] = "):
        tile(host, "fill a local", count)
    assert seen(host, "fill a local", 8)[0] == 7


def test_the_local_array_of_a_function_that_threw_is_forgotten(host):
    assert seen(host, "fill a local", 3)[0] == 512


@pytest.mark.parametrize(
    ("deed", "words"),
    [
        ("no block dim", "never calls SetBlockDim"),
        ("count", r"asked twice for one case, values is \(1, "),
        ("key", "no place for TILE = 5"),
        ("past the array", "past the end of the tiling's array row"),
    ],
)
def test_tilings_that_cannot_be_launched_or_trusted(host, deed, words):
    with pytest.raises(Crash, match=words):
        tile(host, deed, 5)


@pytest.mark.parametrize(
    ("deed", "words"),
    [
        ("no workspace", "never sets its workspace size"),
        ("unset macro field", "never sets inner.small of Outer"),
        ("unset plain field", "never sets weight of Span"),
        ("unset variable", "depends on a variable or a field that it has not set"),
    ],
)
def test_what_was_never_set_draws_a_warning(host, deed, words):
    (warning,) = tile(host, deed).warnings
    assert words in warning.message
    assert warning.severity is Severity.WARNING


@pytest.mark.parametrize("deed", ["remember", "gather", "add to a table", "change a table"])
def test_a_case_is_not_changed_by_those_before_it(host, deed):
    assert not tile(host, deed, 9).warnings
    later = tile(host, deed, 4)
    assert later.fields["values"][0] == 4
    assert "depends on earlier calls" in later.warnings[0].message


def test_the_array_of_a_global_struct_is_put_back(host):
    assert [tile(host, "keep", length).fields["row"] for length in (3, 4)] == [(1, 0, 0), (0, 1, 0)]


def test_an_array_of_variable_length_may_be_cleared_as_it_is_declared(host):
    tiling = tile(host, "variable array", 5)
    assert (tiling.fields["values"][:2], tiling.warnings) == ((0, 5), ())


def test_a_check_of_purity_meets_what_earlier_cases_left_in_its_own_build(host):
    other = HostSide.build([PROBE])
    with fresh_copies():
        assert [seen(host, "remember", length)[0] for length in (9, 4)] == [9, 9]
        assert seen(other, "remember", 4)[0] == 4


def test_a_spare_file_is_built_once_it_is_needed():
    host = HostSide.build([PROBE], spare_sources=[HOSTS / "spare.cpp"])
    assert host.files == {str(PROBE)}
    assert seen(host, "spare")[0] == 77


def test_a_spare_file_may_hold_a_method_of_a_virtual_base(tmp_path):
    classes = """#include <cstdint>
        struct Base { virtual int64_t Answer() = 0; };
        struct Derived : virtual Base { virtual void First(); int64_t Answer(); int64_t n = 5; };
    """
    caller, spare = tmp_path / "caller.cpp", tmp_path / "spare.cpp"
    caller.write_text(
        f"{classes} void Derived::First() {{}}\n"
        "int64_t DefinedInTheSpareFile() { Derived d; Base& base = d; return base.Answer(); }"
    )
    spare.write_text(f"{classes} int64_t Derived::Answer() {{ return n; }}")
    assert seen(HostSide.build([PROBE, caller], spare_sources=[spare]), "spare")[0] == 5


def test_an_unchanged_host_side_runs_no_compiler(host, monkeypatch):
    monkeypatch.delattr(subprocess, "run")
    assert tile(HostSide.build([PROBE]), "macros").fields["first"] == 7


def test_an_edited_header_and_one_that_hides_it_are_built(tmp_path):
    near, far, source = tmp_path / "near", tmp_path / "far", tmp_path / "value.cpp"
    source.write_text('#include "value.h"\nlong DefinedInTheSpareFile() { return VALUE; }\n')
    near.mkdir()
    far.mkdir()
    for value, folder in enumerate([far, far, near]):
        (folder / "value.h").write_text(f"#define VALUE {value}\n")
        assert seen(HostSide.build([PROBE, source], [near, far]), "spare")[0] == value


def test_a_kernel_whose_copy_of_the_struct_differs_is_refused(host, tmp_path):
    def launch(members):
        (tmp_path / "copy.cpp").write_text(
            f'#include "kernel_operator.h"\nstruct Span {{ {members} }};\n'
            "__global__ __aicore__ void copy(__gm__ int16_t* out, GM_ADDR tiling)\n"
            "{ GET_TILING_DATA(span, tiling); *out = span.start; }\n"
        )
        kernel = dataclasses.replace(ae.cpp_kernel(tmp_path / "copy.cpp"), host_files=host.files)
        out = np.zeros(1, np.int16)
        ae.launch(kernel, [out, tile(host, "unset plain field")], block_dim=1, checks="basic")
        return out[0]

    assert launch("int16_t start; float weight;") == 1
    with pytest.raises(ae.KernelFault, match="weight as float32 at byte 0, which is float32 at"):
        launch("float weight; int16_t start;")
