"""Running any operator on seeded data, and holding it to its reference."""

import numpy as np

import aicore_emu as ae
from aicore_emu.operators.case import choose_soc, make_case
from aicore_emu.operators.inputs import random_inputs
from aicore_emu.operators.params import make_params


def case_for(op, *, soc=None, strategy=None, tiling=None, **params):
    operator = ae.find_operator(op)
    values = make_params(operator, params, {})
    return make_case(operator, choose_soc(operator, values, soc), values, strategy, tiling)


def inputs_for(op, *, seed=0, **request):
    return random_inputs(case_for(op, **request), seed)


def normal(shape, dtype="float16", seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32).astype(dtype)


def assert_matches_reference(result):
    wrong = [verdict for verdict in result.compare().values() if not verdict]
    assert not wrong, f"{result.tiling.template}: {wrong}"
