import ctypes
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

from aicore_emu.dtypes import DType
from aicore_emu.errors import SourceError
from aicore_emu.jit import lanes, words
from aicore_emu.jit.byte_buffer import ByteBuffer
from aicore_emu.jit.cache import Native
from aicore_emu.jit.primitives import Halt
from aicore_emu.jit.structs import Struct, address_of, struct


@struct
class Counter(Struct):
    count: int
    seen: bool

    def bump(self, by=2):
        self.count += by
        self.seen = True


@struct
class State(Struct):
    given: int
    real: float
    out: Annotated[list[int], 8]
    counters: Annotated[list[Counter], 2]
    log: ByteBuffer


@dataclass(frozen=True)
class Span:
    start: int
    dtype: DType = DType.float16

    @property
    def bits(self):
        return self.start * self.dtype.bits

    def moved(self, by):
        return Span(self.start + by, self.dtype)

    def __bool__(self):
        return self.start > 0


def run(function, **fields):
    state = State(**fields)
    return Native(function, State, "a test").call(address_of(state)), state


def ordinary_python(state):
    state.counters[1].bump()
    state.counters[1].bump(by=state.given)
    span = Span(3).moved(state.given)
    state.out[0] = span.bits if span and not Span(0, DType.int4) else -1
    state.out[1] = sum_of([1, 2, state.given])
    state.out[2] = -state.given // 2 * 10 + -state.given % 4
    words.write(address_of(state.out) + 24, span)
    state.out[5] = words.read(Span, address_of(state.out) + 24).moved(1).start


def sum_of(numbers):
    total = 0
    for number in numbers:
        total += number
    return total


def test_compiled_code_does_what_python_does():
    expected = State(given=7)
    ordinary_python(expected)
    reason, state = run(ordinary_python, given=7)
    assert reason is None
    assert bytes(state) == bytes(expected)
    assert list(state.out[:3]) == [160, 10, -39]


def test_floats_divide_by_zero_and_integers_do_not():
    def divide(state):
        state.real = 1.0 / state.real
        state.given = 1 // state.given

    reason, state = run(divide)
    line = divide.__code__.co_firstlineno + 2
    assert reason.decode() == f"{__file__}:{line}\nZeroDivisionError: integer division by zero"
    assert state.real == np.inf


def test_an_exception_unwinds_every_caller():
    def inner(state):
        if state.given == 1:
            raise Halt
        if state.given:
            raise ValueError("odd")

    def outer(state):
        inner(state)
        state.real = 1

    outcomes = [run(outer, given=given) for given in range(3)]
    assert [state.real for _, state in outcomes] == [1, 0, 0]
    assert [reason for reason, _ in outcomes[:2]] == [None, b""]
    assert outcomes[2][0].endswith(b"ValueError: odd")


def test_lanes_live_across_a_loop_and_are_never_fused():
    @lanes.traced
    def load(address):
        return lanes.load(address, np.float32, 16)

    @lanes.traced
    def step(total, row):
        return total * row + row

    store = lanes.traced(lambda address, total: lanes.store(address, total))

    def fold(state):
        total = load(state.given)
        for row in range(1, 9):
            total = step(total, load(state.given + 64 * row))
        store(state.given, total)

    rows = np.random.default_rng(0).standard_normal((9, 16), np.float32)
    expected = rows[0].copy()
    for row in rows[1:]:
        expected = expected * row + row
    run(fold, given=rows.ctypes.data)
    assert rows[0].tobytes() == expected.tobytes()


def test_a_byte_buffer_keeps_what_was_appended():
    def append(state):
        for number in range(state.given):
            words.write(state.log.append(8), number)

    _, state = run(append, given=1000)
    assert state.log.take() == np.arange(1000).tobytes()


def recursive(state):
    recursive(state)


def uses_a_heap(state):
    state.given = {1: 2}[state.given]


def uses_arrays(state):
    state.real = np.zeros(3)[0]


def uses_a_library(state):
    ctypes.sizeof(state)


@pytest.mark.parametrize("function", [recursive, uses_a_heap, uses_arrays, uses_a_library])
def test_what_cannot_be_compiled_is_refused_in_two_lines(function):
    with pytest.raises(SourceError) as caught:
        run(function)
    assert len(str(caught.value).splitlines()) == 2
    assert caught.value.site.file == __file__
    assert caught.value.site.line - function.__code__.co_firstlineno in (0, 1)


def membership(state):
    state.out[0] = state.given in (3, 5, 8)
    state.out[1] = state.given not in (4, 6)


@pytest.mark.parametrize(("given", "found"), [(5, [1, 1]), (6, [0, 0])])
def test_a_built_in_that_numba_writes_in_python(given, found):
    assert run(membership, given=given)[1].out[:2] == found


class Plain:
    pass


def makes_an_object(state):
    Plain()


def appends(state):
    [1].append(2)


def changes_type(state):
    value = 0
    if state.given:
        value = Span(1)
    state.given = value


def formats(state):
    raise ValueError(f"{state.given}")


def extends(state):
    first = second = [1, 2]
    first += [3]
    state.given = len(second)


def generates(state):
    state.given = sum(n for n in range(3))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (makes_an_object, "frozen dataclasses, but no other class"),
        (appends, "a list is a tuple, which has no 'append'"),
        (extends, "cannot change a list in place"),
        (changes_type, "keeps one type, but value is both"),
        (formats, "cannot format text"),
        (generates, "no generators"),
    ],
)
def test_numbas_refusals_are_reworded(function, message):
    with pytest.raises(SourceError, match=message):
        run(function)


@struct
class Header(Struct):
    tag: int
    sizes: Annotated[list[int], 2]

    def total(self):
        return self.sizes[0] + self.sizes[1]


@struct
class Packet(Header):
    checksum: int


def test_a_struct_inherits_fields_and_methods():
    def seal(packet):
        packet.sizes[1] = 20
        packet.checksum = packet.total() + packet.tag
        Header.at(address_of(packet)).tag = 7

    packet = Packet(tag=300, sizes=(1, 0))
    assert Native(seal, Packet, "a test").call(address_of(packet)) is None
    assert (packet.tag, list(packet.sizes), packet.checksum) == (7, [1, 20], 321)
