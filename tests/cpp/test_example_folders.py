"""The bytes and the values of the folders that the other tests share."""

import re
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae

SQUARED_GAP = Path(__file__).parent / "folders" / "squared_gap"
EXAMPLES = Path(__file__).parents[2] / "examples" / "folders"
README_ROWS = re.findall(
    r"\| (\w+) \[(.*?)\] \| (\d+) \| (.*?) \| `(.*?)` \|", (SQUARED_GAP / "README.md").read_text()
)


def normal(dtype, *shape):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


@pytest.mark.parametrize("row", [0, 1])
def test_squared_gap_has_the_tilings_of_its_readme_and_exact_values(row):
    dtype, dims, block_dim, fields, data = README_ROWS[row]
    a, b = normal(dtype, 2, *map(int, dims.split(",")))
    result = ae.run(SQUARED_GAP, {"a": a, "b": b}, checks="full")
    tiling = result.tiling
    assert (tiling.block_dim, tiling.tiling_key, tiling.workspace) == (int(block_dim), 0, 0)
    assert ", ".join(map(str, tiling.fields.values())) == fields
    assert tiling.to_bytes() == bytes.fromhex(data)
    assert not result.faults
    assert result.outputs["gap"].tobytes() == ((a - b) * (a - b)).tobytes()


def test_clip():
    x = normal(np.float16, 7, 1001)
    result = ae.run(
        EXAMPLES / "clip", {"x": x}, low=-0.5, high=1, soc=ae.soc(ub_size=4096, cores=2)
    )
    assert not result.faults
    np.testing.assert_array_equal(result.outputs["y"], x.clip(-0.5, 1))
