"""Names for a source's files that say nothing of where they lie, so that its build can be moved."""

from dataclasses import replace

from aicore_emu.cpp.builds import digest
from aicore_emu.cpp.source import Preprocessed
from aicore_emu.jit.origins import FILE_ALIASES


def with_aliases(source: Preprocessed) -> Preprocessed:
    """The same source under other names, which reports turn back into the real ones."""
    text, files = source.text_without_paths()
    # One process may load the same text from two places, and their lines must stay apart.
    for folder in digest([text]), digest([text, *files]):
        aliases = {file: f"/{folder}/{number}" for number, file in enumerate(files)}
        if all(FILE_ALIASES.setdefault(alias, file) == file for file, alias in aliases.items()):
            break
    text, _ = source.text_without_paths(f"/{folder}/")
    user_files = frozenset(aliases[file] for file in source.user_files & aliases.keys())
    return replace(source, text=text, user_files=user_files)
