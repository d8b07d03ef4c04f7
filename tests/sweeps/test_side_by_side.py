from pathlib import Path

import pytest

import aicore_emu as ae
from support.sweeps import QUICK, rows, write_rows, write_strategy

SWEEP = "sweep dynamic_quant --shapes list.csv --jobs 1"
LABEL = "<script>$\\x$</script>"


@pytest.fixture
def slow(cli):
    """A strategy with only two cores."""
    Path("list.csv").write_text(f"name,shape\n{LABEL},960x1004\nb,960x1024\nc,960x0\n")
    strategy = write_strategy(
        "tiling = ae.tile('dynamic_quant', soc=ae.soc(soc, cores=2), shape=params.shape)"
    )
    cli(f"{SWEEP} --strategy {strategy} --strategy vendor --out out.jsonl")
    return strategy


def test_the_speed_up_is_the_ratio_of_two_estimates(cli, slow):
    report = cli("compare out.jsonl --json").json
    times = [ae.estimate("dynamic_quant", shape=(960, 1004), strategy=s).us for s in (slow, None)]
    assert report["pairs"][0]["speedup"] == pytest.approx(times[0] / times[1], rel=1e-3)
    assert (report["overall"]["faster"], report["pairs"][2]["speedup"]) == (2, None)
    assert [t["second"] for t in report["templates"]] == ["b910_double_buffer", "b910_multi_row"]
    turned = cli("compare out.jsonl --strategy vendor,tile --json").json
    assert turned["overall"]["mean"] == pytest.approx(1 / report["overall"]["mean"])

    write_rows("a.jsonl", rows()[::2])
    write_rows("b.jsonl", rows()[1::2])
    assert cli("compare a.jsonl b.jsonl --json").json["pairs"] == report["pairs"]
    write_rows("b.jsonl", [row | {"calibration": "other@1"} for row in rows()[1::2]])
    assert "two calibrations" in cli("compare a.jsonl b.jsonl").refusal
    assert "needs two strategies" in cli("compare a.jsonl").refusal


def test_the_page_holds_a_plot_and_keeps_text_as_text(cli, slow):
    pytest.importorskip("matplotlib")
    assert "unchecked on a chip" in cli("compare out.jsonl --plot page.html").out
    page = Path("page.html").read_text()
    assert "data:image/svg+xml" in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    write_rows("nameless.jsonl", [row | {"template": None} for row in rows()])
    assert cli("compare nameless.jsonl --plot plot.svg").status == 0


def test_tilings_alone_cannot_be_compared(cli):
    cli(f"{QUICK} --shape 4,8 --strategy vendor,{write_strategy()}")
    assert "depth dry" in cli("compare out.jsonl").refusal
