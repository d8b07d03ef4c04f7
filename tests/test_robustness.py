"""Whatever is fed in, the answer is a refusal or a fault: no crash, no hang and no traceback."""

import json
import random
import re
from contextlib import suppress
from dataclasses import fields, replace

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
import aicore_emu.runtime.launch as machine
from aicore_emu.machine import runaway
from aicore_emu.machine.arguments import GlobalMemory
from aicore_emu.operators.inputs import random_inputs
from aicore_emu.runtime.execute import execute
from aicore_emu.runtime.results import LaunchOptions
from support.faults import faults, only, scratch
from support.operators import case_for


def count_up(step):
    done = 0
    while done < 100:
        done += step


def test_a_loop_that_issues_nothing_is_a_runaway_too():
    assert faults(count_up, 1, python=False) == []
    only(faults(count_up, 0, python=False, blocks=8), "runaway", at="while done")


def test_one_instruction_cannot_outlast_the_limit():
    def keeps_nothing():
        pipe = asc.TPipe()
        block, bits = scratch(pipe, 128, "block", asc.float16), scratch(pipe, 4096, "bits")
        asc.duplicate(bits, 0, 4096)
        pattern = bits.reinterpret_cast(asc.uint16)
        asc.gather_mask(block, block, pattern, True, 1 << 17, asc.GatherMaskParams(0, 65535, 0, 0))

    only(faults(keeps_nothing, checks="basic", work_limit=1 << 20), "runaway", at="gather_mask")


def test_filling_fresh_buffers_counts_as_work():
    def starts_over():
        pipe, buffer = asc.TPipe(), asc.TBuf()
        for _ in range(10):
            pipe.init_buffer(buffer, 1 << 17)
            pipe.reset()

    only(faults(starts_over, work_limit=1000), "runaway")


def test_records_are_bounded_only_for_a_core_that_goes_round_and_round(monkeypatch):
    rows = 1 << 15

    def scatters(y, passes):
        tile, row = scratch(asc.TPipe(), 8, "tile"), 0
        asc.duplicate(tile, 1, 8)
        for _ in range(passes * rows):
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(y[8 * row :], tile, 8)
            row = (5 * row + 1) % rows

    monkeypatch.setattr(runaway, "RECORD_BYTES", 1 << 20)
    y = np.zeros(8 * rows, np.float32)
    assert faults(scatters, y, 2, python=False) == []
    only(faults(scatters, y, 8, python=False), "runaway")
    assert faults(scatters, y, 8, python=False, work_limit=1 << 30) == []


def test_waiting_for_other_cores_counts_as_work():
    def meets(times):
        for _ in range(times):
            asc.sync_all()

    assert faults(meets, 5, blocks=2, work_limit=20_000) == []
    only(faults(meets, 50, blocks=2, work_limit=20_000), "runaway")


B910, P310 = ae.soc("910B1", cores=3), ae.soc("310P3", cores=3)
A950, SMALL = ae.soc("950", cores=5, ub_size=65536), ae.soc(cores=3, ub_size=16320)
MOE, TENSOR, CHANNEL = {"smooth": True, "groups": 4}, {"mode": "pertensor"}, {"mode": "perchannel"}
REQUESTS = [
    ("dynamic_quant", B910, (1084, 136), {}),
    ("dynamic_quant", B910, (45, 4096), {}),
    ("dynamic_quant", B910, (397, 250), MOE),
    ("dynamic_quant", B910, (10, 30721), MOE),
    ("dynamic_quant", P310, (1361, 256), {}),
    ("dynamic_quant", P310, (81, 8224), {}),
    ("dynamic_quant", A950, (137, 250), MOE),
    ("dynamic_quant", A950, (7, 23809), TENSOR),
    ("dynamic_quant", A950, (2, 47617), {}),
    ("dynamic_quant", A950, (2, 427, 65), CHANNEL),
    ("arange", SMALL, (5003,), {"dtype": "float32"}),
    ("arange", SMALL, (5003,), {"dtype": "float32", "strategy": "range"}),
    ("layernorm_grad_beta", B910, (2, 31, 64), {}),
    ("layernorm_grad_beta", B910, (2, 31, 64), {"strategy": "split_h"}),
    ("fixpipe_dequant", None, (300, 272), {}),
    ("quant_matmul", None, (300, 272, 288), {}),
]
GUARD, MARK = 4096, 0xA5


def spoilt_tilings(tiling, rng):
    """Random bytes, one field that is wrong, and odd block dims, keys and workspaces."""
    raw, struct = tiling.to_bytes(), type(tiling.data)
    for _ in range(4):
        yield tiling.replace(data=struct.from_bytes(rng.randbytes(len(raw))))
    for field in struct.layout.fields:
        size = min(field.size, 8)
        before, after = raw[: field.offset], raw[field.offset + size :]
        if right := int.from_bytes(raw[field.offset :][:size], "little"):
            for wrong in rng.sample([0, 1, right - 1, right + 1, 2 ** (8 * size - 1) - 1, -1], 3):
                word = (wrong % 256**size).to_bytes(size, "little")
                yield tiling.replace(data=struct.from_bytes(before + word + after))
    yield from (tiling.replace(block_dim=blocks) for blocks in (1, tiling.block_dim + 1, 97))
    yield tiling.replace(tiling_key=2**64 - 1)
    yield from (tiling.replace(workspace=size) for size in (0, 2**62))


@pytest.fixture
def guarded(monkeypatch):
    """Every launch gets its tensors between guard bytes, which it must leave as they are."""
    launch = machine.launch

    def between_guards(kernel, arguments, **options):
        padded, given = [], dict(arguments)
        for name, tensor in arguments.items():
            if isinstance(tensor, GlobalMemory):
                data = tensor.data.reshape(-1).view(np.uint8)
                padded.append(np.pad(data, GUARD, constant_values=MARK))
                given[name] = replace(tensor, data=padded[-1][GUARD:-GUARD])
        launched = launch(kernel, given, **options)
        assert all((d[:GUARD] == MARK).all() and (d[-GUARD:] == MARK).all() for d in padded)
        return launched

    monkeypatch.setattr(machine, "launch", between_guards)


@pytest.mark.usefixtures("guarded")
@pytest.mark.parametrize(("op", "soc", "shape", "options"), REQUESTS)
def test_any_tiling_bytes_end_in_a_verdict(op, soc, shape, options):
    case = case_for(op, soc=soc, shape=shape, **options)
    inputs, rng, reports = random_inputs(case), random.Random(0), []
    for tiling in spoilt_tilings(case.tiling, rng):
        checks = rng.choice(["basic", "full"])
        with suppress(ae.EmulatorError):
            how = LaunchOptions(checks=checks, threads=1, work_limit=1 << 18)
            reports += map(str, execute(case.with_tiling(tiling), inputs, how).faults)
    assert any(report.startswith("error[") for report in reports)


QUANT = "dynamic_quant --shape 4,64"
SWEEP = "sweep dynamic_quant -j 1 --depth tiling --out new.jsonl"
TOO_LONG = "n" * 300


@pytest.mark.parametrize(
    ("op", "flags"),
    [
        ("arange", "--end 9"),
        ("dynamic_quant", "--shape 4,64"),
        ("fixpipe_dequant", "--shape 16,16"),
        ("layernorm_grad_beta", "--shape 1,2,64"),
        ("quant_matmul", "--shape 16,32,16"),
    ],
)
def test_nonsense_in_any_flag_of_an_operator_is_refused(cli, op, flags):
    for field in fields(ae.find_operator(op).params):
        outcome = cli(f"tile {op} {flags} --{field.name.replace('_', '-')}=-1e --json")
        assert (outcome.status, outcome.json["ok"]) == (2, False), field.name
        assert len(outcome.err.splitlines()) == 1


@pytest.mark.parametrize(
    "line",
    [
        "run dynamic_quant --input x={}.npy",
        "run dynamic_quant --input x={}.npz",
        "run dynamic_quant --input x={}.safetensors",
        f"run {QUANT} --dtype fp16 --input x={{}}.bin",
        f"tile {QUANT} --strategy {{}}.jsonl",
        "tile dynamic_quant --soc 910B1 --tiling-key 3 --tiling {}.hex",
        "tile {}.py",
        "socs {}.ini",
        f"estimate {QUANT} --calibration {{}}.json",
        "calibrate {}.csv --out new.json",
        f"{SWEEP} --shapes {{}}.csv",
        "regress -j 1 {}.jsonl",
        "tiling-data layout {}.h",
    ],
)
def test_a_bad_file_gets_one_line_and_nothing_is_written(cli, tmp_path, line):
    suffix = re.search(r"\{\}(\.\w+)", line)[1]
    contents = {"empty": b"", "noise": random.Random(0).randbytes(300), "other": b'{"a": 1}\n'}
    for name, data in contents.items():
        (tmp_path / f"{name}{suffix}").write_bytes(data)
    (tmp_path / f"folder{suffix}").mkdir()
    before = set(tmp_path.iterdir())
    for name in (*contents, "folder", "missing", TOO_LONG):
        assert cli(line.format(name)).refusal
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("line", [f"run {QUANT} --save {{}}.npz", f"tile {QUANT} --save {{}}.bin"])
@pytest.mark.parametrize("name", ["no/such", TOO_LONG], ids=["no folder", "too long"])
def test_a_destination_that_cannot_be_written_is_refused(cli, line, name):
    assert name in cli(line.format(name)).refusal


@pytest.mark.parametrize(
    ("source", "status", "says"),
    [
        ("def f(soc, params): raise ValueError('a\\nb')", 1, "ValueError: a b (mine.py, line 1)"),
        ("def f(soc, params): raise SystemExit(0)", 1, "SystemExit"),
        ("raise SystemExit(0)", 2, "cannot load mine.py"),
        ("def f(:", 2, "SyntaxError"),
    ],
)
def test_a_broken_strategy_is_named(cli, tmp_path, source, status, says):
    (tmp_path / "mine.py").write_text(source)
    outcome = cli(f"tile {QUANT} --strategy mine.py:f")
    assert (outcome.status, outcome.out) == (status, "")
    assert says in outcome.err


RUN_HOOKS = (
    "tensors kernel prepare extra_arguments params_from_inputs steering_inputs warnings notes "
    "shares"
)


@pytest.mark.parametrize(
    ("line", "hooks", "body"),
    [
        ("run", f"{RUN_HOOKS} validate random_input default_strategy default_soc reference", "1/0"),
        ("run", f"{RUN_HOOKS} default_strategy default_soc", "7"),
        ("run --engine direct", "direct validate prepare", "1/0"),
        ("tune -j 1 --budget 16", "tuning_spaces", "1/0"),
    ],
)
def test_a_broken_part_of_an_operator_is_named(cli, tmp_path, line, hooks, body):
    for hook in hooks.split():
        (tmp_path / "mine.py").write_text(
            "import aicore_emu as ae\n"
            f"op = ae.find_operator('dynamic_quant').replace({hook}=lambda *_: {body})\n"
        )
        outcome = cli(f"{line} mine.py --shape 4,64 --json")
        assert outcome.status == 1, hook
        assert f"{hook} of dynamic_quant" in outcome.json["error"]


def test_a_row_that_names_no_template_can_be_compared(cli, tmp_path):
    assert cli(f"sweep {QUANT} -j 1 --out whole.jsonl").status == 0
    row = json.loads((tmp_path / "whole.jsonl").read_text())
    (tmp_path / "edited.jsonl").write_text(json.dumps(row | {"template": None}))
    assert cli("compare whole.jsonl edited.jsonl").status == 0
