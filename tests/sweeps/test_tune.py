import re
from pathlib import Path

import pytest

import aicore_emu as ae
from aicore_emu.testing import assert_sound
from aicore_tilings.dynamic_quant.tuning import spaces
from support.operators import assert_matches_reference, case_for, inputs_for

SHAPE = (480, 1004)

# One template with two knobs, starting from a single core. `cheat` is quicker, and wrong.
OPERATOR = """
import aicore_emu as ae

base = ae.find_operator("dynamic_quant")

def build(soc, params, cores, load, cheat={}):
    tiling = base.strategies["vendor"](ae.soc(soc, cores=cores), params)
    return tiling.replace(multiRowNumHeadCore=load, multiRowNumTailCore=load, **cheat)

def spaces(soc, params):
    knobs = {"cores": CORES, "load": LOADS, "cheat": CHEATS}
    yield ae.Space(knobs=knobs, build=lambda **knobs: build(soc, params, **knobs))

op = base.replace(strategies={"lone": lambda *a: build(*a, 1, 1)}, tuning_spaces=spaces)
"""


def tune(cli, cores, loads, cheats, *flags):
    Path("op.py").write_text(f"{OPERATOR}\nCORES, LOADS, CHEATS = {cores}, {loads}, {cheats}\n")
    outcome = cli("tune op.py --shape 480,1004 --smooth --json", *flags)
    assert outcome.status == 0
    return outcome.json["results"][0]


def least_time(cores, loads):
    def time(count, load):
        tiling = ae.tile("dynamic_quant", shape=SHAPE, smooth=True, soc=ae.soc(cores=count))
        tiling = tiling.replace(multiRowNumHeadCore=load, multiRowNumTailCore=load)
        return ae.estimate("dynamic_quant", shape=SHAPE, smooth=True, tiling=tiling).us

    return min(time(count, load) for count in cores for load in loads)


def test_a_small_space_gives_its_best_tiling_that_is_sound(cli):
    cheats = [{}, {"hasSmooth": 0}, {"rowPerTailCore": 1}]  # wrong values; rows left out
    result = tune(cli, [4, 24, 48], [1, 4, 200], cheats)  # 200 rows overflow UB
    assert result["best"]["us"] == round(least_time([4, 24, 48], [1, 4]), 3)
    assert (result["exhaustive"], result["tried"]) == (True, 28)
    assert result["rejected"] >= 2
    assert result["best"]["fields"]["hasSmooth"] == 1


def test_a_large_space_is_sampled_within_the_budget(cli):
    flags = range(1, 49), range(1, 9), [{}], "--budget", 64
    result = tune(cli, *flags)
    assert (result["exhaustive"], result["tried"] <= 65) == (False, True)
    assert result["best"]["us"] < 1.1 * least_time([24, 32, 40, 48], [1, 2, 4])
    assert tune(cli, *flags) == result


def test_the_winner_is_saved_as_a_strategy_and_as_bytes(cli):
    line = "tune dynamic_quant --shape 6,1004 --save"
    text = cli(line, "best.json").out
    best = cli(line, "best.bin", "--json").json["results"][0]
    assert best["gain"] >= 1
    assert ("predicted, and unchecked on a chip" if best["won"] else "nothing beat") in text
    inputs = inputs_for("dynamic_quant", shape=(6, 1004))
    result = ae.run("dynamic_quant", inputs, strategy="best.json", checks="full")
    assert_matches_reference(result)
    assert result.tiling.to_bytes() == Path("best.bin").read_bytes()
    assert round(result.profile.us, 3) == best["best"]["us"]
    assert "save 2 as .jsonl" in cli(line, "best.bin", "--shape", "7,8").refusal
    assert "rank" in cli("tune dynamic_quant --shape 6").refusal


@pytest.mark.parametrize(
    ("soc", "shape", "templates"),
    [("910B1", (9, 4096), 5), ("310P3", (40, 4128), 2), ("Ascend950", (3, 4100), 3)],
)
def test_each_space_holds_a_sound_tiling(soc, shape, templates):
    case, found = case_for("dynamic_quant", soc=soc, shape=shape), set()
    for space in spaces(case.soc, case.params):
        first = {name: values[0] for name, values in space.knobs.items()}
        tiling = space.build(**first | ({"cores": 2} if "cores" in first else {}))
        assert_sound("dynamic_quant", soc=soc, shape=shape, tiling=tiling)
        found.add(tiling.template)
    assert len(found) == templates


def test_it_says_when_nothing_won(cli):
    result = tune(cli, [1], [1], [{}])
    assert (result["won"], result["gain"]) == (False, 1)
    text = cli("tune op.py --shape 480,1004 --smooth").out
    assert "nothing beat the starting tiling" in text
    assert "Winner" not in text
    assert "1.00x" not in text


def test_a_start_that_is_quick_but_wrong_gives_no_gain(cli):
    cheating = OPERATOR.replace("1, 1)}", "48, 4, {'hasSmooth': 0})}")
    Path("op.py").write_text(f"{cheating}\nCORES, LOADS, CHEATS = [4], [1], [{{}}]\n")
    line = "tune op.py --shape 480,1004 --smooth"
    assert "the starting tiling is unsound; a sound one replaces it" in cli(line).out
    assert cli(line, "--json").json["gain"] is None


def test_a_bug_in_a_space_is_a_crash(cli):
    buggy = OPERATOR.replace(
        "    return tiling.", "    1 / (params.rows - load)\n    return tiling."
    )
    Path("op.py").write_text(f"{buggy}\nCORES, LOADS, CHEATS = [4], [2], [{{}}]\n")
    for shapes in ("--shape 2,1004", "--shape 2,1004 --shape 480,1004"):
        outcome = cli(f"tune op.py {shapes} --smooth --jobs 1")
        assert outcome.status == 1
        assert re.search(r"ZeroDivisionError.*op\.py", outcome.out + outcome.err, re.DOTALL)
