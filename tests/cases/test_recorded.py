import json
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

import aicore_emu as ae
from support.sweeps import EXAMPLE, rows

# 10 rows of 1004 on 4 cores, packed here as the C++ struct would be.
BYTES = struct.pack("<7I212x", 4, 1004, 2, 3, 2, 3, 2)
WORDS = " ".join(map(str, struct.unpack("<30q", BYTES)))
RECORD = {"soc": "910B1", "params": {"shape": [10, 1004]}, "tiling_key": 3, "block_dim": 4}


@pytest.fixture
def tile(tmp_path):
    def run(*lines, shape=(10, 1004)):
        text = (line if isinstance(line, str) else json.dumps(line) for line in lines)
        (tmp_path / "r.jsonl").write_text("\r\n".join(text), encoding="utf-8-sig")
        return ae.tile("dynamic_quant", shape=shape, strategy=str(tmp_path / "r.jsonl"))

    return run


@pytest.mark.parametrize(
    "lines",
    [
        [RECORD | {"hex": BYTES.hex().upper()}],
        [RECORD | {"int64": WORDS + " ", "tiling_key": "3", "block_dim": 4.0}],
        [RECORD | {"hex": BYTES.hex(), "params": {"Shape": "10x1004", "dtype": "DT_FLOAT16"}}] * 2,
        [
            "[ RUN      ] Tiling.small",
            "",
            "INFO " + json.dumps(RECORD | {"int64": WORDS}),
            "[ OK ]",
        ],
        [{"op": "arange", "params": {"end": 3}}, RECORD | {"int64": WORDS, "op": "DynamicQuant"}],
    ],
)
def test_recorded_bytes_become_the_tiling(tile, lines):
    tiling = tile(*lines)
    assert tiling.to_bytes() == BYTES
    assert (tiling.template, tiling.block_dim) == ("b910_double_buffer", 4)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([RECORD], 'line 1: it must have the bytes as one string, in "hex" or "int64"'),
        ([RECORD | {"hex": BYTES.hex(), "soc": None}], 'no "soc"'),
        ([RECORD | {"hex": BYTES.hex(), "block_dim": None}], 'no "block_dim"'),
        ([RECORD | {"hex": BYTES.hex(), "format": 2}], "format 2"),
        ([RECORD | {"hex": BYTES.hex(), "params": {"shap": [1, 2]}}], "did you mean shape"),
        ([RECORD | {"hex": BYTES.hex()[:64]}], "lacks hasSmooth"),
        ([RECORD | {"hex": BYTES.hex(), "soc": "910B3"}], "no tiling for shape=.* on Ascend910B1"),
        (
            [RECORD | {"hex": BYTES.hex()}, RECORD | {"hex": "00" * 240}],
            "line 2: line 1 has another",
        ),
        ([RECORD | {"ok": False, "why": "too wide"}], "records a refusal: too wide"),
        (['{"soc": "910B1", "par'], "line 1: each line must be one whole JSON object"),
        (["[  PASSED  ] 0 tests."], "no line with a JSON object"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(tile, lines, cause):
    with pytest.raises(ae.EmulatorError, match=cause):
        tile(*lines)


def test_recorded_tilings_are_checked_timed_and_run(cli):
    shutil.copy(EXAMPLE / "recorded.jsonl", ".")
    flags = "--shapes recorded.jsonl --strategy recorded.jsonl --depth values -j 1"
    assert cli(f"sweep dynamic_quant {flags} --out out.jsonl").status == 0
    assert [row["block_dim"] for row in rows() if row["us"] > 0] == [7, 48, 48]

    text = Path("recorded.jsonl").read_text()
    Path("recorded.jsonl").write_text(text.replace('"block_dim": 7', '"block_dim": 6'))
    outcome = cli("regress out.jsonl -j 1")
    assert outcome.status == 1
    assert "no core writes row 6" in outcome.out


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_the_examples_recording_is_what_its_cpp_prints(tmp_path):
    subprocess.run(["g++", EXAMPLE / "print_tilings.cpp", "-o", tmp_path / "print"], check=True)
    printed = subprocess.check_output(tmp_path / "print", text=True)
    assert printed == (EXAMPLE / "recorded.jsonl").read_text()
