"""What all element-wise library calls share, shown on tanh."""

import subprocess
import sys

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.library import math
from support.faults import only
from support.library import computed, findings, ulps

X = np.linspace(-4, 4, 203, dtype=np.float32)
EXACT = np.tanh(X.astype(np.float64))


@pytest.mark.parametrize("tmp_bytes", [0, 256, 300, 4096])
def test_any_scratch_from_the_least_gives_the_same(tmp_bytes):
    def call(dst, src, *tmp):
        asc.adv.tanh(dst, src, 201, *tmp)

    result = computed(call, X, tmp_bytes=tmp_bytes)
    assert ulps(result[:201], EXACT[:201]).max() < 5
    assert not result[201:].any()


@pytest.mark.parametrize(("tmp_bytes", "severity"), [(1504, "warning"), (864, "error")])
def test_a_short_scratch_is_an_error_only_if_it_holds_no_part(tmp_bytes, severity):
    def call(y, x, tmp):
        asc.adv.power(y, x, 2.0, 200, tmp)

    x, y = np.abs(X) + 1, np.zeros_like(X)
    assert math.power(False, False).sizes((200,), 4).min_value == 1536
    (fault,) = findings(call, y, x, tmp_bytes=tmp_bytes)
    assert (fault.kind, fault.severity) == ("local-overrun", severity)
    assert np.allclose(y[:200], x[:200] ** 2) == (severity == "warning")


def test_dst_may_be_the_source():
    x = X.copy()
    assert findings(lambda x, tmp: asc.adv.tanh(x, x, temp_buffer=tmp), x, tmp_bytes=256) == []
    assert ulps(x, EXACT).max() < 5


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda y, x, tmp: asc.adv.tanh(y, x, 64, tmp[:96]), "local-overrun"),
        (lambda y, x, tmp: asc.adv.tanh(y, x, 300, tmp), "local-overrun"),
        (lambda y, x, tmp: asc.adv.tanh(y, x, -1, tmp), "field-range"),
        (lambda y, x, tmp: asc.adv.tanh(x[8:], x, 64, tmp), "operand-overlap"),
        (lambda y, x, tmp: asc.adv.tanh(y, x, 64, x), "operand-overlap"),
        (lambda y, x, tmp: asc.adv.tanh(y, 1.0, 64, tmp), "kernel-error"),
        (lambda y, x, tmp: asc.adv.tanh(y, x.reinterpret_cast(asc.half), 64, tmp), "not-on-chip"),
    ],
)
def test_a_misuse_is_reported_at_the_call(call, kind):
    fault = only(findings(call, X.copy(), X.copy(), tmp_bytes=256), kind, at="adv.tanh")
    assert fault.instruction == "tanh"


@pytest.mark.parametrize(("offset", "is_undefined"), [(224, True), (256, False)])
def test_the_scratch_is_undefined_up_to_its_largest_size(offset, is_undefined):
    def call(y, x, tmp):
        floats = tmp.reinterpret_cast(asc.float32)
        asc.duplicate(floats, 1.0, 128)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.adv.tanh(y, x, 64, tmp)
        asc.adds(y, floats[offset // 4 :], 0.0, 8)

    assert math.tanh.sizes((64,), 4) == (256, 256)
    assert bool(findings(call, X.copy(), X.copy(), tmp_bytes=512)) == is_undefined


@asc.kernel
def compiled(x: asc.GlobalTensor, y: asc.GlobalTensor):
    pipe, queue = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(queue, 800)
    local = queue.get(asc.float32)
    asc.data_copy(local, x, 200)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.adv.tanh(local, local)
    asc.adv.exp(local, local, taylor_expand_level=15)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(y, local, 200)


def test_a_compiled_kernel_calls_it():
    y = np.zeros(200, np.float32)
    ae.launch(compiled, {"x": X[:200], "y": y}, block_dim=1)
    assert ulps(y, np.exp(EXACT[:200])).max() < 5


@pytest.mark.parametrize(("soc", "instructions"), [("Ascend910B1", 40), ("Ascend950PR_9589", 2)])
def test_its_instructions_are_timed(soc, instructions):
    arguments = {"x": X[:200], "y": np.zeros(200, np.float32)}
    profile = ae.launch(compiled, arguments, block_dim=1, soc=soc, clock=True).predict()
    assert profile.vector_operations >= 200 * instructions


def test_importing_the_language_loads_no_topic():
    code = "import sys, aicore_emu.lang; sys.exit(any('.topics.' in name for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
