"""Running any operator on seeded data, and holding it to its reference."""

import numpy as np

from aicore_emu.cases.request import request_case
from aicore_emu.operators.inputs import random_inputs


def case_for(op, *, soc=None, strategy=None, tiling=None, **params):
    return request_case(op, params, soc, strategy, tiling)


def inputs_for(op, *, seed=0, **request):
    return random_inputs(case_for(op, **request), seed)


def normal(shape, dtype="float16", seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32).astype(dtype)


def assert_matches_reference(result):
    wrong = [verdict for verdict in result.compare().values() if not verdict]
    assert not wrong, f"{result.tiling.template}: {wrong}"
