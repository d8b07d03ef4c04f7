"""`aicore-emu exec`, on programs that have their own main."""

import math
import re
import subprocess
import sys
from pathlib import Path

import pytest

from aicore_emu.cli import main

PROGRAM = Path(__file__).with_name("programs") / "scale.asc"


@pytest.fixture
def run(capfd):
    def run(*arguments, file=PROGRAM):
        status = main(["exec", str(file), *map(str, arguments)])
        out, err = capfd.readouterr()
        return status, out, err

    return run


def test_a_program_runs_with_its_output_among_its_launches(run):
    status, out, _ = run()
    first = re.search(r"launch 1: .*: ([\d.]+ us) predicted", out)[1]
    assert [re.sub(r" on \d.*", "", line) for line in out.splitlines()] == [
        "before main",
        "no <<<such>>>(file)",
        "launch 1: scale<T = float, count = 64U>",
        "between",
        "launch 2: scale<T = float, count = 32U>",
        "launch 3: store",
        "launch 4: inner::idle",
        "9 2 9 c000",
        first,  # what the two events measure
        "after main",
        "ok: the program ended with status 0; 4 launches; 0 errors; 0 warnings",
    ]
    assert status == 0


def test_arguments_reach_cores_whose_stacks_lie_over_the_hosts():
    """Cores keep the place on the stack at which the process first launched."""
    script = (
        "import sys, aicore_emu as ae, aicore_emu.cli as cli\n"
        "ae.run('arange', start=0, end=8, step=1, threads=1)\n"
        "sys.exit(cli.main(['exec', sys.argv[1], '--threads', '1']))"
    )
    done = subprocess.run([sys.executable, "-c", script, PROGRAM], capture_output=True, text=True)
    assert "9 2 9 c000" in done.stdout, done.stdout + done.stderr
    assert done.returncode == 0


def test_a_program_has_the_library_on_both_sides(run):
    status, out, _ = run("--soc", "Ascend910B1", file=PROGRAM.with_name("library.asc"))
    assert f"4000 256 48 64 {math.tanh(0.5):.5f}" in out
    assert status == 0


def test_exit_gives_the_status_and_runs_the_destructors(run):
    status, out, _ = run("--", "exit")
    assert status == 1
    assert "after main\nFAILED: the program ended with status 3;" in out


@pytest.mark.parametrize(
    ("way", "kind", "words"),
    [
        ("abort", "host-error", "aborted"),
        ("assert", "host-error", "host.empty()"),
        ("throw", "host-error", "never caught: no <<<such>>>"),
        ("stack", "host-error", "stack overflow"),
        ("loop", "host-error", "still looping after 0.1 s"),
        ("dereference", "host-error", "device pointer is used on the host"),
        ("memcpy", "host-error", "device pointer is used on the host"),
        ("pinned", "host-error", "wild pointer"),
        ("local", "host-error", "4 B are used at byte 20 of 8"),
        ("past", "gm-overrun", "reads bytes 4 to 260 of x, which has 256 B"),
        ("past-host", "host-error", "writes bytes 4 to 260 of pinned"),
        ("count", "host-error", "its destination has 4 B"),
        ("twice", "double-free", "x is freed twice"),
        ("freed", "use-after-free", "x, which has been freed"),
        ("wrong-free", "host-error", "aclrtMalloc did not return"),
    ],
)
def test_a_mistake_of_the_host_is_reported_by_line(run, way, kind, words):
    status, out, _ = run("--host-seconds", 0.1, "--", way)
    assert status == 1
    assert re.search(rf"error\[{kind}\]: .*{re.escape(words)}.*\n  at .*// {way}\n", out), out
    assert "FAILED: the program was stopped" in out


def test_a_fault_that_stops_a_core_stops_the_program(run):
    status, out, _ = run("--", "overrun")
    assert status == 1
    assert re.search(r"error\[gm-overrun\](.*\n)+  at .*// copy-in", out)
    assert "the program was stopped; 1 launch; 1 error" in out


def test_reading_back_what_nothing_wrote(run, tmp_path):
    status, out, _ = run("--", "unwritten")
    assert status == 1
    assert re.search(r"bytes 128 to 256 of y, which nothing has written\n  at .*// read-back", out)
    (rules := tmp_path / "accepted.txt").write_text("output-unwritten:scale.asc\n")
    status, out, _ = run("--suppressions", rules, "--", "unwritten")
    assert status == 0
    assert "1 finding silenced" in out
    assert run("--checks", "basic", "--", "unwritten")[0] == 0


def test_undefined_data_is_a_fault_only_once_it_is_read_back(run):
    status, out, _ = run("--", "undefined")
    assert status == 1
    assert re.search(r"(?s)error\[undefined-data\].*// copy-out.*reads it back.*// read-back", out)
    assert run("--", "scratch")[0] == 0


def test_a_refused_launch_names_its_line(run):
    status, _, err = run("--", "no-blocks")
    assert status == 2
    assert re.search(r"block_dim must be.*\n  in the launch at .*no-blocks", err)


def test_sources_folders_and_macros_join_the_build(run, tmp_path):
    (headers := tmp_path / "inc").mkdir()
    (headers / "answer.h").write_text("int Answer();\n")
    (other := tmp_path / "answer.cpp").write_text("int Answer() { return BASE + ONE; }\n")
    (file := tmp_path / "main.asc").write_text(
        '#include "answer.h"\nint main() { return Answer(); }\n'
    )
    flags = "--include", headers, "--source", other, "--define", "BASE=41", "-D", "ONE"
    assert "ended with status 42" in run(*flags, file=file)[1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("__global__ __vector__ void alone() {}", "has no main"),
        ("int main() { return missing; }", "main.asc:1"),
        ("#include <unistd.h>\nint main() { return fork(); }", "forks, which is not emulated"),
    ],
)
def test_what_cannot_run_is_refused(run, tmp_path, text, words):
    (file := tmp_path / "main.asc").write_text(text + "\n")
    status, _, err = run(file=file)
    assert status == 2
    assert words in err
