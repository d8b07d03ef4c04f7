"""The rules that `explore --where` takes."""

from aicore_emu.sweeps.explore.constraints import Constraints
from aicore_emu.sweeps.explore.points import Point


def test_a_rule_takes_the_short_name_of_a_dtype():
    rules = Constraints(["dtype != 'fp16' and dtype in ['half', 'fp32']"], ["dtype"], ["dtype"])
    met = [
        dtype
        for dtype in ("float16", "float32", "bfloat16")
        if rules.bend(Point((), {"dtype": dtype}), lambda point: point.options, lambda *_: None)
    ]
    assert met == ["float32"]
