"""Running requests by the thousand, in constant memory, and going on after an interruption."""

import hashlib
import json
import logging
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from aicore_emu.errors import EmulatorError, extra
from aicore_emu.files.atomic import atomic_write, check_writable, remove_quietly
from aicore_emu.files.sources import libraries_stamp
from aicore_emu.machine.threads import usable_cpus
from aicore_emu.sweeps.evaluate import Evaluator
from aicore_emu.sweeps.pools import Pool
from aicore_emu.sweeps.processes import ProcessPool
from aicore_emu.sweeps.provenance import Provenance
from aicore_emu.sweeps.rows import Row, from_lines, to_line

_log = logging.getLogger("aicore_emu")
MAX_CASES = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Workers:
    """Where the cases are evaluated, and the callback that reports progress."""

    jobs: int | None = None
    """Processes; by default one for each CPU. With 1, this process does it all."""
    scheduler: str | None = None
    progress: Callable[[int, int], None] = lambda done, total: None

    def __post_init__(self) -> None:
        if self.scheduler and self.jobs is not None:
            raise EmulatorError("a scheduler's cluster has its own workers, so it takes no --jobs")

    def open(self, evaluator: Evaluator, spool: "Spool", done: int = 0) -> "closing[Pool]":
        if self.scheduler:
            try:
                from aicore_emu.sweeps.cluster import ClusterPool
            except ModuleNotFoundError as error:
                raise EmulatorError(
                    f"a scheduler needs Dask ({error}), from {extra('dask')}"
                ) from None
            return closing(ClusterPool(evaluator, self.scheduler))
        if self.jobs == 1:
            return closing(Pool(evaluator))
        # Copies would share the files and pipes that a user's code has opened. And a reference
        # needs NumPy held to one thread, which must be settled before that is loaded.
        may_fork = not (spool.runs_users_code or "values" in spool.depths)
        if may_fork and "dry" in spool.depths:
            for module in ("runtime.launch", "timing.predict", "lang"):
                import_module(f"aicore_emu.{module}")  # once, for all the workers
        cases = spool.count - done
        workers = max(1, min(self.jobs or usable_cpus(), cases))
        pool = ProcessPool(evaluator, workers, may_fork=may_fork)
        pool.spread(cases)
        return closing(pool)


@dataclass(frozen=True)
class Spool:
    """All the requests, on disk. Making it finds bad input before any work is done."""

    stream: BinaryIO
    count: int
    digest: str
    """Of the requests and of the calibration."""
    depths: frozenset[str]
    runs_users_code: bool

    def lines(self, skip: int = 0) -> Iterator[bytes]:
        self.stream.seek(0)
        return islice(self.stream, skip, None)


@contextmanager
def spooled(requests: Iterable[Row], evaluator: Evaluator) -> Iterator[Spool]:
    digest, count = hashlib.sha256(), 0
    used: set[tuple[Any, ...]] = set()
    references = evaluator.references
    with tempfile.TemporaryFile() as stream:
        for count, request in enumerate(requests, 1):
            if count > MAX_CASES:
                raise EmulatorError(f"a sweep has at most {MAX_CASES:,} cases; split it")
            get = request.get
            if (
                kind := (get("op"), get("strategy"), get("suppressions"), get("depth"))
            ) not in used:
                references.operator(request["op"])
                references.strategy(request["op"], get("strategy"))
                references.suppressions(get("suppressions"))
                used.add(kind)
            stream.write(line := to_line(request))
            digest.update(line)
        if not count:
            raise EmulatorError("there are no cases to run")
        digest.update(str(evaluator.calibration).encode())
        depths = frozenset(depth for *_, depth in used)
        runs_users_code = any(references.is_users_code(op, strategy) for op, strategy, *_ in used)
        yield Spool(stream, count, digest.hexdigest(), depths, runs_users_code)


def journal_of(out: Path) -> Path:
    return out.with_name(f"{out.name}.partial")


def run_sweep(
    requests: Iterable[Row],
    evaluator: Evaluator,
    out: Path,
    workers: Workers,
    *,
    restart: bool = False,
    on_row: Callable[[Row], None] = lambda row: None,
) -> int:
    """Writes `out` once all rows are there. Returns how many an earlier attempt had left.

    `on_row` gets every row in order, those of an earlier attempt too.
    """
    from filelock import FileLock, Timeout

    path = journal_of(out)
    check_writable(out)
    check_writable(path)
    lock = FileLock(out.with_name(f".{out.name}.lock"), blocking=False)
    with ExitStack() as stack:
        spool = stack.enter_context(spooled(requests, evaluator))
        provenance = Provenance(path, evaluator.references.stamps())
        try:
            stack.enter_context(lock)
            stack.callback(remove_quietly, Path(lock.lock_file))
            stack.callback(_remove_if_empty, path, provenance)
            with path.open("w+b" if restart else "a+b") as journal:
                resumed = _fill(journal, spool, provenance, evaluator, workers, on_row)
                journal.seek(0)
                journal.readline()
                with atomic_write(out) as stream:
                    shutil.copyfileobj(journal, stream)
            path.unlink()
        except Timeout:
            raise EmulatorError(f"another sweep is writing {out}") from None
        except OSError as error:
            raise EmulatorError(f"cannot write {path}: {error.strerror or error}") from error
    return resumed


def _remove_if_empty(journal: Path, provenance: Provenance) -> None:
    with suppress(OSError):
        with journal.open("rb") as stream:
            has_rows = stream.readline() and stream.readline()
        if not has_rows:
            journal.unlink()
    if not journal.exists():
        remove_quietly(provenance.path)


def _fill(
    journal: BinaryIO,
    spool: Spool,
    provenance: Provenance,
    evaluator: Evaluator,
    workers: Workers,
    on_row: Callable[[Row], None],
) -> int:
    done = resumed = _resume(journal, spool, provenance, on_row)
    workers.progress(done, spool.count)
    try:
        with workers.open(evaluator, spool, done) as pool:
            pool.on_stamps = provenance.add
            for rows in pool.map(spool.lines(skip=done)):
                journal.write(b"".join(rows))
                journal.flush()
                done += len(rows)
                for row in from_lines(rows):
                    on_row(row)
                workers.progress(done, spool.count)
    finally:
        if 0 < done < spool.count:
            _log.warning("%s of %s rows are kept; the same command goes on", done, spool.count)
    return resumed


def _resume(
    journal: BinaryIO, spool: Spool, provenance: Provenance, on_row: Callable[[Row], None]
) -> int:
    """Keeps the whole rows that this very sweep has left in the journal, and counts them."""
    stamp = to_line({"unfinished_sweep": spool.digest, "libraries": libraries_stamp()})
    journal.seek(0)
    first, kept, end = journal.readline(), 0, len(stamp)
    if first != stamp or not provenance.adopt_earlier():
        if journal.readline():
            _log.warning("starting afresh: the cases or the code have changed since the last try")
        journal.truncate(0)
        journal.seek(0)
        provenance.save()
        journal.write(stamp)
        return 0
    for line in islice(journal, spool.count):
        try:
            row = json.loads(line if line.endswith(b"\n") else b"")
        except ValueError:
            break
        on_row(row)
        kept, end = kept + 1, end + len(line)
    journal.truncate(end)
    journal.seek(end)
    return kept
