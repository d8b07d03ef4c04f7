"""A sweep on a Dask cluster. The user's files travel with it, so no disk need be shared."""

import dataclasses
import logging
import os
import secrets
import shutil
import sys
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from distributed.comm import CommClosedError

from aicore_emu.defaults import package_version
from aicore_emu.errors import EmulatorError
from aicore_emu.files import sources
from aicore_emu.sweeps.evaluate import Batch, BatchResult, Evaluator
from aicore_emu.sweeps.pools import BATCHES_IN_FLIGHT, Pool
from aicore_emu.sweeps.references import file_of

_log = logging.getLogger("aicore_emu")
_SECONDS_TO_FETCH = 2
_BATCHES_BETWEEN_COUNTS = 50


class _SweepPlugin(WorkerPlugin):
    """Installs one sweep's files on each worker, including those that join or restart."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.name = f"aicore-emu-{secrets.token_hex(8)}"
        self.version = package_version()
        self.evaluator = evaluator
        files = [Path(file) for file in evaluator.references.stamps() if os.path.isfile(file)]
        self.contents = {_below_root(path): path.read_bytes() for path in files}

    def setup(self, worker: Any) -> None:
        if (own := package_version()) != self.version:
            raise EmulatorError(f"a worker has aicore-emu {own}, and this is {self.version}")
        self.root = Path(worker.local_directory, self.name).resolve()
        for name, content in self.contents.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content)
        files = {
            name: f"{self.root / _below_root(found[0])}{found[1]}"
            for name, reference in self.evaluator.references.files.items()
            if (found := file_of(reference))
        }
        references = self.evaluator.references.moved(self.root, files)
        self.local = dataclasses.replace(self.evaluator, references=references)

    def teardown(self, worker: Any) -> None:
        """The next sweep may bring other text under the same module names."""
        root = str(self.root)
        sources.unload(self.local.references.loaded_stamps())
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(root):
                del sys.modules[name]
        sys.path[:] = [folder for folder in sys.path if not folder.startswith(root)]
        shutil.rmtree(root, ignore_errors=True)


def _below_root(path: Path) -> str:
    return path.relative_to(path.anchor).as_posix()


def _run_batch(visit: str, batch: Batch) -> BatchResult:
    plugin: Any = get_worker().plugins[visit]
    rows, seconds, stamps = plugin.local.run_batch(batch)
    # Under the names that the files have where they were sent from.
    return BatchResult(
        rows, seconds, {file.removeprefix(str(plugin.root)): it for file, it in stamps.items()}
    )


class ClusterPool(Pool):
    worker_errors = (KilledWorker,)
    pool_errors = (CancelledError, CommClosedError)
    attempts = 1  # Dask has tried several workers before it says so

    def __init__(self, evaluator: Evaluator, address: str) -> None:
        super().__init__(evaluator)
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise EmulatorError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._visit = _SweepPlugin(evaluator)
        self._submitted = 0
        try:
            self._client.register_plugin(self._visit)
        except Exception as error:
            self.close()
            raise EmulatorError(f"the cluster cannot run this sweep: {error}") from error
        if not self._count_threads():
            _log.warning("the cluster has no workers yet; waiting")

    def _count_threads(self) -> int:
        self._threads = sum(self._client.nthreads().values())
        return self._threads

    def submit(self, batch: Batch) -> Any:
        self._submitted += 1
        if self._submitted % _BATCHES_BETWEEN_COUNTS == 0:
            self._count_threads()
        return self._client.submit(_run_batch, self._visit.name, tuple(batch), pure=False)

    def collect(self, future: Any) -> BatchResult:
        """A fetch from a worker that has just died hangs for long, so it is asked for again."""
        patience = _SECONDS_TO_FETCH
        while True:
            future.exception()  # waits for the work, so that only the fetch is timed
            try:
                return future.result(timeout=patience)
            except TimeoutError:
                if future.status == "error":
                    raise
                patience *= 2  # for a slow link

    def window(self) -> int:
        return BATCHES_IN_FLIGHT * max(2, self._threads)

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be gone
            self._client.unregister_worker_plugin(self._visit.name)
        self._client.close()
