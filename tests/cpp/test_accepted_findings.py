"""Going on after a finding, suppressions, and a C++ kernel in an operator."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.files.sources import stamp
from aicore_emu.sweeps.provenance import Provenance
from aicore_emu.sweeps.references import References
from aicore_emu.testing import assert_sound
from support.cpp import KERNELS, kernel_from
from support.faults import scratch

SOURCE = (KERNELS / "accepted.cpp").read_text().splitlines()
FIRST, SECOND = (n for n, line in enumerate(SOURCE, 1) if line.endswith(("first", "second")))
KERNEL = kernel_from("accepted.cpp")
X = np.arange(64, dtype=np.float32)
OPERATOR = """
from dataclasses import dataclass
import aicore_emu as ae
from aicore_emu.tiling import TilingData, uint32

@dataclass(frozen=True)
class Params:
    count: int = 64

class Nothing(TilingData):
    unused: uint32

copy = ae.Operator(
    name="copy",
    params=Params,
    inputs=("x",),
    outputs=("y",),
    tensors=lambda soc, params: dict.fromkeys("xy", ae.TensorSpec((64,), ae.DType.float32)),
    strategies={"one": lambda soc, params: ae.Tiling(Nothing(), block_dim=1)},
    kernel=ae.cpp_kernel(%r),
    extra_arguments=lambda case: {"count": case.params.count},
    reference=lambda case, inputs: {"y": inputs["x"]},
)
"""


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("copy_op.py").write_text(OPERATOR % str(KERNELS / "accepted.cpp"))
    Path("all.supp").write_text("race:accepted.cpp\nleak:*\n")


def launch(rules, count=64):
    Path("rules.supp").write_text(rules)
    return ae.launch(KERNEL, [X, np.zeros_like(X), count], block_dim=1, suppressions="rules.supp")


def test_a_rule_for_one_caller_leaves_the_other():
    with pytest.raises(ae.KernelFault) as caught:
        launch(f"race:accepted.cpp:{FIRST}")
    (standing,), (silenced,) = caught.value.faults, caught.value.result.silenced
    assert (standing.site.callers[0].line, silenced.site.callers[0].line) == (SECOND, FIRST)
    assert pickle.loads(pickle.dumps(caught.value)).faults == (standing,)


def test_a_rule_by_buffer_and_one_that_is_unused():
    launched = launch("race:buffer=buffer\nrace:other.h")
    assert (launched.faults, launched.unused_rules) == ([], ["race:other.h"])


def test_a_fault_that_stops_a_core_is_never_silenced():
    with pytest.raises(ae.KernelFault, match="cannot be silenced") as caught:
        launch("race:*\ngm-overrun:*", count=128)
    assert [fault.kind for fault in caught.value.faults] == ["gm-overrun"]
    assert caught.value.result is None


def test_the_outputs_outlast_a_race():
    with pytest.raises(ae.KernelFault) as caught:
        ae.run("copy_op.py", {"x": X})
    np.testing.assert_array_equal(caught.value.result.outputs["y"], X)


def test_the_calls_take_suppressions():
    assert ae.run("copy_op.py", {"x": X}, suppressions="all.supp").unused_rules == ["leak:*"]
    assert ae.estimate("copy_op.py", checks="full", suppressions="all.supp").silenced
    assert_sound("copy_op.py", values=True, suppressions="all.supp")
    with pytest.raises(AssertionError, match="race"):
        assert_sound("copy_op.py")


def test_keep_going(cli):
    assert "--keep-going" in cli("run copy_op.py --save y.npy").out
    assert cli("run copy_op.py --count 128 --save y.npy --keep-going").status == 1
    assert not Path("y.npy").exists()
    outcome = cli("run copy_op.py --save y.npy --keep-going --json --report page.html")
    assert (outcome.status, outcome.json["comparisons"][0]["ok"]) == (1, True)
    assert np.load("y.npy").any()
    assert outcome.json["faults"][0]["site"]["callers"][0]["line"] == FIRST
    assert f"accepted.cpp:{FIRST}: Move(" in Path("page.html").read_text()


@pytest.mark.parametrize("command", ["run", "tile --check", "estimate --checks full"])
def test_a_verdict_counts_what_was_silenced(cli, command):
    outcome = cli(f"{command} copy_op.py --suppressions all.supp")
    assert outcome.status == 0
    assert "1 finding silenced" in outcome.out
    assert "nothing by leak:*" in outcome.out


def test_a_baseline_remembers_its_suppressions(cli):
    sweep = "sweep copy_op.py --count 64 --cores 1,2 --depth values --out rows.jsonl"
    report = cli(f"{sweep} --suppressions all.supp --jobs 2 --json").json
    assert (report["ok"], report["silenced"]) == (True, {"race:accepted.cpp": 2})
    assert report["unused_rules"] == ["leak:*"]
    assert json.loads(Path("rows.jsonl").read_text().split("\n")[0])["suppressions"] == "all.supp"
    assert cli("regress rows.jsonl --jobs 1").status == 0
    Path("all.supp").write_text("")
    outcome = cli("regress rows.jsonl --jobs 1 --no-shrink")
    assert outcome.status == 1
    assert "--suppressions all.supp" in outcome.out


def test_a_header_that_a_macro_names_counts_once_it_is_built():
    shutil.copy(KERNELS / "accepted.cpp", "body.h")
    Path("entry.cpp").write_text('#define BODY "body.h"\n#include BODY\n')
    Path("copy_op.py").write_text(OPERATOR % "entry.cpp")
    references = References(Path.cwd())
    ae.estimate(references.operator(references.name_operator("copy_op.py")))
    assert str(Path("body.h").absolute()) in references.loaded_stamps()


def test_an_edit_to_a_header_ends_what_a_sweep_has_kept():
    shutil.copy(KERNELS / "accepted.cpp", "body.h")
    Path("entry.cpp").write_text('#include "body.h"\n')
    Path("copy_op.py").write_text(OPERATOR % "entry.cpp")
    references = References(Path.cwd())
    op = references.operator(references.name_operator("copy_op.py"))
    stamps, header = references.loaded_stamps(), str(Path("body.h").absolute())
    assert stamps[header] == stamp(header)
    earlier = Provenance(Path("rows"), {})
    earlier.add(stamps)
    assert Provenance(Path("rows"), {}).adopt_earlier()

    Path(header).write_text(Path(header).read_text() + "// edited\n")
    assert not Provenance(Path("rows"), {}).adopt_earlier()
    with pytest.raises(ae.EmulatorError, match=r"body\.h was edited while the sweep ran"):
        earlier.add(stamps)
    assert ae.find_operator("copy_op.py") is not op


def test_a_silenced_race_between_cores_hides_no_undefined_data(tmp_path):
    @asc.kernel
    def kernel(y):
        asc.data_copy(y, scratch(asc.TPipe(), 8), 8)

    (tmp_path / "rules.supp").write_text("core-race:*")
    with pytest.raises(ae.KernelFault) as caught:
        ae.launch(
            kernel, [X.copy()], block_dim=2, python=True, suppressions=tmp_path / "rules.supp"
        )
    assert [fault.kind for fault in caught.value.faults] == ["undefined-data"]
