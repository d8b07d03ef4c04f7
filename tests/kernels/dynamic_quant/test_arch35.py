"""The 950's templates compute what the reference does, in the buffers that the vendor's have."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aicore_emu as ae
from aicore_emu.runtime.execute import dry_run, execute
from aicore_emu.runtime.results import LaunchOptions
from aicore_emu.tiling import align_up as up
from aicore_kernels.dynamic_quant import arch35, operator, shares
from support.operators import assert_matches_reference, case_for, inputs_for
from support.samples import array, each_case

REAL = ae.soc("Ascend950PR_9599")
# Its chunks have 7936 elements, or 5248 with smooth scales, and its row blocks 142 rows.
SMALL = ae.soc(REAL, cores=5, ub_size=65536)
SMOOTH, ASYMMETRIC, BF16 = {"smooth": True}, {"symmetric": False}, {"dtype": "bfloat16"}
INT4, E4M3 = {"dst_dtype": "int4"}, {"dst_dtype": "float8_e4m3fn"}
E5M2, HIF8 = {"dst_dtype": "float8_e5m2"}, {"dst_dtype": "hifloat8", "dst_type_max": 15.0}
MOE = {"smooth": True, "groups": 7}
TENSOR, CHANNEL = {"mode": "pertensor"}, {"mode": "perchannel"}


def run(shape, options, inputs=None, soc=SMALL, checks="full", **how):
    inputs = inputs_for(operator, soc=soc, shape=shape, **options) | (inputs or {})
    return ae.run(operator, inputs, soc=soc, checks=checks, **how, **options)


def assert_right(result, template):
    assert result.tiling.template == f"arch35_{template}"
    assert {fault.kind for fault in result.faults} <= {"vendor-differs"}
    assert_matches_reference(result)


@each_case("dynamic_quant_values", lambda case: "950" in case["soc"])
def test_the_sample_values(case):
    specs = operator.tensors(REAL, operator.params(**case["params"]))

    def decoded(tensors):
        return {
            name: array(text, specs[name].storage).reshape(specs[name].storage_shape)
            for name, text in tensors.items()
        }

    result = ae.run(operator, decoded(case["inputs"]), soc=REAL, checks="full", **case["params"])
    assert result.tiling.template == case["template"]
    verdicts = result.compare(decoded(case["outputs"]))
    assert all(verdicts.values()), verdicts


def both_modes(template, shape, options):
    in_one_piece = template.replace("full", "pertensor_full").replace("large", "pertensor_large")
    return (template, shape, options), (in_one_piece, shape, options | TENSOR)


# Every core has at least three loads. Last loads, chunks and blocks are full, or hold one unit.
CASES = [
    *both_modes("full_load", (167, 251), {}),
    *both_modes("full_load", (137, 258), SMOOTH | ASYMMETRIC | BF16 | INT4),
    *both_modes("full_load", (17, 2945), ASYMMETRIC | E4M3),  # single buffers
    *both_modes("full_load", (2752, 1), HIF8),
    *both_modes("moe_full_load", (137, 250), MOE | INT4),
    *both_modes("moe_full_load", (17, 2497), MOE | ASYMMETRIC),  # single buffers
    *both_modes("large_shape", (7, 3 * 7936), ASYMMETRIC),
    *both_modes("large_shape", (7, 2 * 5248 + 1), SMOOTH | E5M2),
    *both_modes("large_shape", (17, 6002), INT4),  # shorter than a chunk
    *both_modes("moe_large_shape", (12, 3 * 5248), MOE | ASYMMETRIC),
    *both_modes("moe_large_shape", (12, 2 * 5248 + 1), MOE | BF16),
    *both_modes("moe_large_shape", (17, 5002), MOE | INT4),
    ("large_multicore", (2, 6 * 7936), ASYMMETRIC),
    ("large_multicore", (2, 6 * 5248 + 1), SMOOTH | BF16),
    ("large_multicore", (1, 15 * 7936 + 6), INT4),
    ("perchannel_full_load", (103, 9, 129), CHANNEL),
    ("perchannel_full_load", (8, 145, 128), CHANNEL | SMOOTH | ASYMMETRIC | BF16 | INT4),
    ("perchannel_full_load", (41, 1, 1025), CHANNEL | HIF8),
    ("perchannel_recompute", (4, 2 * 142 + 1, 257), CHANNEL | SMOOTH),
    ("perchannel_recompute", (17, 3 * 142, 64), CHANNEL | ASYMMETRIC | INT4),
    ("perchannel_split_m", (2, 3 * 142 + 1, 65), CHANNEL | ASYMMETRIC | SMOOTH | E4M3),
    ("perchannel_split_m", (8 * 142, 128), CHANNEL | BF16 | INT4),
]
ONE_OF_EACH = list({case[0]: case for case in CASES}.values())


def each(cases):
    ids = [f"{t}-{'x'.join(map(str, shape))}-{'-'.join(options)}" for t, shape, options in cases]
    return pytest.mark.parametrize(("template", "shape", "options"), cases, ids=ids)


@each(CASES)
@pytest.mark.parametrize("threads", [1, 4])
def test_head_tail_and_idle_cores(template, shape, options, threads):
    tiling = ae.tile(operator, soc=SMALL, shape=shape, **options).replace(block_dim=7)
    soc = ae.soc(SMALL, cores=7)
    assert_right(run(shape, options, soc=soc, tiling=tiling, threads=threads), template)


def expected_ub(template, tiling, params):
    """For each phase, the bytes that core 0 asks for."""
    f, results = tiling.data, 1 if params.symmetric else 2
    exchange = [256] * (3 if params.symmetric else 8)
    if "perchannel" in template:
        n, m, b = f.nBlockSize, f.mBlockSize, 1
        if "full" in template:
            m, b = f.mLen, f.batchBlockSize
        reads, pair = [2 * b * m * n, 2 * m * params.smooth], [4 * b * n] * results
        last = [*reads, b * m * n * params.dst_dtype.bits // 8, *pair]
        phases = [last] if "full" in template else [last + pair]
        phases = [reads + pair, *phases] if "split" in template else phases
    elif "full" in template:
        q, length = f.multiRowNumHeadCore, up(f.rowLen, 16)
        y = up(f.rowLen, 64 if params.dst_dtype.bits == 4 else 32)
        rest = exchange if "tensor" in template else [4 * up(q, 8)] * results
        phases = [[2 * q * length, q * y, 2 * length * params.smooth, *rest]]
    else:
        e, rest = f.innerLoopEle, [256] * results
        rest = exchange if "tensor" in template or "multicore" in template else rest
        phases = [[2 * e, 2 * e * params.smooth, e, *rest]]
    groups = up(4 * params.groups, 32) * (template == "moe_pertensor_full_load")
    depth = 1 + tiling.tiling_key % 2
    return [depth * sum(up(size, 32) for size in sizes) + groups for sizes in phases]


@each(CASES)
def test_the_buffers_and_loads_of_a_dry_run(template, shape, options):
    case = case_for(operator, soc=SMALL, shape=shape, **options)
    dry = dry_run(case, LaunchOptions(dry=True, log_writes=True, checks="full"))
    assert {fault.kind for fault in dry.faults} <= {"vendor-differs"}
    asked = Counter()
    for buffer in dry.launch.allocations[0]:
        asked[buffer.phase] += buffer.count * buffer.size
    assert list(asked.values()) == expected_ub(template, case.tiling, case.params)
    assert np.bincount(dry.launch.writes["y"]["core"]).min() >= 3
    for name, spec in case.outputs.items():
        writes = dry.launch.writes[name]
        assert (writes["length"] * writes["rows"]).sum() == spec.nbytes


@each(ONE_OF_EACH)
def test_python_gives_the_same_bits(template, shape, options):
    assert_right(run(shape, options, checks="basic", python=True), template)


@pytest.mark.parametrize(
    ("template", "shape", "options"),
    [
        ("pertensor_full_load", (80, 40), TENSOR | ASYMMETRIC),
        ("pertensor_full_load", (80, 40), TENSOR),
        ("large_multicore", (1, 92000), {}),
        ("perchannel_split_m", (700, 3), CHANNEL | ASYMMETRIC),  # most cores have no block
    ],
)
def test_all_72_cores_meet(template, shape, options):
    x = inputs_for(operator, soc=REAL, shape=shape, **options)["x"]
    x[-1, -2:] = 99, -77  # beyond the 64 slots of one copy
    assert_right(run(shape, options, {"x": x}, soc=REAL), template)


@pytest.mark.parametrize("options", [{}, TENSOR, CHANNEL, ASYMMETRIC | SMOOTH])
@pytest.mark.parametrize("shape", [(0, 8), (3, 0), (2, 0, 8)])
def test_an_empty_x_writes_nothing(shape, options):
    assert_right(run(shape, options), "empty")


@pytest.mark.parametrize("mode", [{}, TENSOR])
@pytest.mark.parametrize("length", [250, 5002])
def test_empty_groups_are_passed_over(mode, length):
    ends = np.int32([0, 0, 1, 1, 18, 30, 30])
    assert_matches_reference(run((30, length), MOE | INT4 | mode, {"group_index": ends}))


SPECIAL = [
    0.0,
    -0.0,
    1e-39,
    -3e-38,
    1e-36,
    2.5,
    -2.5,
    3e38,
    -3e38,
    np.inf,
    -np.inf,
    np.nan,
    -np.nan,
]


@pytest.mark.parametrize("to", [{}, E4M3])
@pytest.mark.parametrize("options", [{}, ASYMMETRIC, ASYMMETRIC | SMOOTH, ASYMMETRIC | CHANNEL])
def test_every_pair_of_special_values(options, to):
    pairs = np.float32([(a, b) for a in SPECIAL for b in SPECIAL]).astype("bfloat16")
    x = pairs.T if "mode" in options else pairs
    assert_matches_reference(run(x.shape, options | BF16 | to, {"x": x}))


@each(
    [
        case
        for case in ONE_OF_EACH
        if "tensor" in case[0] or "multi" in case[0] or "split" in case[0]
    ]
)
def test_a_nan_on_one_core_reaches_the_others(template, shape, options):
    x = inputs_for(operator, soc=SMALL, shape=shape, **options)["x"]
    x.flat[x.size // 2] = np.nan
    result = run(shape, options, {"x": x})
    assert np.isnan(result.outputs["scale"]).sum() == 1
    assert_right(result, template)


@pytest.mark.parametrize(
    ("template", "shape", "options", "warning"),
    [
        ("large_multicore", (3, 100006), ASYMMETRIC, "zeroes lanes"),
        ("moe_large_shape", (8, 20992), MOE | ASYMMETRIC, "stores the maximum as scale"),
        ("moe_pertensor_full_load", (720, 64), MOE | TENSOR | INT4, "twice the right offset"),
        ("moe_full_load", (150, 100), MOE | ASYMMETRIC, "last 1 to 64 elements"),
        ("perchannel_split_m", (65536, 128), CHANNEL, "unsigned subtraction wraps"),
    ],
)
def test_the_vendors_defects_are_not_copied(template, shape, options, warning):
    # All positive, with the extremes near the end of each row, where the vendor loses them.
    x = np.abs(inputs_for(operator, soc=REAL, shape=shape, **options)["x"]) + np.float16(1)
    x[:, -11:-9] = 50, 0.25
    result = run(shape, options, {"x": x}, soc=REAL, checks="basic")
    assert_right(result, template)
    (fault,) = result.faults
    assert fault.severity == "warning"
    assert warning in fault.message


@pytest.mark.parametrize("options", [{}, TENSOR, CHANNEL])
def test_offsets_do_not_wrap_at_32_bits(options):
    case = case_for(operator, soc=REAL, shape=(20, 2**14, 2**14), **options)
    dry = dry_run(case, LaunchOptions(dry=True, log_writes=True))
    (fault,) = dry.faults
    assert "wrap from 2^32" in fault.message
    writes = dry.launch.writes["y"]
    ends = writes["start"] + (writes["rows"] - 1) * writes["stride"] + writes["length"]
    assert ends.max() == (writes["length"] * writes["rows"]).sum() == 20 * 2**28


@each(ONE_OF_EACH)
@settings(max_examples=12)
@given(data=st.data())
def test_any_tiling_ends_in_a_result_or_a_fault(template, shape, options, data):
    tiling = ae.tile(operator, soc=SMALL, shape=shape, **options)
    names = st.sampled_from([name for name, value in tiling.fields.items() if value])
    values = st.sampled_from([0, 1, 2, 63, 4097, 2**31, 2**32 - 1])
    tiling = tiling.replace(**data.draw(st.dictionaries(names, values, min_size=1, max_size=3)))
    request = {"soc": SMALL, "shape": shape, **options}
    case, inputs = case_for(operator, tiling=tiling, **request), inputs_for(operator, **request)
    for fault in execute(case, inputs, LaunchOptions()).launch.faults:
        # Never at the emulator's own line. A launch that does nothing has none.
        assert fault.kind == "no-work" or "kernels" in Path(fault.site.file).parent.as_posix()


def rule_of(template):
    if "perchannel" in template:
        return shares.channel_blocks
    return shares.head_and_tail if "full" in template else shares.single_rows


def parts_in_reverse(tiling, core):
    row, place = divmod(core, tiling.headCoreNum)
    return shares.row_parts(tiling, (row + 1) * tiling.headCoreNum - 1 - place)


@each(ONE_OF_EACH)
def test_a_share_rule_of_ones_own(template, shape, options):
    def in_reverse(tiling, core):
        return rule_of(template)(tiling, tiling.coreNum - 1 - core)

    kernel = getattr(arch35, template)(parts_in_reverse if "multi" in template else in_reverse)
    assert kernel.name == f"arch35_{template}"
    request = {"soc": SMALL, "shape": shape, **options}
    case = case_for(operator.replace(kernel=kernel), **request)
    how = LaunchOptions(checks="full", python=True, log_writes=True)
    result = execute(case, inputs_for(operator, **request), how)
    assert_right(result, template)
    writes = result.launch.writes["y"]
    assert writes["core"][writes["start"].argmin()] > 0


@pytest.mark.parametrize("options", [{}, ASYMMETRIC])
def test_a_core_that_a_rule_leaves_idle_still_joins_the_exchange(options):
    def all_on_core_2(tiling, core):
        return shares.Share(0, 9, 2) if core == 2 else shares.IDLE

    mine = operator.replace(kernel=arch35.pertensor_full_load(all_on_core_2))
    x = -1 - np.abs(inputs_for(operator, shape=(9, 64))["x"])  # an idle core's 0 would show
    result = ae.run(mine, {"x": x}, soc=SMALL, python=True, checks="full", **TENSOR, **options)
    assert_right(result, "pertensor_full_load")


def test_a_core_too_few_is_a_fault_and_no_hang():
    tiling = ae.tile(operator, soc=SMALL, shape=(20, 64), **TENSOR).replace(block_dim=4)
    with pytest.raises(ae.KernelFault, match="output-unwritten"):
        run((20, 64), TENSOR, tiling=tiling)


def test_the_empty_template_will_not_do_for_a_real_x():
    tiling = ae.tile(operator, soc=SMALL, shape=(0, 64))
    with pytest.raises(ae.KernelFault, match="output-unwritten"):
        run((20, 64), {}, tiling=tiling)


def test_the_command_picks_a_950_for_per_channel(cli):
    outcome = cli("run dynamic_quant --mode perchannel --shape 4,700,100")
    assert outcome.status == 0
    assert "picked Ascend950" in outcome.out
    assert "arch35_perchannel_split_m" in outcome.out
    assert outcome.out.count("matches the reference") == 2
