"""The cache is tried from fresh processes, as users meet it."""

import os
import subprocess
import sys
import types

import numpy as np
import pytest

from aicore_emu.jit.fingerprint import Fingerprint
from aicore_emu.jit.structs import Struct, struct

MAIN = """
import sys
import helpers
from aicore_emu.jit.cache import Native
from aicore_emu.jit.structs import Struct, address_of, struct

@struct
class State(Struct):
    value: int

def entry(state):
    state.value = helpers.outer(5)

state = State()
Native(entry, State, "entry").call(address_of(state))
print(state.value, "numba" in sys.modules)
"""
HELPERS = "from deep import inner\ndef outer(n):\n    return inner(n) + 1\n"


@pytest.fixture
def start(tmp_path):
    (tmp_path / "main.py").write_text(MAIN)
    (tmp_path / "helpers.py").write_text(HELPERS)
    (tmp_path / "deep.py").write_text("FACTOR = 2\ndef inner(n):\n    return n * FACTOR\n")

    def start(cache=tmp_path / "cache"):
        return subprocess.Popen(
            [sys.executable, "-B", tmp_path / "main.py"],
            env=os.environ | {"AICORE_EMU_CACHE": str(cache)},
            stdout=subprocess.PIPE,
            text=True,
        )

    return start


def output_of(process):
    return process.communicate()[0].strip()


def test_a_second_process_compiles_nothing_until_a_source_changes(start, tmp_path):
    racing = [start(), start()]
    assert [output_of(process).split()[0] for process in racing] == ["11", "11"]
    assert output_of(start()) == "11 False"

    (stored,) = (tmp_path / "cache").glob("*.o")
    stored.write_bytes(stored.read_bytes()[:200])
    assert output_of(start()) == "11 True"

    (tmp_path / "deep.py").write_text("FACTOR = 3\ndef inner(n):\n    return n * FACTOR\n")
    assert output_of(start()) == "16 True"


def test_a_cache_that_cannot_be_written_only_costs_time(start, tmp_path):
    assert output_of(start(cache=tmp_path / "main.py" / "cache")) == "11 True"


DIGESTS = """
from aicore_emu.checks.step import observe
from aicore_emu.jit.fingerprint import Fingerprint
from aicore_emu.machine.issue import issue
print(Fingerprint(observe).digest, Fingerprint(issue).digest)
"""


def test_a_digest_does_not_depend_on_what_else_a_process_has_imported():
    def digests(first):
        return subprocess.check_output([sys.executable, "-c", first + DIGESTS])

    assert digests("") == digests("import aicore_emu.lang.adv, aicore_emu.lang.reg")


SOURCE = """
from dataclasses import dataclass
from enum import IntEnum
import numpy as np

LIMIT, TABLE, SIZES = 1, np.arange(3), [4, 5]
class Mode(IntEnum):
    FAST = 6
@dataclass(frozen=True)
class Tile:
    rows: int = 7
    def area(self):
        return self.rows * 8
def scaled(factor):
    return lambda n, extra=9: n * factor + extra
double = scaled(2)
def unused():
    return 10
def area():
    return 12
def entry():
    return LIMIT + TABLE[0] + SIZES[0] + Mode.FAST + Tile().area() + double(1)
"""


def module_of(source):
    module = types.ModuleType("edited")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "edited", module)
        exec(compile(source, "edited.py", "exec"), vars(module))
    return module


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("= 1,", "= 0,", True),
        ("arange(3)", "ones(3, int)", True),
        ("[4, 5]", "[3, 5]", True),
        ("FAST = 6", "FAST = 0", True),
        ("int = 7", "int = 0", True),
        ("rows: int", "rows: float", True),
        ("* 8", "* 0", True),
        ("extra=9", "extra=0", True),
        ("scaled(2)", "scaled(3)", True),
        ("def entry", "\ndef entry", True),  # reports quote lines
        ("return 10", "return 11", False),
        ("return 12", "return 13", False),  # only an attribute has that name
    ],
)
def test_the_digest_covers_what_a_function_reaches_and_no_more(old, new, matters):
    assert SOURCE.count(old) == 1
    before, after = (Fingerprint(module_of(s).entry) for s in (SOURCE, SOURCE.replace(old, new)))
    assert (before.digest != after.digest) == matters


def test_the_digest_covers_the_base_of_a_struct():
    def digest(field_type):
        base = struct(type("Base", (Struct,), {"__annotations__": {"first": field_type}}))
        derived = struct(type("Derived", (base,), {"__annotations__": {"second": int}}))
        return Fingerprint(derived).digest

    assert digest(int) == digest(int) != digest(float)


@pytest.mark.parametrize(
    "change",
    [
        lambda module: setattr(module, "LIMIT", 2),
        lambda module: setattr(module, "double", module.scaled(3)),
        lambda module: setattr(module.Tile, "area", lambda self: 0),
        lambda module: np.put(module.TABLE, 0, 5),
        lambda module: module.SIZES.reverse(),
        lambda module: setattr(module.double.__closure__[0], "cell_contents", 4),
    ],
)
def test_a_change_within_one_process_is_noticed(change):
    module = module_of(SOURCE)
    fingerprint = Fingerprint(module.entry)
    assert fingerprint.is_current()
    change(module)
    assert not fingerprint.is_current()
