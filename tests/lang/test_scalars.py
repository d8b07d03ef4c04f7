"""Scalar code gives one result or one fault, compiled or as Python."""

import math
import random
import sys
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.errors import SourceError
from aicore_emu.lang.as_python import instrumented
from aicore_emu.tiling import Array, TilingData, uint32

both_modes = pytest.mark.parametrize("python", [False, True], ids=["compiled", "python"])
LOW, HIGH, NAN, INF = -(2**63), 2**63 - 1, math.nan, math.inf
WHOLE = [0, 1, -1, 2, 3, -3, 7, 63, 64, 65, 2**31, 2**32 + 1, 2**53 + 1, -(2**62), LOW, HIGH]
REAL = [0.0, -0.0, 0.1, 0.5, -1.5, 2.5, 3.0, 2.0**53, 2.0**63, -1e300, 5e-324, INF, -INF, NAN]


@dataclass(frozen=True)
class Box:
    side: int
    weight: float = 1

    @property
    def area(self):
        return self.side * self.side

    def halved(self, times):
        return self.side >> times

    def __bool__(self):
        return self.side * self.side != 0

    def __getitem__(self, index):
        return self.side << index


NAMES = {
    "asc": asc,
    "math": math,
    "np": np,
    "Box": Box,
    "STEPS": (5, -6, 7),
    "BYTES": np.uint8([200, 100, 255]),
    "WORDS": np.uint64([2**64 - 1, 2**63, 3]),
    "GAINS": np.float32([0.1, 3e38, -0.0]),
    "HALVES": np.float16([0.1, 65504]),
    "SMALL": np.int8(-128),
}


def kernel_of(expressions):
    """Stores the value of expression `pick`, of the integers i and j and the floats x and y."""
    lines = ["def generated(whole, real, pick, i, j, x, y):"]
    for index, (expression, kind) in enumerate(expressions):
        store = "store_real(real, " if kind is float else "whole.set_value(0, "
        lines.append(f"    if pick == {index}: return {store}{expression})")
    namespace = NAMES | {"store_real": store_real}
    exec(compile("\n".join(lines), "<generated>", "exec"), namespace)
    return asc.kernel(namespace["generated"])


def store_real(real, value):
    """No tensor holds a float64, so three float32 parts and the magnitude stand for it."""
    first = asc.f32(value)
    second = asc.f32(value - first)
    for place, part in enumerate((first, second, value - first - second, math.log2(abs(value)))):
        real.set_value(place, part)


def outcome(kernel, python, pick, i=0, j=0, x=0.0, y=0.0):
    whole, real = np.zeros(1, np.int64), np.zeros(4, np.float32)
    try:
        ae.launch(
            kernel, [whole, real, pick, i, j, x, y], block_dim=1, python=python, checks="basic"
        )
    except ae.KernelFault as error:
        (fault,) = error.faults
        return fault.site.line, fault.message.partition(":")[0]
    return int(whole[0]), repr(real.tolist())


FORMS = {
    int: [
        *(
            f"({{i}} {op} {{i}})"
            for op in ["+", "-", "*", "//", "%", "**", "<<", ">>", "&", "|", "^"]
        ),
        *("(-{i})", "(~{i})", "abs({i})", "min({i}, {i})", "max({i}, {i}, {i})", "({b} + {b})"),
        *("int({f})", "round({f})", "math.floor({f})", "math.ceil({f})", "math.trunc({f})"),
        *("math.floor({i})", "divmod({i}, {i})[1]", "math.gcd({i}, {i})", "sum(({i}, {i}))"),
        *("STEPS[{i}]", "(BYTES[{i}] * BYTES[0])", "(WORDS[{i}] // 2)", "(SMALL - {i})", "(~{b})"),
        *("asc.ceil_div({i}, {i})", "Box({i}).area", "Box({i}).halved({i})", "Box({i})[{i}]"),
        *("(np.uint8({i}) + 0)", "(np.int32({f}) + 0)", "({i} if {b} else {i})"),
    ],
    float: [
        *(f"({{f}} {op} {{n}})" for op in ["+", "-", "*", "/", "//", "%", "**"]),
        *("({i} / {n})", "({i} ** {f})", "(2.0 ** {n})", "(-{f})", "abs({f})", "float({i})"),
        *("min({f}, {n})", "max({n}, {f})", "max(({f}, {f}))", "round({f}, 2)", "asc.f32({n})"),
        *(f"math.{name}({{n}})" for name in ["sqrt", "exp", "log", "sin", "acos", "gamma"]),
        *("math.pow({n}, {n})", "math.fmod({n}, {n})", "math.hypot({n}, {n})", "asc.f16({n})"),
        *("(GAINS[{i}] * GAINS[0])", "(HALVES[{i}] + 1)", "(Box(1, {i}).weight // 0)"),
    ],
    bool: [
        *(f"({{n}} {op} {{n}})" for op in ["<", "<=", "==", "!=", ">", ">="]),
        *("({b} & {b})", "(not {n})", "math.isnan({f})", "(GAINS[0] == 0.1)", "({i} + 1 > i)"),
    ],
}
LEAVES = {int: ["i", "j"], float: ["x", "y"], bool: ["(i < j)", "(x < y)"]}


def generate(rng, kind, depth, form=None):
    if not depth:
        return rng.choice(LEAVES[kind])
    first, *rest = (form or rng.choice(FORMS[kind])).split("{")
    kinds = {"i": [int], "f": [float], "b": [bool], "n": [int, float]}
    parts = (generate(rng, rng.choice(kinds[p[0]]), rng.randrange(depth)) + p[2:] for p in rest)
    return first + "".join(parts)


@pytest.mark.parametrize("kind", FORMS)
def test_generated_expressions_agree(kind):
    rng = random.Random(0)
    expressions = [(generate(rng, kind, 2, form), kind) for form in FORMS[kind]]
    kernel, results = kernel_of(expressions), set()
    for pick, (expression, _) in enumerate(expressions):
        for _ in range(25):
            operands = (*rng.choices(WHOLE + [0, 1, 2] * 3, k=2), *rng.choices(REAL, k=2))
            compiled = outcome(kernel, False, pick, *operands)
            assert compiled == outcome(kernel, True, pick, *operands), (expression, operands)
            results.add(compiled)
    assert len(results) > len(expressions) / 3


KNOWN = [
    ("8 >> i", {"i": 64}, 0),
    ("-8 >> i", {"i": 200}, -1),
    ("1 << i", {"i": 64}, 0),
    ("1 << i", {"i": -1}, "ValueError"),
    ("2**-i", {"i": 3}, "ValueError"),
    ("3**i", {"i": 41}, 3**41 - 2 * 2**64),
    ("i * i // i", {"i": 2**32}, 0),
    ("i // j", {"i": LOW, "j": -1}, LOW),
    ("i / j == math.inf", {"i": 1}, 1),
    ("i % j", {"i": 1}, "ZeroDivisionError"),
    ("len(range(i, j))", {"i": -1, "j": HIGH}, "OverflowError"),
    ("len(range(i, j, -2))", {"i": 5, "j": -2}, 4),
    ("sum(BYTES)", {}, 555),
    ("1 if Box(i) else 2", {"i": 2**32}, 2),
    ("asc.align_up(i, j)", {"i": 1}, "ZeroDivisionError"),
    ("int(x)", {"x": NAN}, "ValueError"),
    ("round(x)", {"x": 1e19}, "OverflowError"),
    ("round(x)", {"x": 2.5}, 2),
    ("int(x // y * 10 + x % y)", {"x": -7.0, "y": 2.0}, -39),
    ("1.0 / x == math.inf", {}, 1),
    ("math.isnan(math.sqrt(x))", {"x": -1.0}, 1),
    ("BYTES[i] + BYTES[i]", {}, 400),
    ("BYTES[i]", {"i": -4}, "IndexError"),
    ("STEPS[i]", {"i": -1}, 7),
    ("i & 0xFFFF_FFFF_FFFF_FF00", {"i": -1}, -256),
    ("len(range(0, 5, i))", {}, "ValueError"),
    ("whole[BYTES[i] :].start", {}, 200 * 64),
]
known = kernel_of([(expression, int) for expression, _, _ in KNOWN])


@both_modes
@pytest.mark.parametrize("pick", range(len(KNOWN)), ids=[case[0] for case in KNOWN])
def test_a_known_value_or_a_fault_at_its_line(pick, python):
    _, operands, expected = KNOWN[pick]
    found = outcome(known, python, pick, **operands)
    assert found == (pick + 2, expected) if isinstance(expected, str) else found[0] == expected


@both_modes
def test_a_constant_past_63_bits_is_not_compared_as_a_negative_one(python):
    arguments = [np.zeros(1, np.int64), None, 0, 0, 0, 0.0, 0.0]
    with pytest.raises(ae.EmulatorError, match="64 bits and a sign"):
        ae.launch(kernel_of([("i < 2**63", int)]), arguments, block_dim=1, python=python)


class Sizes(TilingData):
    sizes: Annotated[Array[uint32], 2]


@asc.kernel
def sets_some(y, tiling, given, pick):
    if given:
        array, count, view, limit = tiling.sizes, 3, y[1:], 5
    for turn in range(given):
        last = turn + 7
    gone = 1
    if not given:
        del gone
    if pick == 0:
        y.set_value(0, array[1])
    if pick == 1:
        y.set_value(0, count)
    if pick == 2:
        y.set_value(0, view.get_size())
    if pick == 3:
        y.set_value(0, 1 if limit > 4 else 0)
    if pick == 4:
        y.set_value(0, last)
    if pick == 5:
        y.set_value(0, gone)


@both_modes
@pytest.mark.parametrize(
    ("pick", "name", "value"),
    [
        (0, "array", 9),
        (1, "count", 3),
        (2, "view", 2),
        (3, "limit", 1),
        (4, "last", 7),
        (5, "gone", 1),
    ],
)
def test_an_unset_variable_is_a_fault_where_it_is_read(pick, name, value, python):
    y, tiling = np.zeros(3, np.int32), Sizes(sizes=[8, 9])
    ae.launch(sets_some, [y, tiling, 1, pick], block_dim=1, python=python)
    assert y[0] == value
    with pytest.raises(ae.KernelFault, match=f"UnboundLocalError.*'{name}'") as caught:
        ae.launch(sets_some, [y, tiling, 0, pick], block_dim=1, python=python)
    assert caught.value.faults[0].site.text.startswith("y.set_value(0, ")
    assert name in caught.value.faults[0].site.text


@asc.kernel
def asks_for_none(y, bias):
    y.set_value(0, 1 if bias is None else 2)
    y.set_value(1, bias is not None)
    y.set_value(2, bias == None)  # noqa: E711
    maybe = bias if asc.get_block_idx() == 0 else None
    y.set_value(3, maybe is None)


@both_modes
def test_a_tensor_that_was_not_given_is_none(python):
    y = np.zeros(4, np.int32)
    for bias, expected in (None, [1, 0, 1, 1]), (np.zeros(1, np.int32), [2, 1, 0, 0]):
        ae.launch(asks_for_none, [y, bias], block_dim=1, python=python)
        assert y.tolist() == expected


def exits():
    sys.exit(3)


def recurses():
    recurses()


@both_modes
@pytest.mark.parametrize("function", [exits, recurses])
def test_nothing_ends_the_process(function, python):
    with pytest.raises(
        (SourceError, ae.KernelFault), match=f"{function.__code__.co_firstlineno + 1}:"
    ):
        ae.launch(asc.kernel(function), [], block_dim=1, python=python)


@asc.kernel
def spins(n):
    while n:
        n |= 1


@both_modes
def test_a_loop_that_issues_nothing_is_a_runaway(python):
    with pytest.raises(ae.KernelFault, match="runaway"):
        ae.launch(spins, [1], block_dim=1, python=python, work_limit=1000)


def catches(n):
    try:
        n = 1 // n
    except Exception:
        n = 0


@dataclass(frozen=True)
class Doubled:
    n: int

    def __init__(self, n):
        object.__setattr__(self, "n", 2 * n)


def constructs(n):
    Doubled(n)


@pytest.mark.parametrize(("function", "words"), [(catches, "no `try`"), (constructs, "__init__")])
def test_what_compiled_code_would_pass_over_is_refused(function, words):
    with pytest.raises(SourceError, match=words):
        ae.launch(asc.kernel(function), [0], block_dim=1)


def any_python(*numbers, scale=2, **more):
    seen = {n: f"{n * scale:03}" for n in numbers if n is not None}
    try:
        with np.errstate(all="ignore"):
            seen["sum"] = sum(n + 1 for n in seen) + max([1], [2], key=lambda each: -each[0])[0]
            seen["text"] = 2 * "ab" + "%d" % 3  # noqa: UP031
            seen["array"] = (2 * np.arange(3)).tolist()
            raise KeyError(*more)
    except KeyError as error:
        seen["error"] = error.args, error.__traceback__.tb_lineno
    finally:
        seen["end"] = sorted(dict(**more))
    return seen


def test_an_instrumented_copy_does_all_else_that_python_does():
    assert instrumented(any_python)(1, None, 5, key=0) == any_python(1, None, 5, key=0)
