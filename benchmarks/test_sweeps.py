"""Sweeps as a user runs them: a whole command on two processes, start-up included."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import psutil

PRESETS = "--shapes presets --tokens 1,8,32,128,512,2048,4096"


def command(line, folder):
    """The report, the seconds, and the peak memory of the command and its workers."""
    words = [sys.executable, "-m", "aicore_emu", *line.split(), "--jobs", "2", "--json"]
    start, peak = time.perf_counter(), 0
    with (folder / "report.json").open("w") as report:
        process = psutil.Popen(words, cwd=folder, stdout=report)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children())))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.1)
    seconds, found = time.perf_counter() - start, json.loads((folder / "report.json").read_text())
    assert found["ok"], found
    return found, seconds, peak


def test_tilings(figure, tmp_path):
    peaks = {"sweep": [], "regress": []}
    for count in (10_000, 100_000):
        shapes = (f"{1 + n * 7919 % 8192},{8 * (1 + n % 3001)}\n" for n in range(count))
        (tmp_path / "shapes.txt").write_text("".join(shapes))
        line = "sweep dynamic_quant --shapes shapes.txt --depth tiling --out out.jsonl"
        report, seconds, peak = command(line, tmp_path)
        assert (report["cases"], report["refused"]) == (count, 0)
        peaks["sweep"].append(peak)
        peaks["regress"].append(command("regress out.jsonl", tmp_path)[2])
    figure("sweep, 100,000 tilings", f"{count / seconds:,.0f} a second", "at least 10,000")
    for name, (small, large) in peaks.items():
        measured = f"{small / 1e6:.0f} MB, then {large / 1e6:.0f} MB"
        figure(f"{name}, memory at 10,000 and 100,000 cases", measured, "flat")


def test_dry_runs(figure, tmp_path):
    options = "--dtype fp16,bf16 --symmetric --asymmetric --smooth --no-smooth"
    command(f"sweep dynamic_quant {PRESETS} {options} --out warm.jsonl", tmp_path)
    for name, flags in (("as they are", ""), ("with 8 sets of options", options)):
        report, seconds, _ = command(f"sweep dynamic_quant {PRESETS} {flags} --out out", tmp_path)
        assert not report["refused"]
        work = f"sweep, {report['cases']} checked, timed dry runs: presets to 4096 tokens, {name}"
        figure(work, f"{report['cases'] / seconds:,.0f} a second", "at least 100")


def test_tuning(figure, tmp_path):
    report, _, _ = command("tune dynamic_quant --shapes presets --tokens 1,32,512", tmp_path)
    gains = [result["gain"] for result in report["results"]]
    figure(
        f"tune over the vendor's tiling, {len(gains)} presets of 1, 32 and 512 tokens",
        f"{report['gain']:.2f}x as a geometric mean, from {min(gains):.2f}x to {max(gains):.2f}x",
        "predicted, and unchecked on a chip",
    )
