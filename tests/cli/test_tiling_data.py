import io
import json
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from support.samples import cases

REFERENCE = cases("tiling_layouts")[0]
FIVE = {"dtypeSize": 4, "totalNum": 10000, "unitNum": 4912, "unitLoops": 3, "tailNum": 176}
RAW = struct.pack("<5I", *FIVE.values())
DECODE = "tiling-data decode five.h"


@pytest.fixture(autouse=True)
def _headers(tmp_path):
    (tmp_path / "nested.h").write_text(REFERENCE["header"])
    (tmp_path / "five.h").write_text(f"struct Five {{ uint32_t {', '.join(FIVE)}; }};")


def test_numba_is_never_imported(tmp_path):
    lines = ["layout five.h", f"decode five.h {RAW.hex()}", "encode five.h {}", "header five.h"]
    script = f"""import sys; from aicore_emu.cli import main
assert not any(main(["tiling-data", *line.split()]) for line in {lines})
assert "numba" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)


def test_layout(cli):
    text = " ".join(cli("tiling-data layout nested.h").out.split())
    assert "TilingData_A 16 bytes, macro style, registered as TilingData_AOp" in text
    assert "4 4 uint8_t[4] C_in_DPH 8 32 TilingData_C C_in_D" in text
    Path("rank.h").write_text("struct T { char a[RANK]; };")
    assert cli("tiling-data layout rank.h -DRANK=3 --json").json["structs"]["T"]["size"] == 3
    assert "cannot read none.h" in cli("tiling-data layout none.h").refusal


@pytest.mark.parametrize(
    "text",
    [
        RAW.hex(),
        RAW.hex(" ").upper(),
        "{" + ", ".join(map(hex, RAW)) + "}",
        json.dumps({"block_dim": 1, "tiling_data": RAW.hex()}),
        "4 10000 4912 3 176 ",
        "[4, 10000, 4912, 3, 176]",
        'std::string expectTilingData = "4 10000 49"\r\n "12 3 176 "; // 期望值',
    ],
)
def test_decode_text(cli, text):
    Path("data.txt").write_text(text, "utf-8-sig")
    for data in (text, "data.txt"):
        assert cli(f"{DECODE} --json", data).json["fields"] == FIVE


@pytest.mark.parametrize("text", ["42949672960004 12884906800 ", "0x0000271000000004 0x300001330"])
def test_int64_words_lose_the_last_field(cli, text):
    outcome = cli(f"{DECODE} --json", text)
    assert (outcome.status, outcome.json["fields"]) == (0, FIVE | {"tailNum": None})
    assert "4 bytes missing, from offset 16: an int64 string drops" in cli(DECODE, text).out


def test_surplus_and_missing_bytes(cli, monkeypatch):
    Path("long.bin").write_bytes(RAW + b"\x07" * 3)
    outcome = cli(f"{DECODE} long.bin")
    assert (outcome.status, outcome.out.splitlines()[-1]) == (
        0,
        "3 surplus bytes after the struct: 07 07 07",
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(RAW[:10])))
    outcome = cli(f"{DECODE} - --json")
    assert (outcome.status, outcome.json["missing"]) == (1, 10)


def test_doubtful_text_is_refused(cli):
    assert "int32 (12 bytes) or int64 (24 bytes)" in cli(DECODE, "1 2 3").refusal
    fields = cli(f"{DECODE} --form int32 --json", "-1 2 3").json["fields"]
    assert list(fields.values()) == [2**32 - 1, 2, 3, None, None]
    assert "not pairs of hex digits" in cli(DECODE, "abc").refusal
    assert "not an int32" in cli(f"{DECODE} --form int32", "4294967296").refusal


def test_encode(cli):
    encode, values = "tiling-data encode five.h", json.dumps(FIVE)
    assert cli(encode, values).out == RAW.hex() + "\n"
    assert cli(f"{encode} --form int32", values).out == "4 10000 4912 3 176 \n"
    words = cli(f"{encode} --form int64", values)
    assert words.out == "42949672960004 12884906800 \n"
    assert "drops the last 4 bytes" in words.err
    Path("again.json").write_text(cli(f"{DECODE} --json", RAW.hex()).out, "utf-8-sig")
    cli(f"{encode} again.json -o out.bin")
    assert Path("out.bin").read_bytes() == RAW
    assert cli(encode, '{"dtypeSize": "0x10", "totalNum": 1e1}').out.startswith("100000000a")


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ('{"totalnum": 1}', "did you mean totalNum"),
        ('{"totalNum": -1}', "does not fit uint32"),
        ('{"totalNum": 1.5}', "does not fit uint32"),
        ('{"totalNum": null}', "does not fit uint32"),
        ('{"totalNum": 1, "totalNum": 2}', "twice"),
        ("[1]", "JSON object"),
        ("{", "not valid JSON"),
    ],
)
def test_bad_values_are_refused(cli, values, reason):
    assert reason in cli("tiling-data encode five.h", values).refusal


@pytest.mark.parametrize("nan", ["NaN", '"nan"'])
def test_nan_is_a_value(cli, nan):
    Path("f.h").write_text("struct F { float f; };")
    assert cli("tiling-data encode f.h", f'{{"f": {nan}}}').out == "0000c07f\n"


def test_a_static_header_is_read_back(cli):
    cli("tiling-data header nested.h -o static.h", json.dumps(REFERENCE["values"]))
    alone = cli("tiling-data decode static.h --json").json["fields"]
    assert alone == cli("tiling-data decode nested.h --json", REFERENCE["hex"]).json["fields"]
    assert alone["D_in_tiling"]["C_in_D"]["B_in_C"]["A_in_B"]["tileNum"] == 8
    assert "40 totalLength uint32_t 16384" in " ".join(
        cli("tiling-data decode nested.h static.h").out.split()
    )
    cli("tiling-data header nested.h -o dynamic.h")
    assert "no values compiled in" in cli("tiling-data decode nested.h dynamic.h").refusal
    assert "would overwrite" in cli("tiling-data header nested.h -o nested.h").refusal
