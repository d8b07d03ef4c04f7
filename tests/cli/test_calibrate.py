import json
from pathlib import Path

import pytest

import aicore_emu as ae
from aicore_emu.calibrate.measurements import read_measurements

SHAPES = (48, 1000), (480, 1000), (96, 4001), (960, 2001), (200, 333)
HEADER = {"format": "aicore-emu calibration", "version": 1, "name": "mine"}


def test_planted_constants_are_found_again(cli):
    planted = {"cold_launch_us": 3.0, "cast_repeat": 3.0}
    truth = ae.Calibration.from_json(HEADER | {"fresh": True, "constants": {"A2": planted}})
    request = {"soc": "910B3", "calibration": truth}
    times = [ae.estimate("dynamic_quant", shape=shape, **request).us for shape in SHAPES]
    rows = [f"dynamic_quant,910B3,{m}x{n},{us}" for (m, n), us in zip(SHAPES, times, strict=True)]
    Path("times.csv").write_text("\n".join(["op,soc,shape,us", *rows, "softmax,910B3,8,1"]))

    report = cli(
        "calibrate times.csv --out lab.json --fresh --fit cold_launch_us --fit cast_repeat --json"
    ).json
    found = ae.find_calibration("lab.json")
    assert found.changes["A2"] == pytest.approx(planted, rel=0.05)
    assert report["calibration"] == f"lab@{found.digest}" != str(ae.find_calibration())
    assert report["skipped"] == {"softmax": 1}
    (accuracy,) = found.accuracy
    assert accuracy.median < accuracy.held_out_p90 < 0.05
    profile = cli(
        "estimate dynamic_quant --shape 480,1000 --soc 910B3 --calibration lab.json --json"
    ).json["profile"]
    assert profile["checked"]
    assert profile["us"] == pytest.approx(times[1], rel=0.02)


def test_without_a_file_it_lists_the_constants(cli):
    text = cli("calibrate").out
    for words in (str(ae.find_calibration()), "documented", "fitted", "cross-validated"):
        assert words in text


@pytest.mark.parametrize(
    "text",
    [
        '{"op":"dynamic_quant","soc":"910B2","params":{"shape":[8,64],"smooth":true},"us":9.5}\n\n',
        '# Times of May\n{"op":"dynamic_quant","soc":"910B2","l2":" cold ",'
        '"params":{"shape":[8,64],"smooth":true},"us":9.5}',
        'op,soc,shape,smooth,us\ndynamic_quant,910B2,"8,64",true,9.5',
        "\ufeffTimes of May\r\n\r\nOp;SoC;Shape;Smooth;US;Note\r\n"
        ";;;;\r\nDynamicQuant;910b2;8,64;TRUE;9,5;ok\r\n",
        "us\top\tsoc\tshape\tsmooth\tl2\t\n9.5\tdynamic_quant\tAscend910B2\t8x64\tyes\tCold\t",
    ],
)
def test_measurements_as_people_save_them(tmp_path, text):
    (tmp_path / "times").write_bytes(text.encode())
    ((case, l2, us, _),), skipped = read_measurements(tmp_path / "times")
    assert (case.soc.name, case.params.shape, case.params.smooth) == ("Ascend910B2", (8, 64), True)
    assert (l2, us, skipped) == ("cold", 9.5, {})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no measurement"),
        ("shape,us\n8x64,3", "no header row"),
        ("op;soc;shape;us\ndynamic_quant;910B2;8x64;1,234", "line 2: us is 1,234"),
        ("op,soc,shape,us\ndynamic_quant,910B2,8,64,3", "quote the shape"),
        ("op,soc,shape,us\ndynamic_quant,910B2,8x64,nan", "above 0"),
        ("op,soc,shap,us\ndynamic_quant,910B2,8x64,3", "no parameter shap"),
        ("op,soc,shape,us\nmine.py,910B2,8x64,3", "no operator is named mine.py"),
        ("op,soc,shape,us,strategy\ndynamic_quant,910B2,8x64,3,mine.py:f", "must be a name"),
        ('{"op":"dynamic_quant","soc":"910B2"}', "line 1: there is no us"),
    ],
)
def test_bad_measurements(cli, text, cause):
    Path("times").write_text(text)
    assert cause in cli("calibrate times").refusal


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": "other"}, "no calibration"),
        ({"version": 2}, "version 2"),
        ({"constant": {}}, "no 'constant'"),
        ({"constants": {"A7": {}}}, "no chip family"),
        ({"constants": {"A2": {"cal": 1}}}, "no constant cal"),
        ({"constants": {"A2": {"miss_rate": 0}}}, "miss_rate must be a number"),
        ({"constants": {"A2": {"call": "2"}}}, "call must be a number"),
        ({"constants": {"A2": {}, "a2": {}}}, "family twice"),
        ({"fresh": "no"}, "true or false"),
        ({"accuracy": [{"op": 1}]}, "accuracy"),
    ],
)
def test_bad_calibrations(cli, changes, cause):
    Path("lab.json").write_text(json.dumps(HEADER | changes))
    assert cause in cli("calibrate --base lab.json").refusal


def test_the_digest_follows_the_constants_alone():
    def digest(**changes):
        return ae.Calibration.from_json(HEADER | changes).digest

    assert digest() == digest(name="other") == digest(constants={"A2": {"copy_least": 21}})
    assert digest() != digest(constants={"950": {"copy_least": 21}})


def test_some_constants_keep_the_built_in_rest(cli):
    built_in = ae.find_calibration()
    dearer = built_in.values(ae.Family.A2)["cold_launch_us"] + 1
    Path("lab.json").write_text(
        json.dumps(HEADER | {"constants": {"A2": {"cold_launch_us": dearer}}})
    )
    ae.find_calibration("lab.json").save("copy.json")
    usual, own = (
        ae.estimate("dynamic_quant", shape=SHAPES[0], calibration=each).us
        for each in (None, "copy.json")
    )
    assert own == pytest.approx(usual + 1)
    lab = ae.find_calibration("lab.json")
    assert lab.values(ae.Family.A950) == built_in.values(ae.Family.A950)
    assert {entry.family for entry in lab.accuracy} == {"950"}
    listed = cli("calibrate --base lab.json --json").json["constants"]["A2"]
    origins = {each["name"]: each["origin"] for each in listed}
    assert (origins["cold_launch_us"], origins["lockstep"]) == ("set", "fitted")


def test_a_fresh_fit_of_the_first_release_keeps_its_constants():
    accuracy = ae.find_calibration().to_json()["accuracy"][:1]
    stored = HEADER | {"constants": {"A2": {"cold_launch_us": 3}}, "accuracy": accuracy}
    values = ae.Calibration.from_json(stored).values(ae.Family.A2)
    assert (values["cold_launch_us"], values["cast_repeat"]) == (3, 1)
