"""What a first run shows while it compiles."""

import logging
import sys

from aicore_emu.cli.progress import count_compilations, log_to_stderr
from aicore_emu.runtime import warm_up


def compile_three():
    with log_to_stderr(), count_compilations(3) as on_step:
        for name in ("[one]", "two", "three"):
            logging.getLogger("aicore_emu").info("compiling %s; later runs will find it", name)
            on_step()


def test_a_log_gets_a_few_plain_lines(capsys):
    compile_three()
    lines = [line.partition(" in ")[0] for line in capsys.readouterr().err.splitlines()]
    first = "compiling [one]; later runs will find it"
    assert lines == [first, "compiled 1 of 3 parts", "compiled 3 of 3 parts"]


def test_a_terminal_gets_a_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    compile_three()
    shown = capsys.readouterr().err
    assert all(part in shown for part in ("3/3", "compiling three"))
    assert "later runs" not in shown


def test_warming_up_changes_nothing_in_the_report(cli, monkeypatch):
    line = "run dynamic_quant --shape 64,256 --json"
    usual = cli(line)
    monkeypatch.setattr(warm_up, "is_due", lambda options: True)
    first = cli(line)
    assert f"compiled {warm_up.STEPS} of {warm_up.STEPS} parts" in first.err
    assert first.json["ok"]
    assert first.json["profile"] == usual.json["profile"]
    assert first.json["comparisons"] == usual.json["comparisons"]
