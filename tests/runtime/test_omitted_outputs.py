"""A kernel answers for all of its operator's outputs, also for those that it does not take."""

from dataclasses import dataclass

import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.runtime.execute import dry_run, execute
from aicore_emu.runtime.results import LaunchOptions
from aicore_emu.tiling import TilingData
from support.operators import case_for


@dataclass(frozen=True)
class Count:
    count: int


class Nothing(TilingData):
    pass


def idle():
    pass


def faults(kernel, count, dry=False):
    op = ae.Operator(
        name="forgetful",
        params=Count,
        inputs=(),
        outputs=("y",),
        tensors=lambda soc, params: {"y": ae.TensorSpec(params.count, ae.DType.int32)},
        strategies={"only": lambda soc, params: ae.Tiling(Nothing(), block_dim=1)},
        kernel=kernel,
    )
    case, options = case_for(op, count=count), LaunchOptions(checks="full", python=True, dry=dry)
    return (dry_run(case, options) if dry else execute(case, {}, options)).faults


@pytest.mark.parametrize("dry", [False, True])
def test_an_omitted_output_is_unwritten(dry):
    (fault,) = faults(asc.kernel(idle), 3, dry)
    assert (fault.kind, fault.buffer, fault.byte_range) == ("output-unwritten", "y", (0, 12))
    assert "idle does not take it" in fault.message


def test_unless_it_is_empty_or_left_on_purpose():
    assert not faults(asc.kernel(idle), 0)
    assert not faults(asc.kernel(leaves=("y",))(idle), 3)


@pytest.mark.parametrize(("leaves", "words"), [("y", "a tuple of names"), (("y",), "takes y")])
def test_a_senseless_leaves_is_refused(leaves, words):
    with pytest.raises(ae.EmulatorError, match=words):
        asc.kernel(leaves=leaves)(lambda y: None)
