"""`tune --vary`, on operators that say nothing about tuning."""

import shlex
from pathlib import Path

import pytest

import aicore_emu as ae
from aicore_emu.sweeps.variations import Variations

EXAMPLES = Path(__file__).parents[2] / "examples"
ADD, CLIP = EXAMPLES / "add.py", EXAMPLES / "folders" / "clip"
LENGTH = 1_000_003
SLOW = f"""
import aicore_emu as ae

def slow(soc, params):
    return ae.tile({str(ADD)!r}, shape=params.shape).replace(tileLength=256)
"""


def tune(cli, op, *variations, flags=("--json",)):
    varied = [word for each in variations for word in ("--vary", each)]
    return cli("tune", op, "--shape", LENGTH, "--jobs", 1, *varied, *flags)


def test_values():
    texts = "a=4,1,2", "b = 16..64:16", "c=3..30:x3", "d=-1..1"
    found = {name: list(values) for name, values in Variations.parse(texts).ranges.items()}
    assert found == {"a": [1, 2, 4], "b": [16, 32, 48, 64], "c": [3, 9, 27], "d": [-1, 0, 1]}


def test_the_quickest_sound_tiling_wins_and_its_flags_repeat_it(cli):
    # A core's share of 1024 is far quicker, and leaves most of z unwritten.
    variations = "tileLength=1024..1048576:x4", "coreLength=1024,20848"
    Path("slow.py").write_text(SLOW)
    flags = "--strategy", "slow.py:slow"
    result = tune(cli, ADD, *variations, flags=(*flags, "--json")).json["results"][0]
    sound = [ae.tile(ADD, shape=LENGTH).replace(tileLength=n) for n in (1024, 4096, 16384)]
    times = [ae.estimate(ADD, shape=LENGTH, tiling=each).us for each in sound]
    assert result["best"]["us"] == round(min(times), 3) < result["start"]["us"]
    assert (result["tried"], result["faulty"]) == (13, 9)
    assert list(result["changes"]) == ["tileLength"]

    text = tune(cli, ADD, *variations, flags=flags).out
    (settings,) = (line for line in text.splitlines() if "--set" in line)
    again = cli("run", ADD, "--shape", LENGTH, "--json", *flags, *shlex.split(settings)).json
    assert (again["ok"], again["hex"]) == (True, result["best"]["hex"])


def test_a_formula_or_the_strategy_keeps_fields_consistent(cli):
    def best(*variations):
        result = cli("tune", ADD, "--shape", 4096, "--json", *variations).json["results"][0]
        assert (result["won"], result["faulty"]) == (True, 0)
        return result["best"]

    derived = best(
        *("--vary", "coreLength=256..4096:x2", "--vary", "tileLength=coreLength"),
        *("--vary", "block_dim=ceil_div(totalLength, coreLength)"),
    )
    assert derived["block_dim"] * derived["fields"]["coreLength"] == 4096
    assert best("--vary", "soc.cores=1..16:x2")["hex"] == derived["hex"]


def test_a_folder_without_a_golden_is_held_to_its_own_tiling(cli):
    outcome = tune(cli, CLIP, "tileLength=2048..8192:x2", flags=("--json", "--save", "best.json"))
    result = outcome.json["results"][0]
    assert (result["won"], result["against"]) == (True, "start")
    assert (
        ae.tile(CLIP, shape=LENGTH, strategy="best.json").to_bytes().hex() == result["best"]["hex"]
    )
    assert cli("run", CLIP, "--shape", LENGTH, "--strategy", "best.json").status == 0
    Path("best.json").write_text(Path("best.json").read_text().replace('"hex":"', '"hex":"00'))
    assert (
        "are no ClipTiling"
        in cli("tile", CLIP, "--shape", LENGTH, "--strategy", "best.json").refusal
    )


def test_wrong_values_never_win_where_there_is_no_reference(cli):
    Path("op.py").write_text(
        "import aicore_emu as ae\nop = ae.find_operator('dynamic_quant').replace(reference=None)"
    )
    line = "tune op.py --shape 480,1004 --smooth --vary hasSmooth=0..1 --json"
    result = cli(line).json["results"][0]
    assert (result["won"], result["rejected"]) == (False, 1)
    assert cli(line, "--atol", 1000).json["results"][0]["won"]


@pytest.mark.parametrize(
    ("variation", "cause"),
    [
        ("tilelength=1,2", "tileLength"),
        ("tileLength", "FIELD="),
        ("tileLength=9..1", "does not rise"),
        ("tileLength=0..9:x2", "does not rise"),
        ("tileLength=1,024", "a list as 1,2,4"),
        ("tileLength=open('x')", "a formula"),
        ("tileLength=total/2", "a formula"),
        ("tileLength=total//2", "no integer total"),
        ("soc.cores=1..49", "from 1 to 48"),
    ],
)
def test_refusals(cli, variation, cause):
    assert cause in tune(cli, ADD, variation, flags=()).refusal
