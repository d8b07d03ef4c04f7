"""Coverage of Python tilings and kernels. The sample marks the lines that its case never runs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import aicore_emu as ae
from aicore_emu import coverage

SAMPLE = Path(__file__).with_name("sample_operator.py")
TEXT = SAMPLE.read_text().split("\n")


def marked(mark):
    return [number for number, text in enumerate(TEXT, 1) if mark in text]


def line_of(text):
    (line,) = marked(text)
    return line


def record(call, *args, **options):
    with coverage.recording() as seen:
        call(*args, **options)
    return seen


def files_of(seen):
    return {file.role: file for file in coverage.Report.of(seen.counts, seen.known).files}


@pytest.mark.parametrize("role", ["tiling", "kernel"])
def test_exactly_the_marked_lines_never_run(role):
    file = files_of(record(ae.estimate, SAMPLE, shape=(10,)))[role]
    assert [line for line, count in file.lines.items() if not count] == marked(f"# no {role}")
    assert line_of("# neither's") not in file.lines


def test_a_kernels_counts_are_summed_over_cores_whatever_the_threads():
    one, two = (record(ae.estimate, SAMPLE, shape=(10,), threads=n) for n in (1, 2))
    assert one.counts == two.counts == record(ae.run, SAMPLE, shape=(10,)).counts
    kernel = files_of(one)["kernel"]
    assert kernel.lines[line_of("# each core")] == kernel.lines[line_of("# one of two")] == 4
    assert kernel.lines[line_of("# each turn")] == 4 * 3
    assert sorted(n for (at, _), n in kernel.ways.items() if at == line_of("# first core")) == [
        1,
        3,
    ]
    assert line_of("# always false") in kernel.one_way


def test_a_tiling_gives_its_loops_and_the_operands_of_its_comparisons():
    seen = record(ae.tile, SAMPLE, shape=(10,))
    assert {b.line: turns for b, turns in seen.loop_counts.items()} == {
        line_of("# outer"): (3, 3),
        line_of("# inner"): (0, 2),
    }
    compared = {(b.line, b.id.split()[1]): pair for b, pair in seen.comparisons.items()}
    assert compared[line_of("if length > LIMIT"), ">"] == (10, 1000)
    assert compared[line_of("return min("), "min"] == (10, 4)


def test_a_refusal_counts_up_to_its_line():
    with coverage.recording() as seen, pytest.raises(ae.EmulatorError, match="too long"):
        ae.tile(SAMPLE, shape=(2000,))
    lines = files_of(seen)["tiling"].lines
    assert (lines[line_of("too long")], lines[line_of("# outer")]) == (1, 0)


def test_a_cached_helper_counts_in_every_case_and_branches_go_through_json():
    ae.tile(SAMPLE, shape=(10,))
    first, second = (record(ae.tile, SAMPLE, shape=(10,)) for _ in range(2))
    assert first.counts == second.counts
    assert files_of(first)["tiling"].lines[line_of("return min(")] == 1
    assert {
        coverage.Branch(*each) for each in json.loads(json.dumps([*first.known]))
    } == first.known


def test_a_trace_function_goes_on_seeing_the_tilings_lines():
    traced, before = set(), sys.gettrace()

    def trace(frame, event, argument):
        if frame.f_code.co_filename == str(SAMPLE):
            traced.add(frame.f_lineno)
            return trace
        return None

    sys.settrace(trace)
    try:
        seen = record(ae.tile, SAMPLE, shape=(10,))
        assert sys.gettrace() is trace
    finally:
        sys.settrace(before)
    lines = files_of(seen)["tiling"].lines
    assert traced & lines.keys() >= {line for line, count in lines.items() if count}


def test_nothing_is_counted_outside_a_recording_and_two_cannot_nest():
    first = record(ae.estimate, SAMPLE, shape=(10,))
    counts = dict(first.counts)
    ae.estimate(SAMPLE, shape=(10,))
    assert record(ae.estimate, SAMPLE, shape=(10,)).counts == first.counts == counts
    with coverage.recording(), pytest.raises(ae.EmulatorError, match="already"):
        record(ae.tile, SAMPLE, shape=(10,))


def test_nothing_of_coverage_is_imported_without_a_recording():
    script = (
        f"import sys, aicore_emu as ae; ae.estimate({str(SAMPLE)!r}, shape=(10,));"
        "sys.exit('aicore_emu.coverage' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_lcov_file_has_a_record_for_each_role_whose_totals_add_up():
    seen = record(ae.estimate, SAMPLE, shape=(10,))
    *records, rest = coverage.Report.of(seen.counts, seen.known).lcov().split("end_of_record\n")
    assert (len(records), rest) == (2, "")
    for role, text in zip(("tiling", "kernel"), records, strict=True):
        fields = [line.split(":", 1) for line in text.splitlines()]
        assert fields[:2] == [["TN", role], ["SF", str(SAMPLE)]]
        for name, found, hit in ("DA", "LF", "LH"), ("BRDA", "BRF", "BRH"):
            counts = [value.split(",")[-1] for each, value in fields if each == name]
            assert int(dict(fields)[found]) == len(counts) > 0
            assert int(dict(fields)[hit]) == sum(count not in ("0", "-") for count in counts)
        assert all(["DA", f"{line},0"] in fields for line in marked(f"# no {role}"))


def test_a_helper_that_is_imported_late_counts_from_the_first_case(tmp_path):
    helper = tmp_path / "late_helper.py"
    helper.write_text("def turns(n):\n    if n > 5:\n        return 1\n    return 2\n")
    (tmp_path / "mine.py").write_text(
        "import aicore_emu as ae\n"
        "from aicore_emu.tiling import TilingData, uint32\n"
        "class Plan(TilingData):\n"
        "    turns: uint32\n"
        "def tile(soc, params):\n"
        "    from late_helper import turns\n"
        "    return ae.Tiling(Plan(turns=turns(params.length)), block_dim=1)\n"
    )
    seen = record(ae.tile, SAMPLE, shape=(10,), strategy=f"{tmp_path}/mine.py:tile")
    files = {file.path: file for file in coverage.Report.of(seen.counts, seen.known).files}
    assert files[str(helper)].lines == {2: 1, 3: 1, 4: 0}
