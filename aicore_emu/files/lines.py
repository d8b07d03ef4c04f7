"""Text files that are read a line at a time, however long they are."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from aicore_emu.errors import Crash, EmulatorError

MAX_LINE = 4 << 20
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line with its number. Bytes that are not UTF-8 become U+FFFD."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE), ""), 1):
                if "\0" in line:
                    raise EmulatorError(f"{path} is binary or UTF-16; save it as UTF-8 text or CSV")
                if len(line) == MAX_LINE:
                    raise EmulatorError(f"{path}, line {number}: over {MAX_LINE:,} characters")
                yield number, line
    except OSError as error:
        raise EmulatorError(f"cannot read {path}: {error.strerror or error}") from error


@contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    """Adds the place to a refusal."""
    try:
        yield
    except Crash:
        raise
    except EmulatorError as error:
        raise EmulatorError(f"{path}, line {number}: {error}") from None


def read_objects(path: Path, *, among_text: bool = False) -> Iterator[tuple[int, dict[str, Any]]]:
    """JSON Lines. With `among_text`, lines that hold no object, as in a test's log, are skipped."""
    return parse_objects(path, read_lines(path), among_text=among_text)


def starts_as_json(lines: Iterable[tuple[int, str]]) -> bool:
    """Whether the first line that `parse_objects` would read does. True if there is none."""
    return next((text[0] in "{[" for _, text in _without_comments(lines)), True)


def _without_comments(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, line in lines:
        text = line.strip().lstrip("\ufeff")
        if text and not text.startswith(("#", "//")):
            yield number, text


def parse_objects(
    path: Path, lines: Iterable[tuple[int, str]], *, among_text: bool = False
) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, text in _without_comments(lines):
        if among_text and not text.startswith("{"):
            if not (opening := re.search(r'\{\s*"', text)):
                continue
            text = text[opening.start() :]
        with at_line(path, number):
            found = _parse_object(text)
        yield number, found


def _parse_object(text: str) -> dict[str, Any]:
    rule = "each line must be one whole JSON object"
    if text.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        raise EmulatorError(f"{rule} (a merge conflict)")
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise EmulatorError(f"{rule} ({getattr(error, 'msg', error)})") from None
    if not isinstance(found, dict):
        raise EmulatorError(rule)
    return found
