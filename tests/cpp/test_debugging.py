"""printf, DumpTensor and assertions in C++ kernels."""

import numpy as np
import pytest

import aicore_emu as ae
from tests.support.cpp import faults_of, kernel_from

KERNEL = kernel_from("debugging.cpp")
X = np.arange(32, dtype=np.float16)


def test_cores_print_in_their_order_whatever_the_threads(capsys):
    ae.launch(KERNEL, [X, 0], block_dim=12, threads=4)
    assert capsys.readouterr().out == "".join(f"core {core}\n" for core in range(12))


def test_a_dry_run_prints_nothing(capsys):
    for which in (0, 2):
        ae.launch(KERNEL, [X, which], block_dim=1, dry=True)
    assert capsys.readouterr().out == ""


def test_each_value_is_printed_as_its_type(capsys):
    ae.launch(KERNEL, [X, 1], block_dim=1)
    assert capsys.readouterr().out == " 1.50|-2.000000|4294967295|1099511627776|ff|text|a|1%|%d\n"


def test_a_dump_is_no_use_of_undefined_data(capsys):
    assert faults_of(KERNEL, [X, 2], block_dim=1, checks="full") == []
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "DumpTensor: desc=5, addr=0x0, data_type=int32, position=UB, dump_size=8"
    assert lines[1].startswith("[-7, ")
    assert lines[3:] == [
        "[[0.000000,1.000000],",
        "[2.000000,-]]",
        "DumpTensor: desc=7, addr=0x20, data_type=float16, position=GM, dump_size=2",
        "[16.000000, 17.000000]",
    ]


@pytest.mark.parametrize(
    ("which", "kind", "message", "line"),
    [
        (3, "kernel-error", "the assertion which != 3 failed", "assert(which != 3)"),
        (4, "kernel-error", "the assertion which != 4 failed: it is 4", "ascendc_assert("),
        (5, "kernel-error", "the assertion which != 5 failed", "ASCENDC_ASSERT("),
        (6, "kernel-error", "the kernel calls Trap", "Trap()"),
        (7, "kernel-error", "the assertion which != 7 failed", "assert(which != 7)"),
        (8, "gm-overrun", "the access runs 2 B past the end of x, which holds 64 B", "DumpTensor"),
        (9, "not-emulated", "Sqrt with a table is not emulated", "NotEmulated"),
    ],
)
def test_a_stop_is_reported_by_line(which, kind, message, line):
    (fault,) = faults_of(KERNEL, [X, which], block_dim=1)
    assert (fault.kind, fault.message) == (kind, message)
    assert line in fault.site.text
