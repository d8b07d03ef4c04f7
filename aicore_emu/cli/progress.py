"""What a command says on standard error while it works."""

import itertools
import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def log_to_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("aicore_emu"), logging.StreamHandler(sys.stderr)
    level, compilations = logger.level, itertools.count()
    # A cold cache means dozens of small compilations, and the first says enough.
    handler.addFilter(lambda line: not (line.msg.startswith("compiling") and next(compilations)))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def count_cases(what: str = "cases") -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, and elsewhere a line now and then."""
    if not sys.stderr.isatty():
        due = time.monotonic() + _SECONDS_BETWEEN_LINES

        def log(done: int, total: int) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_LINES
                logging.getLogger("aicore_emu").info("%s of %s %s", done, total, what)

        yield log
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(what, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
