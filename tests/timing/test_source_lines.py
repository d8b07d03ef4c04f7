"""The time by source line, and the waits in a trace."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.runtime import execute

EXAMPLES = Path(__file__).parents[2] / "examples"
REQUEST = "dynamic_quant --shape 1000,1001 --soc 910B2 --checks basic"


@asc.kernel
def late_core(x):
    pipe, buffer = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(buffer, 1 << 16)
    tile = buffer.get(x.dtype)
    if asc.get_block_idx() == 1:
        asc.data_copy(tile, x, 1 << 15)
        asc.set_flag(asc.HardEvent.MTE2_V, 2)
        asc.wait_flag(asc.HardEvent.MTE2_V, 2)
        for _ in range(3):
            asc.abs(tile, tile, 1 << 15)
    asc.sync_all()


@pytest.fixture(scope="module")
def launch():
    x = ae.GlobalMemory(dtype=asc.float16, nbytes=1 << 16, role="input")
    return ae.launch(late_core, [x], block_dim=2, dry=True, clock=True, checks="basic")


def test_a_wait_names_what_it_waits_for_and_ends_with_it(launch, tmp_path):
    launch.save_trace(tmp_path / "t.json")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    waits = {(e["pid"], e["tid"], e["name"], e["ph"]): e for e in events if e["ph"] in "BE"}
    (copy,) = (event for event in events if event["name"] == "data_copy")
    begin, end = (waits["core0.veccore1", "VECTOR waits", "wait for MTE2", ph] for ph in "BE")
    assert "asc.wait_flag" in begin["args"]["code"]
    assert begin["args"]["flag"] == "MTE2_V id 2"
    assert begin["args"]["waits_for"] == f"data_copy at {copy['args']['code']}"
    assert end["ts"] == pytest.approx(copy["ts"] + copy["dur"])

    begin, end = (waits["core0.veccore0", "SCALAR waits", "wait for other cores", p] for p in "BE")
    assert "asc.sync_all" in begin["args"]["code"]
    assert end["ts"] - begin["ts"] > 0.9 * launch.profile.cores[1].us


def test_the_lines_of_a_pipe_add_up_to_its_busy_time_past_the_limit_of_a_trace(monkeypatch):
    monkeypatch.setattr(execute, "DEFAULT_TRACED", 48)
    x = {"x": np.ones((1000, 1001), "f2")}
    result = ae.run("dynamic_quant", x, checks="basic")
    (core,) = result.time_by_line()
    slowest = max(result.profile.cores, key=lambda each: each.us)
    busy = Counter()
    for line in core.lines:
        busy[line.pipe] += 0 if line.waits_for else line.us
    assert (core.us, core.left_out) == (slowest.us, 0)
    assert busy == pytest.approx({pipe: us for pipe, us in slowest.busy_us.items() if us})


def test_only_by_line_shows_them_and_the_time_stays(cli):
    plain, lined = (cli(f"estimate {REQUEST} --json {flag}").json for flag in ("", "--by-line"))
    assert lined.pop("by_line")[0]["lines"]
    assert lined == plain
    assert "--by-line needs" in cli(f"run {REQUEST} --engine direct --by-line").refusal


@pytest.mark.parametrize(
    ("op", "file", "call"),
    [
        ("add.py", "add.py", "asc.add("),
        ("folders/clip", "folders/clip/op_kernel/clip.cpp", "Maxs("),
    ],
)
def test_the_users_own_lines_are_shown(cli, op, file, call):
    text = (EXAMPLES / file).read_text().splitlines()
    (number,) = (index + 1 for index, line in enumerate(text) if call in line)
    outcome = cli("estimate", EXAMPLES / op, "--shape", 2000003, "--by-line", "--report", "r.html")
    for shown in (outcome.out, Path("r.html").read_text()):
        assert f"{Path(file).name}:{number}" in shown
        assert "waits for mte2" in shown
