"""Links in the cache that stand for the tree into which a build copies its kernels' sources."""

import os
from collections.abc import Mapping
from pathlib import Path

from aicore_emu.cpp.builds import cached_build

_SUFFIX = ".staging"
_DEPTH = 4


def staged_folders(links: Mapping[str, Path]) -> list[Path]:
    """The folders to include, so that `"../NAME/x.h"` and `"../../NAME/x.h"` find `links[NAME]`."""

    def build(root: Path) -> None:
        root.joinpath(*["_"] * _DEPTH).mkdir(parents=True)
        # Deepest first, so that nothing is made through a link, in the user's own folder.
        for name in sorted(links, reverse=True):
            if not (root / name).exists():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).symlink_to(links[name])

    root = cached_build([f"{name}={path}" for name, path in links.items()], _SUFFIX, build)
    return [root.joinpath(*["_"] * depth) for depth in range(_DEPTH + 1)]


def unstaged(file: str) -> str:
    """The user's own path of a file that may have been found through those folders."""
    return os.path.realpath(file) if f"{_SUFFIX}{os.sep}" in file else file
