"""Sweeps as a user runs them: a whole command on two processes, start-up included."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from baselines import PRESETS, shape_list
from harness import rounded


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


def test_memory(figure, tmp_path):
    peaks = {"sweep": [], "regress": []}
    for count in (2_000, 20_000):
        (tmp_path / "shapes.txt").write_text(shape_list(count))
        line = "sweep dynamic_quant --shapes shapes.txt --depth tiling --out out.jsonl"
        report, _, peak = command(line, tmp_path)
        assert (report["cases"], report["refused"]) == (count, 0)
        peaks["sweep"].append(peak)
        peaks["regress"].append(command("regress out.jsonl", tmp_path)[2])
    for name, (small, large) in peaks.items():
        work, tenth = f"`aicore-emu {name}` of 20,000 tilings: peak memory", rounded(small / 1e6)
        figure(work, f"{rounded(large / 1e6)} MB", f"{tenth} MB for a tenth of the cases")


def test_dry_runs(figure, tmp_path):
    options = "--dtype fp16,bf16 --symmetric --asymmetric --smooth --no-smooth"
    command(f"sweep dynamic_quant {PRESETS} {options} --out warm.jsonl", tmp_path)
    report, seconds, _ = command(f"sweep dynamic_quant {PRESETS} {options} --out out", tmp_path)
    assert not report["refused"]
    assert (tmp_path / "out").read_text() == (tmp_path / "warm.jsonl").read_text()
    work = f"`aicore-emu sweep` of {report['cases']} dry runs: the presets with 8 sets of options"
    figure(work, f"{rounded(report['cases'] / seconds)} a second")


def test_tuning(figure, tmp_path):
    report, _, _ = command("tune dynamic_quant --shapes presets --tokens 1,32,512", tmp_path)
    gains = [result["gain"] for result in report["results"]]
    figure(
        f"`aicore-emu tune` over the vendor's tiling, {len(gains)} presets of 1, 32 and 512 tokens",
        f"{report['gain']:.2f}x as a geometric mean, from {min(gains):.2f}x to {max(gains):.2f}x",
        "predicted, and unchecked on a chip",
    )
