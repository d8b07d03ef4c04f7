import numpy as np
import pytest

import aicore_emu as ae
from aicore_kernels.dynamic_quant import operator
from support.operators import case_for, inputs_for, normal


@pytest.mark.parametrize(
    ("ends", "message"),
    [
        (np.int32([-1, 4, 8]), "cannot start with -1"),
        (np.int32([5, 4, 8]), "cannot fall from 5 to 4 at index 1$"),
        (np.int32([4, 3, 1]), "for counts, pass their cumsum"),
        (np.int32([2, 4, 7]), "must end in x's 8 rows, not 7"),
        (np.int32([2, 4, 9]), "must end in x's 8 rows, not 9"),
        (np.int64([2, 4, 8]), r"must be int32 \[3\], not int64"),
        (np.int32([[2, 4, 8]]), r"must be int32 \[G\]"),
        (np.int32([4, 8]), r"smooth_scales must be float16 \[2, 32\]"),
    ],
)
def test_bad_group_index(ends, message):
    inputs = {"x": normal((2, 4, 32)), "smooth_scales": normal((3, 32)), "group_index": ends}
    with pytest.raises(ae.EmulatorError, match=message):
        ae.run(operator, inputs)


def test_generated_inputs_are_seeded_and_their_groups_even():
    request = {"shape": (10, 32), "smooth": True, "groups": 4}
    one, again, other = (inputs_for(operator, seed=seed, **request) for seed in (1, 1, 2))
    assert one["group_index"].tolist() == [2, 5, 7, 10]
    assert np.array_equal(one["x"], again["x"])
    assert not np.array_equal(one["x"], other["x"])


@pytest.mark.parametrize(
    ("soc", "rows", "slack"), [("310P3", 9, 28), ("310P3", 8, 0), (None, 9, 0)]
)
def test_only_the_310p_may_write_past_its_scales(soc, rows, slack):
    outputs = case_for(operator, soc=soc, shape=(rows, 32), symmetric=False).outputs
    assert [spec.slack for spec in outputs.values()] == [0, slack, slack]


@pytest.mark.parametrize(
    ("column", "value", "warned"), [(5, np.nan, True), (19999, np.nan, False), (5, np.inf, False)]
)
@pytest.mark.parametrize(("soc", "symmetric"), [("910B1", True), ("910B1", False), ("310P3", True)])
def test_a_nan_that_the_vendor_would_lose_is_warned_of(column, value, warned, soc, symmetric):
    case, x = case_for(operator, soc=soc, shape=(2, 20000), symmetric=symmetric), normal((2, 20000))
    x[1, column] = value
    found = operator.warnings(case, {"x": x, **operator.reference(case, {"x": x})})
    assert [fault.kind for fault in found] == ["vendor-differs"] * warned


@pytest.mark.parametrize(
    ("soc", "symmetric", "row", "judged"),
    [
        ("910B1", True, [1, -2], True),
        ("910B1", True, [0, 0], True),
        ("910B1", True, [1, np.inf], False),
        ("310P3", False, [1, -2], True),
        ("310P3", False, [1, 1.001], False),  # the multiplier overflows float16
        ("950", True, [1, np.inf], True),
    ],
)
def test_saturation_gives_no_false_mismatch(soc, symmetric, row, judged):
    x = np.float16([row * 16])
    result = ae.run(operator, {"x": x}, soc=soc, symmetric=symmetric, saturate=True)
    if judged:
        assert all(result.compare().values())
    else:
        with pytest.raises(ae.EmulatorError, match="cannot judge this data with saturate"):
            result.compare()


def test_the_quantisation_error():
    x = np.float16([[127, 0.25], [np.nan, 1]])
    case = case_for(operator, shape=x.shape)
    note = operator.notes(case, {"x": x, **operator.reference(case, {"x": x})})
    assert note["quantisation error"] == (
        "largest 0.25, RMS 0.177, signal to noise 54.1 dB, 2 elements left out as not finite"
    )


@pytest.mark.parametrize("mode", ["pertoken", "pertensor", "perchannel"])
@pytest.mark.parametrize("dst_dtype", ["int4", "float8_e4m3fn", "hifloat8"])
def test_the_error_is_small_in_every_mode(mode, dst_dtype):
    request = {"shape": (2, 30, 40), "mode": mode, "dst_dtype": dst_dtype, "symmetric": False}
    case = case_for(operator, smooth=True, **request)
    inputs = inputs_for(operator, smooth=True, **request)
    note = operator.notes(case, inputs | operator.reference(case, inputs))["quantisation error"]
    assert float(note.split()[-2]) > 6
