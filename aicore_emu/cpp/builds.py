"""Files that are built once, and then found again by all that went into them."""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path

from aicore_emu.errors import EmulatorError
from aicore_emu.jit.store import announce_compiling, cache_folder, compile_lock, use


def digest(parts: Iterable[str]) -> str:
    text = "\0".join(parts).encode(errors="surrogateescape")
    return hashlib.blake2b(text, digest_size=16).hexdigest()


@cache
def digest_of_modules(*files: str | Path) -> str:
    """For a build that depends on how these Python files of ours rewrite it."""
    return digest(Path(file).read_text() for file in files)


def built_path(inputs: Iterable[str], suffix: str) -> Path:
    return cache_folder().absolute() / f"cpp_{digest(inputs)}{suffix}"


def cached_build(
    inputs: Iterable[str], suffix: str, build: Callable[[Path], None], label: str = ""
) -> Path:
    """The file that `build` makes from these inputs. It may keep drafts beside its target.

    Several processes may ask at once: one builds, and the file appears whole or not at all.
    """
    path = built_path(inputs, suffix)
    name = path.name
    if not use(path):
        with compile_lock(name):
            if not (os.path.isdir(path.parent) and os.access(path.parent, os.W_OK)):
                path = _private_folder(os.getpid()) / name
            if not path.exists():
                if label:
                    announce_compiling(label)
                _build_whole(path, suffix, build)
    return path


def header_folder(texts: Mapping[str, str]) -> Path:
    """A folder in the cache that holds these headers, by their paths."""

    def write(folder: Path) -> None:
        for path, text in texts.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)

    return cached_build([*texts, *texts.values()], ".include", write)


def _build_whole(path: Path, suffix: str, build: Callable[[Path], None]) -> None:
    try:
        with tempfile.TemporaryDirectory(prefix=".draft", dir=path.parent) as drafts:
            draft = Path(drafts, f"built{suffix}")
            build(draft)
            _flush(draft)
            draft.replace(path)
    except OSError as error:
        raise EmulatorError(f"cannot build in {path.parent}: {error}") from None


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@cache
def _private_folder(process: int) -> Path:
    """A cache that cannot be written costs only time."""
    folder = tempfile.mkdtemp(prefix="aicore_emu")

    @atexit.register
    def remove() -> None:
        if os.getpid() == process:  # and not a child of a fork
            shutil.rmtree(folder, ignore_errors=True)

    return Path(folder)
