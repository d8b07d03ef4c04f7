import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_kernels.layernorm_grad_beta.routine import layernorm_grad_beta
from aicore_tilings.layernorm_grad_beta import Params, routine_tiling
from support.samples import array, each_case

OP = "layernorm_grad_beta"


def normal(shape, dtype):
    dy, res = np.random.default_rng(0).standard_normal((2, *shape), np.float32).astype(dtype)
    return {"dy": dy, "res_for_gamma": res}


def run(inputs, **options):
    """A run that has no fault, not even a warning, and the reference's bits."""
    result = ae.run(OP, inputs, checks="full", **options)
    assert not result.faults
    assert all(result.compare().values())
    return result


@each_case("layernorm_grad_beta_values")
@pytest.mark.parametrize("strategy", ["vendor", "split_h"])
def test_both_strategies_give_the_recorded_bits(case, strategy):
    tensors = case["inputs"] | case["outputs"]
    tensors = {
        name: array(t["data"], t["dtype"]).reshape(t["shape"]) for name, t in tensors.items()
    }
    inputs = {"dy": tensors["inputDy"], "res_for_gamma": tensors["resForGamma"]}
    outputs = run(inputs, strategy=strategy, **case["params"]).outputs
    assert outputs["d_gamma"].tobytes() == tensors["outputPdGamma"].tobytes()
    assert outputs["d_beta"].tobytes() == tensors["outputPdBeta"].tobytes()


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("soc", ["910B1", "310P3", "950"])
def test_bits_depend_on_neither_strategy_nor_buffer(soc, dtype):
    inputs = normal((3, 17, 208), dtype)
    inputs["dy"][..., 5] = -0.0
    ways = [{}, {"stack_buffer_size": 9000}, {"reuse_source": True}, {"strategy": "split_h"}]
    results = [run(inputs, soc=soc, **way) for way in ways]
    assert [result.tiling.template for result in results] == [*["in_ub"] * 3, "split_h"]
    assert results[1].tiling.fields["bsTailSize"]
    assert (
        len({r.outputs["d_gamma"].tobytes() + r.outputs["d_beta"].tobytes() for r in results}) == 1
    )


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("length", [1, 63, 65, 1001])
def test_split_h_with_ragged_columns_and_more_loads_than_buffers(length, dtype):
    fields = run(normal((61, length), dtype), soc=ae.soc(cores=3, ub_size=8192)).tiling.fields
    assert fields["rowsPerLoad"] < 20
    if length == 1001:
        assert fields["colsPerHeadCore"] > fields["colsPerTailCore"] > fields["colsPerLoad"]


@pytest.mark.parametrize("shape", [(0, 4, 16), (2, 3, 0)])
def test_empty_tensors(shape):
    assert run(normal(shape, "float16")).outputs["d_beta"].tolist() == [0] * shape[-1]


@pytest.mark.parametrize(("saturate", "total"), [(False, np.inf), (True, 65504)])
def test_float16_overflow(saturate, total):
    inputs = dict.fromkeys(("dy", "res_for_gamma"), np.full((2, 16), 200, np.float16))
    outputs = run(inputs, saturate=saturate).outputs
    assert (outputs["d_gamma"][0], outputs["d_beta"][0]) == (total, 400)


def test_rows_too_far_apart_for_the_310ps_stride():
    run(normal((2, 2**19 + 2048), "float32"), soc="310P3")


@pytest.mark.parametrize("strategy", ["vendor", "split_h"])
def test_as_python(strategy):
    run(normal((2, 3, 80), "float16"), strategy=strategy, python=True)


def test_vendor_says_when_the_tensors_do_not_fit():
    with pytest.raises(ae.KernelFault, match="UB"):
        ae.run(OP, normal((64, 1024), "float16"), strategy="vendor")


@asc.kernel
def keeps_the_source(dy, res, tiling):
    pipe, buffer = asc.TPipe(), asc.TBuf()
    pipe.init_buffer(buffer, 1024)
    ub = buffer.get(asc.float32)
    asc.data_copy(ub, dy, 64)
    asc.data_copy(ub[64:], res, 64)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    layernorm_grad_beta(ub[128:], ub[136:], ub[64:], ub, ub[144:], tiling, reuse_source=True)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(res, ub[64:], 64)


def test_reuse_source_overwrites_only_the_first_chunk():
    tiling = routine_tiling(Params(shape=(8, 8), dtype="float32"), 64)
    dy, res = np.full(64, 2, np.float32), np.arange(64, dtype=np.float32)
    ae.launch(keeps_the_source, [dy, res, tiling], block_dim=1, python=True)
    assert res.tolist() == [*range(96, 128, 2), *range(16, 64)]


@pytest.mark.parametrize("field", ["originalHLength", "oneCalSize"])
def test_the_routine_refuses_a_bad_tiling(field):
    inputs = normal((2, 16), "float16")
    tiling = ae.tile(OP, shape=(2, 16)).replace(**{field: 0})
    with pytest.raises(ae.KernelFault, match=field):
        ae.run(OP, inputs, tiling=tiling)


@pytest.mark.parametrize(("strategy", "key"), [("vendor", 0), ("split_h", 1)])
def test_a_saved_tiling_is_explained_and_replayed(cli, strategy, key):
    cli(f"tile {OP} --shape 2,9,160 --strategy {strategy} --save t.bin")
    report = cli(f"run {OP} --tiling t.bin --tiling-key {key} --soc 910B1 --json").json
    assert report["ok"]
    assert report["params"]["shape"] == ([18, 160] if key else [2, 9, 160])
    assert (report["dump"]["compared_with"], report["dump"]["differences"]) == (strategy, [])
