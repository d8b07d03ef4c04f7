"""The expected results under tests/vectors, and the vendor's data beside the checkout."""

import base64
import json
from pathlib import Path

import numpy as np
import pytest

from aicore_emu.chips import soc

VECTORS = Path(__file__).parents[1] / "vectors"
# The vendor's files and printed results are not ours to distribute, so a plain clone lacks them.
SHARED = Path(__file__).parents[3] / "shared"
WANTS_SHARED = "needs ../shared/"


def shared(name):
    """The path of a file in SHARED. Without the file, the calling test or module is skipped."""
    __tracebackhide__ = True
    if not (SHARED / name).exists():
        pytest.skip(WANTS_SHARED + name, allow_module_level=True)
    return SHARED / name


def cases(suite):
    return [json.loads(line) for line in (VECTORS / f"{suite}.jsonl").read_text().splitlines()]


def each_case(suite, keep=lambda case: True):
    """Runs a test once for each line, as `case`."""
    kept = {f"line{n}": case for n, case in enumerate(cases(suite), 1) if keep(case)}
    assert kept
    return pytest.mark.parametrize("case", kept.values(), ids=list(kept))


def chip_of(case):
    return soc(case.get("soc"), cores=case.get("cores"), ub_size=case.get("ub_size"))


def array(text, dtype):
    return np.frombuffer(base64.b64decode(text), dtype)


def assert_tiling_matches(tiling, case):
    for name in ("template", "tiling_key", "block_dim", "workspace"):
        if name in case:
            assert getattr(tiling, name) == case[name], name
    assert {name: value for name, value in tiling.fields.items() if value} == case["fields"]
    if "hex" in case:
        assert tiling.to_bytes().hex() == case["hex"]
