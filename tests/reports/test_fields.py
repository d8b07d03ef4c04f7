import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aicore_emu.reports.fields import shown_fields
from aicore_emu.tiling.text import field_text
from support.sweeps import rows, write_rows

RANGE = "arange --start 0.1 --end 50 --step 0.3 --strategy range --soc Ascend950"


def as_float32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (as_float32(0.1), "0.1"),
        (as_float32(1 / 3), "0.33333334"),
        (as_float32(3.4028235e38), "3.4028235e+38"),
        (2.0**40, "1099511627776.0"),
        (1 / 3, "0.3333333333333333"),
        (1e300, "1e+300"),
        (2**63 - 1, "9223372036854775807"),
        (({"a": as_float32(0.7)}, {"a": 0.0}), "[{a: 0.7}, {a: 0.0}]"),
    ],
)
def test_only_a_float32_is_shortened(value, text):
    assert field_text(value) == text


@given(st.floats(width=32, allow_nan=False))
def test_the_text_gives_back_the_same_float32(value):
    assert struct.pack("f", float(field_text(value))) == struct.pack("f", value)


def test_an_array_of_zeros_is_left_out_unless_it_was_set():
    report = {"fields": {"a": (0, 0), "b": (0, 0), "c": (0, 2)}, "changed": ["b"]}
    assert shown_fields(report) == {"b": "[0, 0]", "c": "[0, 2]"}


def test_printed_fields_are_short_and_stored_ones_exact(cli):
    assert "delta=0.3" in cli(f"tile {RANGE}").out.split()
    assert cli(f"tile {RANGE} --json").json["fields"]["delta"] == as_float32(0.3)

    cli(f"sweep {RANGE} --depth tiling -j 1 --out out.jsonl")
    (row,) = rows()
    assert row["fields"]["delta"] == as_float32(0.3)
    write_rows("out.jsonl", [row | {"fields": row["fields"] | {"delta": as_float32(0.7)}}])
    assert "delta 0.7 -> 0.3\n" in cli("regress out.jsonl -j 1").out
