"""Running a suite's jobs in the processes that sweeps use, which outlive a job that dies."""

import json
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from aicore_emu.files.strict_json import strict
from aicore_emu.machine.threads import usable_cpus
from aicore_emu.sweeps.evaluate import Batch, BatchResult
from aicore_emu.sweeps.pools import Pool
from aicore_emu.sweeps.processes import ProcessPool
from aicore_emu.sweeps.runner import Workers

Document = dict[str, Any]


@dataclass(frozen=True)
class _Runner:
    work: Callable[[Document], Document]

    def run_batch(self, batch: Batch) -> BatchResult:
        start = time.perf_counter()
        rows = [json.dumps(strict(self._outcome(json.loads(job))), default=str) for job in batch]
        return BatchResult([row.encode() for row in rows], time.perf_counter() - start, {})

    def _outcome(self, job: Document) -> Document:
        try:
            return self.work(job)
        except Exception:  # one folder must not cost the results of a whole repository
            return {
                "status": "crashed",
                "why": f"a bug in the emulator:\n{traceback.format_exc(-2)}",
            }

    def crashed(self, request: bytes) -> bytes:
        return json.dumps({"status": "crashed", "why": "the process that ran it died"}).encode()


def run_jobs(
    work: Callable[[Document], Document], jobs: Sequence[Document], workers: Workers
) -> list[Document]:
    """What `work` makes of each job, in order. Each process gets a pickled copy of it."""
    processes = min(workers.jobs or usable_cpus(), len(jobs))
    runner = _Runner(work)
    done: list[Document] = []
    workers.progress(0, len(jobs))
    with closing(ProcessPool(runner, processes) if processes > 1 else Pool(runner)) as pool:
        for batch in pool.map(json.dumps(job).encode() for job in jobs):
            done += map(json.loads, batch)
            workers.progress(len(done), len(jobs))
    return done
