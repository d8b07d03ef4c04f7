"""`check`, `test` and goldens. The copies differ from the example in little that is compiled."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import aicore_emu as ae

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "folders"
HEAD = "testcase_name,input_shapes,input_dtypes,attributes,precision_tolerances,is_enabled\n"
ROW = 'plain,"((4, 40), None)",float16,{},,\n'
NAMED = '__golden__ = {"kernel": {"scale_shift": "golden"}}\n'
FOR_ACLNN = '__golden__ = {"aclnn": {"aclnnScaleShift": "%s"}}\n'


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return shutil.copytree(EXAMPLES / "scale_shift", tmp_path_factory.mktemp("ops") / "scale_shift")


@pytest.fixture
def folder(copy):
    """One path for all tests, so that its builds are shared."""

    def make(golden=None, rows=ROW, inputs=None):
        shutil.rmtree(copy / "tests")
        files = {"assets/golden.py": golden, "assets/input.py": inputs, "st/cases.csv": HEAD + rows}
        for name, text in files.items():
            (path := copy / "tests" / name).parent.mkdir(parents=True, exist_ok=True)
            if text:
                path.write_text(text)
        return copy

    return make


def outcomes(outcome):
    return {case["name"]: (case["status"], case["why"]) for case in outcome.json["cases"]}


def test_the_example_passes_its_table(cli):
    outcome = cli("test --jobs 1 --json", EXAMPLES)
    assert outcome.status == 0
    assert {k: n for k, n in outcome.json["counts"].items() if n} == {"passed": 4, "skipped": 1}


def test_every_row_is_accounted_for(cli, folder):
    rows = ROW + (
        "scaled,\"((4, 40),)\",float16,{'scale': 2},,\n"
        'short <bias>,"((4, 40), (3,))",float16,{},,\n'
        'off,"((4, 40),)",float16,{},,False\n'
        "code,exit(),float16,{},,\n"
        "unquoted,((4, 40), (40,)),float16,{},,,1\n"
    )
    path = folder(NAMED + "def golden(x): return x", rows)
    outcome = cli("test --jobs 1 --json --junit out.xml", path)
    found = outcomes(outcome)
    assert outcome.status == 1
    assert found["plain"] == ("passed", None)
    for name, status, says in [
        ("scaled", "failed", "of 160 elements of y differ"),
        ("short <bias>", "refused", "bias must have 40 elements"),
        ("off", "skipped", "is_enabled"),
        ("code", "refused", "not a literal"),
        ("unquoted", "refused", "more cells"),
    ]:
        assert found[name][0] == status
        assert says in found[name][1]
    suite = ElementTree.parse("out.xml").find("testsuite")
    counts = [suite.get(key) for key in ("tests", "failures", "errors", "skipped")]
    assert counts == ["6", "1", "3", "1"]


@pytest.mark.parametrize(("share", "status"), [(0, 1), (0.01, 0)])
def test_a_table_may_let_a_share_of_the_elements_differ(cli, folder, share, status):
    golden = NAMED + "def golden(x, bias, **more):\n x[0, 0] += 1\n return [x]"
    outcome = cli("test", folder(golden, f'a,"((4, 40),)",float16,{{}},"((0.001, {share}),)",\n'))
    assert outcome.status == status
    assert "1 of 160 elements of y differ" in outcome.out


def test_a_table_runs_though_the_opdef_has_no_outputs(cli, tmp_path):
    path = shutil.copytree(ROOT / "tests/cpp/folders/count_call", tmp_path / "op")
    (path / "tests/assets").mkdir(parents=True)
    (path / "tests/assets/golden.py").write_text("def count_call_golden(a, b): return a + b")
    (path / "tests/cases.csv").write_text(
        "testcase_name,input_shapes,input_dtypes,output_shapes,output_inplace_indexes\n"
        'updated,"((8,), (8,))",int32,"((8,),)","(0,)"\n'
    )
    outcome = cli("test --jobs 1 --json", path)
    status, why = outcomes(outcome)["updated"]
    assert (outcome.status, status) == (0, "unjudged")
    assert "the OpDef has no outputs" in why


def test_input_py_shapes_the_inputs(cli, folder):
    inputs = '__input__ = {"kernel": {"scale_shift": "make"}}\n'
    inputs += "def make(x, bias, **more): return [x * 0 + 7, bias]"
    golden = NAMED + "def golden(x, *rest, **more): return x * 0 + 7"
    assert cli("test", folder(golden, inputs=inputs)).status == 0
    assert cli("test", folder(golden)).status == 1


@pytest.mark.parametrize(
    ("golden", "run", "test", "says"),
    [
        (None, 0, 0, "no tests/assets/golden.py"),
        ("import a_package_that_is_absent", 0, 2, "a_package_that_is_absent is not installed"),
        (NAMED + "def golden(x):\n import absent_too", 0, 2, "absent_too is not installed"),
        ("answer = 1", 0, 2, "names no function for ScaleShift"),
        (FOR_ACLNN % "scale_shift_golden" + "def scale_shift_golden(x): x.to", 0, 2, "no function"),
        (FOR_ACLNN % "other" + "def scale_shift_golden(x): x.to", 1, 1, "AttributeError"),
        (NAMED + "def golden(x):\n return x.shap", 1, 1, "(golden.py, line 3)"),
        (NAMED + "def golden(x) return x", 1, 1, "SyntaxError"),
    ],
)
def test_a_golden_that_cannot_judge_is_reported(cli, folder, golden, run, test, says):
    path = folder(golden)
    for line, status in ("run --shape 4,40", run), ("test", test):
        command, *flags = line.split()
        outcome = cli(command, path, *flags)
        assert outcome.status == status
        assert says in outcome.out + outcome.err


def test_a_golden_is_told_of_the_case_and_may_state_its_tolerance(folder):
    golden = """
__spec__ = {"scale_shift": "Spec"}
class Spec:
    tolerance = {"float16": {"rtol": 0, "atol": 0.75}}
    def golden(x, bias, *, scale, output_dtypes, short_soc_version, **more):
        assert (bias, output_dtypes, short_soc_version) == (None, ("float16",), "Ascend910B")
        return x * scale + 0.5
"""
    result = ae.run(folder(golden), {"x": np.ones((4, 40), np.float16)}, scale=3)
    verdict = result.compare()["y"]
    assert (bool(verdict), verdict.max_error, verdict.tolerance.atol) == (True, 0.5, 0.75)


def test_check_lists_all_that_a_repository_lacks(cli):
    shutil.copytree(EXAMPLES, "ops")
    kernel = Path("ops/clip/op_kernel/clip.cpp")
    text = kernel.read_text().replace("Maxs(", "Hccl(").replace("Mins(", "Conv3DBackpropInput(")
    kernel.write_text(text)
    definition = Path("ops/scale_shift/op_host/scale_shift_def.cpp")
    definition.write_text(definition.read_text().replace("ascend910b", "ascend950"))
    outcome = cli("check --jobs 2 --json ops", EXAMPLES / "scale_shift")
    clip, for_another_chip, whole = outcome.json["folders"]
    assert outcome.status == 1
    assert sorted(clip["unemulated"]) == ["Conv3DBackpropInput", "Hccl"]
    assert (for_another_chip["status"], whole["status"]) == ("skipped", "builds")
    assert {"name": "Hccl", "count": 1, "alone": 0} in outcome.json["blockers"]


@pytest.mark.parametrize("command", ["check", "test"])
def test_nothing_to_do_is_a_refusal(cli, command):
    assert cli(command, ".").status == 2
    assert cli(command, EXAMPLES, "--soc", "Ascend310P3").status == 2


def test_the_ci_job_s_baseline_is_current(cli):
    assert cli("regress --jobs 1", EXAMPLES / "scale_shift_baseline.jsonl").status == 0
