"""The tiling drives the 910B's and the 310P's templates, and they ask for the vendor's buffers and
instructions, on which the UB budget and the predicted time depend."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.tiling import align_up as up
from aicore_kernels.dynamic_quant import b910, operator, shares
from aicore_kernels.dynamic_quant.templates import kernel_for
from support.operators import assert_matches_reference, inputs_for

B910, P310 = ae.soc("910B1", cores=3), ae.soc("310P3", cores=3)
MOE = {"smooth": True, "groups": 3}
CASES = {
    "b910_single_buffer": (B910, {"shape": (7, 15025)}),
    "b910_double_buffer": (B910, {"shape": (100, 1001)}),
    "b910_large_shape": (B910, {"shape": (7, 20490)}),
    "b910_moe": (B910, {"shape": (100, 1001), **MOE}),
    "b910_moe_large_shape": (B910, {"shape": (7, 20490), **MOE}),
    "b910_multi_row": (B910, {"shape": (100, 1000)}),
    "b910_single_row": (B910, {"shape": (22, 4096)}),
    "p310_aligned": (P310, {"shape": (96, 2048)}),
    "p310_unaligned": (P310, {"shape": (99, 2048)}),
    "p310_large": (P310, {"shape": (35, 8224)}),
}
each_template = pytest.mark.parametrize("template", CASES)


def run(template, options=None, op=operator, python=False, **fields):
    soc, params = CASES[template]
    params = params | (options or {})
    tiling = ae.tile(op, soc=soc, **params).replace(**fields)
    assert tiling.template == template
    inputs = inputs_for(op, soc=soc, **params)
    return ae.run(op, inputs, soc=soc, tiling=tiling, python=python, checks="full", **params)


def fields_of(template):
    soc, params = CASES[template]
    return ae.tile(operator, soc=soc, **params).fields


def error_of(template, **fields):
    with pytest.raises(ae.KernelFault) as raised:
        run(template, **fields)
    return raised.value.faults[0]


@each_template
@pytest.mark.parametrize("change", [1, -1])
def test_another_head_share_gives_another_output_or_a_fault(template, change):
    name = "numHeadTimes" if "p310" in template else "rowPerHeadCore"
    try:
        result = run(template, **{name: fields_of(template)[name] + change})
    except ae.KernelFault:
        return
    assert not result.compare()["y"]


@pytest.mark.parametrize(
    ("template", "fields", "listed"),
    [
        ("b910_single_buffer", {"multiRowNumHeadCore": 2}, "values: 1 x 60160 B"),
        ("b910_double_buffer", {"multiRowNumHeadCore": 40}, "x: 2 x 80640 B"),
        ("b910_moe", {"multiRowNumTailCore": 70}, "y: 1 x 71680 B"),
        ("b910_large_shape", {"innerLoopEle": 16384}, "spare: 1 x 65536 B"),
        ("b910_single_row", {"multiRowNumHeadCore": 6}, "x: 1 x 98304 B"),
        ("b910_multi_row", {"multiRowNumHeadCore": 20}, "values: 80000 B"),
        ("p310_aligned", {"numCopyRow": 32}, "y: 1 x 65536 B"),
    ],
)
def test_too_large_a_load_overflows_and_lists_the_buffers(template, fields, listed):
    fault = error_of(template, **fields)
    assert fault.kind == ("local-overrun" if template == "b910_multi_row" else "capacity")
    assert listed in fault.details


@pytest.mark.parametrize(
    ("template", "fields", "message"),
    [
        ("b910_multi_row", {"multiRowNumHeadCore": 0}, "none of it in a load"),
        ("b910_multi_row", {"rowPerHeadCore": 0}, "-1 does not fit 32 bits"),
        ("b910_multi_row", {"rowLen": 12}, "whole 32-byte blocks"),
        ("b910_double_buffer", {"rowLen": 0}, "a row length of 0"),
        ("b910_large_shape", {"innerLoopEle": 0}, "leave a row no elements"),
        ("b910_moe", {"groupNum": 2}, "past the end of a view of group_index"),
        ("b910_single_buffer", {"hasSmooth": 1, "rowLen": 64}, "smooth_scales"),
        ("p310_large", {"innerLoopTimes": 0, "innerLoopTail": 0}, "leave a row no elements"),
    ],
)
def test_a_senseless_tiling_is_a_fault(template, fields, message):
    assert message in error_of(template, **fields).message


@pytest.mark.parametrize("key", [10, 100])
def test_the_symmetric_templates_refuse_an_offset(key):
    params = {"shape": (4, 4096), "symmetric": False}
    tiling = ae.tile(operator, **params).replace(tiling_key=key, rowPerHeadCore=2)
    with pytest.raises(ae.KernelFault, match="symmetric only"):
        ae.run(operator, inputs_for(operator, **params), tiling=tiling, **params)


@each_template
@settings(max_examples=40)
@given(data=st.data())
def test_any_tiling_ends_and_never_in_a_bare_exception(template, data):
    names = sorted(name for name, value in fields_of(template).items() if value)
    values = st.sampled_from([0, 1, 2, 7, 255, 256, 65536, 2**31, 2**32 - 1])
    fields = data.draw(st.dictionaries(st.sampled_from(names), values, min_size=1, max_size=3))
    try:
        faults = run(template, **fields).faults
    except ae.KernelFault as raised:
        faults = raised.faults
    for fault in faults:
        assert fault.kind != "runaway"
        assert "Error" not in fault.message.removeprefix("ValueError")


@each_template
def test_nothing_but_their_own_barriers_keeps_the_templates_from_racing(template, monkeypatch):
    monkeypatch.setattr(asc, "pipe_barrier", lambda pipe: None)
    assert "race" in error_of(template, python=True).kind


def test_an_unknown_key_is_refused():
    with pytest.raises(ae.EmulatorError, match=r"no key 10 on Ascend310P3; .* are 10100, "):
        kernel_for(P310, 10)


def test_an_operator_with_a_share_rule_of_its_own():
    def in_reverse(tiling, core):
        return shares.tail_one_fewer(tiling, tiling.coreNum - 1 - core)

    def tails_from_zero(tiling, core):
        own = shares.tail_one_fewer(tiling, core)
        return shares.Share(core * own.count, own.count, own.per_load)

    right = operator.replace(kernel=b910.multi_row(share=in_reverse))
    assert_matches_reference(run("b910_multi_row", op=right, python=True))
    wrong = operator.replace(kernel=b910.multi_row(share=tails_from_zero))
    soc, params = CASES["b910_multi_row"]
    result = ae.run(wrong, inputs_for(wrong, **params), soc=soc, checks="basic", python=True)
    assert result.compare()["scale"].wrong.tolist() == [99]


def vendor_buffers(template, fields, smooth, outputs):
    """The sizes on core 0, a head core. `outputs` counts scale and offset."""
    q, h, e = fields["multiRowNumHeadCore"], fields["rowLen"], fields["innerLoopEle"]
    pitch, groups = up(h, 16), [4 * fields["alignGroupNum"]]
    if "p310" in template:
        p, h = fields["numCopyRow"], e or fields["sizeH"]
        return [2 * p * h] * 2 + [p * h, 2 * h] + [4 * p] * outputs
    if template == "b910_multi_row":
        return [fields["ubSize"] - 1024]
    if template == "b910_single_row":
        return [4 * q * h, q * h + 4 * q + 32, 4 * q * h + 64 * up(q, 8) + 4 * h * smooth]
    if "large" in template:
        queues = [2 * e, e, 2 * e * smooth] * (1 if "moe" in template else 2)
        return [*queues, 4 * e, 4 * e, 32, *groups] + [
            4 * up(fields["rowPerHeadCore"], 8)
        ] * outputs
    x = [2 * q * pitch] * (2 if template == "b910_double_buffer" else 1)
    scratch = [4 * up(pitch, 64), 4 * pitch, 512] + [2 * pitch, 4 * pitch] * smooth
    return [*x, q * up(h, 32), *scratch, *groups] + [4 * up(q, 8)] * outputs


@each_template
@pytest.mark.parametrize("extras", [False, True], ids=["plain", "smooth-asymmetric"])
def test_the_buffers_are_the_vendors(template, extras):
    options = {"smooth": True, "symmetric": template.endswith("_row")} if extras else {}
    if extras and template == "b910_single_buffer":
        options["shape"] = (7, 11001)
    result = run(template, options)
    whole = [each for each in result.launch.allocations[0] if not each.parent]
    params = result.params
    expected = vendor_buffers(template, result.tiling.fields, params.smooth, 2 - params.symmetric)
    assert sorted(each.size for each in whole for _ in range(each.count)) == sorted(
        up(size, 32) for size in expected if size
    )


def test_an_int4_row_of_y_takes_a_byte_for_each_padded_element():
    result = run("b910_double_buffer", {"shape": (100, 70), "dst_dtype": "int4"})
    (y,) = (each for each in result.launch.allocations[0] if each.name == "y")
    assert y.size == 128 * result.tiling.fields["multiRowNumHeadCore"]
    assert_matches_reference(result)


VECTOR = "abs adds brcb cast copy div duplicate max mul muls whole_reduce_max".split()  # noqa: SIM905


@pytest.fixture
def work(monkeypatch):
    """Vector instructions, those of them that are waited for, and trips to the scalar unit."""
    issued = []

    def recording(name):
        instruction = getattr(asc, name)

        def call(*args, **kwargs):
            if name != "wait_flag" or args[0] == asc.HardEvent.V_S:
                issued.append(name)
            instruction(*args, **kwargs)

        return call

    for name in (*VECTOR, "pipe_barrier", "wait_flag"):
        monkeypatch.setattr(asc, name, recording(name))

    def count(key, shape, dtype):
        issued.clear()
        soc = ae.soc("910B1", cores=1)
        result = ae.run(
            operator, inputs_for(operator, shape=shape, dtype=dtype), soc=soc, python=True
        )
        assert result.tiling.tiling_key == key
        vector = [name in VECTOR for name in issued]
        waited = sum(now and not then for now, then in pairwise(vector))
        return sum(vector), waited, issued.count("wait_flag")

    return count


@pytest.mark.parametrize(
    ("key", "dtype", "length", "rows", "expected"),
    [
        (0, "bfloat16", 16384, 1, (9, 8, 1)),
        (1, "float16", 16385, 1, (10, 9, 1)),
        (1, "float16", 16448, 1, (10, 9, 1)),  # the fold takes two instructions
        (2, "bfloat16", 251, 1, (12, 10, 0)),
        (3, "float16", 511, 1, (13, 10, 0)),
        (10, "float16", 4160, 3, (14, 13, 0)),
        (10, "float16", 4168, 3, (17, 16, 0)),
        (10, "float16", 16320, 1, (11, 10, 1)),
        (100, "bfloat16", 4096, 4, (16, 16, 0)),
        (100, "float16", 4096, 4, (17, 17, 0)),
        (6, "float16", 20480, 1, (18, 16, 2)),  # two chunks
    ],
)
def test_the_work_of_one_more_row_or_load(work, key, dtype, length, rows, expected):
    before, after = (work(key, (units * rows, length), dtype) for units in (1, 2))
    assert tuple(b - a for a, b in zip(before, after, strict=True)) == expected
