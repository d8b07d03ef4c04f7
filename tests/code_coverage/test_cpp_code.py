"""Coverage of C++ kernels and host sides."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu import coverage
from aicore_emu.coverage import cpp_statements

KEYED = Path(__file__).with_name("keyed.cpp")
SCALE_SHIFT = Path(__file__).parents[2] / "examples" / "folders" / "scale_shift"
KERNEL = ae.cpp_kernel(KEYED)


def marked(file, mark):
    return [number for number, text in enumerate(file.read_text().split("\n"), 1) if mark in text]


def launch(key, threads=1):
    with coverage.recording() as seen:
        ae.launch(KERNEL, [np.zeros(8, np.float32)], block_dim=3, tiling_key=key, threads=threads)
    return seen


def estimate(**params):
    with coverage.recording() as seen:
        ae.estimate(SCALE_SHIFT, shape=(3, 40), **params)
    return seen


def report_of(*recordings):
    counts = sum((Counter(seen.counts) for seen in recordings), Counter())
    return coverage.Report.of(counts, frozenset().union(*(seen.known for seen in recordings)))


def test_exactly_the_marked_lines_of_a_kernel_never_run():
    report = report_of(launch(1))
    (file,), (removed,) = report.files, marked(KEYED, "// removed")
    assert file.path == str(KEYED)
    assert [line for line, count in file.lines.items() if not count] == marked(KEYED, "// never")
    assert file.removed == [range(removed, removed + 2)]
    assert [*report.unchosen_keys] == [7, 32]
    assert f"removed by #if {removed}-{removed + 1}" in report.text()


def test_a_kernels_counts_are_summed_over_cores_whatever_the_threads():
    assert launch(1).counts == launch(1, threads=3).counts
    (file,), (first_core,) = report_of(launch(1)).files, marked(KEYED, "// first core")
    assert file.lines[marked(KEYED, "// each turn")[0]] == 3 * 4
    assert {way: n for (at, way), n in file.ways.items() if at == first_core} == {
        "0:0": 2,
        "0:1": 1,
    }


def test_the_builds_of_several_keys_add_up():
    report = report_of(launch(1), launch(7))
    (file,) = report.files
    assert not file.removed
    assert file.lines[marked(KEYED, "return value + 1")[0]] == 2
    assert [*report.unchosen_keys] == [32]


def test_a_folder_lists_its_declared_keys_and_discarded_lines():
    plain = estimate()
    assert estimate().counts == plain.counts
    report, source = report_of(plain), SCALE_SHIFT / "op_kernel" / "scale_shift.cpp"
    assert report.unchosen_keys == {1: "1 (HAS_BIAS = 1)"}
    (kernel,) = (file for file in report.files if file.role == "kernel")
    assert kernel.lines[marked(source, "Add(y, y, bias")[0]] == 0
    assert kernel.lines[marked(source, "Muls(")[0]] == 3
    assert all(Path(branch.file).is_relative_to(SCALE_SHIFT) for branch in plain.known)


def test_a_host_counts_one_call_and_gives_the_operands_of_a_refusal():
    source = SCALE_SHIFT / "op_host" / "scale_shift_tiling.cpp"
    with coverage.recording() as seen, pytest.raises(ae.EmulatorError, match="one for each column"):
        ae.tile(SCALE_SHIFT, shape=(3, 40), bias_shape=(7,))
    (check,) = marked(source, "GetShapeSize() != columns")
    compared = {b.id.split()[1]: pair for b, pair in seen.comparisons.items() if b.line == check}
    assert compared == {"!=": (7, 40)}
    (file,) = (file for file in report_of(seen).files if file.path == str(source))
    assert (file.lines[check], file.lines[marked(source, "SetBlockDim")[0]]) == (1, 0)


def test_macros_that_are_not_cpp_hide_no_statement():
    code = """int f(int a) {
        CHECK(a, LOG(), return -1);
        CHECK(a, return);
        if ASCEND_IS_AIV {
            g();
        }
    }"""
    assert [lines.start for lines in cpp_statements.statements(code, set(), set())] == [2, 3, 4, 5]


def test_a_shared_file_counts_only_if_some_of_it_ran(tmp_path):
    known = {coverage.Branch("tiling", str(tmp_path / "op"), 0, "folder")}
    for name in "used.h", "unused.h":
        (tmp_path / name).write_text("void f()\n{\n    g();\n}\n")
        known.add(coverage.Branch("tiling", str(tmp_path / name), 1, "file"))
    report = coverage.Report.of(
        {coverage.Branch.block("tiling", str(tmp_path / "used.h"), [3]): 1}, known
    )
    assert (report.totals("tiling")["lines"], report.totals("tiling")["lines_run"]) == (1, 1)
    assert report.text().endswith("not counted, as shared and unused: unused.h")
