"""Beside the compiled peers, and beside another kernel interpreter. Needs the `peers` extra."""

import pytest

import aicore_emu as ae
from baselines import match_the_formula, normal, same_quantisation, torch_quant

torch = pytest.importorskip("torch", reason="needs the peers extra")
THREADS = torch.get_num_threads()
AXES = {"pertoken": -1, "perchannel": -2}


def quantiser(x, **options):
    return lambda: ae.run("dynamic_quant", {"x": x}, threads=THREADS, **options)


def memory_copy(x):
    """Reads as many bytes as x has and writes as many as y has: the limit for any kernel."""
    source = torch.from_numpy(x).view(torch.int8).ravel()[: 3 * x.size // 2]
    target = torch.empty_like(source)
    return source, lambda: target.copy_(source)


@pytest.mark.parametrize(
    ("engine", "soc", "mode", "shape"),
    [
        ("direct", "910B1", "pertoken", (4096, 4096)),
        ("direct", "910B1", "pertoken", (65536, 128)),
        ("direct", "950", "perchannel", (4096, 11008)),
        ("emulated", "910B1", "pertoken", (4096, 4096)),
        ("emulated", "950", "pertoken", (4096, 4096)),
        ("emulated", "950", "perchannel", (4096, 11008)),
    ],
)
def test_beside_torch(compare, engine, soc, mode, shape):
    x, axis = normal(shape), AXES[mode]
    tensor = torch.from_numpy(x)
    compiled = torch.compile(torch_quant, dynamic=False)
    checks = {"checks": "basic"} if engine == "emulated" else {}
    ours = quantiser(x, engine=engine, soc=ae.soc(soc), mode=mode, **checks)
    work = f"DynamicQuant {mode} {shape[0]}x{shape[1]}, {soc}, {engine} engine"
    compare(work, ours, "`torch.compile`", lambda: compiled(tensor, axis), check=same_quantisation)


def test_fused_beside_torch(compare, monkeypatch):
    monkeypatch.setenv("AICORE_EMU_FUSION", "always")
    x = normal((4096, 4096))
    tensor, compiled = torch.from_numpy(x), torch.compile(torch_quant, dynamic=False)
    ours, axis = quantiser(x, checks="basic"), AXES["pertoken"]
    work = "DynamicQuant pertoken 4096x4096, 910B1, emulated engine, fused"
    compare(work, ours, "`torch.compile`", lambda: compiled(tensor, axis), check=same_quantisation)


def test_beside_a_memory_copy(compare):
    x = normal((4096, 4096))
    source, copy = memory_copy(x)

    def check(result, copied):
        match_the_formula(result)
        assert torch.equal(copied, source)

    work = "DynamicQuant pertoken 4096x4096, 910B1, direct engine"
    compare(work, quantiser(x, engine="direct"), "a memory copy", copy, check=check)


def test_beside_tritons_interpreter(compare):
    """The interpreter has one thread, so we get one too."""
    pytest.importorskip("triton", reason="needs the peers extra")
    from triton_peer import triton_quant

    x = normal((1024, 4096))

    def ours():
        return ae.run("dynamic_quant", {"x": x}, checks="full", threads=1)

    def theirs():
        return triton_quant(torch.from_numpy(x))

    work = "DynamicQuant per-token 1024x4096, 910B, full checks, one thread"
    compare(work, ours, "Triton's interpreter", theirs, check=same_quantisation)
