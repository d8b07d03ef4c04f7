import numpy as np
import pytest

from aicore_kernels.layernorm_grad_beta.reference import reference
from aicore_tilings.layernorm_grad_beta import Params
from support.samples import array, each_case


@each_case("layernorm_grad_beta_values")
def test_sums_have_the_recorded_bits(case):
    tensors = case["inputs"] | case["outputs"]
    tensors = {name: array(tensor["data"], tensor["dtype"]) for name, tensor in tensors.items()}
    inputs = {"dy": tensors["inputDy"], "res_for_gamma": tensors["resForGamma"]}
    outputs = reference(inputs, Params(**case["params"]))
    assert outputs["d_gamma"].tobytes() == tensors["outputPdGamma"].tobytes()
    assert outputs["d_beta"].tobytes() == tensors["outputPdBeta"].tobytes()


@pytest.mark.parametrize("shape", [(3000, 100), (500, 1), (0, 8)])
def test_rows_are_added_strictly_in_order(shape):
    dy, res = np.random.default_rng(0).standard_normal((2, *shape), np.float32)
    dy[:, 1:2] = -0.0
    gamma, beta = np.zeros((2, shape[1]), np.float32)
    for dy_row, res_row in zip(dy, res, strict=True):
        gamma, beta = gamma + dy_row * res_row, beta + dy_row
    outputs = reference({"dy": dy, "res_for_gamma": res}, Params(shape=shape, dtype="float32"))
    assert outputs["d_gamma"].tobytes() == gamma.tobytes()
    assert outputs["d_beta"].tobytes() == beta.tobytes()
