"""`explore`, on one small kernel whose tilings have planted bugs."""

import json
import shlex
import shutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import aicore_emu as ae
from aicore_emu.cpp import toolchain
from aicore_emu.sweeps import edges, steps
from aicore_emu.sweeps.explore import clock, hangs, probe, record
from aicore_emu.testing import assert_sound

EXAMPLES = Path(__file__).parents[2] / "examples"
OPERATOR = """
import math, os
from dataclasses import dataclass

import numpy as np

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.tiling import TilingData, align_up, ceil_div, uint64


@dataclass(frozen=True)
class Params:
    shape: tuple[int, ...]


class Rows(TilingData):
    rows: uint64
    length: uint64
    coreRows: uint64
    loadRows: uint64
    skipped: uint64


def sound(soc, params, pitch=lambda length: align_up(length, 16), **changes):
    rows, length = math.prod(params.shape[:-1]), params.shape[-1]
    if not 0 < length <= 16384 or not rows:
        raise ae.EmulatorError(f"cannot take {rows} rows of {length}")
    core_rows = ceil_div(rows, soc.cores)
    load_rows = min(core_rows, soc.ub_size // (2 * pitch(length)), 4095)
    fields = dict(rows=rows, length=length, coreRows=core_rows, loadRows=load_rows) | changes
    key = int(length > 1000)
    return ae.Tiling(Rows(**fields), block_dim=ceil_div(rows, core_rows), tiling_key=key)


def unaligned(soc, params):
    return sound(soc, params, pitch=lambda length: length)


def one_length(soc, params):
    if params.shape[-1] == 7919:
        return sound(soc, params, length=7918)
    return sound(soc, params)


def wraps(soc, params):
    tiling = sound(soc, params)
    return tiling.replace(rows=math.prod(params.shape) % 2**32 // params.shape[-1])


def wrong_values(soc, params):
    return sound(soc, params, skipped=params.shape[-1] > 1000)


def divides(soc, params):
    tiling = sound(soc, params)
    return tiling.replace(skipped=0 // (tiling.fields["coreRows"] - 2))


def hangs(soc, params):
    while params.shape[-1] == 1:
        pass
    return sound(soc, params)


def dies(soc, params):
    if params.shape == (1, 1):
        os._exit(3)
    return sound(soc, params)


def two_dims(soc, params):
    rows, length = params.shape
    return sound(soc, params)


def square(soc, params):
    if len(params.shape) != 2 or params.shape[0] != params.shape[1] or params.shape[0] % 8:
        raise ae.EmulatorError("x must be square, in eights")
    return sound(soc, params)


def rounds_up(soc, params):
    return sound(soc, params, length=align_up(params.shape[-1], 16))


def too_long(soc, params):
    return sound(soc, params, length=params.shape[-1] + 16 * (getattr(params, "more", 1) > 0))


def with_key(tiling, key):
    return ae.Tiling(tiling.data, block_dim=tiling.block_dim, tiling_key=key)


def many_keys(soc, params):
    return with_key(sound(soc, params), params.shape[-1] % 14)


def two_options(soc, params):
    length = params.shape[-1]
    if params.wide and params.spare > 0 and length + params.spare <= 9000:
        length -= (length + params.spare) // 9000 * min(1, params.spare // 200)
        return with_key(sound(soc, params, length=length), 2)
    return sound(soc, params)


@asc.kernel
def copy_rows(x, y, tiling):
    first, length = asc.get_block_idx() * tiling.coreRows, tiling.length
    stop = min(first + tiling.coreRows, tiling.rows)
    pipe, buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(buffer, 2 * tiling.loadRows * asc.align_up(length, 16))
    tile = buffer.get(asc.float16)
    for row in range(first, stop, tiling.loadRows):
        burst = asc.DataCopyExtParams(min(tiling.loadRows, stop - row), 2 * length)
        asc.data_copy_pad(tile, x[0 if tiling.skipped else row * length :], burst)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy_pad(y[row * length :], tile, burst)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    if length > 16384:
        asc.pipe_barrier(asc.PipeID.PIPE_V)  # never runs


STRATEGIES = sound, unaligned, one_length, wraps, wrong_values, divides
STRATEGIES += hangs, dies, two_dims, square, rounds_up, many_keys, two_options, too_long
copy = ae.Operator(
    name="copy",
    params=Params,
    inputs=("x",),
    outputs=("y",),
    tensors=lambda soc, params: dict.fromkeys("xy", ae.TensorSpec(params.shape, "float16")),
    strategies={each.__name__: each for each in STRATEGIES},
    kernel=copy_rows,
    reference=lambda case, inputs: {"y": inputs["x"]},
)
"""
SMALL = "--range size=..200000"


@pytest.fixture(autouse=True)
def operator(cli):
    Path("op.py").write_text(OPERATOR)


def explore(cli, flags, cases=150, jobs="--jobs 1"):
    return cli(f"explore op.py --cases {cases} {jobs} --json", *shlex.split(flags))


def test_a_sound_operator_gives_no_finding_and_its_coverage(cli):
    done = explore(cli, "--lcov lines.info", cases=300)
    report = done.json
    assert (done.status, report["findings"], report["doubts"]) == (0, [], [])
    assert report["cases"] == 300
    assert {each["key"] for each in report["keys"]} == {0, 1}
    assert all(report["tally"][key] for key in ("huge", "compared", "refused"))
    line = next(n for n, text in enumerate(OPERATOR.split("\n"), 1) if "never runs" in text)
    kernel = next(each for each in report["coverage"]["files"] if each["role"] == "kernel")
    assert kernel["never_ran"] == [[line, line]]
    assert f"DA:{line},0" in Path("lines.info").read_text().split()


@pytest.mark.parametrize(
    ("strategy", "kind", "is_smallest"),
    [
        ("unaligned", "capacity", lambda rows, length: length % 16 and rows * length < 48 * 98304),
        ("one_length", "output-unwritten", lambda rows, length: (rows, length) == (1, 7919)),
        ("wraps", "output-unwritten|no-work", lambda rows, length: rows * length >= 2**32),
        ("wrong_values", "wrong-values", lambda rows, length: (rows, length) == (2, 1001)),
        ("divides", "crash", lambda rows, length: (rows, length) == (49, 1)),
    ],
)
def test_a_bug_is_found_shrunk_told_once_and_repeated(cli, strategy, kind, is_smallest):
    speedy = "--fail-fast" + " --no-reference" * (kind != "wrong-values")
    done = explore(cli, f"--strategy {strategy} --where 'rank == 2' {speedy}", cases=400)
    (finding,) = done.json["findings"]
    assert done.status == 1
    assert finding["kind"] in kind.split("|")
    assert is_smallest(*finding["params"]["shape"])
    again = cli("", *shlex.split(finding["command"])[1:])
    assert again.status == 1
    assert kind == "wrong-values" or finding["message"][:20] in again.out + again.err


def test_a_bug_that_needs_two_options_and_a_threshold_is_found_early(cli):
    shape, options = "    shape: tuple[int, ...]\n", "    wide: bool = False\n    spare: int = 0\n"
    Path("op.py").write_text(OPERATOR.replace(shape, shape + options))
    flags = "--strategy two_options --where 'rank == 2' --no-reference --fail-fast"
    cases = [each["params"] for each in explore(cli, flags, cases=300).json["findings"]]
    assert {each["shape"][-1] + each["spare"] for each in cases} == {9000}
    assert all(each["wide"] and each["spare"] >= 200 for each in cases)


def test_a_dim_that_the_first_input_lacks_is_shrunk_too():
    text = OPERATOR.replace("int, ...]\n", "int, ...]\n    other: tuple[int, ...] = (1,)\n")
    Path("op.py").write_text(text.replace('getattr(params, "more", 1) > 0', "params.other[0] > 64"))
    rules = "shape == [3, 5]", "other == [free]"
    found = ae.explore("op.py", strategy="too_long", cases=40, where=rules, values=False)
    assert [each.params["other"] for each in found.findings] == [[65]]


def test_an_unchecked_value_is_not_blamed_for_what_another_option_does(monkeypatch):
    """As when the tries run out before the value has been shrunk away."""
    options = "    wide: bool = False\n    more: int = 0\n"
    text = OPERATOR.replace("int, ...]\n", f"int, ...]\n{options}")
    Path("op.py").write_text(text.replace('getattr(params, "more", 1) > 0', "params.wide"))
    add = record.Record.add
    monkeypatch.setattr(steps, "MOST_TRIES", 0)
    monkeypatch.setattr(
        record.Record, "add", lambda self, e: (e.sound or e.point.options["more"]) and add(self, e)
    )
    rules = "rank == 2", "0 < size < 5000"
    found = ae.explore("op.py", strategy="too_long", cases=200, where=rules, values=False)
    assert {(each.kind, each.caveat) for each in found.findings} == {("gm-overrun", "")}


def test_a_buffer_in_a_calls_scratch_is_tried_with_data():
    """Only long rows reach the bytes that `select` overwrites."""
    crowded = """
    filler = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(filler, 188416 - 2048)
    pipe.init_buffer(buffer, 8192)
    tile = buffer.get(asc.float16)
    asc.duplicate(tile, 0.0, min(length + 32, 4096))
    mode = asc.SelMode.VSEL_TENSOR_SCALAR_MODE
    asc.select(tile, tile[16:].reinterpret_cast(asc.uint8), tile, 0.0, mode, 16)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
"""
    own = "\n    pipe.init_buffer(buffer, 2 * tiling.loadRows * asc.align_up(length, 16))\n"
    Path("op.py").write_text(OPERATOR.replace(own, crowded))
    rules = "rank == 1", "size <= 4096"
    found = ae.explore("op.py", cases=100, where=rules, shape=(64,), values=False)
    assert [(f.kind, f.params["shape"]) for f in found.findings] == [("capacity", [993])]


def test_a_flag_that_needs_two_other_options_is_tried_early(cli):
    flags = "".join(f"    {name}: bool = False\n" for name in ("first", "second", "third"))
    rule = """
    def __post_init__(self):
        if self.third and not (self.first and self.second):
            raise ae.EmulatorError("third needs the others")
"""
    text = OPERATOR.replace("int, ...]\n", f"int, ...]\n{flags}{rule}")
    Path("op.py").write_text(text.replace("params.shape[-1] > 1000", "params.third"))
    report = explore(cli, f"--strategy wrong_values --where 'rank == 2' {SMALL} --fail-fast").json
    assert [each["params"]["third"] for each in report["findings"]] == [True]


def test_dims_whose_product_no_tensor_holds_are_large_together():
    """The shape is M, K and N, and rows are lost only where all three are large."""
    strategy = """
def banded(soc, params):
    m, k, n = params.shape
    band = min(m, 2**24 // max(1, k))
    rows = band if n > 512 and band < m < 2 * band else m
    return sound(soc, Params((m, k)), rows=rows, band=band)

STRATEGIES = (banded,)
copy = ae"""
    text = OPERATOR.replace("copy = ae", strategy).replace(
        "    skipped:", "    band: uint64\n    skipped:"
    )
    Path("op.py").write_text(
        text.replace("TensorSpec(params.shape,", "TensorSpec(params.shape[:2],")
    )
    found = ae.explore("op.py", cases=150, shape=(8, 16, 64), values=False, fail_fast=True)
    assert [each.kind for each in found.findings] == ["output-unwritten"]


def test_an_overrun_is_told_once_though_its_length_varies(cli):
    report = explore(cli, f"--strategy rounds_up {SMALL} --no-reference", cases=200).json
    assert [each["kind"] for each in report["findings"]] == ["gm-overrun"]


@pytest.mark.parametrize(
    ("kernel", "waits"), [("copy_rows", False), ("lambda *_: copy_rows", True)]
)
def test_keys_that_may_each_need_a_compilation_wait_their_turn(cli, kernel, waits):
    Path("op.py").write_text(OPERATOR.replace("kernel=copy_rows", f"kernel={kernel}"))
    flags = "--strategy many_keys --range size=..20000 --no-reference"
    keys = explore(cli, flags, cases=300).json["keys"]
    assert len(keys) in (range(9, 13) if waits else [14])


def test_fail_fast_ends_the_search_at_a_finding_and_still_shrinks_it(cli):
    report = explore(cli, "--strategy divides --where 'rank == 2' --fail-fast", cases=2000).json
    assert report["cases"] < 500
    assert [each["params"]["shape"] for each in report["findings"]] == [[49, 1]]


def test_a_seed_and_a_number_of_cases_give_one_search_on_any_workers(cli, tmp_path):
    distributed = pytest.importorskip("distributed")
    flags = f"--strategy divides {SMALL} --no-reference --seed 5"
    alone = explore(cli, flags, 100).json
    assert explore(cli, flags, 100, "--jobs 2").json == alone
    assert explore(cli, f"{flags}1", 100).json["tally"] != alone["tally"]
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path / "dask"),
    ) as cluster:
        assert explore(cli, flags, 100, f"--scheduler {cluster.scheduler_address}").json == alone


def test_a_search_by_seconds_is_repeated_by_its_number_of_cases():
    timed = ae.explore("op.py", seconds=0.6, where="size < 100000", values=False)
    counted = ae.explore("op.py", cases=timed.cases, where="size < 100000", values=False)
    assert counted.document() == timed.document()


def test_the_saved_cases_show_regress_a_bug_that_came_later(cli):
    assert explore(cli, "--out base.jsonl --no-reference", cases=400).status == 0
    rows = [json.loads(line) for line in Path("base.jsonl").read_text().splitlines()]
    assert len(rows) < 100
    assert {1000, 1001} <= {row["params"]["shape"][-1] for row in rows}
    assert cli("regress base.jsonl --jobs 1").status == 0
    done = cli("regress base.jsonl --strategy unaligned --fail-on faults --no-shrink --jobs 1")
    assert done.status == 1
    assert "capacity" in done.out


def test_a_hang_is_a_finding(cli, monkeypatch):
    monkeypatch.setattr(hangs, "SECONDS_LIMIT", 0.1)
    (finding,) = explore(cli, f"--strategy hangs {SMALL} --no-reference").json["findings"]
    assert (finding["kind"], finding["params"]["shape"][-1]) == ("hang", 1)


def test_a_case_that_kills_its_worker_is_a_finding(cli):
    rules = "--where 'rank == 2' --range shape[0]=1..1 --range shape[1]=1..2"
    (finding,) = explore(cli, f"--strategy dies {rules}", 4, "--jobs 2").json["findings"]
    assert finding["message"] == "the process that ran it died"


def test_it_learns_which_dims_must_agree(cli):
    report = explore(cli, f"--strategy square {SMALL} --no-reference", 40).json
    assert report["learnt"] == ["rank 2: shape[-2] % 8 == 0, shape[-1] == shape[-2]"]
    assert report["tally"]["sound"] > 25


def test_a_rank_that_the_tiling_was_not_written_for_is_only_a_doubt(cli):
    done = explore(cli, f"--strategy two_dims {SMALL}", cases=40)
    assert (done.status, len(done.json["doubts"])) == (0, 1)


@pytest.mark.parametrize(
    ("parameter", "caveat"),
    [
        ("more: int = 0", "it refuses no value of more"),
        ("", "even the plain shape 32x128"),
    ],
)
def test_a_fault_in_a_case_that_the_host_should_refuse_is_a_finding_told_apart(
    cli, parameter, caveat
):
    Path("op.py").write_text(OPERATOR.replace("int, ...]\n", f"int, ...]\n    {parameter}\n"))
    flags = "--where 'rank == 2' --range size=1..5000 --no-reference --fail-fast"
    done = explore(cli, f"--strategy too_long {flags}", 300)
    assert (done.status, done.json["doubts"]) == (1, [])
    assert [(f["kind"], f["caveat"][: len(caveat)]) for f in done.json["findings"]] == [
        ("gm-overrun", caveat)
    ]


@pytest.mark.parametrize(
    ("rule", "dtypes"),
    [("dtype != 'fp32'", {"float16"}), ("dtype in ['int16', 'bf16']", {"bfloat16"})],
)
def test_a_rule_that_excludes_the_usual_dtype_leaves_sensible_ones(rule, dtypes):
    field = "int, ...]\n    dtype: ae.DType = ae.DType.float32\n"
    Path("op.py").write_text(OPERATOR.replace("int, ...]\n", field))
    found = ae.explore("op.py", cases=10, where=[rule, "rank == 2 and size < 5000"], values=False)
    assert {request["params"]["dtype"] for request in found.cover} == dtypes


def test_the_time_bounds_learning_and_the_report_says_what_it_missed(cli, monkeypatch):
    """On a clock of its own, by which each launch takes three seconds."""
    now, dry_run = [time.monotonic()], probe.dry_run

    def slow(*arguments):
        now[0] += 3
        return dry_run(*arguments)

    monkeypatch.setattr(probe, "dry_run", slow)
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: now[0], time=time.time))
    start = now[0]
    done = cli(f"explore op.py --seconds 10 {SMALL} --jobs 1")
    assert now[0] - start <= 18
    assert "learning how to call it at rank 5" in done.out
    assert "nothing found; not all was reached" in done.out
    assert "repeats this search" not in done.out


def test_a_build_that_outlasts_the_time_is_stopped_and_is_no_finding(monkeypatch):
    dry_run = probe.dry_run

    def build_first(case, options):
        if case.tiling.tiling_key:
            toolchain.run([sys.executable, "-c", "import time; time.sleep(600)"])
        return dry_run(case, options)

    text = OPERATOR.replace("key=key)", "key=key, templates={0: 'short', 1: 'long'})")
    Path("op.py").write_text(text)
    monkeypatch.setattr(probe, "dry_run", build_first)
    found = ae.explore("op.py", seconds=2, where="rank == 2 and size < 50000", values=False)
    assert found.ok
    assert {each["key"] for each in found.keys} == {0}
    assert [text.partition(",")[0] for text in found.unreached] == ["launching key 1"]


def test_a_parameter_that_the_kernel_ignores_is_no_mere_doubt():
    text = OPERATOR.replace("tuple[int, ...]\n", "tuple[int, ...]\n    alpha: float = 1.0\n")
    Path("op.py").write_text(text.replace('inputs["x"]}', 'inputs["x"] * case.params.alpha}'))
    found = ae.explore("op.py", cases=200, where="rank == 2 and size < 5000", fail_fast=True)
    assert [(each.kind, "alpha" in each.params) for each in found.findings] == [
        ("wrong-values", True)
    ]


def test_an_offset_that_wraps_into_an_input_is_a_doubt():
    Path("op.py").write_text(OPERATOR.replace("else row * length :", "else row * length % 2**32 :"))
    found = ae.explore("op.py", cases=250, where="rank == 2", values=False)
    assert [(each.kind, "of x" in each.message) for each in found.doubts] == [
        ("input-unread", True)
    ]


def test_assert_sound_warns_of_a_doubt():
    with pytest.warns(RuntimeWarning, match="in doubt: it accepts every rank"):
        assert_sound("op.py", strategy="two_dims", where="size < 200000", cases=10)


def test_the_command_of_a_finding_runs_for_an_odd_path(cli):
    Path("op.py").rename("-it's $(an) op.py")
    flags = {"strategy": "divides", "where": "shape == [49, 1]", "values": False}
    (finding,) = ae.explore("./-it's $(an) op.py", cases=2, **flags).findings
    assert "ZeroDivisionError" in cli("", *shlex.split(finding.command)[1:]).err


def test_every_case_meets_the_constraints():
    rules = ["rank == 2 and shape[-1] % 48 == 16", "100 < shape[0] <= 200", "shape[1] < 2**10"]
    found = ae.explore("op.py", cases=60, where=rules, strategy="unaligned", values=False)
    shapes = [request["params"]["shape"] for request in found.cover]
    assert found.ok
    assert found.cases == 60
    assert all(100 < rows <= 200 and length % 48 == 16 and length < 1024 for rows, length in shapes)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--where \"__import__('os').mkdir('made')\"", "may use only"),
        ("--where 'shape.__class__ == 1'", "names shape.__class__"),
        ("--where 'shape[0].real == 1'", "may use only"),
        ("--where 'size == 1j'", "may use only"),
        (f"--where 'size == {'-' * 400}1'", "nested at most"),
        ("--where 'prod([[0], 10**12]) == shape'", "no case that meets"),
        ("--where 'align_up(size, [0]) == 1'", "no case that meets"),
        ("--where 'shap[0] > 1'", "did you mean shape"),
        ("--where 'rank = 2'", "no expression"),
        ("--where 'rank == 2' --where 'rank == 3'", "no case that meets"),
        ("--where '9**9**9**9 > size'", "no case that meets"),
        ("--where 'shape[-1] > 20000'", "cannot take"),
        ("--where shape[0]+1", "no condition"),
        ("--range size", "NAME=LOW..HIGH"),
        ("--seconds nan", "above 0"),
        ("--cases 0", "1 or more"),
        ("--out op.py", "would overwrite"),
    ],
)
def test_bad_requests_are_refused(cli, flags, words):
    assert words in cli("explore op.py --jobs 1", *shlex.split(flags)).refusal
    assert not Path("made").exists()


def test_edges_and_assert_sound_search_any_operator(cli, monkeypatch):
    monkeypatch.setattr(edges, "_EXPLORED_CASES", 250)
    assert cli("sweep op.py --shapes edges --strategy unaligned --out e.jsonl --jobs 1").status == 1
    assert assert_sound("op.py", cases=40).block_dim == 1
    with pytest.raises(AssertionError, match=r"(?s)ZeroDivisionError.*aicore-emu tile op.py"):
        assert_sound("op.py", strategy="divides", where="size < 10000", cases=150)


def test_a_host_that_takes_any_shapes_gives_no_false_finding(cli):
    """It neither checks the bias nor infers y, so only the kernel can tell their shapes."""
    shutil.copytree(EXAMPLES / "folders" / "scale_shift", "lax")
    shutil.rmtree("lax/tests")
    next(Path("lax/op_host").glob("*infer*")).unlink()
    tiling = Path("lax/op_host/scale_shift_tiling.cpp")
    tiling.write_text(tiling.read_text().replace("OP_CHECK_IF(hasBias", "OP_CHECK_IF(false"))
    report = cli("explore lax --dtype float16 --cases 120 --jobs 1 --json").json
    assert (report["findings"], report["doubts"]) == ([], [])
    assert "rank 2: y == shape, bias == shape[-1:]" in report["learnt"]
    assert {each["key"] for each in report["keys"]} == {0, 1}
    stated = ae.explore("lax", dtype="float16", cases=8, where="bias == x[-1:]", shape=(8, 64))
    assert stated.learnt == ["rank 2: y == shape", "rank 2: y == shape, bias == x[-1:]"]


def folder_that_reads_its_bias(bias_count="count"):
    """Its host side takes any bias. Its kernel reads one value of that, and then faults."""
    shutil.copytree(EXAMPLES / "folders" / "scale_shift", "reads")
    shutil.rmtree("reads/tests")
    tiling = Path("reads/op_host/scale_shift_tiling.cpp")
    tiling.write_text(tiling.read_text().replace("OP_CHECK_IF(hasBias", "OP_CHECK_IF(false"))
    kernel, free = Path("reads/op_kernel/scale_shift.cpp"), "biasQueue.FreeTensor(bias);"
    text = kernel.read_text().replace(free, f"Duplicate(bias[1], bias.GetValue(0), 1); {free}")
    kernel.write_text(text.replace("biasGm[column], count", f"biasGm[column], {bias_count}"))
    return ae.explore("reads", dtype="float16", cases=60, shape=(32, 128))


def test_a_tensor_is_not_learnt_too_large_because_that_hides_a_fault(monkeypatch):
    monkeypatch.setattr(probe, "_MOST_BYTES_FOR_NEEDED_DATA", 256 << 10)
    found = folder_that_reads_its_bias()
    assert "rank 2: bias == shape[-1:]" in found.learnt
    assert [(each.kind, each.caveat) for each in found.findings] == [("misaligned", "")]


def test_a_fault_under_a_guess_that_could_not_be_tested_is_told_apart(monkeypatch):
    monkeypatch.setattr(probe, "_MOST_BYTES_FOR_NEEDED_DATA", 8 << 10)
    found = folder_that_reads_its_bias("count - count / 4")
    assert found.findings
    assert all("no plain case could test" in each.caveat for each in found.findings)


def test_an_overrun_of_an_input_that_guessed_shapes_leave_half_read_is_told_apart():
    shutil.copytree(EXAMPLES / "folders" / "scale_shift", "half")
    shutil.rmtree("half/tests")
    next(Path("half/op_host").glob("*infer*")).unlink()
    kernel = Path("half/op_kernel/scale_shift.cpp")
    kernel.write_text(kernel.read_text().replace("xGm[start]", "xGm[start / 2 + 64]"))
    found = ae.explore("half", dtype="float16", cases=60, shape=(32, 128))
    assert found.findings
    assert all("uses only part of x" in each.caveat for each in found.findings)


QUANTISING_GOLDEN = """
import numpy as np

__spec__ = {{"clip": "Spec"}}


class Spec:
    tolerance = {tolerance}

    @staticmethod
    def golden(x, *, low=0.0, high=6.0, **context):
        y = np.rint(x.clip(low, high)).astype(np.int8)
        y.flat[{where}] += {step}
        return y
"""


@pytest.mark.parametrize(
    ("where", "step", "standard", "is_doubt"),
    [("0", 1, "", True), ("0", 2, "", False), (":", 1, "", False), ("0", 1, "binary_equal", False)],
)
def test_a_few_quantised_values_off_by_one_are_a_doubt(where, step, standard, is_doubt):
    shutil.copytree(EXAMPLES / "folders" / "clip", "clip")
    host, kernel = Path("clip/op_host/clip.cpp"), Path("clip/op_kernel/clip.cpp")
    output = 'Output("y").ParamType(REQUIRED)'
    text = host.read_text().replace("0, context->GetInputDataType(0)", "0, DT_INT8")
    typed = f"{output}.DataType({{ge::DT_INT8, ge::DT_INT8}})"
    host.write_text(text.replace(f"HalfOrFloat({output})", typed))
    text = kernel.read_text().replace("xGm, yGm;", "xGm; GlobalTensor<int8_t> yGm;")
    text = text.replace("(__gm__ T*)y", "(__gm__ int8_t*)y")
    narrow = "y.template ReinterpretCast<int8_t>()"
    cast = f"PipeBarrier<PIPE_V>(); Cast({narrow}, y, RoundMode::CAST_RINT, count);"
    text = text.replace("yQueue.EnQue(y);", f"{cast} yQueue.EnQue(y);")
    kernel.write_text(text.replace("y, burst)", f"{narrow}, {{1, count, 0, 0, 0}})"))
    tolerance = {"int8": {"standard": standard}} if standard else {}
    Path("clip/tests/assets").mkdir(parents=True)
    golden = QUANTISING_GOLDEN.format(where=where, step=step, tolerance=tolerance)
    Path("clip/tests/assets/golden.py").write_text(golden)
    found = ae.explore("clip", dtype="float16", cases=10, where="shape == [600]")
    kinds = [[each.kind for each in some] for some in (found.doubts, found.findings)]
    assert kinds == ([["rounding"], []] if is_doubt else [[], ["wrong-values"]])


def test_a_rank_that_a_folder_takes_and_gets_wrong_is_a_finding_told_apart(cli):
    shutil.copytree(EXAMPLES / "folders" / "scale_shift", "flat")
    tiling = Path("flat/op_host/scale_shift_tiling.cpp")
    tiling.write_text(
        tiling.read_text().replace("shape.GetShapeSize() / columns", "shape.GetDim(0)")
    )
    done = cli("explore flat --dtype float16 --cases 5 --no-reference --jobs 1")
    assert done.status == 1
    assert "perhaps a case to refuse: it accepts every rank" in done.out


def test_a_shape_can_be_held():
    found = ae.explore("op.py", cases=5, where="shape == [3, 5]", values=False)
    assert [request["params"] for request in found.cover] == [{"shape": [3, 5]}]
