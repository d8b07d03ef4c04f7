import pytest

from aicore_emu.chips import Family, soc
from aicore_emu.errors import EmulatorError, FaultKind
from aicore_tilings.dynamic_quant import TEMPLATES, Params, default_soc, dumps, nan_warnings, vendor
from support.samples import assert_tiling_matches, cases, chip_of, each_case

SUITE = "dynamic_quant_tiling"


def tile(chip, *shape, **options):
    return vendor(soc(chip), Params(shape=shape, **options))


@each_case(SUITE, lambda case: case["ok"])
def test_tilings_match_the_vendors(case):
    assert_tiling_matches(vendor(chip_of(case), Params(**case["params"])), case)


@each_case(SUITE, lambda case: not case["ok"])
def test_what_the_vendor_refuses_is_refused(case):
    with pytest.raises(EmulatorError):
        vendor(chip_of(case), Params(**case["params"]))


def test_the_table_holds_exactly_the_keys_that_the_vendor_produces():
    seen = {family: {} for family in Family}
    for case in cases(SUITE):
        if case["ok"]:
            seen[chip_of(case).family][case["tiling_key"]] = case["template"]
    assert seen == TEMPLATES


def test_a_new_key_is_named_for_the_chip():
    assert tile("910B1", 8, 64).replace(tiling_key=7).template == "b910_moe"
    assert tile("950", 8, 64).replace(tiling_key=3).template == "arch35_large_shape"


@pytest.mark.parametrize(
    ("chip", "shape", "options", "reason"),
    [
        ("910B1", (8, 8), {"mode": "perchannel"}, "no mode perchannel; Ascend950"),
        ("910B1", (8, 8), {"dst_dtype": "hif8"}, "no dst_dtype hifloat8; Ascend950"),
        ("310P3", (8, 32), {"dtype": "bf16"}, "no dtype bfloat16; Ascend910B1"),
        ("310P3", (8, 0), {}, "may not be 0"),
        ("310P3", (32,), {}, "rank"),
        ("910B1", (1,) * 9, {}, "rank"),
        ("910B1", (4, -1), {}, "negative"),
        ("910B1", (4, 2.5), {}, "whole numbers"),
        ("910B1", (2**32 + 5, 100), {}, "wrap"),
        ("910B1", (2, 390451600), {}, "wrap"),
        ("950", (1, 2**32), {}, "wrap"),
        ("950", (8, 8), {"dst_type_max": float("nan")}, "finite"),
    ],
)
def test_refusals_name_the_cause(chip, shape, options, reason):
    with pytest.raises(EmulatorError, match=reason):
        tile(chip, *shape, **options)


@pytest.mark.parametrize(
    ("chip", "mode"),
    [("910B1", "pertoken"), ("310P3", "pertoken"), ("950", "pertoken"), ("950", "perchannel")],
)
def test_a_tiny_ub_is_refused(chip, mode):
    with pytest.raises(EmulatorError, match="too small"):
        tile(soc(chip, ub_size=2048), 64, 4096, mode=mode, symmetric=False)


def test_the_default_chip_gives_way_to_a_950():
    assert default_soc(Params(shape=(2, 2))) is None
    assert soc(default_soc(Params(shape=(2, 2), mode="pertensor"))).family is Family.A950


MOE = {"smooth": True, "groups": 2}
ASYMMETRIC = {"symmetric": False}


@pytest.mark.parametrize(
    ("chip", "options", "shape", "near_miss", "words"),
    [
        ("910B1", {}, (1, 16448), (1, 16447), "16384 to 16447"),
        ("310P3", ASYMMETRIC, (8, 4128), (8, 4096), "never writes offset"),
        ("310P3", {}, (128, 3072), (64, 3072), "264256 bytes"),
        ("310P1", {}, (72, 4096), (64, 4096), "numTailCore to 4294967295"),
        ("950", {}, (1, 100000), (1, 131072), "zeroes lanes"),
        (soc("950", ub_size=2**20), {}, (64, 2**18), (64, 2**16), "length in 16 bits"),
        ("950", MOE | ASYMMETRIC, (2, 20992), (2, 20993), "maximum as scale"),
        ("950", MOE | {"mode": "pertensor", "dst_dtype": "int4"}, (65, 8), (64, 8), "twice"),
        ("950", MOE | ASYMMETRIC, (65, 8), (64, 8), "last 1 to 64"),
        ("950", {}, (2**20, 4096), (2**20 - 1, 4096), "offsets in 32 bits"),
        ("950", {"mode": "perchannel"}, (61185, 128), (61184, 128), "this one picks arch35_p"),
    ],
)
def test_vendor_defects_warn_only_where_they_bite(chip, options, shape, near_miss, words):
    (warning,) = tile(chip, *shape, **options).warnings
    assert warning.kind is FaultKind.VENDOR_DIFFERS
    assert words in warning.message
    assert not tile(chip, *near_miss, **options).warnings


def test_a_dump_is_warned_of_the_host_defects_only_where_they_did_harm():
    def warnings(chip, tiling, **params):
        return [
            each.message for each in dumps.complete(soc(chip), Params(**params), tiling).warnings
        ]

    wrapped = tile("310P1", 72, 4096).replace(numTailCore=2**32 - 1)
    assert not warnings("310P1", wrapped, shape=(72, 4096))
    tall, split = (
        {"shape": (65536, 128), "mode": "perchannel"},
        tile("950", 65536, 128, mode="perchannel"),
    )
    assert not warnings("950", split, **tall)
    (message,) = warnings("950", split.replace(tiling_key=79), **tall)
    assert "as in this dump" in message


@pytest.mark.parametrize(("symmetric", "outside"), [(True, False), (False, True)])
def test_the_310p_loses_its_offset_buffer_only_when_it_has_one(symmetric, outside):
    (warning,) = tile("310P3", 128, 3072, symmetric=symmetric).warnings
    assert ("offset buffer outside" in warning.message) == outside


def test_the_unused_buffer_of_the_310p_counts_for_chunks_too():
    (warning,) = tile(soc("310P3", ub_size=180000), 8, 8192).warnings
    assert "188448 bytes" in warning.message


def test_a_tall_per_channel_input_is_split():
    assert tile("950", 65536, 128, mode="perchannel").template == "arch35_perchannel_split_m"


def test_only_chunked_rows_lose_a_nan():
    assert nan_warnings(tile("910B1", 2, 20000))
    assert not nan_warnings(tile("910B1", 2, 2000))
