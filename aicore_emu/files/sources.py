"""Which files a user's code has imported or read, so that an edit to any of them takes effect."""

import ast
import hashlib
import importlib.machinery
import importlib.util
import os
import stat
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

from aicore_emu.errors import EmulatorError

OWN_PACKAGES = ("aicore_emu", "aicore_kernels", "aicore_tilings")
ABSENT = "absent"
_UNKNOWN = "unknown"
"""The stamp of a module that the program imported itself, perhaps before an edit."""
_LARGEST_HASHED = 1 << 26
_MOST_FILES = 4096
"""That one module reads. A strategy may read a new temporary file for each case."""
_EVENTS = frozenset({"open", "ctypes.dlopen", "subprocess.Popen"})
_SETTLED_NS = 3 * 10**9
"""After this long, no file system gives a further edit the same times."""
_FILE_READING_PACKAGES = ("aicore_emu.files.", "aicore_emu.chips.", "aicore_emu.headers.")
"""These read on behalf of their caller. The rest of the emulator reads for itself."""

_stamps: dict[str, str] = {}
"""Of each file, as it was when it was loaded."""
_dependencies: dict[str, set[str]] = {}
_named_modules: dict[str, set[str]] = {}
"""What the import statements name, in files whose imports are not seen as they happen."""
_shared_libraries: set[str] = set()
_written: set[str] = set()


def stamp(file: str | os.PathLike[str]) -> str:
    """A text that changes with the file, however soon the edit comes and whatever its size."""
    try:
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode):
            return ABSENT
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if status.st_size > _LARGEST_HASHED:
            return str(version)
        settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
        return (_digest if settled else _digest.__wrapped__)(os.fspath(file), version)
    except OSError:
        return ABSENT


@lru_cache(maxsize=4096)
def _digest(file: str, version: object) -> str:
    """`version` is only the cache's key."""
    with open(file, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@cache
def own_folders() -> tuple[str, ...]:
    specs = filter(None, map(importlib.util.find_spec, OWN_PACKAGES))
    folders = [folder for spec in specs for folder in spec.submodule_search_locations or ()]
    return tuple(dict.fromkeys(os.path.join(folder, "") for folder in folders))


@cache
def _library_folders() -> tuple[str, ...]:
    standard = os.path.join(sysconfig.get_path("stdlib"), "")
    return (standard, *own_folders(), "<", "/proc/", "/sys/", "/dev/")


def is_library(file: str) -> bool:
    """Whether it is Python's, the emulator's or an installed package's, and so not the user's."""
    installed = not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))
    return installed or file.startswith(_library_folders())


def libraries_stamp() -> str:
    """Changes when a package is installed or upgraded, or the emulator is edited."""
    folders = {os.path.normpath(folder) for folder in sys.path if folder and is_library(folder)}
    entries = [each for folder in folders for each in _listed(folder, ".dist-info")]
    entries += (each for folder in own_folders() for each in _listed(folder, ".py", deep=True))
    times = sorted((each.name, each.stat().st_mtime_ns) for each in entries)
    return hashlib.sha256(repr(times).encode()).hexdigest()


def _listed(folder: str, suffix: str, deep: bool = False) -> Iterator[os.DirEntry[str]]:
    """As `Path.glob` and `Path.rglob`, in a third of their time."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(suffix):
                yield entry
            elif deep and entry.name != "__pycache__" and entry.is_dir(follow_symlinks=False):
                yield from _listed(entry.path, suffix, deep)


def file_of_module(module: object) -> str | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return os.path.abspath(file) if isinstance(file, str) else None


def track(file: str, reader: str | None = None) -> None:
    """Call this before `file` is read, so that an edit in between is not missed."""
    if reader is not None and file in _dependencies.get(reader, ()):
        return
    _install_audit_hook()
    refresh(file)
    if file not in _stamps:
        _stamps[file] = stamp(file)
    if reader is not None:
        _dependencies.setdefault(reader, set()).add(file)


def track_for_caller(file: str, frame: FrameType | None) -> None:
    """Counts a file as read by the user's code in `frame`, though a compiler will read it."""
    if reader := _reader(frame):
        track(file, reader)


def track_includes(file: str, included: Iterable[str]) -> None:
    if file in _stamps:
        for each in included:
            track(each, file)


def track_module(name: str, reader: str, *, watched: bool = False) -> None:
    """Of a module that is loaded already. `watched` says that it reports its own imports."""
    module = sys.modules.get(name)
    file = file_of_module(module)
    if file is None or name == "__main__" or (is_library(file) and not watched):
        return
    if file.endswith(tuple(importlib.machinery.EXTENSION_SUFFIXES)):
        _shared_libraries.add(file)
    if file not in _stamps:
        doubtful = (
            file not in _shared_libraries
            and not _is_loading(module)
            and _changed_since_process_start(file)
        )
        _stamps[file] = _UNKNOWN if doubtful else stamp(file)
    _dependencies.setdefault(reader, set()).add(file)
    if not watched and file not in _named_modules:
        _named_modules[file] = set(_modules_named_by(module, file))
    if parent := name.rpartition(".")[0]:
        track_module(parent, file, watched=watched)


def _is_loading(module: object) -> bool:
    return getattr(getattr(module, "__spec__", None), "_initializing", False)


def _changed_since_process_start(file: str) -> bool:
    import psutil

    started = psutil.Process().create_time()
    if sys.platform == "linux":  # where the time of boot is known only to the second
        started += time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) - psutil.boot_time()
    return os.path.exists(file) and os.stat(file).st_ctime > started + 0.01


def import_statements(file: str) -> Iterator[tuple[int, str]]:
    """The leading dots and the name of each module that may be meant, in functions too."""
    try:
        tree = ast.parse(Path(file).read_bytes() if file.lower().endswith(".py") else "")
    except (OSError, SyntaxError, ValueError):  # importing it says what is wrong
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((0, each.name) for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [node.module] if node.module else []
            yield from ((node.level, ".".join([*base, each.name])) for each in node.names)


def _modules_named_by(module: Any, file: str) -> Iterator[str]:
    for dots, name in import_statements(file):
        with suppress(ImportError):
            yield from module_and_parents(
                importlib.util.resolve_name("." * dots + name, module.__package__)
            )
    yield from (each.__name__ for each in [*vars(module).values()] if type(each) is type(sys))


def module_and_parents(name: str) -> list[str]:
    """`a`, `a.b` and `a.b.c`, for `a.b.c`."""
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def reached(roots: Iterable[str]) -> dict[str, str]:
    """The stamps, as loaded, of these files and of all that they have reached so far."""
    queue = list(dict.fromkeys(roots))
    seen = set(queue)
    for file in queue:  # grows as it goes
        for name in _named_modules.get(file, set()) & sys.modules.keys():
            track_module(name, file)
        further = _dependencies.get(file, set()) - seen
        seen |= further
        queue += further
    return {file: _stamps[file] for file in queue if file in _stamps}


def refresh(root: str) -> None:
    """Unload what `root` reaches and has been edited, and every module that depends on that."""
    stale = {file for file, loaded in reached([root]).items() if stamp(file) != loaded}
    for file in stale & _shared_libraries:
        raise EmulatorError(
            f"{file} has changed since it was loaded, and Python cannot load a library again; "
            "start a new process"
        )
    if stale:
        unload(stale)


def unload(files: Iterable[str]) -> None:
    """Forget these files and all that reach them, so that the next import runs them again."""
    stale = set(files)
    while more := {reader for reader, read in [*_dependencies.items()] if read & stale} - stale:
        stale |= more
    modules = dict(sys.modules)
    stale -= {file_of_module(module) for module in modules.values() if _is_loading(module)}
    names = {name for name, module in modules.items() if file_of_module(module) in stale}
    for name in modules.keys() - {"__main__"}:
        if not names.isdisjoint(module_and_parents(name)):
            sys.modules.pop(name, None)
            parent, _, child = name.rpartition(".")
            # `from parent import child` would find it there.
            if parent not in names and getattr(modules.get(parent), child, None) is modules[name]:
                vars(modules[parent]).pop(child, None)
    for file in stale:
        for table in (_stamps, _dependencies, _named_modules):
            table.pop(file, None)
    importlib.invalidate_caches()


def import_current(name: str, members: Sequence[str] = (), *, watched: bool = False) -> None:
    """Import a module from its present text. Its `label_of` then reaches all that it does."""
    _install_audit_hook()
    label = label_of(name, members)
    names = [*module_and_parents(name), *(f"{name}.{member}" for member in members)]
    for _ in range(2):  # only the first import shows which older modules this one relies on
        for each in names:
            track_module(each, label, watched=watched)
        refresh(label)
        __import__(name, fromlist=members)
        if "*" in members:
            names += (f"{name}.{each}" for each in getattr(sys.modules[name], "__all__", ()))
    for each in names:
        track_module(each, label, watched=watched)


def label_of(name: str, members: Sequence[str] = ()) -> str:
    return f"<{name} {' '.join(members)}>"


def depend(reader: str, label: str) -> None:
    _dependencies.setdefault(reader, set()).add(label)


@cache
def _install_audit_hook() -> None:
    own_folders()
    sys.addaudithook(_on_audit_event)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Python raises an audit event for every file that is opened or run."""
    if event not in _EVENTS or (reader := _reader(sys._getframe().f_back)) is None:
        return
    if event == "subprocess.Popen":
        program, words, folder, _ = arguments
        for word in (program, *(words if isinstance(words, list) else ())):
            if os.path.isfile(file := os.path.join(os.fsdecode(folder or ""), os.fsdecode(word))):
                _record_read(reader, os.path.abspath(file))
        return
    if not isinstance(arguments[0], (str, bytes, os.PathLike)):
        return
    file = os.path.abspath(os.fsdecode(arguments[0]))
    if is_library(file):
        return
    if event == "ctypes.dlopen":
        if os.path.isfile(file):
            _shared_libraries.add(file)
            track(file, reader)
    elif arguments[2] & (os.O_WRONLY | os.O_RDWR):
        if not file.endswith(".py"):  # a log or a cache of its own is no part of the code
            if len(_written) < _MOST_FILES:
                _written.add(file)
            _dependencies.get(reader, set()).discard(file)
    elif file.endswith(f".{sys.implementation.cache_tag}.pyc"):
        # Bytecode is matched to its source by size and whole seconds. So Python gets the source.
        raise FileNotFoundError(file)
    else:
        _record_read(reader, file)


def _record_read(reader: str, file: str) -> None:
    if file in _written or is_library(file):
        return
    if len(_dependencies.get(reader, ())) < _MOST_FILES or file.endswith(".py"):
        track(file, reader)
    else:  # so it never counts as unchanged
        _stamps[label := f"<more files of {reader}>"] = _UNKNOWN
        depend(reader, label)


def _reader(frame: FrameType | None) -> str | None:
    """The user's file on whose behalf this frame runs, if the emulator has called that file."""
    reader = None
    while frame:
        code, module = frame.f_code, str(frame.f_globals.get("__name__"))
        if code is import_current.__code__:
            return reader or frame.f_locals["label"]
        if module.startswith("aicore_emu."):
            if reader or module == __name__ or not module.startswith(_FILE_READING_PACKAGES):
                return reader
        elif reader is None and (file := os.path.normpath(code.co_filename)) in _stamps:
            reader = file
        frame = frame.f_back
    return None
