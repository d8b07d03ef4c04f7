"""The cache may be moved, shipped and filled."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import aicore_emu as ae
from aicore_emu.jit import cache, host, store
from aicore_emu.jit.structs import Struct, address_of, struct

ENTRY = """
def entry(state):
    if state.value:
        raise ValueError("too much")
"""
MAIN = """
import sys
from aicore_emu.files.checkouts import Checkout
from aicore_emu.jit.byte_buffer import ByteBuffer
from aicore_emu.jit.cache import Native
from aicore_emu.jit.structs import Struct, address_of, struct

@struct
class State(Struct):
    value: int

def exhaust(buffer):
    buffer.append(1 << 60)

state, buffer = State(1), ByteBuffer()
print(Native(exhaust, ByteBuffer, "").call(address_of(buffer)).decode().split(":")[0])
natives = [Native(Checkout(file).load().entry, State, "") for file in sys.argv[1:]]
for native in natives:
    print(native.call(address_of(state)).decode().splitlines()[0])
print("numba" in sys.modules)
"""
DAY = 86400


def test_moved_code_is_found_again_and_names_its_new_place(tmp_path):
    def run(place, *files):
        for file in files:
            (place / file).write_text(ENTRY)
        variables = os.environ | {"AICORE_EMU_CACHE": str(place / "cache"), "PYTHONPATH": ""}
        command = [sys.executable, "main.py", *(place / file for file in files)]
        return subprocess.check_output(command, cwd=place, env=variables, text=True).splitlines()

    first, second = tmp_path / "first", tmp_path / "z elsewhere"
    shutil.copytree(Path(ae.__file__).parent, first / "aicore_emu")
    (first / "main.py").write_text(MAIN)
    own = "aicore_emu/jit/byte_buffer.py"
    assert run(first, "a.py") == [f"{first}/{own}", f"{first}/a.py:4", "True"]
    first.rename(second)
    (second / "copy").mkdir()
    files = [f"{second}/{own}", f"{second}/a.py:4", f"{second}/copy/a.py:4"]
    assert run(second, "a.py", "copy/a.py") == [*files, "False"]


@struct
class State(Struct):
    value: int


@pytest.mark.skipif(host.level() is None, reason="no wheel has objects for this CPU")
def test_a_shipped_object_is_used_unless_it_is_stale_or_damaged(tmp_path, monkeypatch):
    def adding(amount):
        def add(state):
            state.value += amount

        return add

    monkeypatch.setenv("AICORE_EMU_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "SHIPPED", tmp_path)
    unit, state = cache.Unit(adding(3), State), State(1)
    path = unit.shipped_path(tmp_path, host.level())
    path.parent.mkdir()
    unit.compile().write(path)
    cache.Native(adding(3), State, "a test").call(address_of(state))
    assert state.value == 4
    assert not (tmp_path / "cache").exists()
    assert cache.Unit(adding(4), State).find() is None
    path.write_bytes(path.read_bytes()[1:])
    assert unit.find() is None


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("AICORE_EMU_CACHE", str(tmp_path))
    monkeypatch.setenv("AICORE_EMU_CACHE_GB", "0.00025")
    return tmp_path


def aged(path, days):
    if not path.exists():
        path.write_bytes(os.urandom(100_000))
    os.utime(path, (time.time() - days * DAY,) * 2)
    return path


def trim(folder):
    aged(folder / "aicore_users", 1)
    store.compile_lock("a test").close()


def test_a_full_cache_loses_what_was_used_least_recently_and_nothing_of_the_users(folder):
    theirs = [aged(folder / name, 9) for name in ("notes.txt", "aicore_mine.o")]
    objects = [aged(folder / f"aicore_{days:032}.o", days) for days in (1, 2, 3, 4)]
    (build := folder / f"cpp_{0:032}.staging").mkdir()
    (build / "link").symlink_to(folder)
    aged(build, 5)
    assert store.use(objects[3])
    trim(folder)
    assert [path.exists() for path in (*objects, build)] == [True, False, False, True, False]
    assert all(path.exists() for path in theirs)


def test_what_a_living_process_may_be_using_stays(folder):
    objects = [aged(folder / f"aicore_{days:032}.o", days) for days in (1, 2, 3, 4, 6)]
    started_long_ago = f"""
import time, pathlib
from aicore_emu.jit import store
time.time = lambda: {time.time() - 5 * DAY}
print(store.use(pathlib.Path({str(objects[0])!r})), flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", started_long_ago], **pipes) as other:
        assert other.stdout.readline() == "True\n"
        trim(folder)
        other.communicate("\n")
    assert [path.exists() for path in objects] == [True, True, True, True, False]
    trim(folder)
    assert [path.exists() for path in objects] == [True, True, False, False, False]


@pytest.mark.parametrize("limit", ["ten", "0", "nan"])
def test_a_bad_limit_is_refused(folder, monkeypatch, limit):
    monkeypatch.setenv("AICORE_EMU_CACHE_GB", limit)
    with pytest.raises(ae.EmulatorError, match="AICORE_EMU_CACHE_GB must be a number"):
        store.compile_lock("a test")
