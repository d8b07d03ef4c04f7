"""A first run on several of the host's cores.

The checks and the timing model are the same for every kernel, so other processes compile them into
the cache. Meanwhile a dry run finds and compiles the kernel's own instructions.
"""

import gc
import io
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from dataclasses import replace
from typing import Any

from aicore_emu.checks import step, undefined
from aicore_emu.checks.scans import GapScan, find_gaps
from aicore_emu.errors import EmulatorError
from aicore_emu.jit.cache import Native, Unit
from aicore_emu.jit.store import cache_folder
from aicore_emu.jit.structs import Struct
from aicore_emu.machine.state import Core
from aicore_emu.machine.threads import usable_cpus
from aicore_emu.operators.definition import Arrays, Case
from aicore_emu.runtime.execute import dry_run
from aicore_emu.runtime.results import LaunchOptions
from aicore_emu.timing import recorder, replay

_COMMON: Sequence[tuple[Callable[[Any], None], type[Struct], str]] = (
    (step.observe, Core, "the checks"),
    (replay.replay_cores, replay.Replay, "the timing model's replay"),
    (recorder.record_instruction, Core, "the timing model"),
    (undefined.follow, Core, "the checks"),
    (find_gaps, GapScan, "the checks between cores"),
)
"""The slowest to compile comes first. Other processes start there, and this one at the end."""
STEPS = 1 + len(_COMMON)


def is_due(options: LaunchOptions) -> bool:
    """Whether this is a run with full checks and the clock, and a cache that lacks them."""
    is_usual = options.checks == "full" and options.clock and not options.python
    return is_usual and Unit(*_COMMON[0][:2]).find() is None


def warm_up(
    case: Case[Any], inputs: Arrays, options: LaunchOptions, on_step: Callable[[], None]
) -> None:
    """Compiles what a run of the case needs, and calls `on_step` after each of `STEPS`."""
    with _compiling_elsewhere(min(options.threads or usable_cpus(), usable_cpus()) - 1):
        plain = replace(options, dry=True, checks="basic", clock=False, trace_nan=False)
        # The run itself will print, and will say what is wrong.
        with suppress(EmulatorError), redirect_stdout(io.StringIO()):
            dry_run(case, plain, inputs)
        on_step()
        for entry in reversed(_COMMON):
            Native(*entry)
            on_step()


@contextmanager
def _compiling_elsewhere(spare_cpus: int) -> Iterator[None]:
    """Whatever these processes fail to compile, the caller finds absent and compiles itself."""
    # The first entry takes longer than all the others, so a third process would gain nothing.
    starts = range(min(spare_cpus, 2))
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with ExitStack() as processes:
        with suppress(OSError):
            cache_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
            for start in starts if os.access(cache_folder(), os.W_OK) else ():
                command = [sys.executable, "-P", "-m", __name__, str(start)]
                quiet = subprocess.DEVNULL
                process = subprocess.Popen(
                    command, env=variables, stdin=quiet, stdout=quiet, stderr=quiet
                )
                processes.enter_context(process)
                processes.callback(process.kill)
        yield


if __name__ == "__main__":
    gc.disable()  # the process is short, and its garbage is mostly Numba's lasting tables
    for common in _COMMON[int(sys.argv[1]) :]:
        Native(*common)
