"""Ways to look for a fault in one operator. mutation.py runs this in a copy of the sources.

Each trial prints a line of JSON, whose `found` says what failed, or is null.
"""

import json
import math
import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import aicore_emu as ae
from aicore_emu.cases.request import request_case
from aicore_emu.errors import Crash, SourceError
from aicore_emu.sweeps.presets import MODELS, TOKENS
from aicore_emu.testing import assert_sound

Params = dict[str, Any]
Outcome = dict[str, Any]
Pick = Callable[..., Any]

MOST_INPUT_BYTES, MOST_OUTPUT_BYTES = 65 << 20, 16 << 20
"""Of a case whose values the baselines compare."""
LONGEST_RANDOM_DIM = 65536
LARGEST_RANDOM_PRODUCT = 2**36


def _matrix(tokens: int, inputs: int, outputs: int) -> Params:
    return {"shape": (tokens, inputs)}


@dataclass(frozen=True)
class Subject:
    op: str
    options: Callable[[Pick, Params], Params] = lambda pick, params: {}
    """What the baselines vary beside the shape. `pick` draws one of its arguments."""
    sized: Callable[[int, int, int], Params] = _matrix
    """The parameters for a linear layer's three sizes."""


def _half_or_float(pick: Pick, params: Params) -> Params:
    return {"dtype": pick("float16", "float32")}


def _scale_shift(pick: Pick, params: Params) -> Params:
    return _half_or_float(pick, params) | pick({}, {"bias_shape": params["shape"][-1:]})


def _dynamic_quant(pick: Pick, params: Params) -> Params:
    smooth = {"smooth": True}
    return pick({}, smooth, smooth | {"groups": pick(2, 8, 256)}) | {
        "dtype": pick("float16", "bfloat16"),
        "dst_dtype": pick("int8", "int4"),
        "symmetric": pick(True, False),
    }


def _quant_matmul(pick: Pick, params: Params) -> Params:
    bias = {"bias_dtype": "int32"}
    return pick({}, bias, bias | {"batch": 2, "batch_bias": True}) | {
        "out_dtype": pick("int8", "float16", "bfloat16", "int32"),
        "weight_format": pick("ND", "NZ"),
    }


SUBJECTS = {
    "add": Subject("examples/add.py", _half_or_float),
    "add_cpp": Subject("examples/add_cpp.py", _half_or_float),
    "rms_norm": Subject("examples/rms_norm.py"),
    "clip": Subject("examples/folders/clip", _half_or_float),
    "scale_shift": Subject("examples/folders/scale_shift", _scale_shift),
    "dynamic_quant": Subject("dynamic_quant", _dynamic_quant),
    "layernorm_grad_beta": Subject("layernorm_grad_beta", _half_or_float),
    "arange": Subject(
        "arange",
        lambda pick, params: {"dtype": pick("int64", "int32", "int16", "float32", "float16")},
        lambda tokens, inputs, outputs: {"end": tokens * inputs},
    ),
    "quant_matmul": Subject("quant_matmul", _quant_matmul, lambda *sizes: {"shape": sizes}),
    "fixpipe_dequant": Subject(
        "fixpipe_dequant",
        lambda pick, params: {"quant_mode": pick("VDEQF16", "DEQF16", "VREQ8", "REQ8")},
        lambda tokens, inputs, outputs: {"shape": (tokens, outputs)},
    ),
}


def failure(op: ae.Operator, params: Params) -> str | None:
    """What a dry run with full checks finds, and then the reference. A refusal is raised."""
    try:
        case = request_case(op, params, None)
        input_bytes = sum(spec.nbytes for spec in case.inputs.values())
        small = input_bytes <= MOST_INPUT_BYTES and case.allocated_bytes <= MOST_OUTPUT_BYTES
        assert_sound(op, values=small and op.reference is not None, **params)
    except (AssertionError, Crash, SourceError) as error:
        return f"{params}: {error}"
    return None


def witness(op: ae.Operator, params: Params) -> Outcome:
    try:
        return {"found": failure(op, params)}
    except ae.EmulatorError:
        return {"found": None}


def _first_failure(
    op: ae.Operator,
    subject: Subject,
    sizes: Iterable[Sequence[int]],
    rng: random.Random,
    seconds: float,
) -> Outcome:
    deadline, cases, found = time.monotonic() + seconds, 0, None
    for each in sizes:
        if found or time.monotonic() > deadline:
            break
        params = subject.sized(*each)
        try:
            found = failure(op, params | subject.options(lambda *among: rng.choice(among), params))
        except ae.EmulatorError:
            continue
        cases += 1
    return {"found": found, "cases": cases}


def random_shapes(op: ae.Operator, subject: Subject, seconds: float, seed: int) -> Outcome:
    def sizes() -> Iterator[list[int]]:
        while True:
            drawn = [int(LONGEST_RANDOM_DIM ** rng.random()) for _ in range(3)]
            if math.prod(drawn) <= LARGEST_RANDOM_PRODUCT:
                yield drawn

    rng = random.Random(seed)
    return _first_failure(op, subject, sizes(), rng, seconds)


def presets(op: ae.Operator, subject: Subject, seconds: float, seed: int) -> Outcome:
    layers = [layer for model in MODELS.values() for layer in model.values()]
    sizes = [(tokens, *layer) for tokens in TOKENS for layer in layers]
    distinct = {str(subject.sized(*each)): each for each in sizes}
    return _first_failure(op, subject, distinct.values(), random.Random(seed), seconds)


def explore(op: ae.Operator, subject: Subject, seconds: float, seed: int) -> Outcome:
    """It is told nothing of the operator's shapes or options."""
    result = ae.explore(op, seconds=seconds, seed=seed, fail_fast=True)
    return {"found": "\n".join(map(str, result.findings)) or None, "cases": result.cases}


SEARCHES = {"explore": explore, "random": random_shapes, "presets": presets}


def main(subject: str, trials: dict[str, str | Params], seconds: float, seed: int) -> None:
    """`trials` maps a label to the name of a search, or to the parameters of a witness."""
    op = ae.find_operator(SUBJECTS[subject].op)
    for label, trial in trials.items():
        start = time.monotonic()
        if isinstance(trial, dict):
            outcome = witness(op, trial)
        else:
            outcome = SEARCHES[trial](op, SUBJECTS[subject], seconds, seed)
        outcome |= {"trial": label, "took": round(time.monotonic() - start, 1)}
        print(json.dumps(outcome), flush=True)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
