import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.cli import build_app, main
from aicore_emu.cli.operator_flags import OperatorCommand
from aicore_emu.operators.params import parameters
from support.operators import normal

RUN = "run dynamic_quant"
SMALL = f"{RUN} --shape 100,50"


@pytest.mark.parametrize("line", ["--help", "socs", "ops", "run dynamic_quant --help"])
def test_start_up_never_imports_numba(line):
    command = [sys.executable, "-X", "importtime", "-m", "aicore_emu", *line.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "click" in imports
    assert "numba" not in imports


def test_socs_and_ops(cli):
    assert "196,352" in cli("socs").out
    assert [chip["cores"] for chip in cli("socs 910b3 310p3 --json").json["socs"]] == [40, 8]
    assert "--symmetric, --asymmetric" in cli("ops").out
    assert cli("ops dynamic_quant --json").json["ops"][0]["strategies"] == ["vendor"]


def test_help_shows_the_operators_flags(cli):
    assert "--dst-dtype" in cli(f"{RUN} --help").out
    assert "--dst-dtype" not in cli("run --help").out


def test_run_reports_at_a_glance(cli):
    outcome = cli(SMALL)
    assert outcome.status == 0
    text = " ".join(outcome.out.split())
    assert "b910_double_buffer, key 3, block dim 48" in text
    assert "head cores 0-3 3 rows of y each" in text
    assert "tail cores 4-47 2 rows of y each" in text
    assert "of 196,608 B" in text
    assert "quantisation error" in text
    assert "y matches the reference (bit for bit)" in text


def test_tile_needs_no_data_and_flags_go_anywhere(cli):
    report = cli("tile --asymmetric --shape 4096x4096 dynamic_quant --cores 32 --json").json
    assert (report["block_dim"], report["params"]["symmetric"], report["ok"]) == (32, False, True)
    assert [(g["role"], g["amount"]) for g in report["shares"]["groups"]] == [("even", 128)]
    assert 0 < report["budgets"][0]["used"] <= 196608


def test_tile_finds_an_overflow(cli):
    outcome = cli("tile dynamic_quant --shape 4096,4097 --set multiRowNumHeadCore=80 --json")
    assert outcome.status == 1
    assert outcome.json["faults"][0]["kind"] == "capacity"


def test_a_mode_that_needs_a_950_picks_one_and_says_so(cli):
    assert "picked Ascend950" in cli("tile dynamic_quant --shape 64,64 --mode perchannel").out


def test_setting_a_field_that_is_never_read_warns(cli):
    report = cli(f"{SMALL} --set sizeH=0x10 --set rowLen=50 --json").json
    assert report["ok"]
    assert report["fields"]["sizeH"] == 16
    assert [(f["kind"], "sizeH" in f["message"]) for f in report["faults"]] == [
        ("unread-field", True)
    ]


def test_saved_tensors_serve_as_inputs_and_as_expectations(cli):
    saving = "--save out.npz --save x=x.bin --save x=x.npy --save y=y.bin"
    assert cli(f"{SMALL} --dtype bf16 --seed 5 {saving}").status == 0
    assert cli(f"{RUN} --input x.npy --expect out.npz").status == 0
    assert cli(f"{SMALL} --dtype bf16 --input x=x.bin --expect y=y.bin").status == 0
    assert cli(f"{SMALL} --dtype bf16 --expect out.npz").status == 1


def test_a_mismatch_names_its_core_and_a_tolerance_admits_it(cli):
    cli(f"{SMALL} --save y=y.npy")
    y = np.load("y.npy")
    y[14, 3] ^= 1
    np.save("y.npy", y)
    outcome = cli(f"{SMALL} --expect y=y.npy")
    assert outcome.status == 1
    assert (
        f"first at [14, 3]: got {y[14, 3] ^ 1}, want {y[14, 3]}, written by core 5" in outcome.out
    )
    assert cli(f"{SMALL} --expect y=y.npy --atol y=1").status == 0


def test_a_fault_leaves_the_old_output_file(cli):
    Path("out.npz").write_bytes(b"old")
    assert cli(f"{SMALL} --set rowPerHeadCore=4 --save out.npz").status == 1
    assert Path("out.npz").read_bytes() == b"old"


def test_json_stays_clean_when_a_users_file_prints(cli):
    Path("mine.py").write_text(
        "import aicore_emu as ae\nprint('hello')\n"
        "op = ae.find_operator('dynamic_quant').replace(name='[bold]mine')"
    )
    outcome = cli("run mine.py --shape 100,50 --json")
    assert outcome.json["ok"]
    assert "hello" in outcome.err
    assert cli("tile mine.py --shape 100,50").out.startswith("[bold]mine on")


def test_json_stays_clean_when_host_code_prints(capfd, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[2] / "examples/folders/clip", tmp_path / "clip")
    host = folder / "op_host/clip.cpp"
    printing = host.read_text().replace("ClipTiling tiling;", 'ClipTiling tiling; printf("hello");')
    host.write_text(f"#include <cstdio>\n{printing}")
    assert main(["tile", str(folder), "--shape", "100", "--json"]) == 0
    out, err = capfd.readouterr()
    assert json.loads(out)["ok"]
    assert "hello" in err


OWN_PARAMS = """
from __future__ import annotations
from dataclasses import dataclass
import aicore_emu as ae

@dataclass(frozen=True)
class Params:
    start: float = 0
    seed: int = 0
    saturate: bool = False

    def __post_init__(self):
        raise ValueError(repr(self))

op = ae.find_operator("dynamic_quant").replace(params=Params)
"""


def test_a_users_parameters_become_flags_even_where_names_clash(cli):
    Path("own.py").write_text(OWN_PARAMS)
    line = cli("run --start -5 own.py --seed 1 --param-seed 2 --saturate").refusal
    assert line.endswith("Params(start=-5.0, seed=2, saturate=True)")


def test_the_command_that_a_sweep_prints_gives_the_same_parameters(cli):
    Path("own.py").write_text(OWN_PARAMS)
    done = cli("sweep own.py --param-seed 2 --depth tiling --jobs 1 --out rows.jsonl --json")
    (refusal,) = json.loads(done.out)["refusals"]
    again = cli(refusal["command"].removeprefix("aicore-emu "))
    assert again.refusal.endswith("Params(start=0, seed=2, saturate=False)")


def test_no_parameter_can_take_the_flag_of_an_option():
    commands = build_app().commands.values()
    options = [p for each in commands if isinstance(each, OperatorCommand) for p in each.params]
    taken = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
    some = parameters(ae.find_operator("arange"))["start"]
    names = [flag[2:].replace("-", "_") for flag in taken if flag.startswith("--")]
    flags = {flag for name in names for flag in replace(some, name=name).flags}
    assert flags & taken == {"--saturate", "--no-saturate"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run", "name an operator"),
        ("run dynamic_qaunt", "did you mean dynamic_quant"),
        (RUN, "needs a value for shape"),
        (f"{RUN} --shape 4096", "rank"),
        (f"{RUN} --shape 1000000,100000000", "not enough memory"),
        (f"{RUN} --shpae 4,4", "--shape"),
        (f"{SMALL} --soc 123", "unknown chip"),
        (f"{SMALL} --dtype fp32", "not float32"),
        (f"{SMALL} --mode pertensor --soc 910b", "Ascend950"),
        (f"{SMALL} --set rowLen", "--set takes FIELD=NUMBER"),
        (f"{SMALL} --set rowlen=1", "did you mean rowLen"),
        (f"{SMALL} --set rowLen=-1", "does not fit uint32"),
        (f"{SMALL} --atol -1", "tolerance must be 0 or more"),
        (f"{SMALL} --save out.txt", "ends in .npy"),
        (f"{SMALL} --save out.npy", "can hold one tensor"),
        (f"{SMALL} --save nowhere/out.npz", "no folder"),
        (f"{SMALL} --expect offset=x.npy", "no tensor offset"),
        (f"{SMALL} --expect y=x.npy", "the expected one is float16 [4, 8]"),
        (f"{SMALL} --input x=x.npy", "but the inputs say [4, 8]"),
        (f"{RUN} --input x=missing.npy", "No such file"),
        (f"{RUN} --input x=~old.npy", "No such file"),
        (f"{RUN} --input x=x.npy --save y=x.npy", "would overwrite"),
        (f"{RUN} --input x=x.bin --shape 4,8", "give --dtype"),
        (f"{RUN} --input x=x.bin --shape 4,9 --dtype half", "has 64 bytes"),
        (f"{RUN} --input x=x.npy --input smooth_scales=x.bin", "flags that call for smooth_scales"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, line, message):
    np.save("x.npy", normal((4, 8)))
    normal((4, 8)).tofile("x.bin")
    assert message in cli(line).refusal
    assert sorted(path.name for path in tmp_path.iterdir()) == ["x.bin", "x.npy"]


def test_a_refusal_is_json_too(cli):
    outcome = cli(f"{SMALL} --soc 123 --json")
    assert (outcome.status, outcome.json["ok"]) == (2, False)


def test_ctrl_c(cli):
    Path("slow.py").write_text("def strategy(soc, params):\n    raise KeyboardInterrupt")
    outcome = cli(f"{SMALL} --strategy slow.py:strategy")
    assert (outcome.status, outcome.err.strip()) == (130, "interrupted")


@pytest.mark.parametrize(
    "line",
    [
        "run mine.py --shape 4,8 --pipe-csv mine.py",
        f"{SMALL} --strategy best.json --trace best.json",
        "estimate dynamic_quant --shape 4,8 --strategy mine.py:tile --trace mine.py",
        "estimate dynamic_quant --shape 4,8 --strategy best.json --trace=~/best.json",
        "tune dynamic_quant --shapes edges,best.json --save best.json",
        "calibrate times.csv --op mine.py --out mine.py",
    ],
)
def test_no_command_writes_over_a_file_that_it_reads(cli, monkeypatch, tmp_path, line):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("mine.py").write_text(
        "from aicore_kernels.dynamic_quant import operator\ntile = operator.strategies['vendor']"
    )
    vendor = cli("tile dynamic_quant --shape 100,50 --json").json
    Path("best.json").write_text(json.dumps(vendor))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "would overwrite" in cli(line).refusal
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
