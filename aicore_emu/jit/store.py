"""The cache's folder: where it is, who may write an entry, and which entries go when it is full.

An entry's time of modification is when it was last used, to within an hour. A process that uses
the folder holds a shared lock on one file, on every byte from the number of its first second on.
So whoever can lock the byte of an entry's second knows that no living process has used the entry.
"""

import fcntl
import logging
import os
import re
import shutil
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import platformdirs

from aicore_emu.errors import EmulatorError
from aicore_emu.files.atomic import remove_quietly
from aicore_emu.jit import compiler_thread

_log = logging.getLogger("aicore_emu")

DEFAULT_GIGABYTES = 10
_LOCK_TIMEOUT_SECONDS = 30
_SECONDS_BETWEEN_MARKS = 3600
_SECONDS_BETWEEN_TRIMS = 600
_USERS = "aicore_users"
"""The file that processes lock. Its time of modification is that of the last trim."""
_OUR_ENTRY = re.compile(r"aicore_[0-9a-f]{32}\.o|cpp_[0-9a-f]{32}\.[a-z_]+")
_DISCARDED = ".discarded"


def cache_folder() -> Path:
    return Path(os.environ.get("AICORE_EMU_CACHE") or platformdirs.user_cache_dir("aicore_emu"))


def size_limit() -> float:
    """In bytes."""
    given = os.environ.get("AICORE_EMU_CACHE_GB") or DEFAULT_GIGABYTES
    with suppress(ValueError):
        if float(given) > 0:
            return float(given) * 1e9
    raise EmulatorError(f"AICORE_EMU_CACHE_GB must be a number above 0, not {given!r}")


def compile_lock(name: str) -> ExitStack:
    """Processes that miss the same code wait for the first, and then read what it compiled.

    `filelock` would deadlock: it cannot release during a fork, and a fork waits for the compiler.
    """
    limit, folder = size_limit(), cache_folder()
    path, deadline = folder / f"{name}.lock", time.monotonic() + _LOCK_TIMEOUT_SECONDS
    # Without the lock, each compiles for itself.
    with ExitStack() as held, suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with suppress(OSError):
            _trim_if_due(folder.absolute(), limit)
        file = held.enter_context(path.open("ab"))
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                held.callback(remove_quietly, path)
                return held.pop_all()
            compiler_thread.stop_if_cancelled()
            time.sleep(compiler_thread.POLL_SECONDS)
    return ExitStack()


def use(entry: Path) -> bool:
    """Whether the entry exists. If so, it stays for as long as this process lives."""
    with suppress(OSError):  # a cache may be read-only
        _, since = _join(entry.absolute().parent, os.getpid())
        if entry.stat().st_mtime < since:
            os.utime(entry)
    return os.path.exists(entry)


@cache
def _join(folder: Path, process: int) -> tuple[int, int]:
    """The locked file, and the first second locked. Closing the file would end the lock."""
    since = int(time.time()) - _SECONDS_BETWEEN_MARKS
    users = os.open(folder / _USERS, os.O_RDWR | os.O_CREAT, 0o666)
    with suppress(OSError):  # where there are no locks, nothing can be discarded either
        fcntl.lockf(users, fcntl.LOCK_SH | fcntl.LOCK_NB, 0, since)
    return users, since


def _trim_if_due(folder: Path, limit: float) -> None:
    users, since = _join(folder, os.getpid())
    if abs(time.time() - os.fstat(users).st_mtime) < _SECONDS_BETWEEN_TRIMS:
        return
    os.utime(users)
    entries = []
    for entry in os.scandir(folder):
        if _OUR_ENTRY.fullmatch(entry.name.removesuffix(_DISCARDED)):
            with suppress(OSError):
                entries.append((entry.stat(follow_symlinks=False).st_mtime, _size(entry), entry))
    excess = sum(size for _, size, _ in entries) - limit
    for used, size, entry in sorted(entries, key=lambda each: each[0]):
        if excess <= 0 or used >= since:
            break
        fcntl.lockf(users, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, int(used))  # or else the trim ends
        with suppress(OSError):
            if os.lstat(entry).st_mtime == used:
                _discard(Path(entry))
                excess -= size
        fcntl.lockf(users, fcntl.LOCK_UN, 1, int(used))


def _size(entry: os.DirEntry[str]) -> int:
    """On the disk. Links lead to the user's files, and are never followed."""
    inside = os.scandir(entry) if entry.is_dir(follow_symlinks=False) else ()
    return entry.stat(follow_symlinks=False).st_blocks * 512 + sum(map(_size, inside))


def _discard(entry: Path) -> None:
    if entry.is_symlink() or not entry.is_dir():
        entry.unlink()
    else:  # under another name, so that nobody finds half of it
        name = entry.name.removesuffix(_DISCARDED) + _DISCARDED
        shutil.rmtree(entry.rename(entry.with_name(name)))


def announce_compiling(label: str) -> None:
    _log.info("compiling %s; later runs will find it in the cache", label)
