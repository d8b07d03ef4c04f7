import signal
import threading

import numpy as np
import pytest

import aicore_emu as ae
from aicore_emu.jit.primitives import peek, poke
from aicore_emu.jit.structs import Struct, struct
from aicore_emu.runtime.direct.loops import Loop, address

X = {"x": np.random.default_rng(0).standard_normal((100, 77)).astype(np.float16)}


def direct(op="dynamic_quant", inputs=X, **options):
    return ae.run(op, inputs, engine="direct", **options)


def test_the_result_names_its_engine_and_matches_the_reference():
    assert ae.run("dynamic_quant", X).engine == "emulated"
    result = direct(tiling=ae.tile("dynamic_quant", shape=(100, 77)))
    assert result.engine == "direct"
    assert all(result.compare().values())


@pytest.mark.parametrize("change", [{"rowPerHeadCore": 1}, {"block_dim": 2}, {"tiling_key": 1}])
def test_another_tiling_is_refused(change):
    tiling = ae.tile("dynamic_quant", shape=(100, 77)).replace(**change)
    with pytest.raises(ae.EmulatorError, match="only the unchanged tiling of strategy vendor"):
        direct(tiling=tiling)


@pytest.mark.parametrize("option", ["python", "clock", "saturate"])
def test_what_needs_the_machine_is_refused(option):
    with pytest.raises(ae.EmulatorError, match="the direct engine has no"):
        direct(**{option: True})


def test_an_operator_with_another_kernel_has_no_direct_engine():
    base = ae.find_operator("dynamic_quant")
    assert direct(base.replace(name="same")).engine == "direct"
    with pytest.raises(ae.EmulatorError, match="mine has no direct engine"):
        direct(base.replace(name="mine", kernel=lambda soc, tiling: None))


def test_bad_groups_are_refused():
    groups = {"smooth_scales": np.ones((2, 77), np.float16), "group_index": np.int32([5, 99])}
    with pytest.raises(ae.EmulatorError, match="must end in x's 100 rows"):
        direct(inputs=X | groups)


def test_the_command_says_that_no_checks_ran(cli):
    line = "run dynamic_quant --shape 100,77 --engine direct"
    assert "ok: no checks ran" in cli(line).out
    report = cli(line, "--json").json
    assert (report["engine"], report["checks"], report["profile"]) == ("direct", None, None)
    assert [each["ok"] for each in report["comparisons"]] == [True, True]
    assert "unchanged tiling" in cli(line, "--set", "coreNum=3").refusal
    assert "--trace" in cli(line, "--trace", "t.json").refusal
    assert "known: emulated, direct" in cli(line + "ly").refusal


@struct
class Tally(Struct):
    counts: int
    size: int


def count(job, unit):
    at = job.counts + 8 * (unit % job.size)
    poke(at, np.int64, peek(at, np.int64) + 1)


@pytest.mark.parametrize("threads", [1, 5])
def test_each_unit_runs_once(threads):
    counts = np.zeros(100_003, np.int64)
    job = Tally(address(counts), counts.size)
    Loop(count, Tally, "a test").run(job, counts.size, 4096, threads, counts)
    assert (counts == 1).all()


def test_ctrl_c_ends_a_loop_that_would_take_years():
    counts, loop = np.zeros(1024, np.int64), Loop(count, Tally, "a test")
    main = threading.main_thread().ident
    threading.Timer(0.3, signal.pthread_kill, (main, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        loop.run(Tally(address(counts), counts.size), 2**60, 4096, 2, counts)
    assert counts.any()
