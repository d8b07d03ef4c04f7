"""Whatever a kernel or a vector function reaches is changed, and the result must follow."""

import os
import sys
import types

import numpy as np
import pytest

import aicore_emu as ae
import aicore_emu.lang as asc
from aicore_emu.errors import SourceError

SOURCE = """
import collections, dataclasses, enum, functools, os, types
import numpy as np

class Base:
    _INHERITED = {inherited}
    def method(self): return {method}
def doubled(function):
    @functools.wraps(function)
    def wrapper(self): return function(self) * {decorator}
    return wrapper
@dataclasses.dataclass(frozen=True)
class Plan(Base):
    _PRIVATE = {private}
    @property
    def _property(self): return {property}
    @doubled
    def decorated(self): return {decorated}
@dataclasses.dataclass(frozen=True, slots=True)
class Slim:
    size: int = {slot_default}
class Mode(enum.IntEnum):
    A, B = 1, 2
    ALIAS = {alias}
    def weight(self): return {enum_method}
Pair = collections.namedtuple("Pair", "one two" if {fields} == 1 else "two one")
PAIR, NESTED, TABLE = Pair(1, 2), ((0, {nested}),), np.full((2, 4), {table})[:, ::2]
config = types.ModuleType("config")
config.SIZE = {module}
def default(n={default}, *, k={keyword}): return n * k
def size_of(module): return module.SIZE
def closure(n): return lambda: n
closed = closure({closure})

def product():
    plan = Plan()
    return (plan._INHERITED * plan.method() * plan._PRIVATE * plan._property * plan.decorated()
        * Slim().size * Mode.ALIAS * Mode.A.weight() * PAIR.one * NESTED[0][1] * TABLE[1, 1]
        * size_of(config) * default() * closed() * abs(1))
def body(y): y.set_value(0, product())
"""
PLACES = [part.partition("}")[0] for part in SOURCE.split("{")[1:]]


def module_of(source):
    module = types.ModuleType("queue")  # a user's file may be named as one of Python's is
    module.__file__ = "queue.py"
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "edited", module)
        module.__name__ = "edited"
        exec(source, vars(module))
    module.__name__ = "queue"
    return module


def edited(**changes):
    return module_of(SOURCE.format(**dict.fromkeys(PLACES, 1) | changes))


def stored_by(kernel, **options):
    y = np.zeros(64, np.float32)
    ae.launch(kernel, [y], block_dim=1, **options)
    return y[0]


@pytest.mark.parametrize("place", PLACES)
def test_an_edit_takes_effect(place):
    assert stored_by(asc.kernel(edited().body)) == 1
    assert stored_by(asc.kernel(edited(**{place: 2}).body)) == 2


@pytest.mark.parametrize(
    "change",
    [
        "Base._INHERITED = 2",
        "Plan._INHERITED = 2",
        "Plan._property = property(lambda self: 2)",
        "default.__defaults__ = (2,)",
        "default.__kwdefaults__['k'] = 2",
        "config.SIZE = 2",
        "TABLE[1, 1] = 2",
        "def abs(n): return 2",
    ],
)
def test_a_change_between_two_launches_takes_effect(change):
    module = edited()
    kernel = asc.kernel(module.body)
    assert stored_by(kernel) == 1
    exec(change, vars(module))
    assert stored_by(kernel) == 2


def test_an_attribute_that_is_computed_on_demand_is_refused():
    lazy = types.ModuleType("lazy")
    lazy.__getattr__ = lambda name: {"SIZE": 1}.get(name) or object.__getattribute__(lazy, name)

    with pytest.raises(SourceError, match=r"lazy\.SIZE is computed on demand"):
        stored_by(asc.kernel(lambda y: y.set_value(0, lazy.SIZE)))


SETTINGS = """
import dataclasses, enum, functools, os, types
@dataclasses.dataclass
class Open:
    gain: float = 1.0
class Slotted:
    __slots__ = ("gain",)
class Lazy:
    base = 1.0
    @functools.cached_property
    def gain(self): return self.base
class Level(enum.Enum):
    LOW = 0
Level.LOW.gain = 1.0
plain, slotted, lazy, space = Open(), Slotted(), Lazy(), types.SimpleNamespace(gain=1.0)
slotted.gain, nested, chosen, data = 1.0, {"a": [[1.0]]}, {1.0}, bytearray([1])
scale = functools.partial(lambda by: by, by=1.0)
def imported():
    import beside
    return beside.GAIN
"""


def amplifier(arithmetic):
    amplify = asc.vector_map(arithmetic)

    @asc.kernel
    def kernel(y):
        pipe, buffer = asc.TPipe(), asc.TBuf()
        pipe.init_buffer(buffer, 32)
        tile = buffer.get(asc.float32)
        amplify(tile, 1.0, 1, 8)
        y.set_value(0, tile.get_value(0))

    return kernel


@pytest.mark.parametrize(
    ("gain", "change"),
    [
        ("plain.gain", "plain.gain = 2.0"),
        ("slotted.gain", "slotted.gain = 2.0"),
        ("lazy.gain", "lazy.base = 2.0; del lazy.gain"),
        ("space.gain", "space.gain = 2.0"),
        ("Level.LOW.gain", "Level.LOW.gain = 2.0"),
        ("nested['a'][0][0]", "nested['a'][0][0] += 1"),
        ("max(chosen)", "chosen.add(2.0)"),
        ("data[0]", "data[0] = 2"),
        ("scale()", "scale.keywords['by'] = 2.0"),
        ("imported()", "import beside; beside.GAIN = 2.0"),
        ("float(os.environ['GAIN'])", "os.environ['GAIN'] = '2'"),
    ],
)
def test_a_vector_function_follows_what_it_reads(gain, change, monkeypatch):
    monkeypatch.setitem(sys.modules, "beside", types.SimpleNamespace(GAIN=1.0))
    monkeypatch.setitem(os.environ, "GAIN", "1")
    module = module_of(f"{SETTINGS}def arithmetic(x): return x * {gain}")
    kernel = amplifier(module.arithmetic)
    python = (
        "environ" not in gain and "plain" not in gain
    )  # which is quicker, and takes the same path
    assert stored_by(kernel, soc="950", python=python) == 1
    exec(change, vars(module))
    assert stored_by(kernel, soc="950", python=python) == 2


def test_arithmetic_that_is_never_the_same_is_refused():
    turns = iter(range(100))
    with pytest.raises(ae.KernelFault, match="something else each time"):
        stored_by(amplifier(lambda x: x * next(turns)), soc="950", python=True)
