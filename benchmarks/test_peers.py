"""Beside the compiled peers, and beside another kernel interpreter. Needs the `peers` extra."""

import numpy as np
import pytest

import aicore_emu as ae
from baselines import assert_same_quantisation, normal, numpy_quant, torch_quant

torch = pytest.importorskip("torch", reason="needs the peers extra")
THREADS = torch.get_num_threads()
AXES = {"pertoken": -1, "perchannel": -2}


def quantiser(x, **options):
    return lambda: ae.run("dynamic_quant", {"x": x}, threads=THREADS, **options)


def memory_copy(x):
    """Reads as many bytes as x has and writes as many as y has: the limit for any kernel."""
    source = torch.from_numpy(x).view(torch.int8).ravel()[: 3 * x.size // 2]
    target = torch.empty_like(source)
    return lambda: target.copy_(source)


@pytest.mark.parametrize(
    ("engine", "soc", "mode", "shape", "target"),
    [
        ("direct", "910B1", "pertoken", (4096, 4096), {"speedup": 1.5}),
        ("direct", "910B1", "pertoken", (65536, 128), {"speedup": 1.5}),
        ("direct", "950", "perchannel", (4096, 11008), {"speedup": 1.5}),
        ("emulated", "910B1", "pertoken", (4096, 4096), {"slowdown": 2.5}),
        ("emulated", "950", "pertoken", (4096, 4096), {"slowdown": 2}),
        ("emulated", "950", "perchannel", (4096, 11008), {"slowdown": 2}),
    ],
)
def test_beside_torch(compare, engine, soc, mode, shape, target):
    x, axis = normal(shape), AXES[mode]
    tensor = torch.from_numpy(x)
    torch.compiler.reset()
    compiled = torch.compile(torch_quant, dynamic=False)
    checks = {"checks": "basic"} if engine == "emulated" else {}
    ours = quantiser(x, engine=engine, soc=ae.soc(soc), mode=mode, **checks)
    peers = {
        "torch.compile": lambda: compiled(tensor, axis),
        "torch eager": lambda: torch_quant(tensor, axis),
        "NumPy": lambda: numpy_quant(x, axis),
    }
    for theirs in peers.values():
        assert_same_quantisation(ours().outputs, theirs())

    work = f"{engine}, {soc} {mode} {shape[0]}x{shape[1]}"
    compare(work, ours, "torch.compile", peers.pop("torch.compile"), **target)
    if engine == "direct":
        for name, theirs in (peers | {"memory copy": memory_copy(x)}).items():
            compare(work, ours, name, theirs)


def test_beside_tritons_interpreter(compare):
    """The interpreter has one thread, so we get one too."""
    pytest.importorskip("triton", reason="needs the peers extra")
    from triton_peer import triton_quant

    x = normal((1024, 4096))

    def ours():
        return ae.run("dynamic_quant", {"x": x}, checks="full", threads=1)

    def theirs():
        return triton_quant(torch.from_numpy(x))

    assert_same_quantisation(ours().outputs, map(np.asarray, theirs()))
    compare("emulated, full checks, 1024x4096", ours, "Triton's interpreter", theirs, speedup=100)
