import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aicore_emu.chips import soc
from aicore_emu.errors import EmulatorError
from aicore_tilings.layernorm_grad_beta import Params, default_strategy, split_h, tmp_size, vendor
from support.samples import assert_tiling_matches, each_case

SUITE = "layernorm_grad_beta_tiling"


@each_case(SUITE, lambda case: case["ok"] and "quirk" not in case)
def test_tilings_and_sizes_match_the_vendors(case):
    params = Params(**case["params"])
    assert_tiling_matches(vendor(soc(), params), case)
    assert (tmp_size(params).max, tmp_size(params).min) == (case["max_tmp"], case["min_tmp"])


@each_case(SUITE, lambda case: not case["ok"] or case.get("quirk", "uint32_wrap") != "uint32_wrap")
def test_silent_failures_are_refused(case):
    reason = {
        "stack_too_small": "at least",
        "empty_shape": "empty",
        "unaligned_h": "multiple of",
        "origin_h_stride": "wrong sums",
    }[case.get("error") or case["quirk"]]
    with pytest.raises(EmulatorError, match=reason):
        vendor(soc(), Params(**case["params"]))


def test_wraps_are_refused_or_warned_of():
    with pytest.raises(EmulatorError, match="wrap"):
        vendor(soc(), Params(shape=(1024, 1024, 4096)))
    assert "wraps" in vendor(soc(), Params(shape=(64, 1024, 4096))).warnings[0].message


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_one_chunk_is_the_least_size_with_a_single_chunk(dtype):
    def chunk_rows(size):
        params = Params(shape=(2, 5, 32), dtype=dtype, stack_buffer_size=size)
        return vendor(soc(), params).data.bsCurLength

    size = tmp_size(Params(shape=(2, 5, 32), dtype=dtype)).one_chunk
    assert (chunk_rows(size - 1), chunk_rows(size), chunk_rows(None)) == (9, 10, 10)


@pytest.mark.parametrize(
    ("shape", "strategy"),
    [
        ((1, 42, 1024), "vendor"),
        ((1, 43, 1024), "split_h"),
        ((2, 5, 33), "split_h"),
        ((0, 5, 32), "split_h"),
    ],
)
def test_the_default_is_the_vendors_where_that_fits(shape, strategy):
    assert default_strategy(soc(), Params(shape=shape)) == strategy


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    rows=st.integers(0, 5000),
    length=st.integers(1, 200_000),
    size=st.sampled_from([2, 4]),
    cores=st.integers(1, 72),
    ub=st.integers(4096, 1 << 20),
)
def test_split_h_covers_every_column_within_ub(rows, length, size, cores, ub):
    params = Params(shape=(1, rows, length), dtype=f"float{8 * size}")
    tiling = split_h(soc(cores=cores, ub_size=ub), params)
    data = tiling.data
    shares = [data.colsPerHeadCore] * data.headCoreNum
    shares += [data.colsPerTailCore] * (data.coreNum - data.headCoreNum)
    assert len(shares) == tiling.block_dim <= cores
    assert sum(shares[:-1]) < length <= sum(shares)
    assert 1 <= data.rowsPerLoad <= 255
    assert data.colsPerLoad % 64 == 0 < data.colsPerLoad <= 1024
    load = data.rowsPerLoad * data.colsPerLoad
    scratch = 4 * load * (2 if size == 2 else 1)
    assert 4 * load * size + scratch + 2 * (4 + size) * data.colsPerLoad <= ub
