"""What a command says on standard error while it works."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_LINES = 10


def _is_compilation(line: logging.LogRecord) -> bool:
    return str(line.msg).startswith("compiling")


@contextmanager
def log_to_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("aicore_emu"), logging.StreamHandler(sys.stderr)
    level, due = logger.level, 0.0

    def is_shown(line: logging.LogRecord) -> bool:
        """A cold cache means dozens of small compilations, and one now and then says enough."""
        nonlocal due
        if not _is_compilation(line):
            return True
        if shown := time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
        return shown

    handler.addFilter(is_shown)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def count_compilations(steps: int) -> Iterator[Callable[[], None]]:
    """Gives what to call after each step. A bar on a terminal, and elsewhere a few lines."""
    logger, started, done = logging.getLogger("aicore_emu"), time.monotonic(), 0
    if not sys.stderr.isatty():

        def log() -> None:
            nonlocal done
            done += 1
            if done in (1, steps):
                seconds = time.monotonic() - started
                logger.info("compiled %s of %s parts in %.0f s", done, steps, seconds)

        yield log
        return

    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    def show_in_bar(line: logging.LogRecord) -> bool:
        if _is_compilation(line):
            bar.update(task, what=line.getMessage().partition(";")[0])
        return not _is_compilation(line)

    what = TextColumn("{task.fields[what]}", markup=False)
    columns = "first run", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), what
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=steps, what="")
        logger.addFilter(show_in_bar)
        try:
            yield lambda: bar.advance(task)
        finally:
            logger.removeFilter(show_in_bar)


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
