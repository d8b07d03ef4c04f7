"""Writing to the standard output, and a report as JSON, which need not wait for `rich` to load."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from aicore_emu.errors import EmulatorError
from aicore_emu.files.strict_json import strict

FORMAT_VERSION = 1


def to_json(document: Mapping[str, Any]) -> str:
    return json.dumps(strict({"format": FORMAT_VERSION, **document}), indent=2, default=str)


@contextmanager
def printing() -> Iterator[None]:
    """Standard output may be a file too, and then a failed write is a refusal like any other."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has seen enough
        raise
    except OSError as error:
        # Or else what is still buffered fails again at exit, which changes the status.
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        raise EmulatorError(f"cannot write the standard output: {error.strerror}") from error
